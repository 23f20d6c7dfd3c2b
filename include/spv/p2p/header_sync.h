/* Fetches headers from every peer, and learns how much of the chain each one has. */
#pragma once

#include "spv/chain/branch.h"
#include "spv/p2p/pool.h"

enum header_request { REQUEST_NONE, REQUEST_ROOT, REQUEST_STRETCH, REQUEST_TIP };

/* The state of one peer's headers. Zeroed is a new peer. */
struct header_source {
    enum header_request request;
    uint64_t barrier;
    int64_t asked_ms;
    struct hash root; /* the single header that was last asked for */
    struct stretch *stretch;
    uint32_t asked_height;   /* the stretch's next height, or the locator's top */
    bool connected, foreign; /* what came since the request */

    bool lacks_root, lacks_stretches;
    bool caught_up;
    bool bulk;           /* it has full batches more to give */
    const char *trouble; /* why it cannot catch up */
    int64_t poll_ms;     /* when to ask for its tip next */
    uint64_t asked_tip;  /* the chain's tip at the last request */
    unsigned setbacks;   /* costly turns: deep forks, and stretches begun again */

    struct branch branch;
    int64_t earned_ms; /* when it last brought the chain forward, or had to wait its turn */
};

struct header_sync {
    struct env *env;
    struct pool *pool;
    struct chain *chain;
    struct header_source sources[MAX_PEERS];
    uint32_t wanted_from; /* stretches that end at or below this are not fetched */
    uint64_t tip_serial;  /* counts changes of the tip */
    int64_t tip_ms;
};

void header_sync_init(struct header_sync *sync, struct pool *pool, struct chain *chain);
void header_sync_clear(struct header_sync *sync);

/* Returns the last block that stayed if others left the chain, or else NO_HEIGHT. */
uint32_t header_sync_on_headers(struct header_sync *sync, struct peer *peer, struct span payload);
void header_sync_on_block_announced(struct header_sync *sync, const struct peer *peer);
void header_sync_on_closed(struct header_sync *sync, const struct peer *peer);
void header_sync_step(struct header_sync *sync);

/* Whether the peer is still on its way to telling its tip, and worth waiting for. */
bool header_sync_awaits(struct header_sync *sync, const struct peer *peer);
/* The chain is trusted, some peer has told its tip, and no other is worth waiting for. */
bool header_sync_is_current(struct header_sync *sync);
