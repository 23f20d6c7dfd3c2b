#include "listen.h"

#include "spv/scan/bloom.h"

#include <math.h>

enum {
    RELOAD_MS = 100,
    RELOAD_BURST =
        20, /* so many need no pause, since a spend or a replacement may follow at once */
    URGENT_READ_MS = 300,
    READ_MS = 1000,
    RESERVE_MS = 5000,
    CAPPED_MS = 600000,
    /* Each listener costs an announcement for every transaction. A second keeps the first honest.
     */
    LEAST_LISTENERS = 2,
    RECONNECT_MS = 5000, /* for the last ones to come back, or for others to take their places */
    /* A node announces every 5 s on average, and mainnet has several transactions a second. */
    SILENT_MS = 30000,
    SILENT_TXS = 3,
    MAINNET_SILENT_MS = 120000,
    /* For each `mempool` btcd adds 33 to a score that it halves every minute, and bans above 100.
     */
    READ_COST = 33,
    BAN_SCORE = 100,
    MINUTE_MS = 61000,
};

/* When `reads` more would pass, with never more than three in a minute. */
static int64_t when_affordable(const struct listener *listener, int reads)
{
    int64_t oldest = listener->reads_ms[(int)COUNT_OF(listener->reads_ms) - reads];
    double excess = fmax(listener->ban_score / (BAN_SCORE - 0.5 - reads * READ_COST), 1);
    return MAX_OF(oldest ? oldest + MINUTE_MS : 0,
                  listener->reads_ms[0] + (int64_t)ceil(log2(excess) * MINUTE_MS));
}

/* A node tests a transaction once, when it relays it. What a larger filter would have matched has
 * to be asked for. A burst of growth gets one read, at its end. A new item may use the last read of
 * the budget at once; other growth waits for one. */
static int64_t when_to_read(const struct listener *listener, int64_t now)
{
    int64_t spare = when_affordable(listener, 2);
    int64_t latest = listener->first_grown_ms + RESERVE_MS;
    int64_t gathered =
        listener->last_grown_ms + (listener->urgent && spare <= now ? URGENT_READ_MS : READ_MS);
    int64_t wished = MIN_OF(listener->urgent ? gathered : MAX_OF(gathered, spare), latest);
    return listener->reads_ms[0] ? MAX_OF(wished, when_affordable(listener, 1)) : now;
}

static bool differ(struct growth a, struct growth b)
{
    return a.revision != b.revision || a.outpoints != b.outpoints;
}

/* False while the peer's filter lacks something that cannot wait. */
static bool refresh_filter(struct listening *listening, struct peer *peer, bool backfilling)
{
    struct listener *listener = &listening->listeners[peer->index];
    const struct growth *held = scanner_filter_of(listening->scanner, peer);
    struct growth now = listening->ledger->list->growth;
    bool pressing = !held || held->revision < now.revision ||
                    held->outpoints < listening->ledger->pending_serial;
    /* A reload would break the run of a scan, and the node learns that scan's coins anyway. */
    bool idle = !backfilling || scanner_in_flight(listening->scanner, peer) == 0;
    if (!pressing &&
        !(idle && (differ(*held, now) || scanner_filter_is_worn(listening->scanner, peer))))
        return true;
    if (!env_due(peer->env, listener->reloads_ms - (int64_t)RELOAD_BURST * RELOAD_MS))
        return !pressing;
    listener->reloads_ms = MAX_OF(listener->reloads_ms, peer->env->now.ms) + RELOAD_MS;
    scanner_load_filter(listening->scanner, peer);
    return true;
}

static void read_mempool(struct listening *listening, struct peer *peer, uint32_t revision)
{
    struct listener *listener = &listening->listeners[peer->index];
    int64_t now = peer->env->now.ms;
    listener->ban_score =
        listener->ban_score * exp2((double)(listener->reads_ms[0] - now) / MINUTE_MS) + READ_COST;
    memmove(listener->reads_ms + 1, listener->reads_ms, sizeof listener->reads_ms - sizeof now);
    listener->reads_ms[0] = now;
    hearing_on_asking(listening->hearing, peer, revision);
    scanner_ask_mempool(listening->scanner, peer);
}

/* True if it read the mempool. */
static bool read_if_grown(struct listening *listening, struct peer *peer)
{
    struct listener *listener = &listening->listeners[peer->index];
    struct growth held = *scanner_filter_of(listening->scanner, peer);
    int64_t now = peer->env->now.ms;
    listener->urgent |= listener->read.revision != held.revision || !listening->hearing->has_asked;
    if (!listener->urgent && !differ(listener->read, held))
        return false;
    if (!listener->first_grown_ms || differ(listener->grown, held))
        listener->last_grown_ms = now;
    listener->first_grown_ms = listener->first_grown_ms ? listener->first_grown_ms : now;
    listener->grown = held;
    if (!env_due(peer->env, when_to_read(listener, now)))
        return false;
    listener->read = held;
    listener->first_grown_ms = 0;
    listener->urgent = false;
    read_mempool(listening, peer, held.revision);
    return true;
}

