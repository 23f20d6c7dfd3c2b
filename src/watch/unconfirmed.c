/* The ledger's unconfirmed half. Nothing here changes what a block has proven. */
#include "ledger_parts.h"

#include <stdlib.h>

enum {
    EXPIRY_SECONDS = 14 * 86400, /* as in Core's mempool */
    FORGIVING_SECONDS = 86400,
    MATCH_WEIGHT = 400, /* about what a match adds to the log */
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

/* `tx` borrows from `raw`, which the caller clears either way. */
static bool load_tx(struct ledger *ledger, const struct hash *txid, struct tx_row *row,
                    struct buf *raw, struct tx *tx)
{
    if (store_find_tx(ledger->list->store, txid, row))
        store_load_tx_bytes(ledger->list->store, row->id, raw, NULL);
    return raw->size > 0 && tx_parse(buf_span(raw), tx);
}

void follow_again(struct ledger *ledger, const struct hash *txid)
{
    struct buf raw = {0};
    struct tx_row row;
    struct tx tx;
    struct pending_row pending = {*txid, .since = *ledger->journal.unix_now, .reported = true};
    if (load_tx(ledger, txid, &row, &raw, &tx))
        follow_tx(ledger, &pending, &tx);
    buf_clear(&raw);
}

void recheck_spenders(struct ledger *ledger, const struct outpoint *outpoint)
{
    /* The coin may be an old one that a second item has found: this makes it count as growth. */
    ledger->list->coverage.outpoints += pending_mark_spenders(&ledger->pending, outpoint);
}

static void watch_coins(struct ledger *ledger, const struct tx_row *row)
{
    stored_matches matches = load_matches(ledger, row);
    for (size_t i = 0; i < matches.count; i++) {
        const struct match_row *match = &matches.at[i];
        if (match->kind == MATCH_RECEIVE && !match->spent && match->told != TX_SEEN) {
            watch_coin(ledger, &match->outpoint, NO_HEIGHT);
            recheck_spenders(ledger, &match->outpoint);
        }
    }
    free(matches.at);
}

/* Stores the state of one that has lost or has waited too long, and lets go of its coins. */
static void give_up(struct ledger *ledger, const struct tx_row *row)
{
    store_save_tx(ledger->list->store, row);
    stored_matches matches = load_matches(ledger, row);
    for (size_t i = 0; i < matches.count; i++)
        if (matches.at[i].kind == MATCH_RECEIVE)
            map_remove(&ledger->coins, &matches.at[i].outpoint);
    free(matches.at);
}

static void replace(struct ledger *ledger, const struct hash *txid, const struct hash *rival,
                    uint32_t height)
{
    struct tx_row row;
    if (!store_find_tx(ledger->list->store, txid, &row))
        return;
    bool mined = height != NO_HEIGHT;
    /* A reorg that only moves the rival to another block is no news. */
    bool told =
        row.state == TX_REPLACED && row.rival_mined == mined && hash_equal(&row.rival, rival);
    row.state = TX_REPLACED;
    row.height = height;
    row.rival = *rival;
    row.rival_mined = mined;
    give_up(ledger, &row);
    if (!told)
        journal_tx(&ledger->journal, &row, true,
                   json_pack("{so sb}", "by", json_hash(rival), "mined", mined));
}

bool replace_conflicts(struct ledger *ledger, const struct tx *tx, uint32_t height)
{
    bool mined = height != NO_HEIGHT;
    pending_list losers = {0};
    pending_conflicts(&ledger->pending, tx, !mined, &losers);
    for (size_t i = 0; i < losers.count; i++) {
        struct pending *loser = losers.at[i];
        if (loser->row.reported)
            replace(ledger, &loser->row.txid, &tx->txid, height);
        loser->row.fallen = true;
        if (mined)
            pending_drop_beaten(&ledger->pending, loser);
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

static bool is_gone(struct ledger *ledger, const struct outpoint *outpoint)
{
    struct hash txid = hash_load(outpoint->b);
    struct tx_row parent;
    return store_is_spent(ledger->list->store, outpoint) ||
           (store_find_tx(ledger->list->store, &txid, &parent) && parent.state == TX_REPLACED &&
            parent.height != NO_HEIGHT);
}

static bool can_be_mined(struct ledger *ledger, const struct tx *tx)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);)
        if (is_gone(ledger, input.outpoint))
            return false;
    return !tx_is_coinbase(tx) && !is_decided(ledger, &tx->txid);
}

static void widen_unconfirmed(struct ledger *ledger, const struct tx *tx)
{
    struct window_motion motion = {0};
    while (widen_for_found(ledger, false, &motion))
        match_unconfirmed(ledger, tx);
}

/* What an event about the transaction and the matches in `ledger->found` adds to the log. */
static uint32_t weight_of(const struct ledger *ledger, const struct tx *tx)
{
    size_t weight = tx_stripped_size(tx) + ledger->found.matches.count * MATCH_WEIGHT;
    return (uint32_t)MIN_OF(weight, SOURCE_MAX_BYTES + 1U);
}

