/* The bloom filter that peers are given.
 *
 * Two filters over the same items could be intersected down to those items. So a data folder has
 * one shape and one set of decoy bits for life, and items that are taken off stay in. */
#pragma once

#include "spv/bitcoin/bloom.h"
#include "spv/p2p/env.h"
#include "spv/watch/ledger.h"

struct question {
    struct env *env;
    struct ledger *ledger;
    double fp_rate;
    uint32_t functions, tweak;
    struct sip_key decoy_key;
    uint32_t decoys;   /* how many bits are drawn from that key */
    double decoy_rate; /* the rate that their count was chosen for; 0 before the first filter */

    struct bloom lasting; /* the decoys, and the targets up to `coverage` */
    struct bloom whole;   /* the same with coins and pending inputs */
    struct coverage coverage;
    bool outgrown, warned;
};

void question_init(struct question *question, struct env *env, struct ledger *ledger,
                   double fp_rate);
void question_clear(struct question *question);
/* The filter for all that is watched now. `question->coverage` is then its coverage. */
const struct bloom *question_build(struct question *question);
/* The false-positive rate that it would have, without building it. */
double question_expected_rate(const struct question *question);
/* Whether that rate is still usable. Once it is not, it must fall well back. */
bool question_fits(struct question *question);
