#include "scan.h"

#include "spv/store/events.h"

#include <stdlib.h>

enum {
    STEP_WORK = 20000, /* blocks and transactions, after which other work gets its turn */
};

/* Whether a peer of another group may yet answer for the head block. */
static bool more_may_answer(struct lane *lane, const struct tally *tally)
{
    struct scanner *scanner = lane->scanner;
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));) {
        const struct peer *peer = worker->peer;
        if (groups_hold(&tally->answered, worker->group) ||
            (worker_is_benched(worker) && (tally->prompt || worker->refusals > 0)) ||
            !peer_offers(peer, source_services(lane->source)))
            continue;
        if (lane_can_use(lane, worker, lane->head) || header_sync_awaits(scanner->headers, peer))
            return true;
        bool just_behind =
            peer->has_common && peer->common < lane->head && peer->common + 3 > lane->head;
        if (just_behind && !env_due(scanner->env, tally->first_ms + TIP_PATIENCE_MS))
            return true;
    }
    return pool_is_settling(scanner->pool);
}

static bool brings_news(const struct lane *lane, const struct tally *tally)
{
    for (uint32_t i = 0; i < tally->answered.count; i++)
        if (!groups_hold(&lane->range.heard, tally->answered.at[i]))
            return true;
    return false;
}

static bool is_ready(struct lane *lane, const struct tally *tally)
{
    bool needs_block = lane_reads_whole(lane, lane->head);
    if (tally->block && (needs_block || lane->source == SOURCE_BLOOM))
        return true;
    if (needs_block || (tally->answered.count == 0 && !tally->block))
        return false;
    if (lane->source == SOURCE_FILTERS && !tally->block &&
        (!tally->filter || !filter_is_matched(tally->filter)))
        return false;
    if (!tally->block && (lane_slot(lane, lane->head)->whole ||
                          (lane->role == LANE_CHECK && !brings_news(lane, tally))))
        return false;
    return tally->answered.count >= lane->scanner->config.quorum || !more_may_answer(lane, tally);
}

struct sighting {
    const struct merkle_path *path;
    const struct tx *tx;
};

/* The head block as far as it is proven, and what it takes to call a peer a liar. */
struct taking {
    struct lane *lane;
    struct proven_block block;
    struct tx *txs;
    const struct merkle_path **paths;
};

static int by_position(const void *a, const void *b)
{
    uint32_t first = ((const struct sighting *)a)->path->position;
    uint32_t second = ((const struct sighting *)b)->path->position;
    return (first > second) - (first < second);
}

static bool is_usable_proof(const struct ask *ask)
{
    return ask->kind == ASK_MERKLE && ask->answered && ask_counts(ask);
}

/* Joins the peers' filtered blocks. False if they differ on the number of transactions, which the
 * header does not commit to. */
static bool join_proofs(struct taking *taking)
{
    ARRAY_OF(struct sighting) seen = {0};
    struct proven_block *block = &taking->block;
    bool agreed = true;
    for (const struct ask *ask = lane_slot(taking->lane, block->height)->asks; ask;
         ask = ask->next_in_slot) {
        if (!is_usable_proof(ask))
            continue;
        const struct merkle_proof *proof = &ask->merkle.proof;
        agreed &= block->tx_count == 0 || block->tx_count == proof->tx_count;
        block->tx_count = proof->tx_count;
        block->header = proof->header;
        for (size_t i = 0; i < proof->match_count; i++)
            ARRAY_PUSH(&seen, (struct sighting){&proof->matches[i], &ask->merkle.txs[i]});
    }
    if (seen.count == 0)
        return true;
    qsort(seen.at, seen.count, sizeof *seen.at, by_position);
    block->txs = taking->txs = xreallocarray(NULL, seen.count, sizeof(struct tx));
    block->paths = taking->paths = xreallocarray(NULL, seen.count, sizeof(struct merkle_path *));
    for (size_t i = 0; i < seen.count; i++)
        if (i == 0 || by_position(&seen.at[i - 1], &seen.at[i]) != 0) {
            taking->txs[block->count] = *seen.at[i].tx;
            taking->paths[block->count++] = seen.at[i].path;
        }
    free(seen.at);
    return agreed;
}

