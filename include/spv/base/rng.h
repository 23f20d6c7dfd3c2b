/* A random stream that is as secret as its key and can be replayed from it. */
#pragma once

#include "spv/base/siphash.h"

struct rng {
    struct sip_key key;
    uint64_t counter;
};

uint64_t rng_next(struct rng *rng);
/* In [0, bound), for a bound above zero. */
uint64_t rng_below(struct rng *rng, uint64_t bound);
void rng_fill(struct rng *rng, void *out, size_t size);
struct sip_key rng_key(struct rng *rng);
