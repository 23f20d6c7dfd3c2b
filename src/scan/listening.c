#include "mempool.h"

#include <math.h>

enum {
    RELOAD_MS = 100,
    RELOAD_BURST = 20,      /* so many need no pause, since a replacement may follow at once */
    BUSY_RELOAD_MS = 30000, /* for new coins alone, while a reload would break a scan's run */
    URGENT_READ_MS = 300,
    READ_MS = 1000,
    RESERVE_MS = 5000,
    CAPPED_MS = 600000,
    /* btcd adds this to a ban score for each `mempool`, halves it every minute, and bans above 100.
     */
    READ_COST = 33,
    BAN_SCORE = 100,
    HALF_LIFE_MS = 60000,
    MINUTE_MS = 61000,
};

static double ban_score_at(const struct listener *listener, int64_t ms)
{
    return listener->ban_score * exp2((double)(listener->reads_ms[0] - ms) / HALF_LIFE_MS);
}

/* When `reads` more would pass, with never more than three in a minute. */
static int64_t when_affordable(const struct listener *listener, int reads)
{
    int64_t oldest = listener->reads_ms[(int)COUNT_OF(listener->reads_ms) - reads];
    double allowed = BAN_SCORE - 0.5 - reads * READ_COST;
    int64_t decay_ms = listener->ban_score > allowed
                           ? (int64_t)ceil(log2(listener->ban_score / allowed) * HALF_LIFE_MS)
                           : 0;
    return MAX_OF(oldest ? oldest + MINUTE_MS : 0, listener->reads_ms[0] + decay_ms);
}

static void read_mempool(struct worker *worker)
{
    struct listener *listener = &worker->listener;
    int64_t now = worker->scanner->env->now.ms;
    listener->ban_score = ban_score_at(listener, now) + READ_COST;
    memmove(listener->reads_ms + 1, listener->reads_ms, sizeof listener->reads_ms - sizeof now);
    listener->reads_ms[0] = now;
    listener->read = worker->scanner->list->coverage;
    listener->read.outpoints = worker->coverage.outpoints;
    listener->grown_ms = 0;
    listener->urgent = false;
    mempool_forget(worker->scanner->mempool);
    peer_send(worker->peer, "mempool", span_of("", 0));
}

/* False while the worker's filter lacks something that cannot wait. */
static bool refresh_filter(struct worker *worker)
{
    struct scanner *scanner = worker->scanner;
    const struct coverage *now = &scanner->list->coverage;
    bool pressing = !worker->mirror.bits || worker->coverage.targets < now->targets ||
                    worker->coverage.outpoints < scanner->ledger->pending_serial;
    bool stale = worker->coverage.outpoints < now->outpoints;
    bool busy = scanner->lanes[LANE_HISTORY].cohort || worker->first;
    if (!pressing && !stale && !(!busy && filter_has_run_away(worker)))
        return true;
    struct env *env = scanner->env;
    int64_t *paid_ms = &worker->listener.reloads_paid_ms;
    if (pressing ? !env_due(env, *paid_ms - (int64_t)RELOAD_BURST * RELOAD_MS)
                 : !env_due(env, worker->loaded_ms + (busy ? BUSY_RELOAD_MS : RELOAD_MS)))
        return !pressing;
    *paid_ms = MAX_OF(*paid_ms, env->now.ms) + RELOAD_MS;
    load_filter(worker);
    return true;
}

/* A node tests a transaction once, when it relays it. What a larger filter would have matched has
 * to be asked for. A new item may use the last read of the budget at once; other growth waits for
 * one. */
static void keep_current(struct worker *worker)
{
    struct listener *listener = &worker->listener;
    struct env *env = worker->scanner->env;
    if (!refresh_filter(worker))
        return;
    listener->urgent |= listener->read.revision != worker->scanner->list->coverage.revision;
    if (!listener->urgent && listener->read.outpoints == worker->coverage.outpoints)
        return;
    uint64_t size = worker->scanner->list->coverage.revision + worker->coverage.outpoints;
    if (!listener->grown_ms || listener->size != size)
        listener->last_grown_ms = env->now.ms;
    if (!listener->grown_ms)
        listener->grown_ms = env->now.ms;
    listener->size = size;
    /* A burst of growth gets one read, at its end. */
    bool can_spare = when_affordable(listener, 2) <= env->now.ms;
    int64_t gathered =
        MIN_OF(listener->last_grown_ms + (listener->urgent && can_spare ? URGENT_READ_MS : READ_MS),
               listener->grown_ms + RESERVE_MS);
    int64_t affordable = when_affordable(listener, 1);
    if (!listener->urgent)
        affordable = MAX_OF(affordable,
                            MIN_OF(when_affordable(listener, 2), listener->grown_ms + RESERVE_MS));
    if (!listener->reads_ms[0] || env_due(env, MAX_OF(gathered, affordable)))
        read_mempool(worker);
}

static bool is_dependable(const struct worker *worker)
{
    int64_t capped_ms = worker->listener.capped_ms;
    return worker->peer->greeting.relays && !worker_is_benched(worker) &&
           (!capped_ms || worker->scanner->env->now.ms > capped_ms + CAPPED_MS);
}

/* As many as the quorum listen, and by preference those that have the filter anyway. */
static void recruit(struct scanner *scanner, bool without_filter)
{
    uint32_t listening = 0;
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));)
        listening += worker->listener.listens && is_dependable(worker);
    cursor = 0;
    for (struct worker *worker;
         listening < scanner->config.quorum && (worker = worker_next(scanner, &cursor));)
        if (!worker->listener.listens && worker->peer->has_common &&
            worker->peer->greeting.relays && peer_offers(worker->peer, SERVICE_BLOOM) &&
            (worker->mirror.bits || without_filter)) {
            worker->listener.listens = true;
            listening += is_dependable(worker);
        }
}

/* relay=0 is for the life of a connection, and a loaded filter narrows what is relayed. */
static void reconnect_unfiltered(struct scanner *scanner)
{
    uint32_t unfiltered = 0;
    for (size_t i = 0; i < scanner->pool->size; i++) {
        const struct peer *peer = &scanner->pool->peers[i];
        bool open = peer->state != PEER_FREE && peer->state != PEER_CLOSED;
        unfiltered += open && peer->relay && (peer->greeting.relays || !peer->has_version) &&
                      !(scanner->workers[i] && scanner->workers[i]->mirror.bits);
    }
    size_t cursor = 0;
    for (struct worker *worker;
         unfiltered < scanner->config.quorum && (worker = worker_next(scanner, &cursor));)
        if ((!worker->peer->relay || worker->mirror.bits) && is_dependable(worker)) {
            peer_close(worker->peer, FAREWELL_PLANNED, "reconnects to hear of every transaction");
            unfiltered++;
        }
}

void listening_step(struct scanner *scanner)
{
    if (!scanner->live_source)
        return;
    bool filtered = scanner->live_source == SOURCE_BLOOM;
    bool bloom_in_use = filtered;
    for (size_t i = 0; i < LANE_COUNT; i++)
        bloom_in_use |= scanner->lanes[i].source == SOURCE_BLOOM;
    scanner->pool->wants.relay = !filtered;
    if (!bloom_in_use) {
        reconnect_unfiltered(scanner);
        return;
    }
    if (!scanner->live_placed || (scanner->list->on == 0 && !scanner->has_pending))
        return;
    recruit(scanner, false);
    recruit(scanner, filtered);
    size_t cursor = 0;
    for (struct worker *worker; (worker = worker_next(scanner, &cursor));)
        if (worker->listener.listens)
            keep_current(worker);
}
