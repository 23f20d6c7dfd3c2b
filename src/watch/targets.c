#include "spv/watch/targets.h"

#include <stdlib.h>

/* A mark counts units, so that 32 bits reach 16 GiB. */
enum { UNIT = _Alignof(struct target), FIRST_CAPACITY = 1024 };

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

static uint32_t target_mark(const struct targets *targets, const struct target *target)
{
    return (uint32_t)(((const uint8_t *)target - targets->packed.data) / UNIT);
}

static size_t hint_for(const struct targets *targets, struct span bytes)
{
    uint64_t tail = bytes.size >= 8 ? load_u64(bytes.data + bytes.size - 8) : bytes.size;
    uint64_t mixed = (tail ^ tail >> 32) * targets->hint_factor;
    return (size_t)(mixed >> 32) & (8 * targets->capacity - 1);
}

/* Where a target goes in the index. */
struct spot {
    size_t hint, slot;
    uint32_t mark;
};

static struct spot spot_for(const struct targets *targets, const struct target *target)
{
    return (struct spot){hint_for(targets, target_bytes(target)),
                         siphash(targets->secret, target_bytes(target)) & (targets->capacity - 1),
                         target_mark(targets, target)};
}

static void occupy(struct targets *targets, struct spot spot)
{
    targets->hints[spot.hint / 8] |= (uint8_t)(1 << spot.hint % 8);
    while (targets->slots[spot.slot])
        spot.slot = (spot.slot + 1) & (targets->capacity - 1);
    targets->slots[spot.slot] = spot.mark + 1;
}

/* In batches, so that the waits for memory overlap. */
static void index_all(struct targets *targets)
{
    struct spot spots[32];
    for (uint32_t mark = 0; mark < targets_end(targets);) {
        size_t count = 0;
        for (const struct target *target;
             count < COUNT_OF(spots) && (target = targets_next(targets, &mark)); count++) {
            spots[count] = spot_for(targets, target);
            __builtin_prefetch(&targets->slots[spots[count].slot], 1);
            __builtin_prefetch(&targets->hints[spots[count].hint / 8], 1);
        }
        for (size_t i = 0; i < count; i++)
            occupy(targets, spots[i]);
    }
}

void targets_index(struct targets *targets, size_t more)
{
    size_t capacity = FIRST_CAPACITY;
    while (capacity < 2 * (targets->count + more))
        capacity *= 2;
    if (capacity <= targets->capacity)
        return;
    free(targets->slots);
    free(targets->hints);
    targets->capacity = capacity;
    targets->slots = xcalloc(capacity, sizeof *targets->slots);
    targets->hints = xcalloc(capacity, 1);
    index_all(targets);
}

void targets_init(struct targets *targets, struct rng *rng)
{
    *targets = (struct targets){.secret = rng_key(rng)};
    targets->hint_factor = rng_next(rng) | 1;
}

void targets_clear(struct targets *targets)
{
    buf_clear(&targets->packed);
    free(targets->slots);
    free(targets->hints);
}

void targets_add(struct targets *targets, enum item_kind kind, struct span bytes, uint32_t item,
                 uint32_t branch, uint32_t index)
{
    struct target *target = (void *)buf_extend(&targets->packed, units_for(bytes.size) * UNIT);
    *target = (struct target){item, index, branch & 0x3ff, bytes.size & 0x7ffff, kind & 7};
    memcpy(target->bytes, bytes.data, bytes.size);
    if (2 * ++targets->count <= targets->capacity)
        occupy(targets, spot_for(targets, target));
    else if (targets->slots)
        targets_index(targets, 0);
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
    size_t mask = targets->capacity - 1;
    if (*cursor == 0) {
        size_t hint = hint_for(targets, bytes);
        if (!(targets->hints[hint / 8] >> hint % 8 & 1))
            return NULL;
        *cursor = siphash(targets->secret, bytes) & mask;
    } else {
        (*cursor)--;
    }
    for (uint32_t slot; (slot = targets->slots[(*cursor)++ & mask]);) {
        const struct target *target = target_at(targets, slot - 1);
        if (target->kind == kind && span_equal(target_bytes(target), bytes)) {
            (*cursor)++;
            return target;
        }
    }
    return NULL;
}
