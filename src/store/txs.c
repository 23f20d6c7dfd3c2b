#include "spv/store/txs.h"

#include "sql.h"

#define TX_COLUMNS \
    "SELECT id, txid, state, coinbase, height, position, time, block, rival, rival_mined FROM txs"
#define MATCH_COLUMNS "SELECT m.kind, n, item, sats, m.position, outpoint, bytes"

static struct sql_value sql_outpoint(const struct outpoint *outpoint)
{
    return sql_blob(span_of(outpoint->b, OUTPOINT_SIZE));
}

static bool take_tx(struct rows rows, struct tx_row *row)
{
    if (!rows_next(&rows))
        return false;
    row->id = take_int(&rows);
    take_fixed(&rows, &row->txid, HASH_SIZE);
    row->state = (enum tx_state)take_int(&rows);
    row->coinbase = take_int(&rows);
    row->height = take_u32(&rows);
    row->position = take_u32(&rows);
    row->time = take_int(&rows);
    take_fixed(&rows, &row->block, HASH_SIZE);
    take_fixed(&rows, &row->rival, HASH_SIZE);
    row->rival_mined = take_int(&rows);
    rows_close(&rows);
    return true;
}

bool store_find_tx(struct store *store, const struct hash *txid, struct tx_row *row)
{
    return take_tx(SQL_READ(store, TX_COLUMNS " WHERE txid = ?", sql_hash(txid)), row);
}

bool store_lowest_tx(struct store *store, enum tx_state state, uint32_t last, struct tx_row *row)
{
    return take_tx(SQL_READ(store,
                            TX_COLUMNS " WHERE state = ? AND height <= ?"
                                       " ORDER BY height, position LIMIT 1",
                            sql_int(state), sql_int(last)),
                   row);
}

bool store_highest_tx(struct store *store, enum tx_state state, uint32_t first, struct tx_row *row)
{
    return take_tx(SQL_READ(store,
                            TX_COLUMNS " WHERE state = ? AND height >= ? AND height < ?"
                                       " ORDER BY height DESC, position DESC LIMIT 1",
                            sql_int(state), sql_int(first), sql_int(NO_HEIGHT)),
                   row);
}

void store_add_tx(struct store *store, struct tx_row *row, struct span raw)
{
    SQL_WRITE(store, "INSERT INTO txs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, x'', 0, x'', ?)",
              sql_hash(&row->txid), sql_int(row->state), sql_int(row->coinbase),
              sql_int(row->height), sql_int(row->position), sql_int(row->time),
              sql_hash(&row->block), sql_blob(raw));
    row->id = sqlite3_last_insert_rowid(store->db);
}

void store_save_tx(struct store *store, const struct tx_row *row)
{
    SQL_WRITE(store,
              "UPDATE txs SET state = ?, height = ?, position = ?, time = ?, block = ?,"
              " rival = ?, rival_mined = ? WHERE id = ?",
              sql_int(row->state), sql_int(row->height), sql_int(row->position), sql_int(row->time),
              sql_hash(&row->block),
              sql_blob(span_of(row->rival.b, row->state == TX_REPLACED ? HASH_SIZE : 0)),
              sql_int(row->rival_mined), sql_int(row->id));
}

void store_save_proof(struct store *store, int64_t tx, struct span proof)
{
    SQL_WRITE(store, "UPDATE txs SET proof = ? WHERE id = ?", sql_blob(proof), sql_int(tx));
}

void store_load_tx_bytes(struct store *store, int64_t tx, struct buf *raw, struct buf *proof)
{
    struct buf *outs[] = {raw, proof};
    struct rows rows = SQL_READ(store, "SELECT raw, proof FROM txs WHERE id = ?", sql_int(tx));
    while (rows_next(&rows))
        for (size_t i = 0; i < COUNT_OF(outs); i++) {
            struct span bytes = take_blob(&rows);
            if (outs[i])
                buf_put(outs[i], bytes.data, bytes.size);
        }
}

void store_add_spent(struct store *store, const struct outpoint *outpoint, uint32_t height)
{
    SQL_WRITE(store, "INSERT OR IGNORE INTO spent VALUES (?, ?)", sql_outpoint(outpoint),
              sql_int(height));
}

void store_drop_spent_after(struct store *store, uint32_t fork)
{
    SQL_WRITE(store, "DELETE FROM spent WHERE height > ?", sql_int(fork));
}

bool store_is_spent(struct store *store, const struct outpoint *outpoint)
{
    return SQL_NUMBER(store, "SELECT 1 FROM spent WHERE outpoint = ?", sql_outpoint(outpoint)) > 0;
}

bool store_add_match(struct store *store, int64_t tx, const struct match_row *match)
{
    return SQL_WRITE(store, "INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?, 0, 0, ?, ?, ?, ?)",
                     sql_int(tx), sql_int(match->kind), sql_int(match->n), sql_int(match->item),
                     sql_int(match->sats), sql_int(match->position), sql_outpoint(&match->outpoint),
                     sql_blob(match->bytes)) > 0;
}

bool store_has_match(struct store *store, int64_t tx, const struct match_row *match)
{
    return SQL_NUMBER(
               store, "SELECT 1 FROM matches WHERE tx = ? AND kind = ? AND n = ? AND item = ?",
               sql_int(tx), sql_int(match->kind), sql_int(match->n), sql_int(match->item)) > 0;
}

