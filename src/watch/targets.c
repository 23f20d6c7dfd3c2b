#include "spv/watch/targets.h"

#include <stdlib.h>

/* A mark counts units, so that 32 bits reach 16 GiB. */
enum { UNIT = _Alignof(struct target), FIRST_CAPACITY = 1024, BATCH = 32 };

static size_t units_for(size_t size)
{
    return (sizeof(struct target) + size + UNIT - 1) / UNIT;
}

static const struct target *target_at(const struct targets *targets, uint32_t mark)
{
    return (const struct target *)(const void *)(targets->packed.data + (size_t)mark * UNIT);
}

static uint32_t targets_end(const struct targets *targets)
{
    return (uint32_t)(targets->packed.size / UNIT);
}

static size_t hint_for(const struct targets *targets, size_t capacity, struct span bytes)
{
    uint64_t tail = bytes.size >= 8 ? load_u64(bytes.data + bytes.size - 8) : bytes.size;
    uint64_t mixed = (tail ^ tail >> 32) * targets->hint_factor;
    return (size_t)(mixed >> 32) & (8 * capacity - 1);
}

/* A few at a time, so that the waits for memory overlap. False once it has them all. */
static bool index_some(const struct targets *targets, struct target_index *index)
{
    struct spot {
        size_t hint, slot;
        uint32_t mark;
    } spots[BATCH];
    size_t mask = index->capacity - 1;
    struct spot *end = spots;
    for (; end < spots + BATCH && index->end < targets_end(targets); end++) {
        uint32_t mark = index->end;
        struct span bytes = target_bytes(targets_next(targets, &index->end));
        *end = (struct spot){hint_for(targets, index->capacity, bytes),
                             siphash(targets->secret, bytes) & mask, mark};
        __builtin_prefetch(&index->slots[end->slot], 1);
        __builtin_prefetch(&index->hints[end->hint / 8], 1);
    }
    for (struct spot *spot = spots; spot < end; spot++) {
        index->hints[spot->hint / 8] |= (uint8_t)(1 << spot->hint % 8);
        while (index->slots[spot->slot])
            spot->slot = (spot->slot + 1) & mask;
        index->slots[spot->slot] = spot->mark + 1;
    }
    return index->end < targets_end(targets);
}

static void index_clear(struct target_index *index)
{
    free(index->slots);
    free(index->hints);
}

void targets_index(struct targets *targets, size_t more)
{
    struct target_index *larger = &targets->larger;
    size_t room = MAX_OF(targets->index.capacity, larger->capacity);
    size_t capacity = MAX_OF(room, (size_t)FIRST_CAPACITY);
    while (capacity < 2 * (targets->count + more))
        capacity *= 2;
    if (capacity > room) {
        index_clear(larger);
        *larger = (struct target_index){xcalloc(capacity, sizeof *larger->slots),
                                        xcalloc(capacity, 1), capacity, 0};
    }
    if (!larger->slots)
        return;
    while (index_some(targets, larger))
        if (targets->index.slots)
            return;
    index_clear(&targets->index);
    targets->index = *larger;
    *larger = (struct target_index){0};
}

void targets_init(struct targets *targets, struct rng *rng)
{
    *targets = (struct targets){.secret = rng_key(rng)};
    targets->hint_factor = rng_next(rng) | 1;
}

void targets_clear(struct targets *targets)
{
    buf_clear(&targets->packed);
    index_clear(&targets->index);
    index_clear(&targets->larger);
}

void targets_add(struct targets *targets, enum item_kind kind, struct span bytes, uint32_t item,
                 uint32_t branch, uint32_t index)
{
    struct target *target = (void *)buf_extend(&targets->packed, units_for(bytes.size) * UNIT);
    *target = (struct target){item, index, branch & 0x3ff, bytes.size & 0x7ffff, kind & 7};
    memcpy(target->bytes, bytes.data, bytes.size);
    targets->count++;
    if (targets->index.slots) {
        index_some(targets, &targets->index);
        targets_index(targets, 0);
    }
}

const struct target *targets_next(const struct targets *targets, uint32_t *mark)
{
    if (*mark >= targets_end(targets))
        return NULL;
    const struct target *target = target_at(targets, *mark);
    *mark += (uint32_t)units_for(target->size);
    return target;
}

const struct target *targets_find(const struct targets *targets, enum item_kind kind,
                                  struct span bytes, size_t *cursor)
{
    const struct target_index *index = &targets->index;
    size_t mask = index->capacity - 1;
    if (*cursor == 0) {
        size_t hint = hint_for(targets, index->capacity, bytes);
        if (!(index->hints[hint / 8] >> hint % 8 & 1))
            return NULL;
        *cursor = siphash(targets->secret, bytes) & mask;
    } else {
        (*cursor)--;
    }
    for (uint32_t slot; (slot = index->slots[(*cursor)++ & mask]);) {
        const struct target *target = target_at(targets, slot - 1);
        if (target->kind == kind && span_equal(target_bytes(target), bytes)) {
            (*cursor)++;
            return target;
        }
    }
    return NULL;
}
