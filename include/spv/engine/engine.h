/* The whole light client as one state machine, free of sockets, clocks and global state.
 *
 * The host sets the clock, reports what happened with engine_on_*(), and then calls
 * engine_step(). Events appear in the store: see store_last_event(). */
#pragma once

#include "spv/base/hash.h"
#include "spv/bitcoin/network.h"
#include "spv/p2p/host.h"
#include "spv/scan/source.h"
#include "spv/store/store.h"

enum { MAX_QUORUM = 8, MAX_CONNECT = 32, MAX_GAP_LIMIT = 1000000 };

/* What it points to must outlive the engine. */
struct engine_config {
    const struct network *network;
    bool has_checkpoint;
    uint32_t checkpoint_height;
    struct hash checkpoint_hash;

    const struct endpoint *connect; /* distinct, at most MAX_CONNECT */
    size_t connect_count;
    const struct endpoint *seed_nodes;
    size_t seed_node_count;
    bool proxied;
    bool fixed_seeds; /* may be dialled when DNS fails or a proxy is used */
    uint32_t quorum;  /* 1 to MAX_QUORUM; the engine lowers it to `connect_count` */

    enum source source;
    double fp_rate;         /* above 0 and below 1 */
    uint32_t confirmations; /* 1 or more */
    uint32_t gap_limit;     /* 1 to MAX_GAP_LIMIT */
    bool mempool;           /* ignored with `once` */
    bool keep_filters;      /* stores verified compact filters in `folder` */
    bool serves_wallets;    /* keeps witnesses, and fetches the old headers that they need */
    const char *folder;
    bool once;
    uint32_t timeout_seconds; /* for `once` */
    size_t slice_matches;     /* how many of a block's are entered in one step; 0 is the usual */

    uint64_t secret[2]; /* seeds the random choices; keys and ids come from the host */
};

struct engine;

/* Borrows the store and copies `host`. Dials nothing before the first engine_step(), so items can
 * be set first. NULL, with nothing committed, if the store holds another chain. */
struct engine *engine_create(const struct engine_config *config, struct store *store,
                             const struct host *host, struct moment now, struct error *error);
/* Commits nothing and calls no host function. Every job must have come back first. */
void engine_destroy(struct engine *engine);

void engine_set_clock(struct engine *engine, struct moment now);
void engine_on_connected(struct engine *engine, peer_id peer);
/* Takes the whole messages at the front of `bytes`, which it may overwrite, and returns their size.
 * The host offers the rest, which is less than a message, again with what follows it. */
size_t engine_on_bytes(struct engine *engine, peer_id peer, uint8_t *bytes, size_t size);
/* `reason` is for people, such as "Connection refused". */
void engine_on_closed(struct engine *engine, peer_id peer, const char *reason);
/* The ports of `found` are ignored. A failed look-up has none. */
void engine_on_resolved(struct engine *engine, uint32_t query, const struct endpoint *found,
                        size_t count);
void engine_on_job_done(struct engine *engine, struct job *job);

/* Does all the work that is due, commits if it is time to, and returns the `ms` at which to call
 * again if nothing else happens. That may be now. Call it after a command or a store write too. */
int64_t engine_step(struct engine *engine);
/* Makes everything so far durable. False if the store has failed. */
bool engine_commit(struct engine *engine);
/* How many answers the peer still owes. While that is large, reading can wait a moment. */
size_t engine_backlog(const struct engine *engine, peer_id peer);

enum engine_state {
    ENGINE_RUNNING,
    ENGINE_DONE,    /* `once` has finished, and all is committed */
    ENGINE_FAILED,  /* the store failed, or `once` timed out */
    ENGINE_REFUSED, /* `once` needs a larger download than it may start unasked */
};

enum engine_state engine_state(const struct engine *engine);
/* Why it failed or refused. */
const char *engine_failure(const struct engine *engine);
/* Adds a `warning` event. */
void engine_warn(struct engine *engine, const char *code, const char *message);
