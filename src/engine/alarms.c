/* What the mere passing of time brings: warnings that results are late, and expiries. */
#include "parts.h"

enum {
    NO_PEERS_MS = 10000,
    STALLED_MS = 120000,
    STALE_SECONDS = 90 * 60, /* an honest gap this long comes a few times a year */
    REFRESH_MS = 600000,
    EXPIRY_CHECK_SECONDS = 60,
};

static void watch_peers(struct engine *engine, const struct scan_status *status)
{
    struct alarms *alarms = &engine->alarms;
    struct env *env = &engine->env;
    bool had_peers = alarms->has_peers;
    alarms->has_peers = pool_count_ready(&engine->pool, 0) > 0;
    if (alarms->has_peers || had_peers) {
        alarms->peers_ms = env->now.ms;
        /* A peer that only greets and hangs up does not end the outage. */
        alarms->told_no_peers &= !status->caught_up && status->counts.blocks == alarms->blocks;
    }
    if (!alarms->has_peers && !alarms->told_no_peers &&
        env_due(env, alarms->peers_ms + NO_PEERS_MS)) {
        alarms->told_no_peers = true;
        alarms->blocks = status->counts.blocks;
        journal_warn(&engine->ledger.journal, "no_peers", "no usable peer: %s",
                     engine_obstacle(engine));
    }
}

static void watch_progress(struct engine *engine, const struct scan_status *status)
{
    struct alarms *alarms = &engine->alarms;
    struct env *env = &engine->env;
    if ((alarms->told_no_peers && !alarms->has_peers) ||
        (status->tip_scanned && (!status->backfilling || status->refusal))) {
        env->progress_ms = env->now.ms;
        alarms->told_stalled = false;
    } else if (!alarms->told_stalled && env_due(env, env->progress_ms + STALLED_MS)) {
        alarms->told_stalled = true;
        journal_warn(&engine->ledger.journal, "scan_stalled",
                     "the scan has stood still for two minutes: %s", engine_obstacle(engine));
    }
    if (alarms->told_stalled && env_due(env, alarms->refresh_ms)) {
        alarms->refresh_ms = env->now.ms + STALLED_MS;
        pool_refresh(&engine->pool);
    }
}

static void watch_tip(struct engine *engine, const struct scan_status *status)
{
    struct alarms *alarms = &engine->alarms;
    struct env *env = &engine->env;
    struct chain *chain = &engine->chain;
    int64_t stamp = header_time(chain_header(chain, chain_height(chain)));
    /* A block that arrives while we are caught up is fresh, unless it was clearly mined long ago.
     */
    if (alarms->tip_serial != engine->headers.tip_serial && alarms->had_headers &&
        (env->network->fixed_difficulty || stamp + MAX_FUTURE_SECONDS > env->now.time))
        alarms->fresh_time = env->now.time;
    alarms->tip_serial = engine->headers.tip_serial;
    alarms->had_headers = status->headers_known;
    if (!status->headers_known)
        return;
    int64_t age = env->now.time - MAX_OF(stamp, alarms->fresh_time);
    bool stale = age > STALE_SECONDS;
    if (stale && !alarms->told_stale)
        journal_warn(&engine->ledger.journal, "stale_tip",
                     "no new block for %lld minutes after block %u: the peers may be behind, or "
                     "hiding the tip",
                     (long long)age / 60, chain_height(chain));
    alarms->told_stale = stale;
    if (stale && env_due(env, alarms->refresh_ms)) {
        alarms->refresh_ms = env->now.ms + REFRESH_MS;
        pool_refresh(&engine->pool);
    }
}

void alarms_step(struct engine *engine, const struct scan_status *status)
{
    struct alarms *alarms = &engine->alarms;
    if (!engine->config.once) {
        watch_peers(engine, status);
        watch_progress(engine, status);
        watch_tip(engine, status);
    }
    /* Only once the blocks are in: one of them may hold the transaction. */
    if (!status->headers_known || !(engine->config.once ? status->caught_up : status->tip_scanned))
        return;
    if (engine->env.now.time >= alarms->expiry_time) {
        alarms->expiry_time = engine->env.now.time + EXPIRY_CHECK_SECONDS;
        ledger_expire(&engine->ledger);
    }
    end_due_items(engine);
}
