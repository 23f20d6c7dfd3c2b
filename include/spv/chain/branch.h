/* One peer's side chain, from where it leaves the best chain.
 *
 * Its headers are kept only up to a limit, so a long chain with little work costs no memory. Past
 * the limit its work is merely counted; if it then wins, it is fetched again and kept. */
#pragma once

#include "spv/chain/chain.h"

/* Zeroed is no branch. */
struct branch {
    bool open;
    struct block_ref fork;
    struct chain_end end;
    ARRAY_OF(struct header) headers;
    uint32_t earned_height; /* where it won when only counted */
};

enum branch_outcome {
    BRANCH_BEHIND,
    BRANCH_WON,      /* the chain has switched to it */
    BRANCH_RESTARTS, /* it is closed, and must be fetched again */
};

/* Keeps `earned_height`. */
void branch_close(struct branch *branch);
void branch_open(struct branch *branch, struct chain *chain, uint32_t fork);
enum header_verdict branch_extend(struct branch *branch, const struct chain *chain,
                                  const struct header *header, const struct hash *hash,
                                  int64_t unix_now);
/* Switches the chain if the branch has more work. `*kept` is then the last block that stayed. */
enum branch_outcome branch_contest(struct branch *branch, struct chain *chain, uint32_t *kept);