static struct peer *next_relayer(const struct listening *listening, size_t *cursor)
{
    struct peer *peer;
    while ((peer = pool_next(listening->pool, PEER_READY, cursor)) &&
           !(pool_is_fit(listening->pool, peer) && peer->greeting.relays))
        ;
    return peer;
}

/* One that is stuck, or still syncing, has no mempool to speak of. Only one that has been heard
 * at the tip is given time to catch up. */
static bool is_behind(const struct listening *listening, const struct peer *peer)
{
    enum { NEAR_BLOCKS = 6 };
    uint32_t slack = listening->hearing->ears[peer->index].open_time ? NEAR_BLOCKS : 0;
    return (listening->tip && peer->has_common &&
            peer->common + slack < chain_height(listening->chain)) ||
           hearing_is_stuck(listening->hearing, peer);
}

static bool is_at_tip(const struct listening *listening, const struct peer *peer)
{
    return listening->tip && peer->has_common && peer->common >= chain_height(listening->chain);
}

void listening_on_announced(struct listening *listening, const struct peer *peer, size_t news)
{
    size_t cursor = 0;
    for (const struct peer *other; (other = pool_next(listening->pool, PEER_READY, &cursor));) {
        struct listener *listener = &listening->listeners[other->index];
        listener->missed_ms = listener->missed ? listener->missed_ms : peer->env->now.ms;
        listener->missed += news;
    }
    listening->listeners[peer->index].spoke_ms = peer->env->now.ms;
    listening->listeners[peer->index].missed = 0;
}

void listening_on_reorg(struct listening *listening)
{
    listening->owes_reread = true;
    for (size_t i = 0; i < MAX_PEERS; i++)
        listening->listeners[i].urgent = true;
}

static bool is_silent(const struct listening *listening, const struct peer *peer)
{
    const struct listener *listener = &listening->listeners[peer->index];
    struct env *env = peer->env;
    if (!peer->relay || scanner_filter_of(listening->scanner, peer))
        return false;
    return (listener->missed >= SILENT_TXS && env_due(env, listener->missed_ms + SILENT_MS)) ||
           (strcmp(env->network->name, "main") == 0 &&
            env_due(env, MAX_OF(listener->spoke_ms, peer->ready_ms) + MAINNET_SILENT_MS));
}

static bool is_dependable(const struct listening *listening, const struct peer *peer)
{
    int64_t capped_ms = listening->listeners[peer->index].capped_ms;
    return scanner_counts_on(listening->scanner, peer) && !is_behind(listening, peer) &&
           !is_silent(listening, peer) && (!capped_ms || peer->env->now.ms > capped_ms + CAPPED_MS);
}

/* As many as the quorum listen, and by preference those that have the filter anyway. */
static void recruit(struct listening *listening, bool without_filter)
{
    uint32_t count = 0;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = next_relayer(listening, &cursor));)
        count += listening->listeners[peer->index].listens && is_dependable(listening, peer);
    cursor = 0;
    for (const struct peer *peer;
         count < listening->pool->config.quorum && (peer = next_relayer(listening, &cursor));) {
        struct listener *listener = &listening->listeners[peer->index];
        if (!listener->listens && is_at_tip(listening, peer) &&
            scanner_may_filter(listening->scanner, peer) &&
            (without_filter || scanner_filter_of(listening->scanner, peer))) {
            listener->listens = true;
            count += is_dependable(listening, peer);
        }
    }
}

static bool relays_all(const struct listening *listening, const struct peer *peer)
{
    if (peer->state != PEER_READY)
        return peer->state == PEER_GREETING && peer->relay;
    return peer->relay && peer->greeting.relays && pool_is_fit(listening->pool, peer) &&
           !scanner_filter_of(listening->scanner, peer) && is_dependable(listening, peer);
}

/* `relay` is for the life of a connection, and a loaded filter narrows what is relayed. So a peer
 * that is to begin or to stop has to reconnect. */
