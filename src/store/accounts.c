#include "spv/store/accounts.h"

#include "spv/store/items.h"
#include "sql.h"

_Static_assert((ITEM_CONFIGURED | ITEM_REQUESTED) == 3 && MATCH_RECEIVE == 1 && TX_SEEN == 1 &&
                   TX_CONFIRMED == 2 && TX_SETTLED == 3,
               "the statements spell out these numbers");

/* Each query reads `chosen`, the matches that count, which one of these puts in front of it.
 * They make separate statements, so that each gets the index that suits it. */
#define CHOOSING(condition) \
    "WITH chosen AS NOT MATERIALIZED (SELECT * FROM matches WHERE " condition ") "
#define OF_ONE_ITEM CHOOSING("item = ?")
#define OF_ITEMS_ON CHOOSING("true")
#define OF_ANY_ITEM CHOOSING("true")

#define COINS                                                                              \
    "SELECT outpoint, sats, bytes, height, coinbase FROM chosen CROSS JOIN txs ON id = tx" \
    " WHERE kind = 1 AND spent = 0 AND state IN (2, 3)"                                    \
    " GROUP BY outpoint ORDER BY height, txs.position, n"

/* total() cannot overflow, as sum() could on invented amounts, and is exact for real ones. */
#define NET_SATS                                \
    "(SELECT total(iif(kind = 1, sats, -sats))" \
    " FROM (SELECT DISTINCT kind, n, sats FROM chosen WHERE tx = txs.id AND sats > 0))"

#define LABELS                                             \
    "(SELECT json_group_array(DISTINCT label) FROM chosen" \
    " WHERE tx = txs.id AND label NOT NULL)"

#define PENDING "SELECT total(" NET_SATS ") FROM txs WHERE state = 1"

#define HISTORY                                                                              \
    "SELECT txid, state, iif(state IN (2, 3), height, 0xffffffff) AS mined, time, " NET_SATS \
    "," LABELS " FROM txs WHERE id IN (SELECT tx FROM chosen) ORDER BY mined, position, id"

static struct rows read_for(struct store *store, uint32_t item, const char *for_one,
                            const char *for_all)
{
    return item == ALL_ITEMS ? SQL_READ(store, for_all) : SQL_READ(store, for_one, sql_int(item));
}

void store_list_coins(struct store *store, uint32_t item,
                      void (*visit)(void *, const struct coin_row *), void *context)
{
    struct rows rows = read_for(store, item, OF_ONE_ITEM COINS, OF_ITEMS_ON COINS);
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
    int64_t sats = 0;
    struct rows rows = read_for(store, item, OF_ONE_ITEM PENDING, OF_ITEMS_ON PENDING);
    while (rows_next(&rows))
        sats = take_int(&rows);
    return sats;
}

void store_list_history(struct store *store, uint32_t item,
                        void (*visit)(void *, const struct history_row *), void *context)
{
    struct rows rows = read_for(store, item, OF_ONE_ITEM HISTORY, OF_ANY_ITEM HISTORY);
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

const char format2_books[] = "";
