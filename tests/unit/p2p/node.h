/* What passes between the stage and its nodes. A node acts at once, and the result is delayed. */
#pragma once

#include "unit/p2p/stage.h"

enum arrival_kind { ARRIVAL_CONNECTED, ARRIVAL_BYTES, ARRIVAL_CLOSED, ARRIVAL_RESOLVED };

struct arrival {
    int64_t ms;
    enum arrival_kind kind;
    uint64_t id; /* of a peer, or of a query */
    struct buf bytes;
};

/* Takes over the bytes. */
void stage_expect(struct arrival arrival);
void node_on_dial(struct node *node, peer_id id);
/* `bytes` is an opening, or whole messages. */
void node_on_bytes(struct node *node, struct span bytes);
