/* The set of peers: whom to dial, when to dial again, and whom to shun. */
#pragma once

#include "spv/p2p/address_book.h"
#include "spv/p2p/peer.h"

struct pool_config {
    const struct endpoint *named; /* if there are any, no others are used */
    size_t named_count;
    const struct endpoint *seed_nodes;
    size_t seed_node_count;
    bool proxied;
    uint32_t quorum;
};

/* What the scan wants of peers. It may change at any time. */
struct pool_wants {
    uint64_t required;  /* services without which a peer is dropped */
    uint64_t preferred; /* services to look for */
    bool relay;         /* new connections ask for unfiltered transactions */
};

struct named_peer {
    int64_t dial_ms, pause_ms;
    unsigned attempts;
    unsigned idle_visits; /* short connections in a row that brought nothing */
    uint64_t last_reason; /* a hash, so that the same complaint is logged once */
};

struct gossip {
    size_t allowance; /* addresses that it may still add */
    int64_t refill_ms;
    bool answered, marked_good;
};

struct pool {
    struct env *env;
    struct pool_config config;
    struct pool_wants wants;
    struct peer peers[MAX_PEERS];
    size_t size; /* how many of them are ever used */
    peer_id last_id;
    int64_t first_ready_ms; /* since when some peer has been ready, or 0 */

    struct named_peer named[MAX_PEERS];

    struct address_book *book; /* NULL with named peers */
    struct gossip gossip[MAX_PEERS];
    int64_t seed_ms, seed_pause_ms, pick_ms, swap_ms;
    size_t next_seed, lookups;
    bool book_changed;
};

void pool_init(struct pool *pool, struct env *env, const struct pool_config *config);
void pool_clear(struct pool *pool);
void pool_save(struct pool *pool);

/* NULL unless it is open. */
struct peer *pool_find(struct pool *pool, peer_id id);
/* Each peer in that state in turn, then NULL. `*cursor` starts at 0. */
struct peer *pool_next(struct pool *pool, enum peer_state state, size_t *cursor);
/* False for a ready peer that is kept only for its addresses. */
bool pool_is_fit(const struct pool *pool, const struct peer *peer);
/* Fit peers that offer those services. */
size_t pool_count_ready(struct pool *pool, uint64_t services);
/* Whether peers that are still connecting are worth waiting for. It ends within seconds. */
bool pool_is_settling(struct pool *pool);

/* A handshake has finished. The pool may close the peer. */
void pool_on_ready(struct pool *pool, struct peer *peer);
void pool_on_addresses(struct pool *pool, struct peer *peer, const struct message *message);
void pool_on_resolved(struct pool *pool, uint32_t query, const struct endpoint *found,
                      size_t count);
/* Frees a closed peer, once every other part has let go of it. */
void pool_release(struct pool *pool, struct peer *peer);
void pool_step(struct pool *pool);

/* Shuns it for a day, across restarts, and closes its connections. */
void pool_ban(struct pool *pool, uint64_t ban_id, const char *reason);
/* Closes a peer that was merely found, if there are plenty. */
void pool_replace(struct pool *pool, struct peer *peer, const char *reason);
/* Swaps a peer for one that may know better. */
void pool_refresh(struct pool *pool);
