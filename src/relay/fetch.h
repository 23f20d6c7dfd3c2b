/* Asks for each announced transaction once, and of the next peer that has it if that fails. */
#pragma once

#include "spv/base/map.h"
#include "spv/p2p/pool.h"

struct fetch {
    uint32_t announcers; /* a bit for each place in the pool */
    uint32_t asked;      /* the place that is being asked */
    int64_t deadline_ms;
};

struct fetcher {
    struct pool *pool;
    struct map fetches; /* by txid */
    size_t fetching[MAX_PEERS];
    struct buf unsent[MAX_PEERS];
    int64_t sweep_ms; /* when to look for what is overdue */
};

void fetcher_init(struct fetcher *fetcher, struct pool *pool);
void fetcher_clear(struct fetcher *fetcher);
/* Notes that the peer has the transaction. */
void fetcher_want(struct fetcher *fetcher, const struct peer *peer, const struct hash *txid);
/* How many peers have announced it; 0 unless it is being fetched. */
uint32_t fetcher_announcers(const struct fetcher *fetcher, const struct hash *txid);
/* It has come. */
void fetcher_finish(struct fetcher *fetcher, const struct hash *txid);
/* The peer cannot supply it. */
void fetcher_fail(struct fetcher *fetcher, const struct peer *peer, const struct hash *txid);
void fetcher_on_closed(struct fetcher *fetcher, const struct peer *peer);
/* Sends what is wanted, and gives up on what is overdue. */
void fetcher_step(struct fetcher *fetcher);
