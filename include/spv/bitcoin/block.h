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

/* Checks that the transactions are the ones the header commits to: a coinbase first and only
 * there, the merkle root with no repeated leaves and, if `segwit_active`, the witness commitment.
 * Without a binding commitment no witness is allowed. Returns NULL, after which the caller calls
 * block_clear(), or a constant phrase that names the fault, such as "a wrong merkle root". */
const char *block_parse(struct span payload, bool segwit_active, struct block *block);
void block_clear(struct block *block);