static struct match_row take_match(struct rows *rows)
{
    struct match_row match = {.kind = (enum match_kind)take_int(rows)};
    match.n = take_u32(rows);
    match.item = take_u32(rows);
    match.sats = take_int(rows);
    match.position = take_int(rows);
    take_fixed(rows, &match.outpoint, OUTPOINT_SIZE);
    match.bytes = take_blob(rows);
    return match;
}

static bool mined_before_item(const struct tx_row *tx, int64_t added_time, uint32_t added_height,
                              int64_t now)
{
    bool height_tells =
        added_time == 0 || (added_height == NO_HEIGHT && added_time >= now - TIP_GRACE_SECONDS);
    return tx->height <= added_height && (height_tells || tx->time <= added_time);
}

void store_each_match(struct store *store, const struct tx_row *tx, int64_t now,
                      match_visitor *visit, void *context)
{
    struct rows rows = SQL_READ(store,
                                MATCH_COLUMNS ", told, spent, text, label, added_time, added_height"
                                              " FROM matches m JOIN items ON items.id = item"
                                              " WHERE tx = ? ORDER BY m.kind, n, item",
                                sql_int(tx->id));
    while (rows_next(&rows)) {
        struct match_row match = take_match(&rows);
        match.told = (enum tx_state)take_int(&rows);
        match.spent = take_int(&rows);
        match.watch = take_text(&rows);
        match.label = take_text(&rows);
        int64_t added_time = take_int(&rows);
        match.historical = mined_before_item(tx, added_time, take_u32(&rows), now);
        visit(context, &match);
    }
}

void store_mark_told(struct store *store, int64_t tx, enum tx_state state)
{
    SQL_WRITE(store, "UPDATE matches SET told = ?1 WHERE tx = ?2 AND told NOT IN (?1, ?3)",
              sql_int(state), sql_int(tx), sql_int(state == TX_CONFIRMED ? TX_SETTLED : state));
}

void store_each_coin_at(struct store *store, const struct outpoint *outpoint, match_visitor *visit,
                        void *context)
{
    struct rows rows = SQL_READ(
        store, MATCH_COLUMNS " FROM matches m WHERE outpoint = ? AND kind = 1 AND spent = 0",
        sql_outpoint(outpoint));
    while (rows_next(&rows)) {
        struct match_row match = take_match(&rows);
        visit(context, &match);
    }
}

bool store_set_coin_spent(struct store *store, const struct outpoint *outpoint, uint32_t item,
                          bool spent)
{
    return SQL_WRITE(store,
                     "UPDATE matches SET spent = ? WHERE tx = (SELECT id FROM txs WHERE txid = ?)"
                     " AND kind = 1 AND n = ? AND item = ?",
                     sql_int(spent), sql_blob(span_of(outpoint->b, HASH_SIZE)),
                     sql_int(load_u32(outpoint->b + HASH_SIZE)), sql_int(item)) > 0;
}

void store_each_coin(struct store *store,
                     void (*visit)(void *, const struct outpoint *, uint32_t height), void *context)
{
    struct rows rows = SQL_READ(store,
                                "SELECT outpoint, height FROM matches INDEXED BY unspent"
                                " JOIN txs ON txs.id = tx"
                                " WHERE kind = 1 AND spent = 0 AND state NOT IN (?, ?)",
                                sql_int(TX_REPLACED), sql_int(TX_EXPIRED));
    while (rows_next(&rows)) {
        struct outpoint outpoint;
        take_fixed(&rows, &outpoint, OUTPOINT_SIZE);
        visit(context, &outpoint, take_u32(&rows));
    }
}

void store_add_pending(struct store *store, const struct pending_row *row, struct span inputs)
{
    SQL_WRITE(store, "REPLACE INTO pending VALUES (?, ?, ?, ?, ?, ?, ?, ?)", sql_hash(&row->txid),
              sql_int((int64_t)row->source), sql_int(row->since), sql_int(row->weight),
              sql_int(row->elements), sql_int(row->reported), sql_int(row->fallen),
              sql_blob(inputs));
}

void store_save_pending(struct store *store, const struct pending_row *row)
{
    SQL_WRITE(store, "UPDATE pending SET weight = ?, fallen = ? WHERE txid = ?",
              sql_int(row->weight), sql_int(row->fallen), sql_hash(&row->txid));
}

void store_drop_pending(struct store *store, const struct hash *txid)
{
    SQL_WRITE(store, "DELETE FROM pending WHERE txid = ?", sql_hash(txid));
}

void store_each_pending(struct store *store,
                        void (*visit)(void *, const struct pending_row *, struct span inputs),
                        void *context)
{
    struct rows rows = SQL_READ(store, "SELECT txid, source, since, weight, elements, reported,"
                                       " fallen, inputs FROM pending ORDER BY rowid");
    while (rows_next(&rows)) {
        struct pending_row row;
        take_fixed(&rows, &row.txid, HASH_SIZE);
        row.source = (uint64_t)take_int(&rows);
        row.since = take_int(&rows);
        row.weight = take_u32(&rows);
        row.elements = take_u32(&rows);
        row.reported = take_int(&rows);
        row.fallen = take_int(&rows);
        visit(context, &row, take_blob(&rows));
    }
}
