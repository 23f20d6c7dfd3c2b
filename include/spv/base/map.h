/* A hash table with keys and values of fixed sizes, under a keyed hash.
 * A pointer into it is good until the next map_put() or map_remove(). */
#pragma once

#include "spv/base/siphash.h"

struct map {
    uint8_t *cells;
    size_t capacity, count;
    size_t key_size, value_size, cell_size;
    struct sip_key secret;
};

void map_init(struct map *map, size_t key_size, size_t value_size, struct sip_key secret);
/* Frees the entries and leaves an empty map. */
void map_clear(struct map *map);
/* The value, aligned to 8 bytes, or NULL. */
void *map_get(const struct map *map, const void *key);
/* The value, added as zeroes if the key is new. */
void *map_put(struct map *map, const void *key);
bool map_remove(struct map *map, const void *key);
/* Each value in turn, then NULL. `*cursor` starts at 0. */
void *map_next(const struct map *map, size_t *cursor);
/* The key of a value that the map returned. */
const void *map_key(const struct map *map, const void *value);
