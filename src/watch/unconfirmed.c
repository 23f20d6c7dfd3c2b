/* The ledger's unconfirmed half. Nothing here changes what a block has proven. */
#include "ledger_parts.h"

#include <stdlib.h>

enum {
    EXPIRY_SECONDS = 14 * 86400, /* as in Core's mempool */
    MATCH_WEIGHT = 400,          /* about what a match adds to the log */
};

void put_outpoints(struct buf *out, const struct tx *tx)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);)
        buf_put(out, input.outpoint, OUTPOINT_SIZE);
}

static void follow(struct ledger *ledger, const struct pending_row *row, struct span inputs)
{
    pending_add(&ledger->pending, row, inputs);
    ledger->pending_serial = ++ledger->list->coverage.outpoints;
}

static void follow_tx(struct ledger *ledger, const struct pending_row *row, const struct tx *tx)
{
    struct buf inputs = {0};
    put_outpoints(&inputs, tx);
    follow(ledger, row, buf_span(&inputs));
    buf_clear(&inputs);
}

void follow_again(struct ledger *ledger, const struct tx_row *row)
{
    struct buf raw = {0};
    struct tx tx;
    store_load_tx_bytes(ledger->list->store, row->id, &raw, NULL);
    struct pending_row pending = {row->txid, .since = *ledger->journal.unix_now, .reported = true};
    if (!row->coinbase && tx_parse(buf_span(&raw), &tx))
        follow_tx(ledger, &pending, &tx);
    buf_clear(&raw);
}

static void set_coins_watched(struct ledger *ledger, const struct tx_row *row, bool watched)
{
    stored_matches matches = load_matches(ledger, row);
    for (size_t i = 0; i < matches.count; i++)
        if (matches.at[i].kind == MATCH_RECEIVE && watched)
            watch_coin(ledger, &matches.at[i].outpoint, NO_HEIGHT);
        else if (matches.at[i].kind == MATCH_RECEIVE)
            map_remove(&ledger->coins, &matches.at[i].outpoint);
    free(matches.at);
}

/* Tells that a followed transaction has lost, or has waited too long. Takes `extra`. */
static void give_up(struct ledger *ledger, const struct pending *pending, enum tx_state state,
                    uint32_t height, json_t *extra)
{
    struct tx_row row;
    if (!pending->row.reported || !store_find_tx(ledger->list->store, &pending->row.txid, &row) ||
        (state == TX_EXPIRED && row.state == TX_REPLACED)) {
        json_decref(extra);
        return;
    }
    row.state = state;
    row.height = height;
    store_save_tx(ledger->list->store, &row);
    set_coins_watched(ledger, &row, false);
    journal_tx(&ledger->journal, &row, true, extra);
}

bool replace_conflicts(struct ledger *ledger, const struct tx *tx, uint32_t height)
{
    bool mined = height != NO_HEIGHT;
    pending_list losers = {0};
    pending_conflicts(&ledger->pending, tx, !mined, &losers);
    for (size_t i = 0; i < losers.count; i++) {
        struct pending *loser = losers.at[i];
        give_up(ledger, loser, TX_REPLACED, height,
                json_pack("{so sb}", "by", json_hash(&tx->txid), "mined", mined));
        loser->row.fallen = true;
        if (mined)
            pending_drop(&ledger->pending, loser);
        else
            store_save_pending(ledger->list->store, &loser->row);
    }
    free(losers.at);
    return losers.count > 0;
}

static void match_unconfirmed(struct ledger *ledger, const struct tx *tx)
{
    struct match_scope scope = {ledger->list, &ledger->coins, NO_HEIGHT, true};
    match_tx(&scope, tx, &ledger->found);
}

static bool spends_pending_input(const struct ledger *ledger, const struct tx *tx)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);)
        if (map_get(&ledger->pending.by_input, input.outpoint))
            return true;
    return false;
}

/* Whether a block holds this transaction or has beaten it. */
static bool is_decided(struct ledger *ledger, const struct hash *txid)
{
    struct tx_row row;
    return store_find_tx(ledger->list->store, txid, &row) && row.height != NO_HEIGHT;
}

static bool can_be_mined(struct ledger *ledger, const struct tx *tx)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);)
        if (store_is_spent(ledger->list->store, input.outpoint))
            return false;
    return !tx_is_coinbase(tx) && !is_decided(ledger, &tx->txid);
}

