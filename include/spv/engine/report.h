/* Questions to an engine. They see uncommitted work, so call engine_commit() before passing an
 * answer on. A returned json_t belongs to the caller; NULL and false come with an error. */
#pragma once

#include "spv/engine/engine.h"
#include "spv/wallet/item.h"

#include <jansson.h>

struct engine_status {
    uint32_t height;
    struct hash block;
    uint32_t block_time;
    uint32_t peer_height; /* the highest that a peer claims; a guess, for progress only */
    uint32_t scanned;     /* every item is done up to here */
    uint32_t checked;     /* the same, by a full quorum */
    bool headers_synced;
    bool tip_scanned; /* new blocks are being scanned as they come; a backfill may be running */
    bool synced;
    bool stale_tip;
    enum source source; /* in use; SOURCE_AUTO while there is none */
    uint32_t peers, quorum;
    size_t watches;
    size_t pending;          /* unconfirmed transactions that are being followed */
    uint64_t blocks_scanned; /* in this run */
    struct {
        uint32_t size, functions; /* 0 until a filter is needed */
        double fill, fp_rate;
        uint64_t false_positives; /* in this run */
    } filter;
};

/* Cheap. */
void engine_status(struct engine *engine, struct engine_status *status);

/* Receives the rows of a long answer one by one. The row is borrowed. */
struct row_sink {
    void (*row)(void *context, json_t *row);
    void *context;
};

/* watch, label?, since, until?, scanned, branches? (name, first, last, used?) */
void engine_list(struct engine *engine, struct row_sink sink);
/* address, agent, services (names), height, ping_ms, has_filter, in_flight */
void engine_peers(struct engine *engine, struct row_sink sink);

/* For these three, a NULL item means all. */
/* txid, state, height (null if unconfirmed), time, sats, labels */
bool engine_history(struct engine *engine, const struct item *item, struct row_sink sink,
                    struct error *error);
/* outpoint, sats, address?, height, immature: confirmed and not spent in a block */
bool engine_coins(struct engine *engine, const struct item *item, struct row_sink sink,
                  struct error *error);
/* confirmed, immature, pending, complete */
json_t *engine_balance(struct engine *engine, const struct item *item, struct error *error);

/* txid, height, block, proof */
json_t *engine_proof(struct engine *engine, const struct hash *txid, struct error *error);
/* txids, height, block, confirmations */
json_t *engine_verify(struct engine *engine, struct span proof, struct error *error);
