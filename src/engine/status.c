#include "parts.h"
#include "spv/scan/bloom.h"

const char *engine_obstacle(struct engine *engine)
{
    struct env *env = &engine->env;
    if (engine->chain.rooted && !chain_is_trusted(&engine->chain) &&
        pool_count_ready(&engine->pool, 0) > 0)
        return "no peer's chain has the minimum work";
    for (size_t i = 0; !env->trouble.text[0] && i < engine->pool.size; i++) {
        const struct peer *peer = &engine->pool.peers[i];
        if (peer->state != PEER_FREE)
            error_set(&env->trouble, "%s: %s", endpoint_show(&peer->endpoint).text,
                      peer->state == PEER_DIALING ? "cannot be reached" : "does not answer");
    }
    return env->trouble.text[0] ? env->trouble.text : "no peer is known";
}

void engine_status(struct engine *engine, struct engine_status *status)
{
    struct chain *chain = &engine->chain;
    struct scan_status scan = scanner_status(engine->scanner);
    *status = (struct engine_status){
        .height = chain_height(chain),
        .block = chain->tip.block.hash,
        .block_time = header_time(chain_header(chain, chain_height(chain))),
        .peer_height = scan.claimed_tip,
        .scanned = scan.scanned,
        .checked = scan.checked,
        .headers_synced = scan.headers_known,
        .tip_scanned = scan.tip_scanned,
        .synced = scan.caught_up || (scan.tip_scanned && !engine->owes_synced &&
                                     !scan.backfilling && scan.scanned == chain_height(chain)),
        .stale_tip = engine->alarms.told_stale,
        .source = scan.source,
        .peers = (uint32_t)pool_count_ready(&engine->pool, 0),
        .quorum = engine->pool.config.quorum,
        .watches = engine->list.watched,
        .pending = engine->ledger.pending.by_txid.count,
        .blocks_scanned = scan.counts.blocks,
        .filter.false_positives = scan.counts.false_positives};
    if (scan.backfilling && scan.dated)
        status->progress =
            progress_cost(&engine->progress, engine->scanner, &scan, scan.scanned + 1);
    const struct bloom *filter = scanner_filter(engine->scanner);
    if (filter) {
        status->filter.size = filter->size;
        status->filter.functions = filter->functions;
        status->filter.fill = bloom_fill(filter);
        status->filter.fp_rate = bloom_fp_rate(filter);
    }
}

struct scan_cost engine_scan_cost(struct engine *engine, struct since since)
{
    struct chain *chain = &engine->chain;
    struct scan_status scan = scanner_status(engine->scanner);
    uint32_t first = since.kind == SINCE_HEIGHT ? (uint32_t)since.value : 0;
    if (since.kind != SINCE_HEIGHT && since.kind != SINCE_DEFAULT) {
        int64_t earliest = since.value - MAX_FUTURE_SECONDS;
        first = chain_height_before(chain, earliest);
        if (chain_known_until(chain, first) > chain_height(chain))
            first = chain_find_time(chain, first, earliest);
    }
    return progress_cost(&engine->progress, engine->scanner, &scan,
                         MAX_OF(first, chain_first_block(chain)));
}
