#include "spv/engine/served.h"

#include "parts.h"
#include "spv/chain/old_headers.h"
#include "spv/store/witnesses.h"

enum {
    PREFETCHED_TXS = 1000, /* the witnesses of older ones are fetched when they are asked for */
    BLOCKS_AT_ONCE = 3,
};

enum availability engine_headers(struct engine *engine, uint32_t first, uint32_t count,
                                 struct buf *out)
{
    struct chain *chain = &engine->chain;
    if ((uint64_t)first + count > chain_height(chain) + 1ULL)
        return UNAVAILABLE;
    uint32_t end = first + count;
    /* Above the base, nothing vouches for a chain that is short of the minimum work. */
    if (count > 0 && (!chain_demand(chain, first, end - 1) ||
                      (end - 1 > chain->base.height && !chain_is_trusted(chain)))) {
        engine->serving.awaits_headers = true;
        return COMING;
    }
    for (uint32_t height = first; height < end; height++)
        buf_put(out, chain_header(chain, height), HEADER_SIZE);
    return AVAILABLE;
}

static void forget_height(struct witness_hunt *hunt, uint32_t height)
{
    size_t kept = 0;
    for (size_t i = 0; i < hunt->heights.count; i++)
        if (hunt->heights.at[i] != height)
            hunt->heights.at[kept++] = hunt->heights.at[i];
    hunt->heights.count = kept;
}

/* Asking strangers again would show more of them which blocks matched. */
static bool hunts_witnesses(const struct engine *engine)
{
    return engine->env.keeps_witnesses && engine->config.connect_count > 0;
}

static bool is_within_reach(struct engine *engine, uint32_t height)
{
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(&engine->pool, PEER_READY, &cursor));)
        if (errands_can_ask(&engine->serving.errands, peer, height))
            return true;
    return false;
}

enum availability engine_tx_bytes(struct engine *engine, const struct hash *txid, struct buf *out)
{
    struct witness_hunt *hunt = &engine->serving.witnesses;
    struct tx_row row;
    if (!store_find_tx(engine->env.store, txid, &row))
        return UNAVAILABLE;
    if (!store_load_whole_tx(engine->env.store, &row, out) || !hunts_witnesses(engine) ||
        row.height < engine->env.network->segwit_height || !is_within_reach(engine, row.height))
        return AVAILABLE;
    forget_height(hunt, row.height);
    ARRAY_PUSH(&hunt->heights, row.height);
    return COMING;
}

static void want_witness(void *engine, const struct hash *txid)
{
    struct buf unused = {0};
    engine_tx_bytes(engine, txid, &unused);
    buf_clear(&unused);
}

void served_take(struct engine *engine, const struct fetched_block *fetched)
{
    if (engine->env.keeps_witnesses)
        store_prove_witnesses(engine->env.store, fetched->ref.height, &fetched->ref.hash,
                              fetched->block.txs, 0, fetched->block.tx_count);
    size_t wanted = engine->serving.witnesses.heights.count;
    forget_height(&engine->serving.witnesses, fetched->ref.height);
    engine->waits_ended += wanted != engine->serving.witnesses.heights.count;
}

static void hunt_witnesses(struct engine *engine, const struct scan_status *scan)
{
    struct witness_hunt *hunt = &engine->serving.witnesses;
    if (scan->caught_up && hunt->heights.count == 0 &&
        hunt->searched_at != scan->counts.blocks + 1) {
        hunt->searched_at = scan->counts.blocks + 1;
        store_each_unproven(engine->env.store, PREFETCHED_TXS, want_witness, engine);
    }
    for (size_t asked = 0; asked < MIN_OF(hunt->heights.count, BLOCKS_AT_ONCE);) {
        uint32_t height = hunt->heights.at[hunt->heights.count - 1 - asked];
        if (errands_fetch(&engine->serving.errands, height)) {
            asked++;
        } else {
            forget_height(hunt, height);
            engine->waits_ended++;
        }
    }
}

void served_step(struct engine *engine, const struct scan_status *scan)
{
    if (hunts_witnesses(engine))
        hunt_witnesses(engine, scan);
    if (engine->serving.awaits_headers && engine->chain.changed) {
        engine->serving.awaits_headers = false;
        engine->waits_ended++;
    }
}

int64_t engine_tx_fee(struct engine *engine, const struct hash *txid)
{
    struct buf raw = {0}, parent_raw = {0};
    struct tx tx = {0}, parent = {0};
    struct tx_row row;
    bool known = store_read_tx(engine->env.store, txid, &row, &raw, &tx);
    int64_t fee = 0;
    struct reader inputs = reader_of(tx.inputs), outputs = reader_of(tx.outputs);
    for (struct tx_input input; known && tx_next_input(&inputs, &input);) {
        struct hash source = hash_load(input.outpoint->b);
        struct tx_output coin = {0};
        known = ((parent_raw.size > 0 && hash_equal(&source, &parent.txid)) ||
                 store_read_tx(engine->env.store, &source, &row, &parent_raw, &parent)) &&
                tx_output_at(&parent, load_u32(input.outpoint->b + HASH_SIZE), &coin) &&
                fee + coin.sats <= MAX_SATS;
        fee += coin.sats;
    }
    for (struct tx_output output; known && tx_next_output(&outputs, &output);)
        fee -= output.sats;
    buf_clear(&raw);
    buf_clear(&parent_raw);
    return known && fee >= 0 ? fee : NOT_KNOWN;
}
