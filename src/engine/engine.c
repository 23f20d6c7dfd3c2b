#include "parts.h"

#include "spv/store/events.h"

#include <stdlib.h>

enum {
    BULK_COMMIT_MS = 200, /* in a long scan, events share a sync to disk */
    QUIET_COMMIT_MS = 1000,
    LONGEST_SLEEP_MS = 30000,
};

static void commit_for_env(void *owner)
{
    engine_commit(owner);
}

static void start_parts(struct engine *engine)
{
    const struct engine_config *config = &engine->config;
    struct env *env = &engine->env;
    uint32_t quorum = config->connect_count
                          ? MIN_OF(config->quorum, (uint32_t)config->connect_count)
                          : config->quorum;
    ledger_init(&engine->ledger, &engine->list,
                (struct journal){env->store, env->network, &env->now.time}, &env->rng);
    till_init(&engine->till, &engine->ledger, chain_height(&engine->chain));
    pool_init(&engine->pool, env,
              &(struct pool_config){config->connect, config->connect_count, config->seed_nodes,
                                    config->seed_node_count, config->proxied, quorum,
                                    config->fixed_seeds});
    header_sync_init(&engine->headers, &engine->pool, &engine->chain);
    struct scan_config scan = {.source = config->source,
                               .quorum = quorum,
                               .stated_quorum = config->quorum,
                               .confirmations = config->confirmations,
                               .fp_rate = config->fp_rate,
                               .strangers = config->connect_count == 0,
                               .kept_filters = engine->kept_filters,
                               .mempool = config->mempool && !config->once,
                               .once = config->once};
    engine->scanner = scanner_create(&scan, &engine->headers, &engine->ledger);
    if (scan.mempool)
        engine->relay = relay_create(engine->scanner, &engine->headers, &engine->ledger);
}

struct engine *engine_create(const struct engine_config *config, struct store *store,
                             const struct host *host, struct moment now, struct error *error)
{
    struct engine *engine = xcalloc(1, sizeof *engine);
    engine->config = *config;
    engine->owes_synced = true;
    engine->env = (struct env){.network = config->network,
                               .store = store,
                               .host = *host,
                               .commit = commit_for_env,
                               .owner = engine,
                               .rng.key = {config->secret[0], config->secret[1]},
                               .now = now};
    struct block_ref checkpoint = {config->checkpoint_height, config->checkpoint_hash};
    if (!chain_init(&engine->chain, store, config->network,
                    config->has_checkpoint ? &checkpoint : NULL, error) ||
        !watchlist_init(&engine->list, store, config->network, config->gap_limit, &engine->env.rng,
                        error) ||
        (config->keep_filters &&
         !(engine->kept_filters = kept_filters_open(config->folder, error)))) {
        if (store_failure(store))
            error_set(error, "the database failed: %s", store_failure(store));
        engine_destroy(engine);
        store_rollback(store);
        return NULL;
    }
    start_parts(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    if (engine->relay)
        relay_destroy(engine->relay);
    if (engine->scanner) {
        scanner_destroy(engine->scanner);
        header_sync_clear(&engine->headers);
        pool_clear(&engine->pool);
        till_clear(&engine->till);
        ledger_clear(&engine->ledger);
    }
    kept_filters_close(engine->kept_filters);
    watchlist_clear(&engine->list);
    chain_clear(&engine->chain);
    buf_clear(&engine->env.frame);
    free(engine);
}

void engine_set_clock(struct engine *engine, struct moment now)
{
    engine->env.now = now;
}

void engine_on_job_done(struct engine *engine, struct job *job)
{
    scanner_on_job_done(engine->scanner, job);
}

static void fail(struct engine *engine, enum engine_state state, const char *prefix,
                 const char *cause)
{
    engine->state = state;
    error_set(&engine->failure, "%s%s", prefix, cause);
}

bool engine_commit(struct engine *engine)
{
    struct env *env = &engine->env;
    till_review(&engine->till, chain_height(&engine->chain));
    chain_save(&engine->chain);
    watchlist_save(&engine->list);
    scanner_save(engine->scanner);
    pool_save(&engine->pool);
    engine->committed_ms = env->now.ms;
    engine->changed_ms = 0;
    if (store_commit(env->store))
        return true;
    fail(engine, ENGINE_FAILED, "the database failed: ", store_failure(env->store));
    return false;
}

static void commit_if_due(struct engine *engine, const struct scan_status *status)
{
    struct env *env = &engine->env;
    bool has_events = store_next_event(env->store) - 1 > store_last_event(env->store);
    bool has_changes = store_has_writes(env->store) || engine->chain.changed ||
                       scanner_has_changes(engine->scanner) || engine->pool.book_changed;
    if (has_changes && !engine->changed_ms)
        engine->changed_ms = env->now.ms;
    if (store_failure(env->store) ||
        (has_events && (!status->in_bulk || env_due(env, engine->committed_ms + BULK_COMMIT_MS))) ||
        (has_changes && env_due(env, engine->changed_ms + QUIET_COMMIT_MS)))
        engine_commit(engine);
}

static void release_closed_peers(struct engine *engine)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = pool_next(&engine->pool, PEER_CLOSED, &cursor));) {
        scanner_on_closed(engine->scanner, peer);
        if (engine->relay)
            relay_on_closed(engine->relay, peer);
        header_sync_on_closed(&engine->headers, peer);
        pool_release(&engine->pool, peer);
    }
}

