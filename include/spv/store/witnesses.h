/* The witnesses of stored transactions. A txid does not cover them, so each is either proven by the
 * block that the transaction is in, or only some peer's word. */
#pragma once

#include "spv/store/txs.h"

/* Keeps a relayed transaction's witness. The caller has made sure that it has none yet. */
void store_add_witness(struct store *store, const struct tx *tx);
bool store_has_witness(struct store *store, const struct hash *txid);
/* Takes those of the stored transactions from `first` up to `end` in that block, in place of any
 * others. `txs` is the whole block, whose witness commitment has been checked. */
void store_prove_witnesses(struct store *store, uint32_t height, const struct hash *block,
                           const struct tx *txs, size_t first, size_t end);
/* Appends the transaction, with its witness if one is kept. True if it is mined, and only its block
 * can tell its true witness. */
bool store_load_whole_tx(struct store *store, const struct tx_row *row, struct buf *out);
/* Of the `most` transactions that were stored last, each that is mined with no proven witness. The
 * newest comes last. */
void store_each_unproven(struct store *store, uint32_t most, txid_visitor *visit, void *context);
