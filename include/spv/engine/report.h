/* Questions to an engine. They see uncommitted work, so call engine_commit() before passing an
 * answer on. A returned json_t belongs to the caller; NULL and false come with an error. */
#pragma once

#include "spv/engine/status.h"
#include "spv/import/item.h"

#include <jansson.h>

/* Receives the rows of a long answer one by one. The row is borrowed. */
struct row_sink {
    void (*row)(void *context, json_t *row);
    void *context;
};

/* watch, label?, since, until?, scanned, branches? (name, first, last, used?) */
void engine_list(struct engine *engine, struct row_sink sink);
/* address, agent, services (names), height, ping_ms, has_filter, in_flight */
void engine_peers(struct engine *engine, struct row_sink sink);

/* txid, height, block, proof */
json_t *engine_proof(struct engine *engine, const struct hash *txid, struct error *error);
/* txids, height, block, confirmations */
json_t *engine_verify(struct engine *engine, struct span proof, struct error *error);
