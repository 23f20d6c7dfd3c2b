/* The methods that take a script's hash, and its notifications. */
#include "methods.h"
#include "spv/engine/served.h"
#include "spv/watch/json_text.h"
#include "spv/watch/keychain.h"

#include <stdlib.h>

enum { WARNING_PAUSE_MS = 600000 };

/* A wallet that keeps coming back is told of once in a while, and so are few of a crowd. */
static void warn_of_unknown(struct query *query)
{
    struct unknown_warning *warnings = query->counter->warnings;
    const struct session *session = query->session;
    uint64_t wallet = 0;
    for (size_t i = 0; i < UNKNOWN_AFTER; i++)
        wallet += session->unknown[i];
    for (size_t i = 0; i < UNKNOWN_WARNINGS; i++)
        if (warnings[i].ms && query->now_ms < warnings[i].ms + WARNING_PAUSE_MS &&
            (warnings[i].wallet == wallet || i == UNKNOWN_WARNINGS - 1))
            return;
    memmove(warnings + 1, warnings, (UNKNOWN_WARNINGS - 1) * sizeof *warnings);
    warnings[0] = (struct unknown_warning){wallet, query->now_ms};
    engine_warn(query->counter->engine, "unknown_wallet",
                "A wallet has asked the Electrum server about addresses of which none is watched, "
                "so it looks empty. " HOW_TO_ADD_A_WALLET);
}

static void note_unwatched(struct query *query, const struct hash *hash)
{
    struct session *session = query->session;
    if (session->is_watched || session->unknown_count == UNKNOWN_AFTER)
        return;
    for (size_t i = 0; i < session->unknown_count; i++)
        if (session->unknown[i] == load_u64(hash->b))
            return;
    session->unknown[session->unknown_count++] = load_u64(hash->b);
    if (session->unknown_count == UNKNOWN_AFTER)
        warn_of_unknown(query);
}

/* A wallet that polls would take a waiting payment that is not listed for evicted. One that has
 * subscribed hears of it when it is found. */
static bool awaits_mempool(struct query *query, uint32_t holder)
{
    const struct keychain *wallet = watchlist_keychain(query->counter->index.parts.list, holder);
    return !query->session->subscriptions.count &&
           engine_is_reading_mempool(query->counter->engine,
                                     wallet ? MAX_OF(wallet->on_revision, 1U) : 1) &&
           query_has_patience(query, FOR_MEMPOOL);
}

/* NULL while nothing can be said of the script. */
static const struct history *history_of(struct counter *counter, const struct hash *hash,
                                        uint32_t *holder, struct error *why)
{
    const struct script script = index_script(&counter->index, hash);
    const enum standing standing =
        sight_judge(&counter->sight, &counter->index, script, holder, why);
    if (standing == SCRIPT_UNSURE)
        return NULL;
    return index_history(&counter->index, standing == SCRIPT_WHOLE ? script : (struct script){0});
}

/* The index may have part of a large block, whose header no wallet has been given. */
static bool is_early(const struct counter *counter, const struct history *history)
{
    return history && history->top > counter->sight.tip.height;
}

/* A much used wallet has addresses past any that its scan has derived so far. Nothing shows whose
 * a script is, so that goes by what else the client has asked, or else by what it can be. */
static bool may_be_under_scan(struct query *query)
{
    const struct counter *counter = query->counter;
    return !query->session->is_served && sight_may_widen(&counter->sight, &counter->index,
                                                         !query->session->is_watched, query->error);
}

typedef void history_writer(struct query *query, const struct hash *hash,
                            const struct history *history);

static enum outcome serve(struct query *query, history_writer *write, bool is_poll)
{
    struct counter *counter = query->counter;
    struct hash hash;
    uint32_t holder;
    if (!query_hash(query, 0, &hash))
        return QUERY_DONE;
    const struct history *history = history_of(counter, &hash, &holder, query->error);
    if (holder != NO_ITEM) {
        query->session->is_watched = true;
        engine_want_mempool(counter->engine, counter->sight.revision);
    }
    if (is_early(counter, history)) {
        error_set(query->error, "spvd is still scanning block %u", history->top);
        history = NULL;
    }
    if (!history || (holder == NO_ITEM && may_be_under_scan(query))) {
        query->code = CODE_BUSY;
        return query_has_patience(query, FOR_SCAN) ? QUERY_WAITS : QUERY_DONE;
    }
    query->session->is_served |= holder != NO_ITEM;
    if (holder == NO_ITEM)
        note_unwatched(query, &hash);
    else if (is_poll && awaits_mempool(query, holder))
        return QUERY_WAITS;
    write(query, &hash, history);
    return QUERY_DONE;
}

static void put_status(struct buf *out, struct subscription *subscription,
                       const struct history *history)
{
    subscription->told = load_u64(history->status.b);
    if (history->standing)
        text_hex(out, NULL, span_of(history->status.b, HASH_SIZE));
    else
        text_raw(out, NULL, "null");
}

static void subscribe(struct query *query, const struct hash *hash, const struct history *history)
{
    struct map *subscriptions = &query->session->subscriptions;
    if (subscriptions->count == MAX_SUBSCRIPTIONS && !map_get(subscriptions, hash))
        query_fail(query, CODE_TOO_MUCH, "a client may have at most %d subscriptions",
                   MAX_SUBSCRIPTIONS);
    else
        put_status(query->result, map_put(subscriptions, hash), history);
}

enum outcome serve_subscribe(struct query *query)
{
    return serve(query, subscribe, false);
}

