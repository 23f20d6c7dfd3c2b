/* An engine's life, and its commits. */
#include "parts.h"

#include <stdlib.h>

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
    if (config->slice_matches)
        engine->ledger.slice_matches = config->slice_matches;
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
    engine->broadcast =
        broadcast_create(engine->scanner, engine->relay, &engine->pool, &engine->ledger);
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
                        host->crew, error) ||
        (config->keep_filters &&
         !(engine->kept_filters = kept_filters_open(config->folder, error)))) {
        if (store_failure(store))
            error_set(error, "the database failed: %s", store_failure(store));
        engine_destroy(engine);
        store_rollback(store);
        return NULL;
    }
    start_parts(engine);
    serving_init(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    if (engine->relay)
        relay_destroy(engine->relay);
    if (engine->scanner) {
        broadcast_destroy(engine->broadcast);
        scanner_destroy(engine->scanner);
        header_sync_clear(&engine->headers);
        pool_clear(&engine->pool);
        agenda_clear(&engine->ends);
        till_clear(&engine->till);
        ledger_clear(&engine->ledger);
    }
    serving_clear(&engine->serving);
    kept_filters_close(engine->kept_filters);
    watchlist_clear(&engine->list);
    chain_clear(&engine->chain);
    buf_clear(&engine->env.frame);
    free(engine);
}

/* The wall clock has moved so much more than the monotonic one. */
static void note_leap(struct engine *engine, int64_t seconds)
{
    struct till *till = &engine->till;
    int64_t before = shop_time(&till->clock) - seconds;
    if (!shop_clock_note_leap(&till->clock, seconds, till->has_reservations))
        return;
    engine->needs_greetings = true;
    if (engine->relay)
        gaps_open(&till->gaps, MIN_OF(before, shop_time(&till->clock)));
}

void engine_set_clock(struct engine *engine, struct moment now)
{
    struct moment before = engine->env.now;
    engine->env.now = now;
    note_leap(engine, now.time - before.time - (now.ms / 1000 - before.ms / 1000));
}

void engine_on_job_done(struct engine *engine, struct job *job)
{
    if (!errands_on_job_done(&engine->serving.errands, job))
        scanner_on_job_done(engine->scanner, job);
}

bool engine_commit(struct engine *engine)
{
    struct env *env = &engine->env;
    till_review(&engine->till, chain_height(&engine->chain));
    engine->till.has_news = false;
    chain_save(&engine->chain);
    watchlist_save(&engine->list);
    scanner_save(engine->scanner);
    pool_save(&engine->pool);
    if (store_has_writes(env->store))
        gaps_save(&engine->till.gaps, shop_time(&engine->till.clock));
    engine->committed_ms = env->now.ms;
    engine->changed_ms = 0;
    if (store_commit(env->store))
        return true;
    engine->state = ENGINE_FAILED;
    error_set(&engine->failure, "the database failed: %s", store_failure(env->store));
    return false;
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