static void widen_unconfirmed(struct ledger *ledger, const struct tx *tx)
{
    struct window_motion motion = {0};
    while (widen_for_found(ledger, false, &motion))
        match_unconfirmed(ledger, tx);
}

/* Tells of the transaction, or of those matches in `ledger->found` that are new. */
static void announce(struct ledger *ledger, const struct tx *tx, uint32_t peers)
{
    struct tx_row row = row_for(ledger, tx);
    if (!store_found(ledger, &row) && row.state == TX_SEEN)
        return;
    if (row.state != TX_SEEN) {
        row.state = TX_SEEN;
        row.time = *ledger->journal.unix_now;
        store_save_tx(ledger->list->store, &row);
    }
    set_coins_watched(ledger, &row, true);
    journal_tx(&ledger->journal, &row, false, json_pack("{si}", "peers", (int)peers));
}

enum relay_outcome ledger_take_relayed(struct ledger *ledger, const struct tx *tx, uint64_t source,
                                       uint32_t peers)
{
    match_unconfirmed(ledger, tx);
    const struct pending *known = pending_find(&ledger->pending, &tx->txid);
    bool reported = known && known->row.reported;
    bool matters = ledger->found.matches.count > 0 || reported;
    if ((known && known->row.fallen) || (!matters && !spends_pending_input(ledger, tx)) ||
        !can_be_mined(ledger, tx))
        return RELAY_IGNORED;
    if (replace_conflicts(ledger, tx, NO_HEIGHT))
        match_unconfirmed(ledger, tx);
    if (ledger->found.matches.count == 0 && !reported)
        return RELAY_IGNORED;

    widen_unconfirmed(ledger, tx);
    uint32_t matches = (uint32_t)ledger->found.matches.count;
    struct pending_row row = {tx->txid,
                              source,
                              *ledger->journal.unix_now,
                              .weight = (uint32_t)tx_stripped_size(tx) + matches * MATCH_WEIGHT,
                              .elements = tx->input_count,
                              .reported = true};
    for (size_t i = 0; i < matches; i++)
        row.elements += ledger->found.matches.at[i].row.kind == MATCH_RECEIVE;
    if (!reported && !pending_affordable(&ledger->pending, &row))
        return RELAY_OVER_CAP;
    if (!reported)
        follow_tx(ledger, &row, tx);
    announce(ledger, tx, peers);
    return reported ? RELAY_IGNORED : RELAY_FOLLOWED;
}

enum relay_outcome ledger_follow_ancestor(struct ledger *ledger, const struct hash *txid,
                                          struct span inputs, uint64_t source)
{
    struct pending_row row = {*txid, source, *ledger->journal.unix_now,
                              .weight = (uint32_t)inputs.size,
                              .elements = (uint32_t)(inputs.size / OUTPOINT_SIZE)};
    if (pending_find(&ledger->pending, txid) || is_decided(ledger, txid))
        return RELAY_IGNORED;
    if (!pending_affordable(&ledger->pending, &row))
        return RELAY_OVER_CAP;
    follow(ledger, &row, inputs);
    return RELAY_FOLLOWED;
}

static void review(struct ledger *ledger, const struct pending *pending)
{
    struct tx_row row;
    if (!store_find_tx(ledger->list->store, &pending->row.txid, &row) || row.state != TX_SEEN)
        return;
    struct buf raw = {0};
    struct tx tx;
    store_load_tx_bytes(ledger->list->store, row.id, &raw, NULL);
    if (tx_parse(buf_span(&raw), &tx)) {
        match_unconfirmed(ledger, &tx);
        widen_unconfirmed(ledger, &tx);
        announce(ledger, &tx, 1);
    }
    buf_clear(&raw);
}

void ledger_review_pending(struct ledger *ledger)
{
    pending_list all = {0};
    pending_all(&ledger->pending, &all);
    for (size_t i = 0; i < all.count; i++)
        review(ledger, all.at[i]);
    free(all.at);
}

void ledger_expire(struct ledger *ledger)
{
    pending_list all = {0};
    pending_all(&ledger->pending, &all);
    for (size_t i = 0; i < all.count; i++) {
        struct pending *pending = all.at[i];
        if (pending->row.reported &&
            *ledger->journal.unix_now - pending->row.since >= EXPIRY_SECONDS) {
            give_up(ledger, pending, TX_EXPIRED, NO_HEIGHT, NULL);
            pending_drop(&ledger->pending, pending);
        }
    }
    free(all.at);
    pending_prune(&ledger->pending);
}
