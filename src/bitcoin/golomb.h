/* The numbers in a BIP158 filter, decoded and indexed so that they can be asked for in any order.
 */
#pragma once

#include "spv/bitcoin/gcs.h"

struct golomb_set {
    uint64_t *values; /* ascending */
    size_t count;
    uint64_t range; /* every value is below this */
    /* A bit for each run of 2^shift numbers, set if the run has a value. Few are. */
    uint64_t *runs;
    unsigned shift;
};

/* False if the filter is malformed. Either way, the caller calls golomb_set_clear(). */
bool golomb_set_init(struct golomb_set *set, struct span filter);
void golomb_set_clear(struct golomb_set *set);
/* For a set that is not empty. */
__attribute__((pure)) bool golomb_set_search(const struct golomb_set *set, uint64_t value);

/* Whether a set that is not empty has the element with this SipHash. */
static inline bool golomb_set_has(const struct golomb_set *set, uint64_t hash)
{
    uint64_t value = gcs_value(hash, set->range);
    uint64_t run = value >> set->shift;
    return __builtin_expect(set->runs[run / 64] >> run % 64 & 1, 0) &&
           golomb_set_search(set, value);
}