static bool is_member(const struct lane *lane, uint32_t item)
{
    return lane->cohort && watchlist_cohort_of(lane->scanner->list, item) == lane->cohort;
}

/* Whether an honest node was bound to report the match. */
static bool was_asked(const struct lane *lane, const struct run *run, const struct match *match)
{
    if (!match->by_coin)
        return match->mark < run->coverage.targets;
    return match->coin.serial < run->coverage.outpoints ||
           (is_member(lane, match->row.item) && match->coin.height <= lane->head &&
            match->coin.height >=
                MAX_OF(run->start, lane->scanner->list->items.at[match->row.item].state.start));
}

static bool proves(const struct merkle_proof *proof, const struct hash *txid)
{
    for (size_t i = 0; i < proof->match_count; i++)
        if (hash_equal(&proof->matches[i].txid, txid))
            return true;
    return false;
}

static void on_matched(void *context, size_t tx, const struct match *match)
{
    const struct taking *taking = context;
    struct lane *lane = taking->lane;
    const struct hash *txid = &taking->block.txs[tx].txid;
    for (struct ask *ask = lane_slot(lane, lane->head)->asks; ask; ask = ask->next_in_slot)
        if (ask->kind == ASK_MERKLE && ask->answered && match->bloom_sees &&
            was_asked(lane, ask->merkle.run, match) && ask_counts(ask) &&
            !proves(&ask->merkle.proof, txid))
            worker_convict(ask->worker, "left transaction %s out of block %u", hash_show(txid).text,
                           lane->head);
}

static void on_coin_found(void *context, uint32_t item, const struct coin *coin, bool is_new)
{
    struct lane *lane = ((const struct taking *)context)->lane;
    struct watchlist *list = lane->scanner->list;
    if (is_member(lane, item))
        lane_on_coin(lane, coin);
    else if (is_new && watchlist_next_block(list, item) > lane->head)
        watchlist_rewind(list, item, lane->head); /* later blocks were not asked about this coin */
}

static void on_coin_spent(void *context, const struct coin *coin)
{
    lane_on_spend(((const struct taking *)context)->lane, coin);
}

static void note_motion(struct lane *lane, struct window_motion motion)
{
    if (motion.step == 0)
        return;
    lane->motion = motion;
    lane->motion_gap = MAX_OF(lane->head - lane->last_motion, 1U);
    lane->last_motion = lane->head;
}

static void warn_below_quorum(struct scanner *scanner, uint32_t heard, uint32_t height)
{
    if (!may_warn(scanner, &scanner->quorum_warned_ms))
        return;
    journal_warn(&scanner->ledger->journal, "below_quorum",
                 "only %u of %u peers answered for block %u, so a payment could be hidden; such "
                 "blocks are checked again when another peer appears",
                 heard, scanner->config.quorum, height);
}

static void advance(struct lane *lane, const struct tally *tally)
{
    struct scanner *scanner = lane->scanner;
    uint32_t height = lane->head;
    if (lane->role == LANE_CHECK) {
        unchecked_advance(&scanner->unchecked, &lane->range, &tally->answered, tally->block);
    } else if ((lane->cohort || scanner->has_pending) && !tally->block &&
               tally->answered.count < scanner->config.quorum) {
        unchecked_add(&scanner->unchecked,
                      &(struct unchecked_range){height, height, scanner->config.quorum, false,
                                                tally->answered});
        warn_below_quorum(scanner, tally->answered.count, height);
        /* The range that is being checked may have grown. */
        struct coverage needs = lane->needs;
        needs.outpoints = MAX_OF(needs.outpoints, scanner->ledger->pending_serial);
        lane_require(&scanner->lanes[LANE_CHECK], needs);
    }
    if (tally->filter && tally->answered.count == 1)
        claim_extend(lane, tally->filter);
    if (lane->cohort) {
        lane->cohort->row.next = height + 1;
        lane->cohort->changed = true;
    }
    if (lane->role == LANE_LIVE)
        scanner->live_next = height + 1;
    scanner->changed = true;
    scanner->blocks++;
    scanner->env->progress_ms = scanner->env->now.ms;
    lane_pop(lane);
}

