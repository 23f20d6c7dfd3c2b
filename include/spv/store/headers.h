/* Block headers, stored back to back in chunks so that each costs little more than its 80 bytes. */
#pragma once

#include "spv/bitcoin/header.h"
#include "spv/store/store.h"

/* Divides the retarget interval, so that a checkpoint starts a chunk. */
enum { CHUNK_HEADERS = 252 };

/* Stands for no height, and is above every real one. */
#define NO_HEIGHT UINT32_MAX

struct header_chunk {
    uint32_t index;       /* height / CHUNK_HEADERS */
    uint32_t first, next; /* the heights that it holds; equal if none */
    struct header headers[CHUNK_HEADERS];
};

void store_load_chunk(struct store *store, uint32_t index, struct header_chunk *chunk);
void store_save_chunk(struct store *store, const struct header_chunk *chunk);
void store_drop_chunks_after(struct store *store, uint32_t index);
/* The first chunk from `index` on with a header stamped `time` or later, or NO_HEIGHT. */
uint32_t store_chunk_reaching(struct store *store, uint32_t index, int64_t time);

/* How far the headers from the checkpoint at `first` have come: the next height to fetch. */
uint32_t store_load_stretch(struct store *store, uint32_t first);
void store_save_stretch(struct store *store, uint32_t first, uint32_t next);
