/* Dials addresses from the book until enough peers offer all that the scan would like.
 *
 * Most addresses are dead, so it works in rounds: each dials as many as peers are missing, without
 * waiting for the last. Without luck they come ever more slowly, so that a hopeless search costs
 * the network little. */
#pragma once

#include "spv/p2p/pool.h"

/* Zeroed starts a round at once. */
struct search {
    int64_t luck_ms; /* when it began, or last found a peer */
    int64_t next_round_ms;
    size_t missing;              /* at the last round, or 0 before the first */
    size_t dials_left, failures; /* in this round */
    uint32_t recent;             /* a bit for each place that this round has dialled */
    uint32_t promising;          /* the same, for any round, where an untried address claimed all */
    bool has_promise;            /* the last address that was dialled was such a one */
    bool may_retry;
    bool exhausted; /* the book has no more to offer; clear it when the book gains some */
};

/* Whether a ready peer offers all that the scan would like, old blocks included. */
bool search_looks_for(const struct pool *pool, const struct peer *peer);
size_t search_count_found(struct pool *pool);
/* Whether an untried address that claims all that is being dialled, or is about to be. */
bool search_has_promise(const struct search *search, const struct pool *pool);
void search_on_closed(struct search *search, const struct pool *pool, const struct peer *peer);
void search_step(struct search *search, struct pool *pool, size_t missing);
