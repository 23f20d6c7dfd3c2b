/* Whole blocks, read in place: a `struct block` borrows the bytes it was read from. */
#pragma once

#include "spv/bitcoin/merkle.h"
#include "spv/bitcoin/tx.h"

struct block {
    struct header header;
    struct tx *txs;
    uint32_t tx_count;
    struct merkle_tree tree;
};

/* These may run on any thread. Each returns NULL or a constant phrase that names the fault, such as
 * "a wrong merkle root". */

/* Checks that the transactions, less their witnesses, are the ones the header commits to: a
 * coinbase first and only there, and the merkle root with no repeated leaves. After NULL the caller
 * calls block_clear(). Any `witnesses`, and so any `raw`, may still be forged or stripped. */
const char *block_read(struct span payload, struct block *block);
/* Checks the witness commitment, if `segwit_active`. Without a binding one no witness is allowed.
 */
const char *block_witness_fault(const struct block *block, bool segwit_active);
void block_clear(struct block *block);
