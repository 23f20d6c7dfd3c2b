/* The stored headers by height, with a few chunks held in memory whatever the chain's length. */
#pragma once

#include "spv/store/headers.h"

enum { CACHED_CHUNKS = 48 };

struct header_cache {
    struct store *store;
    struct cached_chunk *chunks[CACHED_CHUNKS];
};

void header_cache_clear(struct header_cache *cache);
/* Good until the next call. Zeroes for a height that was never put. */
const struct header *header_cache_get(struct header_cache *cache, uint32_t height);
/* Within a chunk, the height must touch those that are there. */
void header_cache_put(struct header_cache *cache, uint32_t height, const struct header *header);
void header_cache_drop_after(struct header_cache *cache, uint32_t height);
/* Writes what changed to the store. */
void header_cache_save(struct header_cache *cache);