static struct pending_row entry_for(const struct ledger *ledger, const struct tx *tx,
                                    uint64_t source)
{
    struct pending_row row = {tx->txid,
                              source,
                              *ledger->journal.unix_now,
                              .weight = weight_of(ledger, tx),
                              .elements = tx->input_count,
                              .reported = true};
    for (size_t i = 0; i < ledger->found.matches.count; i++)
        row.elements += ledger->found.matches.at[i].row.kind == MATCH_RECEIVE;
    return row;
}

static bool has_new_match(struct ledger *ledger, const struct tx_row *row)
{
    for (size_t i = 0; i < ledger->found.matches.count; i++)
        if (!store_has_match(ledger->list->store, row->id, &ledger->found.matches.at[i].row))
            return true;
    return false;
}

/* Tells of the transaction, or of those matches in `ledger->found` that are new. Each further
 * event repeats its bytes, so its source pays again. */
static void announce(struct ledger *ledger, struct pending *pending, const struct tx *tx,
                     uint32_t peers)
{
    struct tx_row row = row_for(ledger, tx);
    if (row.state == TX_SEEN && !(has_new_match(ledger, &row) &&
                                  pending_charge(&ledger->pending, pending, weight_of(ledger, tx))))
        return;
    widen_unconfirmed(ledger, tx);
    store_found(ledger, &row);
    if (row.state != TX_SEEN) {
        row.state = TX_SEEN;
        row.time = *ledger->journal.unix_now;
        store_save_tx(ledger->list->store, &row);
    }
    watch_coins(ledger, &row);
    journal_tx(&ledger->journal, &row, false, json_pack("{si}", "peers", (int)peers));
}

/* False, with no window moved, if the source cannot bear it. */
static bool admit(struct ledger *ledger, const struct tx *tx, uint64_t source)
{
    struct pending_row row = entry_for(ledger, tx, source);
    if (!pending_affordable(&ledger->pending, &row))
        return false;
    widen_unconfirmed(ledger, tx);
    row = entry_for(ledger, tx, source);
    follow_tx(ledger, &row, tx);
    return true;
}

enum relay_outcome ledger_take_relayed(struct ledger *ledger, const struct tx *tx, uint64_t source,
                                       uint32_t peers)
{
    /* Nodes relay nothing this large, and it could never be followed. */
    if (tx->input_count > SOURCE_MAX_ELEMENTS)
        return RELAY_IGNORED;
    match_unconfirmed(ledger, tx);
    const struct pending *known = pending_find(&ledger->pending, &tx->txid);
    bool reported = known && known->row.reported;
    bool matters = ledger->found.matches.count > 0 || reported;
    if ((known && known->row.fallen) || (!matters && !spends_pending_input(ledger, tx)) ||
        !can_be_mined(ledger, tx))
        return RELAY_IGNORED;
    if (replace_conflicts(ledger, tx, NO_HEIGHT))
        match_unconfirmed(ledger, tx);
    if (!reported && ledger->found.matches.count == 0)
        return RELAY_IGNORED;
    if (!reported && !admit(ledger, tx, source))
        return RELAY_OVER_CAP;

    struct pending *pending = pending_find(&ledger->pending, &tx->txid);
    announce(ledger, pending, tx, peers);
    bool relayed_before = pending->relayed;
    pending->relayed = true;
    return relayed_before ? RELAY_IGNORED : RELAY_FOLLOWED;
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

static void review(struct ledger *ledger, struct pending *pending)
{
    struct buf raw = {0};
    struct tx_row row;
    struct tx tx;
    pending->stale = false;
    if (load_tx(ledger, &pending->row.txid, &row, &raw, &tx) && row.state == TX_SEEN) {
        match_unconfirmed(ledger, &tx);
        announce(ledger, pending, &tx, 1);
    }
    buf_clear(&raw);
}

void ledger_review_pending(struct ledger *ledger)
{
    uint64_t growth = ledger->list->coverage.revision + ledger->list->window_moves;
    bool list_grew = growth != ledger->reviewed;
    ledger->reviewed = growth;
    pending_list all = {0};
    pending_all(&ledger->pending, &all);
    for (size_t i = 0; i < all.count; i++)
        if (list_grew || all.at[i]->stale)
            review(ledger, all.at[i]);
    free(all.at);
}

static void expire(struct ledger *ledger, struct pending *pending)
{
    struct tx_row row;
    if (store_find_tx(ledger->list->store, &pending->row.txid, &row) && row.state != TX_REPLACED) {
        row.state = TX_EXPIRED;
        give_up(ledger, &row);
        journal_tx(&ledger->journal, &row, true, NULL);
    }
    pending_drop(&ledger->pending, pending);
}

void ledger_expire(struct ledger *ledger)
{
    int64_t now = *ledger->journal.unix_now;
    pending_list all = {0};
    pending_all(&ledger->pending, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->row.reported && now - all.at[i]->row.since >= EXPIRY_SECONDS)
            expire(ledger, all.at[i]);
    free(all.at);
    pending_prune(&ledger->pending);
    if (now - ledger->forgiven_time >= FORGIVING_SECONDS) {
        ledger->forgiven_time = now;
        pending_forgive(&ledger->pending);
    }
}
