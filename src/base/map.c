/* Linear probing. A cell holds the value, the key, and a tag: part of the hash, or 0 if empty. */
#include "spv/base/map.h"

#include "spv/base/alloc.h"

#include <stdlib.h>

enum { TAG_SIZE = 4 };

static uint8_t *cell_at(const struct map *map, size_t index)
{
    return map->cells + (index & (map->capacity - 1)) * map->cell_size;
}

static uint32_t tag_in(const struct map *map, const uint8_t *cell)
{
    return load_u32(cell + map->cell_size - TAG_SIZE);
}

static uint32_t tag_for(const struct map *map, const void *key)
{
    return (uint32_t)siphash(map->secret, span_of(key, map->key_size)) | 0x80000000;
}

/* The index of the key's cell, or of the empty one where it belongs. */
static size_t probe(const struct map *map, const void *key, uint32_t tag)
{
    for (size_t index = tag;; index++) {
        const uint8_t *cell = cell_at(map, index);
        uint32_t found = tag_in(map, cell);
        if (!found || (found == tag && memcmp(map_key(map, cell), key, map->key_size) == 0))
            return index;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->cells = xcalloc(map->capacity, map->cell_size);
    size_t cursor = 0;
    for (const uint8_t *cell; (cell = map_next(&old, &cursor));)
        memcpy(cell_at(map, probe(map, map_key(map, cell), tag_in(map, cell))), cell,
               map->cell_size);
    free(old.cells);
}

void map_init(struct map *map, size_t key_size, size_t value_size, struct sip_key secret)
{
    *map = (struct map){.key_size = key_size,
                        .value_size = value_size,
                        .cell_size = (value_size + key_size + TAG_SIZE + 7) / 8 * 8,
                        .secret = secret};
}

void map_clear(struct map *map)
{
    free(map->cells);
    map_init(map, map->key_size, map->value_size, map->secret);
}

void *map_get(const struct map *map, const void *key)
{
    if (map->count == 0)
        return NULL;
    uint8_t *cell = cell_at(map, probe(map, key, tag_for(map, key)));
    return tag_in(map, cell) ? cell : NULL;
}

void *map_put(struct map *map, const void *key)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    uint32_t tag = tag_for(map, key);
    uint8_t *cell = cell_at(map, probe(map, key, tag));
    if (!tag_in(map, cell)) {
        memcpy(cell + map->value_size, key, map->key_size);
        save_u32(cell + map->cell_size - TAG_SIZE, tag);
        map->count++;
    }
    return cell;
}

bool map_remove(struct map *map, const void *key)
{
    if (map->count == 0)
        return false;
    size_t hole = probe(map, key, tag_for(map, key));
    if (!tag_in(map, cell_at(map, hole)))
        return false;
    /* Pull back each later cell that would be cut off from its home by the hole. */
    for (size_t index = hole + 1; tag_in(map, cell_at(map, index)); index++) {
        size_t strayed = (index - tag_in(map, cell_at(map, index))) & (map->capacity - 1);
        if (strayed >= index - hole) {
            memcpy(cell_at(map, hole), cell_at(map, index), map->cell_size);
            hole = index;
        }
    }
    memset(cell_at(map, hole), 0, map->cell_size);
    map->count--;
    return true;
}

void *map_next(const struct map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        uint8_t *cell = cell_at(map, (*cursor)++);
        if (tag_in(map, cell))
            return cell;
    }
    return NULL;
}

const void *map_key(const struct map *map, const void *value)
{
    return (const uint8_t *)value + map->value_size;
}
