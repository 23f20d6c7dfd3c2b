/* Arithmetic modulo secp256k1's prime, for public values only: nothing here takes constant time.
 * Every argument and result is below the prime. */
#pragma once

#include "point.h"

/* The prime is 2^256 less this. */
static const uint64_t PRIME_GAP = 0x1000003d1;

static inline struct field field_subtract(struct field a, struct field b)
{
    uint64_t borrow = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        uint64_t first = __builtin_sub_overflow(a.limb[i], b.limb[i], &a.limb[i]);
        borrow = first | __builtin_sub_overflow(a.limb[i], borrow, &a.limb[i]);
    }
    /* A borrow has added 2^256 where the prime was wanted. */
    borrow *= PRIME_GAP;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        borrow = __builtin_sub_overflow(a.limb[i], borrow, &a.limb[i]);
    }
    return a;
}

static inline struct field field_negate(struct field a)
{
    return field_subtract((struct field){{0}}, a);
}

#ifdef __SIZEOF_INT128__

typedef unsigned __int128 wide;

/* Adds `term` modulo 2^256, and returns the carry. */
static inline bool field_add_wide(struct field *a, wide term)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        term += a->limb[i];
        a->limb[i] = (uint64_t)term;
        term >>= 64;
    }
    return term;
}

static inline struct field field_multiply(const struct field *a, const struct field *b)
{
    uint64_t product[8];
    wide column = 0;
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; k++) {
        uint64_t carries = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            if (k - i < 4)
                carries +=
                    __builtin_add_overflow(column, (wide)a->limb[i] * b->limb[k - i], &column);
        product[k] = (uint64_t)column;
        column = column >> 64 | (wide)carries << 64;
    }
    struct field result;
    wide sum = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        sum = (wide)product[i + 4] * PRIME_GAP + product[i] + (uint64_t)(sum >> 64);
        result.limb[i] = (uint64_t)sum;
    }
    bool over = field_add_wide(&result, (wide)(uint64_t)(sum >> 64) * PRIME_GAP);
    if (over || ((result.limb[3] & result.limb[2] & result.limb[1]) == UINT64_MAX &&
                 result.limb[0] >= -PRIME_GAP))
        field_add_wide(&result, PRIME_GAP);
    return result;
}

/* By Fermat's little theorem, so zero gives zero. */
static inline struct field field_invert(const struct field *a)
{
    struct field power = *a;
    for (int bit = 254; bit >= 0; bit--) {
        power = field_multiply(&power, &power);
        if (bit >= 64 || (-PRIME_GAP - 2) >> bit & 1)
            power = field_multiply(&power, a);
    }
    return power;
}

#endif
