#include "spv/store/served.h"

#include "sql.h"

void store_each_touch(struct store *store, int64_t tx,
                      void (*visit)(void *, const struct touch_row *), void *context)
{
    struct rows rows =
        SQL_READ(store,
                 "SELECT bytes, sats, kind = ?3, outpoint,"
                 " iif(kind = ?3, (SELECT id FROM txs WHERE txid = substr(outpoint, 1, 32)), tx)"
                 " FROM matches WHERE tx = ?1 AND kind IN (?2, ?3) AND sats >= 0",
                 sql_int(tx), sql_int(MATCH_RECEIVE), sql_int(MATCH_SPEND));
    while (rows_next(&rows)) {
        struct outpoint coin;
        struct touch_row row = {.script = take_blob(&rows)};
        row.sats = take_int(&rows);
        row.spends = take_int(&rows);
        take_fixed(&rows, &coin, sizeof coin);
        row.coin_n = load_u32(coin.b + HASH_SIZE);
        row.coin_tx = take_int(&rows);
        visit(context, &row);
    }
}

void store_each_told_after(struct store *store, int64_t event, txid_visitor *visit, void *context)
{
    struct rows rows = SQL_READ(store,
                                "SELECT substr(json, instr(json, '\"txid\":\"') + 8, 64)"
                                " FROM events WHERE id > ?",
                                sql_int(event));
    while (rows_next(&rows)) {
        struct hash txid;
        const struct span text = take_blob(&rows);
        if (hash_parse((const char *)text.data, text.size, &txid))
            visit(context, &txid);
    }
}

int64_t store_find_proof(struct store *store, const struct hash *txid, struct buf *proof)
{
    struct rows rows = SQL_READ(store, "SELECT id, proof FROM txs WHERE txid = ?", sql_hash(txid));
    if (!rows_next(&rows))
        return 0;
    const int64_t id = take_int(&rows);
    take_appended(&rows, proof);
    rows_close(&rows);
    return id;
}

int64_t store_tx_at(struct store *store, uint32_t height, uint32_t position)
{
    const int64_t id = SQL_NUMBER(
        store, "SELECT id FROM txs WHERE state IN (?, ?) AND height = ? AND position = ?",
        sql_int(TX_CONFIRMED), sql_int(TX_SETTLED), sql_int(height), sql_int(position));
    return MAX_OF(id, 0);
}
