#include "spv/bitcoin/block.h"

#include "spv/base/alloc.h"
#include "spv/bitcoin/script.h"

#include <stdlib.h>

enum { SMALLEST_TX = 60 };

/* Besides being a rule, the coinbase proves the tree's depth: no inner node can pass for one. */
static const char *read_txs(struct reader *r, struct block *block)
{
    struct hash_batch batch;
    hash_batch_init(&batch);
    for (uint32_t i = 0; i < block->tx_count; i++) {
        if (!tx_read_batched(r, &block->txs[i], &batch))
            return "a malformed transaction";
        if (tx_is_coinbase(&block->txs[i]) != (i == 0))
            return i == 0 ? "no coinbase" : "a second coinbase";
    }
    hash_batch_finish(&batch);
    return reader_finished(r) ? NULL : "bytes after its last transaction";
}

static const char *check_root(struct block *block)
{
    struct hash *leaves = xreallocarray(NULL, block->tx_count, sizeof *leaves);
    for (uint32_t i = 0; i < block->tx_count; i++)
        leaves[i] = block->txs[i].txid;
    merkle_tree_init(&block->tree, leaves, block->tx_count);
    free(leaves);
    struct hash committed = header_root(&block->header);
    if (!hash_equal(&block->tree.root, &committed))
        return "a wrong merkle root";
    return block->tree.repeats ? "repeated transactions" : NULL;
}

/* BIP141: the last output that has the form counts. NULL if none has. */
static const uint8_t *find_commitment(const struct tx *coinbase)
{
    static const uint8_t tag[] = {OP_RETURN, 0x24, 0xaa, 0x21, 0xa9, 0xed};
    const uint8_t *commitment = NULL;
    struct reader outputs = reader_of(coinbase->outputs);
    for (struct tx_output output; tx_next_output(&outputs, &output);) {
        if (output.script.size >= sizeof tag + HASH_SIZE &&
            memcmp(output.script.data, tag, sizeof tag) == 0)
            commitment = output.script.data + sizeof tag;
    }
    return commitment;
}

static const char *check_commitment(const struct block *block, const uint8_t *commitment)
{
    struct reader stack = reader_of(block->txs[0].witnesses);
    uint64_t items = read_compact(&stack);
    struct span reserved = read_sized(&stack);
    if (items != 1 || reserved.size != HASH_SIZE)
        return "a missing or malformed coinbase witness";

    struct hash *leaves = xreallocarray(NULL, block->tx_count, sizeof *leaves);
    struct hash_batch batch;
    hash_batch_init(&batch);
    leaves[0] = (struct hash){0};
    for (uint32_t i = 1; i < block->tx_count; i++) {
        const struct tx *tx = &block->txs[i];
        if (tx->witnesses.size)
            hash_batch_add(&batch, (struct hash_job){{tx->raw}, &leaves[i]});
        else
            leaves[i] = tx->txid;
    }
    hash_batch_finish(&batch);
    struct hash root = merkle_fold(leaves, block->tx_count);
    free(leaves);
    struct hash nonce = hash_load(reserved.data);
    struct hash expected = hash256_pair(&root, &nonce);
    return memcmp(expected.b, commitment, HASH_SIZE) == 0 ? NULL : "a wrong witness commitment";
}

const char *block_witness_fault(const struct block *block, bool segwit_active)
{
    const uint8_t *commitment = segwit_active ? find_commitment(&block->txs[0]) : NULL;
    if (commitment)
        return check_commitment(block, commitment);
    for (uint32_t i = 0; i < block->tx_count; i++) {
        if (block->txs[i].witnesses.size)
            return "a witness that nothing commits to";
    }
    return NULL;
}

const char *block_read(struct span payload, struct block *block)
{
    *block = (struct block){0};
    struct reader r = reader_of(payload);
    read_into(&r, block->header.b, HEADER_SIZE);
    block->tx_count = (uint32_t)read_count(&r, MERKLE_MAX_TXS, SMALLEST_TX);
    if (block->tx_count == 0)
        return "an impossible number of transactions";

    block->txs = xreallocarray(NULL, block->tx_count, sizeof *block->txs);
    const char *fault = read_txs(&r, block);
    if (!fault)
        fault = check_root(block);
    if (fault)
        block_clear(block);
    return fault;
}

void block_clear(struct block *block)
{
    free(block->txs);
    block->txs = NULL;
    block->tx_count = 0;
    merkle_tree_clear(&block->tree);
}
