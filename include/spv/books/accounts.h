/* The books. Each outpoint counts once, however many items match it. A query is copied. NULL comes
 * with an error, which is the query's fault. */
#pragma once

#include "spv/books/answer.h"
#include "spv/books/zone.h"
#include "spv/item/item.h"

#include <jansson.h>

struct books;

enum { USUAL_CHART_POINTS = 200 };

/* Zeroed is everything. */
struct account_query {
    const struct item *item; /* one that was ever watched, or an address derived from one */
    const char *label;       /* as a match was first reported with */
    uint32_t wallet;         /* all that its items of today ever matched */
    bool is_confined;        /* the answer is as if there were nothing but that wallet */

    /* For the history and the chart, and `to` for the balance. */
    int64_t from, to;  /* Unix times, `from` included and `to` not; 0 for no bound */
    uint32_t limit;    /* the newest so many transactions, or the chart's points */
    struct zone *zone; /* that times are shown in */

    /* For the history alone. */
    const char *search; /* an address, the start of a txid or an invoice's id, or part of a name */
    const struct hash *before; /* only what comes before this transaction */
    bool by_outpoint;
    bool newest_first; /* otherwise in chain order, with what is not mined last */
    bool running;      /* gives each row its `balance`, which takes a walk through all before it */
};

enum finding { NOT_FOUND_YET, FOUND, NOT_THERE };

/* Looks for an item, a reservation or a match that has the query's label, as far as the asker may
 * know. Each call does a slice, from `*cursor`, which starts at 0. */
enum finding books_find_label(const struct books *books, const struct account_query *query,
                              int64_t *cursor);
/* Whether the asker may know of the transaction. */
bool books_know_tx(const struct books *books, const struct account_query *query,
                   const struct hash *txid);

/* txid, state, height (null unless mined), confirmations, time, sats (net), balance?, the deed,
 * labels, orders?, wallets?, note?, and price?, currency?, rate? or for several invoices prices?
 * With a label, `sats` is its part, and `net` is what the row would have without it.
 * The deed is fee?, shared?, payees? (address or script, sats, label?, wallet?), transfer?, payers?
 * By outpoint: txid, state, height, confirmations, time, the coin, balance?, and the deed on a
 * transaction's first spend. The coin is kind, outpoint, sats (below zero if spent), address?,
 * label?, order?, wallet?, note?, price?, currency?, rate?
 * The rows that are `seen`, `confirmed` or `settled` sum to the balance, pending included. */
struct answer *books_history(const struct books *books, const struct account_query *query,
                             struct error *error);
/* One transaction's sats, deed, note?, coins, and wallets (wallet, sats, fee?). The caller releases
 * it. Only the query's wallet is heeded. */
json_t *books_transaction(const struct books *books, const struct account_query *query,
                          const struct hash *txid);
/* outpoint, sats, address?, height, confirmations, immature, label?, order?, wallet?, note?, path?:
 * mined, and not spent in a block; oldest first */
struct answer *books_coins(const struct books *books, const struct account_query *query,
                           struct error *error);
/* One object: confirmed, immature, pending, complete, and reason if that is false. For everything,
 * one wallet or one item, its time does not grow with the coins. With `to`, it is the sum of the
 * mined rows before then. */
struct answer *books_balance(const struct books *books, const struct account_query *query,
                             struct error *error);
/* time, sats: the confirmed balance from that time on, oldest first */
struct answer *books_chart(const struct books *books, const struct account_query *query,
                           struct error *error);
/* BIP329 records: type, ref, label; and the imported ones as they came */
struct answer *books_labels(const struct books *books, const struct account_query *query,
                            struct error *error);
