#include "spv/chain/branch.h"

#include <stdlib.h>

enum { KEPT_HEADERS = 4032, LEAD_MARGIN = 4032 };

void branch_close(struct branch *branch)
{
    free(branch->headers.at);
    *branch = (struct branch){.earned_height = branch->earned_height};
}

void branch_open(struct branch *branch, struct chain *chain, uint32_t fork)
{
    branch_close(branch);
    branch->open = true;
    branch->end = chain_end_at(chain, fork);
    branch->fork = branch->end.block;
}

static uint32_t length_of(const struct branch *branch)
{
    return branch->end.block.height - branch->fork.height;
}

enum header_verdict branch_extend(struct branch *branch, const struct chain *chain,
                                  const struct header *header, const struct hash *hash,
                                  int64_t unix_now)
{
    enum header_verdict verdict = chain_end_extend(chain, &branch->end, header, hash, unix_now);
    bool may_keep =
        length_of(branch) <= KEPT_HEADERS || branch->end.block.height <= branch->earned_height;
    if (verdict == HEADER_VALID && may_keep && branch->headers.count + 1 == length_of(branch))
        ARRAY_PUSH(&branch->headers, *header);
    return verdict;
}

enum branch_outcome branch_contest(struct branch *branch, struct chain *chain, uint32_t *kept)
{
    if (u256_compare(&branch->end.work, &chain->tip.work) <= 0)
        return BRANCH_BEHIND;
    if (branch->headers.count < length_of(branch) || !chain_holds(chain, &branch->fork)) {
        branch->earned_height = branch->end.block.height + LEAD_MARGIN;
        branch_close(branch);
        return BRANCH_RESTARTS;
    }
    /* Another peer may have brought the branch's start in the meantime. */
    const struct header *header = branch->headers.at;
    *kept = branch->fork.height;
    while (*kept < chain_height(chain) &&
           memcmp(chain_header(chain, *kept + 1), header, HEADER_SIZE) == 0) {
        ++*kept;
        header++;
    }
    chain_switch(chain, *kept, header, &branch->end);
    branch->earned_height = 0;
    branch_close(branch);
    return BRANCH_WON;
}
