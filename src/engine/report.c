#include "spv/engine/report.h"

#include "parts.h"
#include "spv/watch/wallet.h"

void emit_row(struct row_sink sink, json_t *row)
{
    sink.row(sink.context, row);
    json_decref(row);
}

static json_t *describe_branches(const struct wallet *wallet)
{
    if (!wallet || !wallet->descriptor)
        return NULL;
    json_t *branches = json_array();
    for (uint32_t i = 0; i < wallet->branch_count; i++) {
        const struct branch_row *row = &wallet->branches[i].row;
        json_array_append_new(branches,
                              json_pack("{ss si sI so*}", "name",
                                        descriptor_branch_name(wallet->descriptor, i), "first", 0,
                                        "last", (json_int_t)row->watched - 1, "used",
                                        row->used ? json_integer(row->used - 1) : NULL));
    }
    return branches;
}

struct listing {
    struct engine *engine;
    struct row_sink sink;
};

static void list_item(void *context, const struct item_row *row)
{
    const struct listing *listing = context;
    struct engine *engine = listing->engine;
    const struct cohort *cohort = watchlist_cohort_of(&engine->list, row->id);
    if (!cohort)
        return;
    bool undated = row->state.start == NO_HEIGHT;
    uint32_t next = MIN_OF(cohort->row.next, chain_height(&engine->chain) + 1);
    json_t *since =
        undated ? json_string(date_show(row->dates.since).text) : json_integer(row->state.start);
    json_t *until = row->dates.until ? json_string(date_show(row->dates.until).text) : NULL;
    emit_row(listing->sink, json_pack("{ss ss* so so* sI so*}", "watch", row->item.text, "label",
                                      row->item.label, "since", since, "until", until, "scanned",
                                      (json_int_t)(undated || next == 0 ? 0 : next - 1), "branches",
                                      describe_branches(watchlist_wallet(&engine->list, row->id))));
}

void engine_list(struct engine *engine, struct row_sink sink)
{
    store_each_item(engine->env.store, list_item, &(struct listing){engine, sink});
}

json_t *engine_proof(struct engine *engine, const struct hash *txid, struct error *error)
{
    struct tx_row row;
    if (!store_find_tx(engine->env.store, txid, &row) || !tx_state_is_mined(row.state)) {
        error_set(error, "%s is not a confirmed match; to prove it, watch txid:%s",
                  hash_show(txid).text, hash_show(txid).text);
        return NULL;
    }
    struct buf proof = {0};
    store_load_tx_bytes(engine->env.store, row.id, NULL, &proof);
    json_t *result =
        json_pack("{so sI so so}", "txid", json_hash(txid), "height", (json_int_t)row.height,
                  "block", json_hash(&row.block), "proof", json_hex(buf_span(&proof)));
    buf_clear(&proof);
    return result;
}

/* A suspect proof stands only for transactions that we have settled from the whole block. */
static bool is_vouched_for(struct engine *engine, const struct merkle_proof *proof, uint32_t height)
{
    for (size_t i = 0; proof->suspect && i < proof->match_count; i++) {
        struct tx_row row;
        if (!store_find_tx(engine->env.store, &proof->matches[i].txid, &row) ||
            !tx_state_is_mined(row.state) || row.height != height)
            return false;
    }
    return true;
}

json_t *engine_verify(struct engine *engine, struct span proof, struct error *error)
{
    struct merkle_proof parsed;
    if (!merkle_proof_parse(proof, &parsed)) {
        error_set(error, "the proof is malformed, or does not lead to its header's merkle root");
        return NULL;
    }
    json_t *result = NULL;
    struct hash block = header_hash(&parsed.header);
    uint32_t height = chain_find_header(&engine->chain, &parsed.header);
    if (height == NO_HEIGHT) {
        error_set(error, "block %s is not among the best chain's headers that are known here",
                  hash_show(&block).text);
    } else if (parsed.match_count == 0) {
        error_set(error, "the proof names no transaction");
    } else if (!is_vouched_for(engine, &parsed, height)) {
        error_set(error, "the proof passes through a node that reads as a 64-byte transaction, so "
                         "it may be forged");
    } else {
        json_t *txids = json_array();
        for (size_t i = 0; i < parsed.match_count; i++)
            json_array_append_new(txids, json_hash(&parsed.matches[i].txid));
        result = json_pack("{so sI so sI}", "txids", txids, "height", (json_int_t)height, "block",
                           json_hash(&block), "confirmations",
                           (json_int_t)chain_height(&engine->chain) - height + 1);
    }
    merkle_proof_clear(&parsed);
    return result;
}
