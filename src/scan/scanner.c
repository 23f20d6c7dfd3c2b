#include "mempool.h"

#include <stdlib.h>

enum {
    BULK_BLOCKS = 16,
    WARNING_PAUSE_MS = 600000,
    NEW_BLOCK_GRACE_MS = 10000, /* the tip still counts as scanned while a new block is fetched */
};

bool may_warn(const struct scanner *scanner, int64_t *last_ms)
{
    if (*last_ms && scanner->env->now.ms < *last_ms + WARNING_PAUSE_MS)
        return false;
    *last_ms = scanner->env->now.ms;
    return true;
}

static void state_wants(struct scanner *scanner)
{
    struct pool_wants *wants = &scanner->pool->wants;
    wants->required = source_services(scanner->config.source);
    wants->preferred = source_services(ideal_source(scanner, all_blind_spots(scanner)));
    /* A backfill may need more of a peer than whole blocks for the tip do. */
    size_t cursor = 0;
    for (const struct cohort *cohort; wants->preferred == SERVICE_WITNESS &&
                                      (cohort = watchlist_next_cohort(scanner->list, &cursor));)
        wants->preferred = source_services(ideal_source(scanner, cohort_blind_spots(cohort)));
    if (scanner->pool->last_id == 0)
        wants->relay =
            scanner->mempool && ideal_source(scanner, all_blind_spots(scanner)) != SOURCE_BLOOM;
}

struct scanner *scanner_create(const struct scan_config *config, struct header_sync *headers,
                               struct ledger *ledger)
{
    struct scanner *scanner = xcalloc(1, sizeof *scanner);
    scanner->config = *config;
    scanner->env = headers->env;
    scanner->pool = headers->pool;
    scanner->headers = headers;
    scanner->chain = headers->chain;
    scanner->list = ledger->list;
    scanner->ledger = ledger;
    scanner->resumed_at = NO_HEIGHT;
    scanner->settled_tip = UINT64_MAX;
    for (size_t i = 0; i < LANE_COUNT; i++)
        scanner->lanes[i] = (struct lane){.scanner = scanner, .role = (enum lane_role)i};
    int64_t live_next = NO_HEIGHT;
    store_get_number(scanner->env->store, "live_next", &live_next);
    scanner->live_next = (uint32_t)live_next;
    question_init(&scanner->question, scanner->env, ledger, config->fp_rate);
    unchecked_load(&scanner->unchecked, scanner->env->store, config->stated_quorum);
    if (config->mempool)
        scanner->mempool = mempool_create(scanner);
    return scanner;
}

void scanner_destroy(struct scanner *scanner)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_clear(&scanner->lanes[i]);
    for (size_t i = 0; i < MAX_PEERS; i++)
        if (scanner->workers[i])
            worker_retire(scanner->workers[i]);
    if (scanner->mempool)
        mempool_destroy(scanner->mempool);
    script_query_release(scanner->query);
    question_clear(&scanner->question);
    unchecked_clear(&scanner->unchecked);
    free(scanner);
}

bool scanner_has_changes(const struct scanner *scanner)
{
    return scanner->changed || scanner->unchecked.changed;
}

void scanner_save(struct scanner *scanner)
{
    unchecked_save(&scanner->unchecked, scanner->env->store);
    if (!scanner->changed)
        return;
    scanner->changed = false;
    store_put_number(scanner->env->store, "live_next", scanner->live_next);
    for (size_t i = 0; i < LANE_COUNT; i++)
        claim_save(&scanner->lanes[i]);
}

void scanner_on_ready(struct scanner *scanner, struct peer *peer)
{
    scanner->workers[peer->index] = worker_create(scanner, peer);
}

void scanner_on_closed(struct scanner *scanner, const struct peer *peer)
{
    if (scanner->workers[peer->index])
        worker_retire(scanner->workers[peer->index]);
    scanner->workers[peer->index] = NULL;
    lanes_reconsider(scanner);
}