static void choose_unfiltered(struct listening *listening, bool may_reconnect)
{
    struct pool *pool = listening->pool;
    uint32_t wanted = MAX_OF(pool->config.quorum, LEAST_LISTENERS);
    uint32_t count = 0;
    struct peer *newest = NULL;
    for (struct peer *peer = pool->peers; peer < pool->peers + pool->size; peer++) {
        if (!relays_all(listening, peer))
            continue;
        count++;
        newest = !newest || peer->id > newest->id ? peer : newest;
    }
    pool->wants.relayers = wanted - MIN_OF(count, wanted);
    if (may_reconnect && count > wanted + 1)
        peer_close(newest, CLOSE_PLANNED, "reconnects, since enough others relay transactions");
    if (!may_reconnect || count >= wanted ||
        (listening->reconnected_ms &&
         !env_due(pool->env, listening->reconnected_ms + RECONNECT_MS)))
        return;
    size_t cursor = 0;
    for (struct peer *peer; count < wanted && (peer = next_relayer(listening, &cursor));)
        if ((!peer->relay || scanner_filter_of(listening->scanner, peer)) &&
            is_dependable(listening, peer)) {
            peer_close(peer, CLOSE_PLANNED, "reconnects to hear of every transaction");
            listening->reconnected_ms = pool->env->now.ms;
            count++;
        }
}

/* One that relays goes on to announce what was still on its way to it. */
static bool is_better_reader(const struct listening *listening, const struct peer *peer,
                             const struct peer *other)
{
    if (peer->relay != other->relay)
        return peer->relay;
    return listening->listeners[peer->index].reads_ms[0] <
           listening->listeners[other->index].reads_ms[0];
}

/* A node that takes bloom filters lists its mempool without one too. Among strangers that is tens
 * of megabytes, so it is left until something depends on it. */
static bool read_unfiltered(struct listening *listening)
{
    struct hearing *hearing = listening->hearing;
    struct peer *reader = NULL;
    size_t cursor = 0;
    for (struct peer *peer; (peer = next_relayer(listening, &cursor));)
        if (is_at_tip(listening, peer) && scanner_may_filter(listening->scanner, peer) &&
            !scanner_filter_of(listening->scanner, peer) &&
            (!reader || is_better_reader(listening, peer, reader)))
            reader = peer;
    hearing->has_reader = reader != NULL;
    uint32_t wanted = MAX_OF(hearing->wanted, listening->pool->config.named_count > 0);
    bool is_due = hearing->asked_for < wanted || (wanted && listening->owes_reread);
    if (!reader || !hearing->earshot.listening || hearing->lister || !is_due ||
        !env_due(reader->env, when_affordable(&listening->listeners[reader->index], 1)))
        return false;
    listening->owes_reread = false;
    bool has_grown = listening->remembered < wanted;
    read_mempool(listening, reader,
                 has_grown ? listening->ledger->list->growth.revision : listening->remembered);
    return has_grown;
}

static bool read_filtered(struct listening *listening, const struct scan_status *scan,
                          bool filtered)
{
    recruit(listening, false);
    recruit(listening, filtered);
    bool read = false;
    size_t cursor = 0;
    for (struct peer *peer; (peer = next_relayer(listening, &cursor));) {
        if (!listening->listeners[peer->index].listens)
            continue;
        listening->hearing->has_reader |= !is_behind(listening, peer);
        if (refresh_filter(listening, peer, scan->backfilling) && is_at_tip(listening, peer))
            read |= read_if_grown(listening, peer);
    }
    return read;
}

static void note_listeners(struct listening *listening, bool by_bloom)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = next_relayer(listening, &cursor));) {
        bool relays = scanner_filter_of(listening->scanner, peer)
                          ? by_bloom && listening->listeners[peer->index].listens
                          : peer->relay;
        hearing_note_peer(listening->hearing, peer, relays && !is_silent(listening, peer),
                          is_at_tip(listening, peer));
    }
}

static bool has_peer_at_tip(const struct listening *listening)
{
    size_t cursor = 0;
    for (const struct peer *peer; (peer = next_relayer(listening, &cursor));)
        if (is_at_tip(listening, peer))
            return true;
    return false;
}

bool listening_step(struct listening *listening, const struct scan_status *scan)
{
    bool filtered = (scan->live_source ? scan->live_source : scan->ideal_source) == SOURCE_BLOOM;
    bool by_bloom = !scan->live_source || scan->sources_in_use >> SOURCE_BLOOM & 1;
    bool read = false;
    /* While a peer reconnects to relay everything, a stuck one may stand in with `bloom`. */
    if (listening->pool->last_id == 0 ||
        (scan->live_source && (!filtered || has_peer_at_tip(listening))))
        listening->is_unfiltered = !filtered;
    listening->tip = scan->headers_known ? MAX_OF(chain_height(listening->chain), 1U) : 0;
    listening->pool->wants.relayers = 0;
    if (listening->is_unfiltered)
        choose_unfiltered(listening, !by_bloom);
    listening->hearing->has_reader = false;
    note_listeners(listening, by_bloom);
    if (!by_bloom) {
        read = read_unfiltered(listening);
    } else if (scan->live_source && scan->headers_known &&
               listening->ledger->list->on + listening->ledger->pending.by_txid.count > 0) {
        read = read_filtered(listening, scan, filtered);
        note_listeners(listening, by_bloom);
    }
    return read;
}
