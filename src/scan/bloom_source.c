/* BIP37: filtered blocks. */
#include "scan.h"

#include <stdlib.h>

enum {
    RELOAD_FACTOR = 2,
    LEAST_HORIZON = 40,
    FAN_OUT_BLOCKS = 500, /* a shorter scan is not worth showing the filter to more peers */
    FORGEABLE_TX_SIZE = 64,
};

void load_filter(struct worker *worker)
{
    struct scanner *scanner = worker->scanner;
    const struct bloom *filter = question_build(&scanner->question);
    struct buf payload = {0};
    bloom_put_filterload(&payload, filter);
    if (!store_failure(scanner->env->store))
        peer_send(worker->peer, "filterload", buf_span(&payload));
    buf_clear(&payload);
    bloom_clear(&worker->mirror);
    bloom_init_copy(&worker->mirror, filter);
    worker->base_rate = bloom_fp_rate(filter);
    worker->coverage = scanner->question.coverage;
    worker->loads++;
    worker->loaded_ms = scanner->env->now.ms;
    worker_end_runs(worker);
}

/* False positives add outpoints to the node's copy, which brings more of them. A reload helps only
 * if it is they, and not our own coins, that have raised the rate. */
bool filter_has_run_away(struct worker *worker)
{
    double rate = bloom_fp_rate(&worker->mirror);
    if (rate <= RELOAD_FACTOR * worker->base_rate)
        return false;
    worker->base_rate = bloom_fp_rate(question_build(&worker->scanner->question));
    return rate > RELOAD_FACTOR * worker->base_rate;
}

/* New blocks are asked about everything, so that each item is live and each conflict is seen. */
static bool is_behind_the_news(const struct lane *lane, const struct worker *worker)
{
    const struct scanner *scanner = lane->scanner;
    return lane->role == LANE_LIVE &&
           (worker->coverage.targets < scanner->list->coverage.targets ||
            worker->coverage.outpoints < scanner->ledger->pending_serial);
}

/* How far past the head a run may reach that does not start at it. A coin found in between wastes
 * such a run, so this follows the gaps between coins. */
static uint32_t spread_of(const struct lane *lane)
{
    return MAX_OF(lane->coin_gap, lane->head - lane->last_coin) / 2;
}

/* How far past the head the spare addresses are likely to last. */
static uint32_t horizon_of(const struct lane *lane)
{
    if (lane->motion.step == 0)
        return LANE_SLOTS;
    uint64_t gap = MAX_OF(lane->motion_gap, lane->head - lane->last_motion);
    uint64_t lasting = (lane->motion.spares + 1ULL) * gap / lane->motion.step;
    return (uint32_t)MIN_OF(MAX_OF(lasting, (uint64_t)LEAST_HORIZON), (uint64_t)LANE_SLOTS);
}

static bool may_show_filter(struct lane *lane, uint32_t height)
{
    struct scanner *scanner = lane->scanner;
    if (lane->limit - lane->head > FAN_OUT_BLOCKS)
        return true;
    struct groups holders = {0};
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));) {
        if (!worker->mirror.bits || worker_is_benched(worker))
            continue;
        if (lane_can_use(lane, worker, height) ||
            (worker->peer->common < height &&
             !env_due(scanner->env, scanner->headers->tip_ms + TIP_PATIENCE_MS)))
            groups_add(&holders, worker->group);
    }
    return holders.count < scanner->config.quorum;
}

struct run *bloom_admit(struct lane *lane, struct worker *worker, uint32_t height, bool in_batch)
{
    struct run *run = worker->runs[lane->role];
    uint32_t ahead = height - lane->head;
    if (ahead >= horizon_of(lane) || (!worker->mirror.bits && !may_show_filter(lane, height)))
        return NULL;
    bool spoilt_filter = !in_batch && worker->mirror.bits &&
                         (is_behind_the_news(lane, worker) || filter_has_run_away(worker));
    bool goes_on = run && run->next == height && run_is_good(lane, run) && !spoilt_filter;
    if (ahead > spread_of(lane) && !(goes_on && run->start <= lane->head))
        return NULL;
    if (goes_on)
        return run;
    if (!worker->mirror.bits || spoilt_filter ||
        worker->coverage.outpoints < lane->needs.outpoints ||
        worker->coverage.targets <
            MAX_OF(lane->needs.targets, lane->scanner->list->windows.targets))
        load_filter(worker);
    run_release(worker->runs[lane->role]);
    worker->runs[lane->role] = lane_new_run(lane, worker, height);
    return worker->runs[lane->role];
}

