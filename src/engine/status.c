#include "parts.h"

void engine_status(struct engine *engine, struct engine_status *status)
{
    struct chain *chain = &engine->chain;
    struct scan_status scan = scanner_status(engine->scanner);
    *status = (struct engine_status){
        .height = chain_height(chain),
        .block = chain->tip.block.hash,
        .block_time = header_time(chain_header(chain, chain_height(chain))),
        .peer_height = chain_height(chain),
        .scanned = scan.scanned,
        .checked = scan.checked,
        .headers_synced = scan.headers_known,
        .tip_scanned = scan.tip_scanned,
        .synced = scan.caught_up || (scan.tip_scanned && !engine->owes_synced &&
                                     !scan.backfilling && scan.scanned == chain_height(chain)),
        .stale_tip = engine->vigil.told_stale,
        .source = scan.source,
        .peers = (uint32_t)pool_count_ready(&engine->pool, 0),
        .quorum = engine->pool.config.quorum,
        .watches = engine->list.on,
        .pending = engine->ledger.pending.by_txid.count,
        .blocks_scanned = scan.blocks,
        .filter.false_positives = scan.false_positives};
    size_t cursor = 0;
    for (const struct peer *peer;
         !scan.headers_known && (peer = pool_next(&engine->pool, PEER_READY, &cursor));)
        status->peer_height = MAX_OF(status->peer_height, peer->greeting.height);
    if (scan.filter) {
        status->filter.size = scan.filter->size;
        status->filter.functions = scan.filter->functions;
        status->filter.fill = bloom_fill(scan.filter);
        status->filter.fp_rate = bloom_fp_rate(scan.filter);
    }
}

struct scan_cost engine_scan_cost(struct engine *engine, struct since since)
{
    struct chain *chain = &engine->chain;
    uint32_t first = since.kind == SINCE_HEIGHT    ? (uint32_t)since.value
                     : since.kind == SINCE_DEFAULT ? 0
                                                   : chain_height_before(chain, since.value);
    first = MIN_OF(MAX_OF(first, chain_first_block(chain)), chain_height(chain) + 1);
    return (struct scan_cost){.blocks_left = chain_height(chain) + 1 - first};
}