static void on_tx(struct scanner *scanner, struct worker *worker, struct span payload)
{
    struct tx tx;
    if (tx_parse(payload, &tx) && !bloom_on_tx(worker, &tx) && scanner->mempool)
        mempool_on_tx(scanner->mempool, worker, &tx);
}

void scanner_on_message(struct scanner *scanner, struct peer *peer, const struct message *message)
{
    struct worker *worker = scanner->workers[peer->index];
    enum message_type type = message->type;
    if (type == MESSAGE_MERKLEBLOCK)
        bloom_on_merkleblock(worker, message->payload);
    else if (type == MESSAGE_CFILTER)
        filters_on_filter(worker, message->payload);
    else if (type == MESSAGE_CFHEADERS)
        filters_on_hashes(worker, message->payload);
    else if (type == MESSAGE_BLOCK)
        blocks_on_block(worker, message->payload);
    else if (type == MESSAGE_TX)
        on_tx(scanner, worker, message->payload);
    else if (type == MESSAGE_INV && scanner->mempool)
        mempool_on_inv(scanner->mempool, worker, inventory_entries(message->payload));
    else if (type == MESSAGE_NOTFOUND && scanner->mempool)
        mempool_on_notfound(scanner->mempool, worker, inventory_entries(message->payload));
}

void scanner_on_job_done(struct scanner *scanner, struct job *job)
{
    filters_on_job_done(job);
    env_again(scanner->env);
}

void scanner_undo(struct scanner *scanner, uint32_t fork)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_stop(&scanner->lanes[i]);
    ledger_undo(scanner->ledger, fork);
    watchlist_undo(scanner->list, fork);
    unchecked_cut(&scanner->unchecked, fork);
    store_cut_claims(scanner->env->store, fork);
    /* What has just become pending may be beaten in any of the new blocks. */
    if (scanner->live_next != NO_HEIGHT || scanner->ledger->pending.by_txid.count > 0)
        scanner->live_next = MIN_OF(scanner->live_next, fork + 1);
    scanner->changed = true;
    if (scanner->mempool)
        mempool_forget(scanner->mempool);
    size_t cursor = 0;
    for (struct worker *worker; (worker = worker_next(scanner, &cursor));)
        worker->listener.urgent = true;
}

/* Notices what has changed under the lanes' feet. */
static void look_around(struct scanner *scanner)
{
    bool has_pending = scanner->ledger->pending.by_txid.count > 0;
    /* Which blocks are read whole for a pending transaction depends on the tip. */
    bool tip_matters = has_pending && scanner->tip != chain_height(scanner->chain);
    if (has_pending != scanner->has_pending || tip_matters ||
        scanner->windows.targets != scanner->list->windows.targets)
        lanes_reconsider(scanner);
    scanner->has_pending = has_pending;
    scanner->tip = chain_height(scanner->chain);
    scanner->windows = scanner->list->windows;
}

static void note_headers(struct scanner *scanner)
{
    struct env *env = scanner->env;
    bool was_known = scanner->headers_known;
    scanner->headers_known = was_known ? pool_count_ready(scanner->pool, 0) > 0
                                       : header_sync_is_current(scanner->headers);
    if (scanner->headers_known && !was_known)
        store_note_tip(env->store, chain_height(scanner->chain), env->now.time);
    if (chain_is_trusted(scanner->chain) && scanner->settled_tip != scanner->headers->tip_serial) {
        scanner->settled_tip = scanner->headers->tip_serial;
        settle_deep(scanner);
    }
}

static bool uses_filters(const struct scanner *scanner)
{
    return scanner->live_source == SOURCE_FILTERS ||
           scanner->lanes[LANE_HISTORY].source == SOURCE_FILTERS;
}

static void tell_of_refusal(struct scanner *scanner)
{
    bool refused = scanner->refusal.text[0];
    if (refused && !scanner->refusal_told && !scanner->config.once) {
        journal_warn(&scanner->ledger->journal, "limited_source", "%s", scanner->refusal.text);
        env_log(scanner->env, LEVEL_WARNING, "%s", scanner->refusal.text);
    }
    scanner->refusal_told = refused || (scanner->refusal_told && !scanner->headers_known);
}

