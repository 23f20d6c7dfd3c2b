#include "scan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_LIGHT = 16,
    DISTANT_MS = 50,
    LEAST_LIGHT = 4,
    MOST_LIGHT = 4096,
    FIRST_HEAVY = 4,
    LEAST_HEAVY = 2,
    MOST_HEAVY = 1024,
    QUEUE_MS = 100, /* the work that a peer may have waiting, beyond two round trips */
    SHORT_QUEUE_MS = 20,
    LONGEST_DELAY_MS = 1000,
    LATE_LIGHT_MS = 3000,
    LATE_HEAVY_MS = 8000,
    HICCUP_MS = 7000, /* beyond being late */
    BENCH_MS = 30000,
    FIRST_REST_MS = 50,
    MAX_REST_DOUBLINGS = 8,
    SLOW_PACE_MS = 200,
    SLOW_FACTOR = 8,
    PACE_SAMPLES = 4,
    MAX_STRAYS = 1000,
    NEAR_BLOCKS = 3,
};

struct worker *worker_create(struct scanner *scanner, struct peer *peer)
{
    struct worker *worker = xmalloc(sizeof *worker);
    *worker =
        (struct worker){.holders = 1,
                        .scanner = scanner,
                        .peer = peer,
                        .group = peer->group,
                        .ban_id = peer->ban_id,
                        .name = endpoint_show(&peer->endpoint),
                        .light.size = peer->round_trip < DISTANT_MS ? FIRST_LIGHT : 2 * FIRST_LIGHT,
                        .heavy.size = FIRST_HEAVY};
    return worker;
}

static void worker_release(struct worker *worker)
{
    if (--worker->holders == 0)
        free(worker);
}

struct worker *worker_next(const struct scanner *scanner, size_t *cursor)
{
    for (const struct peer *peer; (peer = pool_next(scanner->pool, PEER_READY, cursor));)
        if (pool_is_fit(scanner->pool, peer))
            return scanner->workers[peer->index];
    return NULL;
}

static struct window *window_for(struct worker *worker, enum ask_kind kind)
{
    return kind == ASK_BLOCK ? &worker->heavy : &worker->light;
}

uint32_t worker_room(const struct worker *worker, enum ask_kind kind)
{
    const struct window *window = kind == ASK_BLOCK ? &worker->heavy : &worker->light;
    return window->used <= window->size / 2 ? window->size - window->used : 0;
}

bool worker_is_written_off(const struct worker *worker)
{
    return worker->benched_ms > worker->scanner->env->now.ms;
}

bool worker_is_benched(const struct worker *worker)
{
    return worker->late || worker_is_written_off(worker);
}

bool worker_has_or_gets(const struct worker *worker, uint32_t height, int64_t patience_ms)
{
    struct header_sync *headers = worker->scanner->headers;
    const struct peer *peer = worker->peer;
    if (peer_has_block(peer, height) || header_sync_awaits(headers, peer))
        return true;
    return peer->has_common && peer->common < height && peer->common + NEAR_BLOCKS > height &&
           !env_due(headers->env, headers->tip_ms + patience_ms);
}

static void bench(struct worker *worker)
{
    worker->benched_ms = worker->scanner->env->now.ms + BENCH_MS;
}

struct ask *worker_ask(struct worker *worker, enum ask_kind kind, uint32_t height)
{
    struct ask *ask = xmalloc(sizeof *ask);
    memset(ask, 0, sizeof *ask);
    ask->holders = 1;
    ask->kind = kind;
    ask->height = height;
    ask->block = chain_hash(worker->scanner->chain, height);
    ask->worker = worker;
    ask->barrier = worker->peer->barriers_sent + 1;
    ask->asked_ms = worker->scanner->env->now.ms;
    worker->holders++;
    ask->unqueued = worker->heavy.used == 0 && worker->light.used < LEAST_LIGHT;
    window_for(worker, kind)->used++;
    *(worker->last ? &worker->last->next_in_queue : &worker->first) = ask;
    worker->last = ask;
    return ask;
}

