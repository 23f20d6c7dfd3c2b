/* What the Electrum server reads. What a visitor is handed lasts until it returns. */
#pragma once

#include "spv/store/txs.h"

/* A match that pays a script or spends from it. */
struct touch_row {
    struct span script;
    int64_t sats;
    int64_t coin_tx; /* the id of the transaction that made the coin */
    uint32_t coin_n;
    bool spends;
};

/* A coin comes once for each item that holds it. */
void store_each_touch(struct store *store, int64_t tx,
                      void (*visit)(void *, const struct touch_row *), void *context);
/* The transactions that the events after that one tell of, some more than once. */
void store_each_told_after(struct store *store, int64_t event, txid_visitor *visit, void *context);
/* The id of a transaction, or 0. Appends the proof that it had in its last block. */
int64_t store_find_proof(struct store *store, const struct hash *txid, struct buf *proof);
/* The id of the transaction that was mined there, or 0. */
int64_t store_tx_at(struct store *store, uint32_t height, uint32_t position);