void scanner_step(struct scanner *scanner)
{
    size_t cursor = 0;
    for (struct worker *worker; (worker = worker_next(scanner, &cursor));)
        worker_check(worker);
    state_wants(scanner);
    note_headers(scanner);
    look_around(scanner);
    plan_lanes(scanner);
    tell_of_refusal(scanner);
    for (size_t i = 0; i < LANE_COUNT; i++) {
        lane_take(&scanner->lanes[i]);
        look_around(scanner);
    }
    /* The blocks just taken may be the last, and the scan is not done while they await a check. */
    if (scanner->unchecked.changed && chain_is_trusted(scanner->chain))
        plan_check(scanner);
    if (scanner->mempool) {
        mempool_step(scanner->mempool);
        listening_step(scanner);
    }
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_dispatch(&scanner->lanes[i]);
    cursor = 0;
    for (struct worker *worker; uses_filters(scanner) && (worker = worker_next(scanner, &cursor));)
        audit_step(worker);
}

static bool is_caught_up(struct scanner *scanner, uint32_t lowest)
{
    uint32_t tip = chain_height(scanner->chain);
    if (!scanner->live_placed || lowest <= tip || scanner->live_next <= tip ||
        scanner->check_is_awaited)
        return false;
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));)
        if (audit_is_awaited(worker))
            return false;
    return header_sync_is_current(scanner->headers);
}

struct scan_status scanner_status(struct scanner *scanner)
{
    const struct lane *history = &scanner->lanes[LANE_HISTORY];
    uint32_t tip = chain_height(scanner->chain);
    uint32_t lowest = lowest_unscanned(scanner);
    uint32_t next = MAX_OF(MIN_OF(lowest, tip + 1), 1U);
    bool fresh_block = scanner->live_next == tip &&
                       scanner->env->now.ms < scanner->headers->tip_ms + NEW_BLOCK_GRACE_MS;
    struct scan_status status = {
        .scanned = next - 1,
        .checked = MIN_OF(next, unchecked_lowest(&scanner->unchecked)) - 1,
        .headers_known = scanner->headers_known,
        .tip_scanned = scanner->headers_known && scanner->live_placed &&
                       (scanner->live_next > tip || fresh_block),
        .caught_up = is_caught_up(scanner, lowest),
        .backfilling = lowest < MIN_OF(scanner->live_next, tip + 1),
        .source = history->source ? history->source : scanner->live_source,
        .blocks = scanner->blocks,
        .false_positives = scanner->false_positives,
        .filter = scanner->question.whole.bits ? &scanner->question.whole : NULL,
        .refusal =
            scanner->refusal.text[0] && scanner->refusal_is_final ? scanner->refusal.text : NULL};
    for (size_t i = 0; i < LANE_COUNT; i++)
        status.in_bulk |= scanner->lanes[i].head + BULK_BLOCKS < scanner->lanes[i].limit;
    return status;
}

size_t scanner_in_flight(const struct scanner *scanner, const struct peer *peer)
{
    const struct worker *worker = scanner->workers[peer->index];
    return worker ? worker->light.used + worker->heavy.used : 0;
}

bool scanner_gave_filter(const struct scanner *scanner, const struct peer *peer)
{
    const struct worker *worker = scanner->workers[peer->index];
    return worker && worker->mirror.bits;
}

void scanner_doubt_items_off(struct scanner *scanner)
{
    watchlist_doubt(scanner->list, unchecked_lowest(&scanner->unchecked));
}

uint32_t scanner_refused_from(const struct scanner *scanner)
{
    int64_t height = 0;
    store_get_number(scanner->env->store, "refused_from", &height);
    return (uint32_t)height;
}

bool scanner_has_unchecked(const struct scanner *scanner, uint32_t height)
{
    for (size_t i = 0; i < scanner->unchecked.ranges.count; i++)
        if (scanner->unchecked.ranges.at[i].last >= height)
            return true;
    return false;
}