void ask_release(struct ask *ask)
{
    if (--ask->holders > 0)
        return;
    if (ask->kind == ASK_MERKLE) {
        merkle_answer_clear(&ask->merkle);
    } else if (ask->kind == ASK_FILTER) {
        free((void *)ask->filter.bytes.data);
    } else if (ask->kind == ASK_BLOCK && ask->whole.bytes) {
        block_clear(&ask->whole.block);
        free(ask->whole.bytes);
    }
    ask->worker->scanner->held_bytes -= ask->weight;
    worker_release(ask->worker);
    free(ask);
}

struct ask *worker_find(struct worker *worker, enum ask_kind kind, const struct hash *block)
{
    for (struct ask *ask = worker->first; ask; ask = ask->next_in_queue)
        if (ask->kind == kind && hash_equal(&ask->block, block))
            return ask;
    if (++worker->strays > MAX_STRAYS)
        peer_close(worker->peer, FAREWELL_UNFIT, "keeps sending what was not asked for");
    return NULL;
}

static void dequeue(struct worker *worker, struct ask *ask)
{
    struct ask *before = NULL;
    for (struct ask *other = worker->first; other != ask; other = other->next_in_queue)
        before = other;
    *(before ? &before->next_in_queue : &worker->first) = ask->next_in_queue;
    if (worker->last == ask)
        worker->last = before;
    if (worker->receiving == ask)
        worker->receiving = NULL;
    window_for(worker, ask->kind)->used--;
    ask_release(ask);
}

static void give_up(struct worker *worker, struct ask *ask)
{
    if (ask->kind == ASK_MERKLE)
        run_break(ask->merkle.run);
    lane_detach(ask);
    dequeue(worker, ask);
}

static void adjust_window(struct worker *worker, const struct ask *ask)
{
    struct window *window = window_for(worker, ask->kind);
    bool heavy = ask->kind == ASK_BLOCK;
    int64_t took = ask->answered_ms - ask->asked_ms;
    int64_t delay = MAX_OF(worker->peer->round_trip, worker->delay_ms);
    /* With no queue to blame, the delay is the line's own. */
    if (!heavy && ask->unqueued && window->size == LEAST_LIGHT && took > 2 * delay + QUEUE_MS)
        worker->delay_ms = MIN_OF((delay + took) / 2, (int64_t)LONGEST_DELAY_MS);
    /* Whole blocks soon fill the socket's buffer, and Core then sleeps for up to 50 ms. */
    if (took > 2 * delay + (ask->at_risk || heavy ? SHORT_QUEUE_MS : QUEUE_MS))
        window->size -= window->size > (heavy ? LEAST_HEAVY : LEAST_LIGHT);
    else if (ask->at_limit)
        window->size += window->size < (heavy ? MOST_HEAVY : MOST_LIGHT);
}

static void measure_pace(struct worker *worker, const struct ask *ask)
{
    int64_t began = MAX_OF(worker->answered_ms, ask->asked_ms + worker->peer->round_trip);
    double took = (double)MAX_OF(ask->answered_ms - began, 0);
    worker->samples += worker->samples < PACE_SAMPLES;
    worker->pace_ms += (took - worker->pace_ms) / worker->samples;
    worker->slow_streak = took < SLOW_PACE_MS ? 0 : worker->slow_streak + 1;
    if (worker->slow_streak < PACE_SAMPLES)
        return;
    size_t cursor = 0;
    for (const struct worker *other; (other = worker_next(worker->scanner, &cursor));)
        if (other->samples == PACE_SAMPLES && other->pace_ms * SLOW_FACTOR < worker->pace_ms)
            bench(worker);
}

void ask_answer(struct ask *ask, size_t weight)
{
    struct worker *worker = ask->worker;
    struct scanner *scanner = worker->scanner;
    ask->answered = true;
    ask->answered_ms = worker->peer->served_ms = scanner->env->now.ms;
    ask->weight = weight;
    worker->peer->was_useful = true;
    scanner->held_bytes += weight;
    adjust_window(worker, ask);
    if (ask->kind == ASK_MERKLE || ask->kind == ASK_FILTER)
        measure_pace(worker, ask);
    worker->answered_ms = ask->answered_ms;
    if (ask->kind != ASK_FILTER_HASH)
        worker->refusals = 0;
    if (scanner->held_bytes > MAX_HELD_BYTES && ask->lane && ask->height > ask->lane->head)
        lane_detach(ask);
    dequeue(worker, ask);
}

