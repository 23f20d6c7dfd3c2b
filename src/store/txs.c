#include "spv/store/txs.h"

#include "sql.h"

#define TX_COLUMNS \
    "SELECT id, txid, state, coinbase, height, position, time, block, rival, rival_mined FROM txs"
#define MATCH_COLUMNS                                                                          \
    "kind, n, item, sats, position, branch, outpoint, bytes, label, order_id, arrived, told, " \
    "stray, wallet, spent"
#define AT_OUTPOINT "tx = (SELECT id FROM txs WHERE txid = ?1) AND kind = 1 AND n = ?2"
#define MINED_AT "state IN (2, 3) AND height = ?1"

_Static_assert(MATCH_RECEIVE == 1 && TX_CONFIRMED == 2 && TX_SETTLED == 3 && TX_REPLACED == 5,
               "the statements spell out these numbers");

static struct sql_value sql_outpoint(const struct outpoint *outpoint)
{
    return sql_blob(span_of(outpoint->b, OUTPOINT_SIZE));
}

static bool next_tx(struct rows *rows, struct tx_row *row)
{
    if (!rows_next(rows))
        return false;
    row->id = take_int(rows);
    take_fixed(rows, &row->txid, HASH_SIZE);
    row->state = (enum tx_state)take_int(rows);
    row->coinbase = take_int(rows);
    row->height = take_u32(rows);
    row->position = take_u32(rows);
    row->time = take_int(rows);
    take_fixed(rows, &row->block, HASH_SIZE);
    take_fixed(rows, &row->rival, HASH_SIZE);
    row->rival_mined = take_int(rows);
    return true;
}

static bool take_tx(struct rows rows, struct tx_row *row)
{
    const bool found = next_tx(&rows, row);
    rows_close(&rows);
    return found;
}

bool store_find_tx(struct store *store, const struct hash *txid, struct tx_row *row)
{
    return take_tx(SQL_READ(store, TX_COLUMNS " WHERE txid = ?", sql_hash(txid)), row);
}

bool store_load_tx(struct store *store, int64_t id, struct tx_row *row)
{
    return take_tx(SQL_READ(store, TX_COLUMNS " WHERE id = ?", sql_int(id)), row);
}

bool store_lowest_tx(struct store *store, enum tx_state state, uint32_t last, struct tx_row *row)
{
    return take_tx(SQL_READ(store,
                            TX_COLUMNS " WHERE state = ? AND height <= ?"
                                       " ORDER BY height, position LIMIT 1",
                            sql_int(state), sql_int(last)),
                   row);
}

void store_txs_decided_from(struct store *store, uint32_t first, tx_row_list *txs)
{
    struct rows rows =
        SQL_READ(store,
                 TX_COLUMNS " WHERE state IN (2, 3, 5) AND height >= ? AND height < ?"
                            " ORDER BY height DESC, position DESC, state, id DESC",
                 sql_int(first), sql_int(NO_HEIGHT));
    for (struct tx_row row; next_tx(&rows, &row);)
        ARRAY_PUSH(txs, row);
}

void store_add_tx(struct store *store, struct tx_row *row, struct span raw, struct span proof)
{
    SQL_WRITE(store, "INSERT OR FAIL INTO txs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, x'', 0, ?, ?)",
              sql_hash(&row->txid), sql_int(row->state), sql_int(row->coinbase),
              sql_int(row->height), sql_int(row->position), sql_int(row->time),
              sql_hash(&row->block), sql_blob(proof), sql_blob(raw));
    row->id = sqlite3_last_insert_rowid(store->db);
}

void store_save_tx(struct store *store, const struct tx_row *row)
{
    bool has_rival = row->state == TX_REPLACED || row->state == TX_EXPIRED;
    SQL_WRITE(store,
              "UPDATE OR FAIL txs SET state = ?, height = ?, position = ?, time = ?, block = ?,"
              " rival = ?, rival_mined = ? WHERE id = ?",
              sql_int(row->state), sql_int(row->height), sql_int(row->position), sql_int(row->time),
              sql_hash(&row->block), sql_blob(span_of(row->rival.b, has_rival ? HASH_SIZE : 0)),
              sql_int(row->rival_mined), sql_int(row->id));
}

void store_move_in_wallet(struct store *store, uint32_t wallet, const struct tx_row *from,
                          const struct tx_row *to)
{
    SQL_WRITE(store,
              "UPDATE OR FAIL wallet_txs SET height = ?, position = ?"
              " WHERE wallet = ? AND height = ? AND position = ? AND tx = ?",
              sql_int(to->height), sql_int(to->position), sql_int(wallet), sql_int(from->height),
              sql_int(from->position), sql_int(from->id));
}

void store_save_proof(struct store *store, int64_t tx, struct span proof)
{
    SQL_WRITE(store, "UPDATE OR FAIL txs SET proof = ? WHERE id = ?", sql_blob(proof), sql_int(tx));
}

