#include "spv/chain/header_cache.h"

#include <stdlib.h>

struct cached_chunk {
    bool changed;
    struct header_chunk chunk;
};

static void save(struct header_cache *cache, struct cached_chunk *cached)
{
    if (cached && cached->changed) {
        store_save_chunk(cache->store, &cached->chunk);
        cached->changed = false;
    }
}

static struct cached_chunk *chunk_for(struct header_cache *cache, uint32_t height)
{
    uint32_t index = height / CHUNK_HEADERS;
    struct cached_chunk **cached = &cache->chunks[index % CACHED_CHUNKS];
    if (*cached && (*cached)->chunk.index == index)
        return *cached;
    save(cache, *cached);
    if (!*cached)
        *cached = xcalloc(1, sizeof **cached);
    store_load_chunk(cache->store, index, &(*cached)->chunk);
    return *cached;
}

void header_cache_clear(struct header_cache *cache)
{
    for (size_t i = 0; i < CACHED_CHUNKS; i++) {
        free(cache->chunks[i]);
        cache->chunks[i] = NULL;
    }
}

const struct header *header_cache_get(struct header_cache *cache, uint32_t height)
{
    static const struct header missing;
    const struct header_chunk *chunk = &chunk_for(cache, height)->chunk;
    return height >= chunk->first && height < chunk->next ? &chunk->headers[height % CHUNK_HEADERS]
                                                          : &missing;
}

void header_cache_put(struct header_cache *cache, uint32_t height, const struct header *header)
{
    struct cached_chunk *cached = chunk_for(cache, height);
    struct header_chunk *chunk = &cached->chunk;
    chunk->first = chunk->first == chunk->next ? height : MIN_OF(chunk->first, height);
    chunk->next = MAX_OF(chunk->next, height + 1);
    chunk->headers[height % CHUNK_HEADERS] = *header;
    cached->changed = true;
}

void header_cache_drop_after(struct header_cache *cache, uint32_t height)
{
    struct cached_chunk *last = chunk_for(cache, height);
    last->chunk.next = MIN_OF(last->chunk.next, height + 1);
    last->changed = true;
    for (size_t i = 0; i < CACHED_CHUNKS; i++)
        if (cache->chunks[i] && cache->chunks[i]->chunk.index > last->chunk.index) {
            free(cache->chunks[i]);
            cache->chunks[i] = NULL;
        }
    store_drop_chunks_after(cache->store, last->chunk.index);
}

void header_cache_save(struct header_cache *cache)
{
    for (size_t i = 0; i < CACHED_CHUNKS; i++)
        save(cache, cache->chunks[i]);
}
