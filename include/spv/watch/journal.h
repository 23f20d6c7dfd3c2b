/* Writes events into the store. */
#pragma once

#include "spv/bitcoin/network.h"
#include "spv/store/txs.h"

#include <jansson.h>

struct journal {
    struct store *store;
    const struct network *network;
    const int64_t *unix_now;
};

/* The name of the event that leads to this state. */
const char *tx_state_name(enum tx_state state);

/* Starts an event in `line`. Add its members as json_text.h does, and end it. */
void journal_begin(const struct journal *journal, const char *name, struct buf *line);
void journal_end(const struct journal *journal, struct buf *line);
void journal_synced(const struct journal *journal, uint32_t height, const struct hash *block);
PRINTF_LIKE(3, 4)
void journal_warn(const struct journal *journal, const char *code, const char *format, ...);

/* New references. */
json_t *json_hash(const struct hash *hash);
json_t *json_hex(struct span bytes);