/* A waiting transaction may match an item or spend a coin that has turned up since. */
static void review_pending(struct engine *engine)
{
    enum { REVIEW_MS = 250 };
    struct coverage now = engine->list.coverage;
    if (engine->ledger.pending.by_txid.count > 0 &&
        (engine->reviewed.revision != now.revision ||
         engine->reviewed.outpoints != now.outpoints) &&
        env_due(&engine->env, engine->reviewed_ms + REVIEW_MS)) {
        engine->reviewed = now;
        engine->reviewed_ms = engine->env.now.ms;
        ledger_review_pending(&engine->ledger);
        env_again(&engine->env);
    }
}

static void end_if_done(struct engine *engine, const struct scan_status *status)
{
    struct env *env = &engine->env;
    /* Waiting for peers to connect has its own deadline, and does not count. */
    bool settling = pool_is_settling(&engine->pool);
    if (!status->doubt && (settling || engine->was_settling))
        env->progress_ms = env->now.ms;
    engine->was_settling = settling;
    if (status->caught_up) {
        engine->state = ENGINE_DONE;
    } else if (status->refusal) {
        fail(engine, ENGINE_REFUSED, "", status->refusal);
    } else if (env_due(env, env->progress_ms + 1000LL * engine->config.timeout_seconds)) {
        fail(engine, ENGINE_FAILED, "", status->doubt ? status->doubt : engine_obstacle(engine));
        error_prefix(&engine->failure, "no %s for %u s",
                     status->doubt ? "second opinion" : "progress", engine->config.timeout_seconds);
    }
    if (engine->state != ENGINE_RUNNING)
        engine_commit(engine);
}

int64_t engine_step(struct engine *engine)
{
    struct env *env = &engine->env;
    env->wake_ms = env->now.ms + LONGEST_SLEEP_MS;
    if (engine->state != ENGINE_RUNNING)
        return env->wake_ms;
    if (!env->progress_ms) {
        env->progress_ms = engine->alarms.peers_ms = env->now.ms;
        till_mind_restore(&engine->till);
    }
    release_closed_peers(engine);
    header_sync_step(&engine->headers);
    scanner_step(engine->scanner);
    struct scan_status status = scanner_status(engine->scanner);
    if (engine->relay)
        relay_step(engine->relay, &status);
    pool_step(&engine->pool);
    if (engine->relay && chain_is_trusted(&engine->chain))
        review_pending(engine);

    progress_step(&engine->progress, env, engine->scanner, &status);
    alarms_step(engine, &status);
    invoices_step(engine, &status);
    engine->owes_synced |= status.backfilling;
    if (status.caught_up && engine->owes_synced) {
        engine->owes_synced = false;
        journal_synced(&engine->ledger.journal, chain_height(&engine->chain),
                       &engine->chain.tip.block.hash);
    }
    if (engine->config.once)
        end_if_done(engine, &status);
    commit_if_due(engine, &status);
    return env->wake_ms;
}

size_t engine_backlog(const struct engine *engine, peer_id peer)
{
    for (size_t i = 0; i < engine->pool.size; i++)
        if (engine->pool.peers[i].id == peer)
            return scanner_in_flight(engine->scanner, &engine->pool.peers[i]);
    return 0;
}

enum engine_state engine_state(const struct engine *engine)
{
    return engine->state;
}

const char *engine_failure(const struct engine *engine)
{
    return engine->failure.text;
}

void engine_warn(struct engine *engine, const char *code, const char *message)
{
    journal_warn(&engine->ledger.journal, code, "%s", message);
}
