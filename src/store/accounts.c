#include "spv/store/accounts.h"

#include "spv/store/items.h"
#include "sql.h"

/* One item and all items get separate statements, so that each uses the right index. */
#define ONE_ITEM "item = ?1"
#define ITEMS_ON "?1 AND (SELECT flags FROM items WHERE id = item) & 3"
#define ANY_ITEM "?1"
#define CHOOSE(query, item, all) ((item) == ALL_ITEMS ? query(all) : query(ONE_ITEM))

#define COINS(chosen)                                                                    \
    "SELECT outpoint, sats, bytes, height, coinbase FROM matches JOIN txs ON id = tx"    \
    " WHERE kind = 1 AND spent = 0 AND state IN (2, 3) AND " chosen " GROUP BY outpoint" \
    " ORDER BY height, txs.position, n"

#define NET_SATS(chosen)                                                          \
    "(SELECT coalesce(sum(iif(kind = 1, sats, -sats)), 0) FROM (SELECT DISTINCT " \
    "kind, n, sats FROM matches WHERE tx = txs.id AND sats > 0 AND " chosen "))"

/* total() cannot overflow, as sum() could on invented amounts, and is exact for real ones. */
#define PENDING(chosen) "SELECT total(" NET_SATS(chosen) ") FROM txs WHERE state = 1"

#define HISTORY(chosen)                                                                        \
    "SELECT txid, state, iif(state IN (2, 3), height, 4294967295) AS mined, time, " NET_SATS(  \
        chosen) ", (SELECT json_group_array(DISTINCT label) FROM matches JOIN items ON id = "  \
                "item WHERE tx = txs.id AND label NOT NULL AND " chosen ") FROM txs WHERE id " \
                "IN (SELECT tx FROM matches WHERE " chosen ") ORDER BY mined, position, id"

_Static_assert((ITEM_CONFIGURED | ITEM_REQUESTED) == 3 && MATCH_RECEIVE == 1 && TX_SEEN == 1 &&
                   TX_CONFIRMED == 2 && TX_SETTLED == 3,
               "the statements spell out these numbers");

void store_list_coins(struct store *store, uint32_t item,
                      void (*visit)(void *, const struct coin_row *), void *context)
{
    struct rows rows = SQL_READ(store, CHOOSE(COINS, item, ITEMS_ON), sql_int(item));
    while (rows_next(&rows)) {
        struct coin_row coin;
        take_fixed(&rows, &coin.outpoint, OUTPOINT_SIZE);
        coin.sats = take_int(&rows);
        coin.script = take_blob(&rows);
        coin.height = take_u32(&rows);
        coin.coinbase = take_int(&rows);
        visit(context, &coin);
    }
}

int64_t store_pending_sats(struct store *store, uint32_t item)
{
    return SQL_NUMBER(store, CHOOSE(PENDING, item, ITEMS_ON), sql_int(item));
}

void store_list_history(struct store *store, uint32_t item,
                        void (*visit)(void *, const struct history_row *), void *context)
{
    struct rows rows = SQL_READ(store, CHOOSE(HISTORY, item, ANY_ITEM), sql_int(item));
    while (rows_next(&rows)) {
        struct history_row row;
        take_fixed(&rows, &row.txid, HASH_SIZE);
        row.state = (enum tx_state)take_int(&rows);
        row.height = take_u32(&rows);
        row.time = take_int(&rows);
        row.sats = take_int(&rows);
        row.labels = take_text(&rows);
        visit(context, &row);
    }
}
