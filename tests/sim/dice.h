/* Shorthand for drawing from a seeded stream. C leaves the order of a call's arguments and of an
 * initialiser's values open, so draw at most once in each: a seed must replay under any compiler.
 */
#pragma once

#include "spv/base/alloc.h"
#include "spv/base/rng.h"

/* Both ends included. */
static inline uint32_t roll(struct rng *rng, uint32_t least, uint32_t most)
{
    return least + (uint32_t)rng_below(rng, (uint64_t)most - least + 1);
}

static inline bool chance(struct rng *rng, uint32_t percent)
{
    return rng_below(rng, 100) < percent;
}

/* An element of a C array, and of an ARRAY_OF that is not empty. */
#define ONE_OF(rng, array) ((array)[rng_below(rng, COUNT_OF(array))])
#define ANY_IN(rng, array) ((array).at[rng_below(rng, (array).count)])
