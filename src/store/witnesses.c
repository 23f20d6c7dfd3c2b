/* A row holds the whole transaction, or nothing if it is proven to have no witness. */
#include "spv/store/witnesses.h"

#include "sql.h"

void store_add_witness(struct store *store, const struct tx *tx)
{
    SQL_WRITE(store, "INSERT OR IGNORE INTO witnesses SELECT id, x'', ? FROM txs WHERE txid = ?",
              sql_blob(tx->raw), sql_hash(&tx->txid));
}

bool store_has_witness(struct store *store, const struct hash *txid)
{
    return SQL_NUMBER(store, "SELECT 1 FROM txs JOIN witnesses ON tx = id WHERE txid = ?",
                      sql_hash(txid)) > 0;
}

void store_prove_witnesses(struct store *store, uint32_t height, const struct hash *block,
                           const struct tx *txs, size_t first, size_t end)
{
    struct rows rows =
        SQL_READ(store,
                 "SELECT id, position, txid FROM txs WHERE state IN (2, 3)"
                 " AND height = ? AND position >= ? AND position < ? AND block = ?",
                 sql_int(height), sql_int((int64_t)first), sql_int((int64_t)end), sql_hash(block));
    while (rows_next(&rows)) {
        int64_t id = take_int(&rows);
        uint32_t position = take_u32(&rows);
        struct hash txid;
        take_fixed(&rows, &txid, HASH_SIZE);
        if (!hash_equal(&txs[position].txid, &txid))
            continue;
        const struct tx *tx = &txs[position];
        SQL_WRITE(store, "REPLACE INTO witnesses VALUES (?, ?, ?)", sql_int(id), sql_hash(block),
                  sql_blob(span_of(tx->raw.data, tx->witnesses.size ? tx->raw.size : 0)));
    }
}

/* BIP141: such an input's script is empty, or one push of a version and a program. */
static bool may_spend_witness(struct span script)
{
    enum { OP_1 = 0x51, OP_16 = 0x60 };
    const uint8_t *b = script.data;
    return script.size == 0 ||
           (script.size > 3 && b[0] == script.size - 1 && b[2] == script.size - 3 &&
            (b[1] == 0 || (b[1] >= OP_1 && b[1] <= OP_16)));
}

static bool may_have_witness(struct span stripped)
{
    struct tx tx;
    if (!tx_parse(stripped, &tx))
        return false;
    struct reader inputs = reader_of(tx.inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);)
        if (may_spend_witness(input.script))
            return true;
    return tx_is_coinbase(&tx);
}

bool store_load_whole_tx(struct store *store, const struct tx_row *row, struct buf *out)
{
    struct rows rows = SQL_READ(store,
                                "SELECT raw, whole, t.block IS w.block FROM txs t"
                                " LEFT JOIN witnesses w ON tx = id WHERE id = ?",
                                sql_int(row->id));
    if (!rows_next(&rows))
        return false;
    struct span stripped = take_blob(&rows);
    struct span whole = take_blob(&rows);
    bool lacks = !take_int(&rows) && tx_state_is_mined(row->state);
    bool segwit = (lacks || whole.size > 0) && may_have_witness(stripped);
    whole = segwit && whole.size > 0 ? whole : stripped;
    buf_put(out, whole.data, whole.size);
    rows_close(&rows);
    return lacks && segwit;
}

void store_each_unproven(struct store *store, uint32_t most, txid_visitor *visit, void *context)
{
    visit_txids(SQL_READ(store,
                         "SELECT txid FROM txs t NOT INDEXED LEFT JOIN witnesses w ON tx = id"
                         " WHERE id > (SELECT max(id) FROM txs) - ? AND state IN (2, 3)"
                         " AND t.block IS NOT w.block ORDER BY id",
                         sql_int(most)),
                visit, context);
}
