#include "spv/store/claims.h"

#include "sql.h"

/* `header` holds the known filter headers, the last block's first. */

void store_save_claim(struct store *store, const struct filter_claim *claim)
{
    if (!claim->first)
        return;
    struct hash trail[CLAIM_TRAIL];
    for (uint32_t i = 0; i < claim->known; i++)
        trail[i] = claim->trail[(claim->last - i) % CLAIM_TRAIL];
    SQL_WRITE(store,
              "INSERT INTO filter_claims VALUES (?1, ?2, ?3, ?4)"
              " ON CONFLICT DO UPDATE SET last = ?2, header = ?4 WHERE last <= ?2",
              sql_int(claim->first), sql_int(claim->last), sql_int((int64_t)claim->group),
              sql_blob(span_of(trail, claim->known * sizeof *trail)));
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
    struct reader trail = reader_of(take_blob(&rows));
    for (claim->known = 0; trail.left >= HASH_SIZE && claim->known < CLAIM_TRAIL; claim->known++)
        read_into(&trail, &claim->trail[(claim->last - claim->known) % CLAIM_TRAIL], HASH_SIZE);
    rows_close(&rows);
    return true;
}

void store_cut_claims(struct store *store, uint32_t fork)
{
    SQL_WRITE(store, "DELETE FROM filter_claims WHERE first > ?", sql_int(fork));
    SQL_WRITE(store,
              "UPDATE filter_claims SET last = ?1,"
              " header = coalesce(substr(header, 32 * (last - ?1) + 1), x'') WHERE last > ?1",
              sql_int(fork));
}