static void note_refusal(struct worker *worker, const struct ask *ask)
{
    struct env *env = worker->scanner->env;
    if (worker->receiving == ask)
        peer_close(worker->peer, FAREWELL_UNFIT, "withheld a transaction of block %u",
                   worker->receiving->height);
    error_set(&env->trouble, "%s: does not send %s %u", worker->name.text,
              ask->kind == ASK_MERKLE || ask->kind == ASK_BLOCK ? "block" : "the filter of block",
              ask->height);
    /* Several batches are refused together; they count as one. */
    if (worker->rest_ms > env->now.ms)
        return;
    if (env->now.ms > worker->rest_ms + 2 * (int64_t)BENCH_MS)
        worker->rested_ms = 0;
    if (worker->rested_ms > LATE_LIGHT_MS)
        bench(worker);
    int64_t rest = FIRST_REST_MS << MIN_OF(worker->refusals, MAX_REST_DOUBLINGS);
    worker->rest_ms = env->now.ms + rest;
    worker->rested_ms += rest;
    worker->refusals++;
}

void worker_check(struct worker *worker)
{
    struct env *env = worker->scanner->env;
    struct peer *peer = worker->peer;
    while (worker->first && worker->first->barrier <= peer->barriers_passed) {
        if (worker->first->lane || worker->receiving == worker->first)
            note_refusal(worker, worker->first);
        give_up(worker, worker->first);
    }
    int64_t patience = (worker->heavy.used ? LATE_HEAVY_MS : LATE_LIGHT_MS) + 2 * peer->round_trip;
    bool late = worker->first && env_due(env, worker->first->asked_ms + patience);
    if (late && !worker->late) {
        error_set(&env->trouble, "%s: is slow to send block %u", worker->name.text,
                  worker->first->height);
        lanes_reconsider(worker->scanner);
        /* One that answers steadily has only been asked too much. */
        bool steady =
            env->now.ms < worker->answered_ms + LONGEST_DELAY_MS && worker->pace_ms < SLOW_PACE_MS;
        if (!steady && worker->late_ms && env->now.ms < worker->late_ms + 2 * (int64_t)BENCH_MS)
            bench(worker);
        worker->late_ms = env->now.ms;
    }
    if (late && env_due(env, worker->first->asked_ms + patience + HICCUP_MS))
        bench(worker);
    worker->late = late;
    if (!env_due(env, worker->benched_ms) &&
        pool_count_ready(worker->scanner->pool, worker->scanner->pool->wants.preferred) >
            worker->scanner->config.quorum)
        pool_replace(worker->scanner->pool, peer, "is too slow");
}

void worker_retire(struct worker *worker)
{
    while (worker->first)
        give_up(worker, worker->first);
    worker_end_runs(worker);
    bloom_clear(&worker->mirror);
    worker->peer = NULL;
    worker_release(worker);
}

void worker_convict(struct worker *worker, const char *deed, ...)
{
    struct scanner *scanner = worker->scanner;
    if (worker->convicted)
        return;
    worker->convicted = true;
    struct error reason;
    va_list arguments;
    va_start(arguments, deed);
    vsnprintf(reason.text, sizeof reason.text, deed, arguments);
    va_end(arguments);
    if (!store_is_banned(scanner->env->store, worker->ban_id, scanner->env->now.time))
        journal_warn(&scanner->ledger->journal, "peer_omitted", "%s %s, and is banned for a day",
                     worker->name.text, reason.text);
    pool_ban(scanner->pool, worker->ban_id, reason.text);
    unchecked_discredit(&scanner->unchecked, worker->group);
    lanes_reconsider(scanner);
}