void merkle_answer_clear(struct merkle_answer *answer)
{
    for (size_t i = 0; answer->txs && i < answer->proof.match_count; i++)
        free((void *)answer->txs[i].raw.data);
    free(answer->txs);
    merkle_proof_clear(&answer->proof);
    run_release(answer->run);
}

static void finish(struct ask *ask)
{
    const struct merkle_answer *answer = &ask->merkle;
    bool suspect = answer->proof.suspect;
    size_t weight = answer->proof.match_count * (sizeof(struct merkle_path) + sizeof(struct tx));
    for (size_t i = 0; i < answer->proof.match_count; i++) {
        weight += answer->txs[i].raw.size;
        suspect |= answer->txs[i].raw.size == FORGEABLE_TX_SIZE;
    }
    if (suspect && ask->lane) {
        lane_slot(ask->lane, ask->height)->whole = true;
        lane_reconsider(ask->lane, ask->height);
    }
    ask_answer(ask, weight);
}

void bloom_on_merkleblock(struct worker *worker, struct span payload)
{
    if (worker->receiving) {
        peer_close(worker->peer, FAREWELL_UNFIT, "withheld a transaction of block %u",
                   worker->receiving->height);
        return;
    }
    struct hash block = hash256(span_of(payload.data, MIN_OF(payload.size, (size_t)HEADER_SIZE)));
    struct ask *ask = worker_find(worker, ASK_MERKLE, &block);
    if (!ask)
        return;
    for (struct ask *skipped = worker->first; skipped != ask; skipped = skipped->next_in_queue)
        if (skipped->kind == ASK_MERKLE)
            run_break(skipped->merkle.run);
    struct merkle_proof proof;
    if (!merkle_proof_parse(payload, &proof)) {
        peer_close(worker->peer, FAREWELL_FAULT, "sent a false proof for block %u", ask->height);
        return;
    }
    ask->merkle.proof = proof;
    if (proof.match_count == 0) {
        finish(ask);
        return;
    }
    ask->merkle.txs = xcalloc(proof.match_count, sizeof(struct tx));
    worker->receiving = ask;
}

static struct tx *place_for(struct merkle_answer *answer, const struct hash *txid)
{
    /* They come in block order, so the search starts where the next should be. */
    for (size_t tried = 0; tried < answer->proof.match_count; tried++) {
        size_t i = (answer->received + tried) % answer->proof.match_count;
        if (!answer->txs[i].raw.data && hash_equal(&answer->proof.matches[i].txid, txid))
            return &answer->txs[i];
    }
    return NULL;
}

bool bloom_on_tx(struct worker *worker, const struct tx *tx)
{
    struct ask *ask = worker->receiving;
    struct tx *place = ask ? place_for(&ask->merkle, &tx->txid) : NULL;
    if (worker->mirror.bits && (!place || ask->merkle.run->load == worker->loads))
        bloom_match_tx(&worker->mirror, tx);
    if (!place)
        return false;
    /* The proof does not cover a witness, so none is kept. */
    struct buf stripped = {0};
    tx_put_stripped(&stripped, tx);
    ask->merkle.bytes += stripped.size;
    if (!tx_parse(buf_span(&stripped), place) || ask->merkle.bytes > MAX_PAYLOAD_BYTES) {
        *place = (struct tx){0};
        buf_clear(&stripped);
        peer_close(worker->peer, FAREWELL_FAULT, "sent more than block %u can hold", ask->height);
    } else if (++ask->merkle.received == ask->merkle.proof.match_count) {
        finish(ask);
    }
    return true;
}
