#include "golomb.h"

#include "spv/base/alloc.h"
#include "spv/bitcoin/gcs.h"

#include <stdlib.h>

enum {
    SHORTEST_CODE = GCS_P + 1,
    WINDOW_BITS = 56,
    LONGEST_UNARY = WINDOW_BITS - SHORTEST_CODE,
    PADDING = 32,      /* bytes: the window's lead, and one code that starts inside the filter */
    WIDEST_SHIFT = 14, /* at which one run in 48 has a value */
    FEWEST_RUNS = 4096,
};

/* Reads bits, the most significant first, from bytes that are followed by PADDING zeroes. */
struct bits {
    const uint8_t *next;
    uint64_t window;
    unsigned held;
};

/* Tops the window up to WINDOW_BITS or more, with no branch. */
static inline void refill(struct bits *bits)
{
    bits->window |= __builtin_bswap64(load_u64(bits->next)) >> bits->held;
    bits->next += (63 - bits->held) / 8;
    bits->held |= WINDOW_BITS;
}

static inline void drop(struct bits *bits, unsigned count)
{
    bits->window <<= count;
    bits->held -= count;
}

static inline uint64_t read_delta(struct bits *bits)
{
    for (uint64_t quotient = 0;; quotient += LONGEST_UNARY) {
        refill(bits);
        unsigned ones = (unsigned)__builtin_clzll(~bits->window | 1);
        if (__builtin_expect(ones <= LONGEST_UNARY, 1)) {
            uint64_t remainder = bits->window << ones >> (64 - SHORTEST_CODE);
            drop(bits, ones + SHORTEST_CODE);
            return (quotient + ones) << GCS_P | remainder;
        }
        drop(bits, LONGEST_UNARY);
    }
}

/* The set comes by value, so that the compiler can keep its fields in registers. */
static bool decode(struct golomb_set set, struct span padded)
{
    struct bits bits = {.next = padded.data};
    const uint8_t *overrun = padded.data + padded.size + sizeof bits.window;
    uint64_t value = 0;
    for (size_t i = 0; i < set.count; i++) {
        value += read_delta(&bits);
        if (value >= set.range || bits.next > overrun)
            return false;
        set.values[i] = value;
        uint64_t run = value >> set.shift;
        set.runs[run / 64] |= (uint64_t)1 << run % 64;
    }
    return (size_t)(bits.next - padded.data) - bits.held / 8 == padded.size;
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
