/* One connection: its handshake, its pings and its end. */
#pragma once

#include "spv/p2p/env.h"
#include "spv/p2p/message.h"

enum peer_state { PEER_FREE, PEER_DIALING, PEER_GREETING, PEER_READY, PEER_CLOSED };

enum peer_origin {
    ORIGIN_NAMED,     /* --connect */
    ORIGIN_BOOK,      /* the address book */
    ORIGIN_SEED_NODE, /* --seed-node: asked for addresses, and kept if it is of use */
    ORIGIN_DNS_SEED,  /* dialled by name through a proxy, only to be asked for addresses */
};

enum close_cause {
    CLOSE_PLANNED,  /* our own choice: it may be dialled again at once */
    CLOSE_REPLACED, /* it makes room for another */
    CLOSE_LOST,
    CLOSE_UNFIT, /* it cannot do the job */
    CLOSE_FAULT, /* it broke the protocol or the consensus rules */
};

struct peer {
    struct env *env;
    size_t index; /* below MAX_PEERS, and its own until it is freed */
    peer_id id;
    enum peer_state state;
    enum peer_origin origin;
    struct endpoint endpoint;
    uint64_t group, ban_id;
    bool relay;       /* we asked for unfiltered transactions */
    bool has_version; /* `greeting` is set */
    struct greeting greeting;

    uint32_t common; /* the last block that it is known to share with our chain */
    bool has_common;
    bool was_useful; /* it has answered for a block */
    bool stalled;    /* it was closed for not answering */

    int64_t opened_ms, ready_ms;
    int64_t heard_ms;   /* its last byte */
    int64_t served_ms;  /* its last useful answer, or when we began to wait for one */
    int64_t timed_ms;   /* when the request that is being timed went out */
    int64_t round_trip; /* the shortest seen, in ms */
    uint64_t barriers_sent, barriers_passed, timed_barrier, nonce_base;

    enum close_cause close_cause;
    struct error reason;
};

enum { MAX_PEERS = 32 };

/* All three do nothing to a peer that is closed. */
void peer_send(struct peer *peer, const char *command, struct span payload);
/* `entries` is from inventory_put(). */
void peer_send_getdata(struct peer *peer, struct span entries);
PRINTF_LIKE(3, 4)
void peer_close(struct peer *peer, enum close_cause close_cause, const char *format, ...);

/* Sends a ping. A node answers in order, so once `barriers_passed` reaches the result, all that
 * was asked before has been answered or refused. */
uint64_t peer_send_barrier(struct peer *peer);

void peer_on_connected(struct peer *peer);
/* Takes the handshake's messages, and pings. False for a ready peer's other messages. */
bool peer_on_message(struct peer *peer, const struct message *message);
/* Closes a peer that has missed a deadline. */
void peer_check_deadlines(struct peer *peer, int64_t handshake_ms);

static inline bool peer_offers(const struct peer *peer, uint64_t services)
{
    return (peer->greeting.services & services) == services;
}

/* Whether the block is on its chain and not pruned. */
bool peer_has_block(const struct peer *peer, uint32_t height);