/* The count follows the 80 bytes of the header. */
uint32_t store_proven_count(struct store *store, uint32_t height)
{
    uint8_t count[4] = {0};
    struct rows rows =
        SQL_READ(store, "SELECT substr(proof, 81, 4) FROM txs WHERE " MINED_AT, sql_int(height));
    if (rows_next(&rows))
        take_fixed(&rows, count, sizeof count);
    rows_close(&rows);
    return load_u32(count);
}

void store_mend_proofs(struct store *store, uint32_t height, uint32_t tx_count)
{
    uint8_t count[4];
    save_u32(count, tx_count);
    SQL_WRITE(store,
              "UPDATE OR FAIL txs SET proof = CAST(substr(proof, 1, 80) || ?2 || substr(proof, 85) "
              "AS BLOB)"
              " WHERE " MINED_AT " AND substr(proof, 81, 4) != ?2",
              sql_int(height), sql_blob(span_of(count, sizeof count)));
}

void store_each_orphan(struct store *store, txid_visitor *visit, void *context)
{
    visit_txids(
        SQL_READ(store, "SELECT txid FROM txs WHERE state = ? AND coinbase", sql_int(TX_REORGED)),
        visit, context);
}

void store_each_replaced_by(struct store *store, const struct hash *rival, uint32_t wallet,
                            txid_visitor *visit, void *context)
{
    visit_txids(
        SQL_READ(store,
                 "SELECT txid FROM txs INDEXED BY txs_by_rival WHERE state = 5 AND rival = ?"
                 " AND EXISTS (SELECT 1 FROM matches WHERE tx = id AND ? IN (0, wallet))",
                 sql_hash(rival), sql_int(wallet)),
        visit, context);
}

void store_load_tx_bytes(struct store *store, int64_t tx, struct buf *raw, struct buf *proof)
{
    struct rows rows = SQL_READ(store, "SELECT raw, proof FROM txs WHERE id = ?", sql_int(tx));
    while (rows_next(&rows)) {
        take_appended(&rows, raw);
        take_appended(&rows, proof);
    }
}

