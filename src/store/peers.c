#include "spv/store/peers.h"

#include "sql.h"

void store_ban(struct store *store, uint64_t id, int64_t now, int64_t until)
{
    SQL_WRITE(store, "DELETE FROM bans WHERE until <= ?", sql_int(now));
    SQL_WRITE(store, "REPLACE INTO bans VALUES (?, ?)", sql_int((int64_t)id), sql_int(until));
}

bool store_is_banned(struct store *store, uint64_t id, int64_t now)
{
    return SQL_NUMBER(store, "SELECT until FROM bans WHERE id = ?", sql_int((int64_t)id)) > now;
}

void store_save_claim(struct store *store, const struct filter_claim *claim)
{
    SQL_WRITE(store,
              "INSERT INTO filter_claims VALUES (?1, ?2, ?3, ?4)"
              " ON CONFLICT DO UPDATE SET last = ?2, header = ?4 WHERE last <= ?2",
              sql_int(claim->first), sql_int(claim->last), sql_int((int64_t)claim->group),
              sql_hash(&claim->header));
}

void store_drop_claim(struct store *store, const struct filter_claim *claim)
{
    SQL_WRITE(store, "DELETE FROM filter_claims WHERE first = ? AND peer_group = ? AND last = ?",
              sql_int(claim->first), sql_int((int64_t)claim->group), sql_int(claim->last));
}

bool store_next_claim(struct store *store, uint32_t from, uint64_t other_than,
                      struct filter_claim *claim)
{
    struct rows rows = SQL_READ(store,
                                "SELECT first, last, peer_group, header FROM filter_claims"
                                " WHERE first >= ? AND peer_group != ? ORDER BY first LIMIT 1",
                                sql_int(from), sql_int((int64_t)other_than));
    if (!rows_next(&rows))
        return false;
    claim->first = take_u32(&rows);
    claim->last = take_u32(&rows);
    claim->group = (uint64_t)take_int(&rows);
    take_fixed(&rows, &claim->header, HASH_SIZE);
    rows_close(&rows);
    return true;
}

void store_cut_claims(struct store *store, uint32_t fork)
{
    SQL_WRITE(store, "DELETE FROM filter_claims WHERE first > ?", sql_int(fork));
    SQL_WRITE(store, "UPDATE filter_claims SET last = ?1, header = x'' WHERE last > ?1",
              sql_int(fork));
}
