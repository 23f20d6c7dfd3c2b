#include "golomb.h"

#include "spv/base/alloc.h"

#include <stdlib.h>

enum {
    SHORTEST_CODE = GCS_P + 1,
    WINDOW_BITS = 57,
    LONGEST_UNARY = WINDOW_BITS - SHORTEST_CODE,
    PADDING = 16,      /* bytes: room for a window that starts at the filter's end */
    WIDEST_SHIFT = 14, /* at which one run in 48 has a value */
    FEWEST_RUNS = 4096,
};

/* WINDOW_BITS or more from a bit position, the first in the top bit. */
static inline uint64_t window_at(const uint8_t *codes, size_t position)
{
    return __builtin_bswap64(load_u64(codes + position / 8)) << position % 8;
}

static inline unsigned leading_ones(uint64_t window)
{
    return (unsigned)__builtin_clzll(~window | 1);
}

/* The number in a code at the top of a window: ones, a zero, then GCS_P bits. */
static inline uint64_t delta_in(uint64_t window, unsigned ones)
{
    return (uint64_t)ones << GCS_P | window << ones >> (64 - SHORTEST_CODE);
}

/* One code of any length. The padding ends a run of ones. */
static uint64_t read_delta(const uint8_t *codes, size_t *position)
{
    for (uint64_t skipped = 0;; skipped += LONGEST_UNARY, *position += LONGEST_UNARY) {
        uint64_t window = window_at(codes, *position);
        unsigned ones = leading_ones(window);
        if (ones <= LONGEST_UNARY) {
            *position += ones + SHORTEST_CODE;
            return (skipped << GCS_P) + delta_in(window, ones);
        }
    }
}

static inline bool store(const struct golomb_set *set, size_t index, uint64_t value)
{
    if (value >= set->range)
        return false;
    uint64_t run = value >> set->shift;
    set->values[index] = value;
    set->runs[run / 64] |= (uint64_t)1 << run % 64;
    return true;
}

/* `codes` is followed by PADDING zeroes. The set comes by value, to stay in registers. */
static bool decode(struct golomb_set set, struct span codes)
{
    size_t position = 0;
    uint64_t value = 0;
    for (size_t i = 0; i < set.count;) {
        if (position / 8 >= codes.size)
            return false;
        /* Nearly always, one window holds two codes. */
        uint64_t first = window_at(codes.data, position);
        unsigned first_ones = leading_ones(first);
        uint64_t second = first << SHORTEST_CODE << first_ones;
        unsigned second_ones = leading_ones(second);
        unsigned length = first_ones + second_ones + 2 * SHORTEST_CODE;
        if (__builtin_expect(length <= WINDOW_BITS && i + 1 < set.count, 1)) {
            value += delta_in(first, first_ones);
            if (!store(&set, i++, value))
                return false;
            value += delta_in(second, second_ones);
            position += length;
        } else {
            value += read_delta(codes.data, &position);
        }
        if (!store(&set, i++, value))
            return false;
    }
    return (position + 7) / 8 == codes.size;
}

bool golomb_set_init(struct golomb_set *set, struct span filter)
{
    *set = (struct golomb_set){.shift = WIDEST_SHIFT};
    struct reader r = reader_of(filter);
    uint64_t count = read_compact(&r);
    if (count == 0)
        return reader_finished(&r);
    if (count > (uint64_t)r.left * 8 / SHORTEST_CODE)
        return false;
    set->count = (size_t)count;
    set->range = count * GCS_M;
    while (set->range >> set->shift < FEWEST_RUNS)
        set->shift--;

    /* One allocation: the values, the runs, and a padded copy of the codes. */
    size_t run_words = (size_t)(set->range >> set->shift) / 64 + 1;
    set->values = xmalloc((set->count + run_words) * sizeof(uint64_t) + r.left + PADDING);
    set->runs = memset(set->values + set->count, 0, run_words * sizeof(uint64_t));
    uint8_t *codes = memcpy(set->runs + run_words, r.next, r.left);
    memset(codes + r.left, 0, PADDING);
    return decode(*set, span_of(codes, r.left));
}

void golomb_set_clear(struct golomb_set *set)
{
    free(set->values);
    *set = (struct golomb_set){0};
}

bool golomb_set_search(const struct golomb_set *set, uint64_t value)
{
    const uint64_t *base = set->values;
    for (size_t left = set->count; left > 1; left -= left / 2)
        base += base[left / 2] <= value ? left / 2 : 0;
    return *base == value;
}
