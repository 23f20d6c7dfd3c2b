/* The input is a block without its header, which is made to fit so that the later checks are
 * reached. Each transaction of an accepted block has a proof that is accepted too. */
#include "fuzz/fuzz.h"

#include "spv/base/alloc.h"
#include "spv/bitcoin/block.h"

#include <assert.h>
#include <stdlib.h>

static struct header header_for(struct span body)
{
    struct header header = {0};
    ARRAY_OF(struct hash) txids = {0};
    struct reader r = reader_of(body);
    uint64_t count = read_compact(&r);
    for (struct tx tx; txids.count < count && tx_read(&r, &tx);)
        ARRAY_PUSH(&txids, tx.txid);
    if (txids.count > 0) {
        struct hash root = merkle_fold(txids.at, (uint32_t)txids.count);
        memcpy(header.b + 36, root.b, HASH_SIZE);
    }
    free(txids.at);
    return header;
}

static void prove(const struct block *block, uint32_t position)
{
    struct merkle_path path;
    merkle_tree_path(&block->tree, position, &path);
    struct buf bytes = {0};
    merkle_put_single(&bytes, &block->header, block->tx_count, &path);
    struct merkle_proof proof;
    bool accepted = merkle_proof_parse(buf_span(&bytes), &proof);
    assert(accepted && proof.match_count == 1 && proof.matches->position == position);
    assert(hash_equal(&proof.matches->txid, &block->txs[position].txid));
    merkle_proof_clear(&proof);
    buf_clear(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct header header = header_for(span_of(data, size));
    uint8_t *payload = xmalloc(HEADER_SIZE + size);
    memcpy(payload, header.b, HEADER_SIZE);
    memcpy(payload + HEADER_SIZE, data, size);
    struct block block;
    if (!block_read(span_of(payload, HEADER_SIZE + size), &block)) {
        block_witness_fault(&block, true);
        bool bare = !block_witness_fault(&block, false);
        for (uint32_t i = 0; i < block.tx_count; i++) {
            assert(!bare || block.txs[i].witnesses.size == 0);
            prove(&block, i);
        }
        block_clear(&block);
    }
    free(payload);
    return 0;
}