void settle_deep(struct scanner *scanner)
{
    uint32_t tip = chain_height(scanner->chain);
    if (tip + 1 >= scanner->config.confirmations)
        ledger_settle(scanner->ledger, tip + 1 - scanner->config.confirmations);
}

static void judge_counts(const struct lane *lane, uint32_t tx_count)
{
    for (struct ask *ask = lane_slot(lane, lane->head)->asks; ask; ask = ask->next_in_slot)
        if (ask->kind == ASK_MERKLE && ask->answered && ask->merkle.proof.tx_count != tx_count)
            worker_convict(ask->worker, "gave a false number of transactions for block %u",
                           lane->head);
}

/* False if the block's own payments moved a window past what the peers were asked. */
static bool enter(struct taking *taking, const struct tally *tally)
{
    struct lane *lane = taking->lane;
    struct scanner *scanner = lane->scanner;
    uint32_t windows = scanner->list->windows.targets;
    note_motion(lane, ledger_widen(scanner->ledger, &taking->block));
    if (!tally->block && scanner->list->windows.targets != windows)
        return false;
    if (tally->block && lane->source == SOURCE_FILTERS)
        filters_judge(lane, &tally->block->whole.block);
    if (tally->block)
        judge_counts(lane, taking->block.tx_count);
    int64_t events = store_next_event(scanner->env->store);
    struct block_observer observer = {taking, on_matched, on_coin_found, on_coin_spent};
    size_t unwanted = ledger_take_block(scanner->ledger, &taking->block, &observer);
    scanner->false_positives += tally->block ? 0 : unwanted;
    if (store_next_event(scanner->env->store) > events)
        settle_deep(scanner);
    return true;
}

/* Returns the work done, or 0 if the block must be asked again. */
static size_t take_head(struct lane *lane, const struct tally *tally)
{
    struct taking taking = {
        lane, {.height = lane->head, .at_tip = lane->role == LANE_LIVE}, NULL, NULL};
    struct proven_block *block = &taking.block;
    bool taken = true;
    block->corroborated = tally->block || tally->answered.count > 1;
    if (tally->block) {
        const struct block *whole = &tally->block->whole.block;
        block->header = whole->header;
        block->txs = whole->txs;
        block->count = block->tx_count = whole->tx_count;
        block->tree = &whole->tree;
    } else if (lane->source == SOURCE_BLOOM && !join_proofs(&taking)) {
        lane_slot(lane, lane->head)->whole = true;
        taken = false;
    }
    if (taken && block->count > 0) {
        block->hash = chain_hash(lane->scanner->chain, lane->head);
        taken = enter(&taking, tally);
    }
    free(taking.txs);
    free(taking.paths);
    if (!taken) {
        lane_reconsider(lane, lane->head);
        return 0;
    }
    /* A peer that was convicted just now is no witness. */
    struct tally heard = *tally;
    for (const struct ask *ask = lane_slot(lane, lane->head)->asks; ask; ask = ask->next_in_slot)
        if (ask->worker->convicted)
            groups_remove(&heard.answered, ask->worker->group);
    advance(lane, &heard);
    return 1 + block->count;
}

void lane_take(struct lane *lane)
{
    size_t work = 0;
    while (lane->head < MIN_OF(lane->end, lane->limit)) {
        if (work >= STEP_WORK || lane->head >= lane->pause)
            break;
        struct tally tally = lane_tally(lane, lane->head);
        size_t done = is_ready(lane, &tally) ? take_head(lane, &tally) : 0;
        if (done == 0)
            break;
        work += done;
    }
    /* The plan may have to change. */
    if (work >= STEP_WORK || (work > 0 && lane->head >= MIN_OF(lane->pause, lane->limit)))
        env_again(lane->scanner->env);
}