bool store_read_tx(struct store *store, const struct hash *txid, struct tx_row *row,
                   struct buf *raw, struct tx *tx)
{
    raw->size = 0;
    if (store_find_tx(store, txid, row))
        store_load_tx_bytes(store, row->id, raw, NULL);
    return raw->size > 0 && tx_parse(buf_span(raw), tx);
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

void store_drop_spent_before(struct store *store, uint32_t height)
{
    if (SQL_NUMBER(store, "SELECT 1 FROM spent WHERE height < ?", sql_int(height)) > 0)
        SQL_WRITE(store, "DELETE FROM spent WHERE height < ?", sql_int(height));
}

bool store_is_spent(struct store *store, const struct outpoint *outpoint)
{
    return SQL_NUMBER(store, "SELECT 1 FROM spent WHERE outpoint = ?", sql_outpoint(outpoint)) > 0;
}

void store_refile_matches(struct store *store, int64_t tx)
{
    SQL_WRITE(store,
              "DELETE FROM wallet_txs WHERE wallet IN (SELECT wallet FROM matches WHERE tx = ?1)"
              " AND height = (SELECT height FROM txs WHERE id = ?1)"
              " AND position = (SELECT position FROM txs WHERE id = ?1) AND tx = ?1",
              sql_int(tx));
    SQL_WRITE(store,
              "DELETE FROM matches WHERE tx = ?"
              " AND (SELECT forget FROM refilings r WHERE r.item = matches.item)",
              sql_int(tx));
    SQL_WRITE(store,
              "UPDATE OR FAIL matches SET wallet = (SELECT wallet FROM items WHERE id = item)"
              " WHERE tx = ?",
              sql_int(tx));
    SQL_WRITE(store,
              "INSERT OR IGNORE INTO wallet_txs SELECT wallet, height, t.position, id"
              " FROM txs t CROSS JOIN matches ON tx = id WHERE id = ? AND wallet",
              sql_int(tx));
}

bool store_tx_is_in(struct store *store, int64_t tx, uint32_t wallet)
{
    return SQL_NUMBER(store, "SELECT 1 FROM matches WHERE tx = ? AND ? IN (0, wallet)", sql_int(tx),
                      sql_int(wallet)) > 0;
}

void store_add_match(struct store *store, int64_t tx, const struct match_row *match)
{
    SQL_WRITE(store,
              "INSERT OR FAIL INTO matches (tx, " MATCH_COLUMNS ")"
              " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
              sql_int(tx), sql_int(match->kind), sql_int(match->n), sql_int(match->item),
              sql_int(match->sats), sql_int(match->position), sql_int(match->branch),
              sql_outpoint(&match->outpoint), sql_blob(match->bytes), sql_text(match->label),
              sql_text(match->order), sql_int(match->arrived), sql_int(match->told),
              sql_int(match->stray), sql_int(match->wallet));
    if (match->wallet != NO_WALLET)
        SQL_WRITE(store,
                  "INSERT OR IGNORE INTO wallet_txs SELECT ?, height, position, id FROM txs"
                  " WHERE id = ?",
                  sql_int(match->wallet), sql_int(tx));
}

void store_save_match(struct store *store, int64_t tx, const struct match_row *match)
{
    SQL_WRITE(store,
              "UPDATE OR FAIL matches SET told = ?, arrived = ?"
              " WHERE tx = ? AND kind = ? AND n = ? AND item = ?",
              sql_int(match->told), sql_int(match->arrived), sql_int(tx), sql_int(match->kind),
              sql_int(match->n), sql_int(match->item));
}

static void visit_matches(struct rows rows, match_visitor *visit, void *context)
{
    while (rows_next(&rows)) {
        struct match_row match = {.kind = (enum match_kind)take_int(&rows)};
        match.n = take_u32(&rows);
        match.item = take_u32(&rows);
        match.sats = take_int(&rows);
        match.position = take_int(&rows);
        match.branch = take_int(&rows);
        take_fixed(&rows, &match.outpoint, OUTPOINT_SIZE);
        match.bytes = take_blob(&rows);
        match.label = take_text(&rows);
        match.order = take_text(&rows);
        match.arrived = take_int(&rows);
        match.told = (enum tx_state)take_int(&rows);
        match.stray = take_int(&rows);
        match.wallet = take_u32(&rows);
        match.spent = take_int(&rows);
        visit(context, &match);
    }
}

void store_each_match(struct store *store, int64_t tx, match_visitor *visit, void *context)
{
    visit_matches(
        SQL_READ(store, "SELECT " MATCH_COLUMNS " FROM matches WHERE tx = ?", sql_int(tx)), visit,
        context);
}

void store_each_receipt(struct store *store, const struct outpoint *outpoint, match_visitor *visit,
                        void *context)
{
    visit_matches(SQL_READ(store, "SELECT " MATCH_COLUMNS " FROM matches WHERE " AT_OUTPOINT,
                           sql_blob(span_of(outpoint->b, HASH_SIZE)),
                           sql_int(load_u32(outpoint->b + HASH_SIZE))),
                  visit, context);
}

bool store_has_receipt(struct store *store, const struct outpoint *outpoint, uint32_t item,
                       bool spent_too)
{
    return SQL_NUMBER(
               store, "SELECT 1 FROM matches WHERE " AT_OUTPOINT " AND item = ?3 AND spent <= ?4",
               sql_blob(span_of(outpoint->b, HASH_SIZE)),
               sql_int(load_u32(outpoint->b + HASH_SIZE)), sql_int(item), sql_int(spent_too)) > 0;
}

bool store_was_paid(struct store *store, uint32_t item, uint32_t branch, uint32_t index)
{
    return SQL_NUMBER(store,
                      "SELECT 1 FROM matches m CROSS JOIN txs ON id = tx WHERE item = ?"
                      " AND branch = ? AND m.position = ? AND state IN (2, 3)",
                      sql_int(item), sql_int(branch), sql_int(index)) > 0;
}

bool store_set_coin_spent(struct store *store, const struct outpoint *outpoint, uint32_t item,
                          bool spent)
{
    return SQL_WRITE(store,
                     "UPDATE OR FAIL matches SET spent = ?4 WHERE " AT_OUTPOINT
                     " AND item = ?3 AND spent != ?4",
                     sql_blob(span_of(outpoint->b, HASH_SIZE)),
                     sql_int(load_u32(outpoint->b + HASH_SIZE)), sql_int(item), sql_int(spent)) > 0;
}

void store_each_unspent(struct store *store,
                        void (*visit)(void *, const struct tx_row *tx, const struct unspent_row *),
                        void *context)
{
    struct rows rows = SQL_READ(
        store,
        "SELECT state, coinbase, height, outpoint, item, sats, EXISTS (SELECT 1 FROM"
        " matches o WHERE o.tx = m.tx AND o.kind = 1 AND o.n = m.n AND o.spent),"
        " iif(wallet AND NOT EXISTS (SELECT 1 FROM matches o WHERE o.tx = m.tx AND o.kind = 1"
        "  AND o.n = m.n AND o.wallet = m.wallet AND (o.spent OR +o.item < m.item)), wallet, 0)"
        " FROM matches m INDEXED BY unspent CROSS JOIN txs ON txs.id = tx"
        " WHERE kind = 1 AND spent = 0");
    while (rows_next(&rows)) {
        struct tx_row tx = {.state = (enum tx_state)take_int(&rows)};
        tx.coinbase = take_int(&rows);
        tx.height = take_u32(&rows);
        struct unspent_row row;
        take_fixed(&rows, &row.outpoint, OUTPOINT_SIZE);
        row.item = take_u32(&rows);
        row.sats = take_int(&rows);
        row.spent_for_another = take_int(&rows);
        row.wallet = take_u32(&rows);
        visit(context, &tx, &row);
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
    SQL_WRITE(store, "UPDATE OR FAIL pending SET weight = ?, fallen = ? WHERE txid = ?",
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