enum outcome serve_unsubscribe(struct query *query)
{
    struct hash hash;
    if (query_hash(query, 0, &hash))
        text_bool(query->result, NULL, map_remove(&query->session->subscriptions, &hash));
    return QUERY_DONE;
}

void subscription_mark(struct session *session, const struct hash *hash)
{
    struct subscription *subscription = map_get(&session->subscriptions, hash);
    if (!subscription || subscription->is_due)
        return;
    subscription->is_due = true;
    ARRAY_PUSH(&session->due, *hash);
}

void subscriptions_resume(struct session *session)
{
    while (session->postponed.count) {
        const struct hash *hash = &session->postponed.at[--session->postponed.count];
        struct subscription *subscription = map_get(&session->subscriptions, hash);
        if (subscription)
            subscription->is_postponed = false;
        subscription_mark(session, hash);
    }
}

/* In a reorg, the wallet would check a new payment against a header that has been replaced. */
static bool lacks_tip(const struct session *session)
{
    return session->wants_tips &&
           !hash_equal(&session->told_tip.hash, &session->counter->sight.tip.hash);
}

/* One that is unsure is also marked again when the outlook changes. */
bool subscription_put_news(struct session *session, struct buf *out)
{
    const struct hash hash = session->due.at[session->due_next++];
    if (2 * session->due_next >= session->due.count) {
        session->due.count -= session->due_next;
        memmove(session->due.at, session->due.at + session->due_next,
                session->due.count * sizeof hash);
        session->due_next = 0;
    }
    struct subscription *subscription = map_get(&session->subscriptions, &hash);
    if (!subscription)
        return false;
    subscription->is_due = false;
    const struct history *history = history_of(session->counter, &hash, &(uint32_t){0}, NULL);
    if (!history || is_early(session->counter, history) || lacks_tip(session)) {
        if (!subscription->is_postponed)
            ARRAY_PUSH(&session->postponed, hash);
        subscription->is_postponed = true;
        return false;
    }
    if (subscription->told == load_u64(history->status.b))
        return false;
    text_hash(out, NULL, &hash);
    put_status(out, subscription, history);
    return true;
}

static void put_entries(struct query *query, const struct history *history, int32_t highest)
{
    struct index *index = &query->counter->index;
    struct buf *out = query->result;
    size_t cursor = 0;
    text_open(out, NULL, '[');
    for (uint32_t id; (id = history_next_tx(history, &cursor));) {
        const struct indexed_tx *tx = index_tx(index, id);
        if (tx->height > highest)
            continue;
        text_open(out, NULL, '{');
        text_hash(out, "tx_hash", &tx->txid);
        text_integer(out, "height", tx->height);
        if (tx->height <= HEIGHT_WAITING) {
            const int64_t fee = engine_tx_fee(query->counter->engine, &tx->txid);
            text_integer(out, "fee", MAX_OF(fee, 0));
        }
        buf_put_u8(out, '}');
    }
    buf_put_u8(out, ']');
}

static void put_history(struct query *query, const struct hash *hash, const struct history *history)
{
    (void)hash;
    put_entries(query, history, INT32_MAX);
}

enum outcome serve_history(struct query *query)
{
    return serve(query, put_history, true);
}

static void put_mempool(struct query *query, const struct hash *hash, const struct history *history)
{
    (void)hash;
    put_entries(query, history, HEIGHT_WAITING);
}

enum outcome serve_mempool(struct query *query)
{
    return serve(query, put_mempool, true);
}

/* The sums wrap around, which only amounts that no node accepts can make them do. */
static void put_balance(struct query *query, const struct hash *hash, const struct history *history)
{
    (void)hash;
    uint64_t confirmed = 0, unconfirmed = 0;
    for (size_t i = 0; i < history->standing; i++) {
        const struct touch *touch = &history->touches.at[i];
        const bool is_mined = index_tx(&query->counter->index, touch->tx)->height > 0;
        *(is_mined ? &confirmed : &unconfirmed) +=
            (uint64_t)(touch->spends ? -touch->sats : touch->sats);
    }
    text_open(query->result, NULL, '{');
    text_integer(query->result, "confirmed", (int64_t)confirmed);
    text_integer(query->result, "unconfirmed", (int64_t)unconfirmed);
    buf_put_u8(query->result, '}');
}

enum outcome serve_balance(struct query *query)
{
    return serve(query, put_balance, true);
}

static int by_coin(const void *a, const void *b)
{
    return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void put_unspent(struct query *query, const struct hash *hash, const struct history *history)
{
    (void)hash;
    uint64_t *spent = xreallocarray(NULL, history->standing + 1, sizeof *spent);
    size_t count = 0;
    for (size_t i = 0; i < history->standing; i++)
        if (history->touches.at[i].spends)
            spent[count++] = touch_coin(&history->touches.at[i]);
    qsort(spent, count, sizeof *spent, by_coin);
    struct buf *out = query->result;
    text_open(out, NULL, '[');
    for (size_t i = 0; i < history->standing; i++) {
        const struct touch *touch = &history->touches.at[i];
        if (bsearch(&(uint64_t){touch_coin(touch)}, spent, count, sizeof *spent, by_coin))
            continue;
        const struct indexed_tx *tx = index_tx(&query->counter->index, touch->tx);
        text_open(out, NULL, '{');
        text_hash(out, "tx_hash", &tx->txid);
        text_integer(out, "tx_pos", touch->coin_n);
        text_integer(out, "height", MAX_OF(tx->height, HEIGHT_WAITING));
        text_integer(out, "value", touch->sats);
        buf_put_u8(out, '}');
    }
    buf_put_u8(out, ']');
    free(spent);
}

enum outcome serve_unspent(struct query *query)
{
    return serve(query, put_unspent, true);
}
