#include "durations.h"
#include "schedule.h"
#include "sources.h"

#include <stdlib.h>

static const struct source_ops *const sources[SOURCE_COUNT + 1] = {NULL, &BLOOM_SOURCE,
                                                                   &FILTER_SOURCE, &BLOCK_SOURCE};

#define TELL_SOURCES(what, ...)                                                   \
    for (const struct source_ops *const *source = sources + 1; *source; source++) \
        if ((*source)->what)                                                      \
    (*source)->what(__VA_ARGS__)

static uint32_t stored_height(struct store *store, const char *name, int64_t height)
{
    store_get_number(store, name, &height);
    return (uint32_t)height;
}

struct scanner *scanner_create(const struct scan_config *config, struct header_sync *headers,
                               struct ledger *ledger)
{
    struct store *store = headers->env->store;
    struct scanner *scanner = xmalloc(sizeof *scanner);
    *scanner = (struct scanner){*config, headers->env,   headers->pool,
                                headers, headers->chain, ledger->list,
                                ledger,  sources,        .whole = &BLOCK_SOURCE};
    struct schedule *schedule = scanner->schedule = xcalloc(1, sizeof *schedule);
    schedule->resumed_at = NO_HEIGHT;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        schedule->passes[role] = (struct pass){.scanner = scanner, .role = role};
    scanner->live_next = stored_height(store, "live_next", NO_HEIGHT);
    scanner->conflicts_from = stored_height(store, "conflicts_from", NO_HEIGHT);
    scanner->refused_from = stored_height(store, "refused_from", 0);
    map_init(&scanner->refusals, sizeof(uint64_t), sizeof(struct refusal_record[SOURCE_COUNT]),
             rng_key(&headers->env->rng));
    unchecked_load(&scanner->unchecked, store, config->stated_quorum);
    for (enum source id = 1; sources[id]; id++)
        scanner->states[id] = sources[id]->create ? sources[id]->create(scanner) : NULL;
    return scanner;
}

void scanner_destroy(struct scanner *scanner)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        pass_clear(&scanner->schedule->passes[role]);
    for (size_t i = 0; i < MAX_PEERS; i++)
        if (scanner->suppliers[i])
            scanner_on_closed(scanner, scanner->suppliers[i]->peer);
    TELL_SOURCES(destroy, scanner);
    map_clear(&scanner->refusals);
    unchecked_clear(&scanner->unchecked);
    free(scanner->schedule);
    free(scanner);
}

bool scanner_has_changes(const struct scanner *scanner)
{
    return scanner->changed || scanner->unchecked.changed;
}

int64_t scanner_bulk_events(const struct scanner *scanner)
{
    return scanner->bulk_events;
}

void scanner_save(struct scanner *scanner)
{
    unchecked_save(&scanner->unchecked, scanner->env->store);
    scanner->bulk_events = 0;
    if (!scanner->changed)
        return;
    scanner->changed = false;
    store_put_number(scanner->env->store, "live_next", scanner->live_next);
    store_put_number(scanner->env->store, "conflicts_from", scanner->conflicts_from);
    store_put_number(scanner->env->store, "refused_from", scanner->refused_from);
    TELL_SOURCES(save, scanner);
}

void scanner_on_ready(struct scanner *scanner, struct peer *peer)
{
    scanner->suppliers[peer->index] = supplier_create(scanner, peer);
}

void scanner_on_closed(struct scanner *scanner, const struct peer *peer)
{
    struct supplier *supplier = scanner->suppliers[peer->index];
    if (!supplier)
        return;
    TELL_SOURCES(on_closed, supplier);
    supplier_retire(supplier);
    scanner->suppliers[peer->index] = NULL;
}

bool scanner_on_message(struct scanner *scanner, struct peer *peer, const struct message *message)
{
    for (enum source id = 1; sources[id]; id++)
        if (sources[id]->on_message(scanner->suppliers[peer->index], message)) {
            scanner->counts.bytes += message->payload.size;
            return true;
        }
    return false;
}

void scanner_on_job_done(struct scanner *scanner, struct job *job)
{
    ((struct scan_job *)job)->done((struct scan_job *)job);
    env_again(scanner->env);
}

void scanner_on_pending(struct scanner *scanner)
{
    scanner->changed |= scanner->live_next == NO_HEIGHT;
    scanner->live_next = MIN_OF(scanner->live_next, chain_height(scanner->chain) + 1);
}

void scanner_undo(struct scanner *scanner, uint32_t fork)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        pass_assign(&scanner->schedule->passes[role], &(struct task){0});
    ledger_undo(scanner->ledger, fork);
    watchlist_undo(scanner->list, fork);
    unchecked_cut(&scanner->unchecked, fork);
    TELL_SOURCES(undo, scanner, fork);
    /* What has just become pending may be beaten in any of the new blocks. */
    if (scanner->live_next != NO_HEIGHT || ledger_is_waiting(scanner->ledger))
        scanner->live_next = MIN_OF(scanner->live_next, fork + 1);
    scanner->changed = true;
}

static void note_headers(struct scanner *scanner)
{
    struct schedule *schedule = scanner->schedule;
    uint32_t tip = chain_height(scanner->chain);
    bool was_known = schedule->headers_known;
    schedule->headers_known = was_known ? pool_count_ready(scanner->pool, 0) > 0
                                        : header_sync_is_current(scanner->headers);
    if (schedule->headers_known && !was_known)
        store_note_tip(scanner->env->store, tip, scanner->env->now.time);
}

/* False while there is more to do. */
static bool settle(struct scanner *scanner)
{
    uint32_t tip = chain_height(scanner->chain);
    uint32_t deep_end = tip + 2 - MIN_OF(tip + 2, scanner->config.confirmations);
    return !chain_is_trusted(scanner->chain) || deep_end <= scanner->ledger->settled_end ||
           ledger_settle(scanner->ledger, deep_end - 1);
}

void scanner_step(struct scanner *scanner)
{
    suppliers_review(scanner);
    note_headers(scanner);
    if (!settle(scanner)) { /* no block is taken meanwhile, so that events keep the chain's order */
        scanner->env->progress_ms = scanner->env->now.ms;
        env_again(scanner->env);
        return;
    }
    TELL_SOURCES(step, scanner);
    schedule_step(scanner);
    if (scanner->config.once && scanner->config.strangers)
        notices_review_doubt(&scanner->schedule->notices, scanner);
}

static bool has_work(struct scanner *scanner)
{
    const struct plan *plan = &scanner->schedule->plan;
    bool busy = plan->checker != HEALTH_RESTING || plan->check_waits;
    for (enum source id = 1; sources[id]; id++)
        busy |= sources[id]->is_busy && sources[id]->is_busy(scanner);
    return busy || !header_sync_is_current(scanner->headers);
}

struct scan_status scanner_status(struct scanner *scanner)
{
    const struct schedule *schedule = scanner->schedule;
    const struct notices *notices = &schedule->notices;
    enum source history = schedule->plan.tasks[ROLE_HISTORY].choice.source;
    uint32_t tip = chain_height(scanner->chain);
    uint32_t lowest = lowest_unscanned(scanner->list);
    uint32_t next = MAX_OF(MIN_OF(lowest, tip + 1), 1U);
    bool scanned = schedule->live_placed && MIN_OF(lowest, scanner->live_next) > tip;
    /* The tip still counts as scanned while a new block is fetched. */
    bool fresh_block =
        scanner->live_next == tip && scanner->env->now.ms < scanner->headers->tip_ms + GRACE_MS;
    return (struct scan_status){
        .scanned = next - 1,
        .checked = MIN_OF(next, unchecked_span(&scanner->unchecked).first) - 1,
        .claimed_tip = MAX_OF(tip, schedule->claimed_tip),
        .headers_known = schedule->headers_known,
        .tip_scanned = schedule->headers_known && schedule->live_placed &&
                       (scanner->live_next > tip || fresh_block),
        .caught_up = scanned && !notices->doubt.text[0] && !has_work(scanner),
        .backfilling = lowest < MIN_OF(scanner->live_next, tip + 1),
        .dated = lowest != 0,
        .source = history ? history : schedule->plan.live_source,
        .live_source = schedule->plan.live_source,
        .ideal_source = schedule->ideal.source,
        .sources_in_use = scanner->in_use,
        .counts = scanner->counts,
        .refusal =
            notices->refusal.text[0] && notices->refusal_is_final ? notices->refusal.text : NULL,
        .doubt = scanned && notices->doubt.text[0] ? notices->doubt.text : NULL};
}

uint64_t scanner_bytes(const struct scanner *scanner, enum source source, uint32_t first,
                       uint32_t last)
{
    if (!source || first > last)
        return 0;
    const struct source_ops *ops = sources[source];
    double whole = ops->terms(scanner).whole_share *
                   (double)network_block_bytes(scanner->env->network, first, last);
    return (uint64_t)whole + (ops->own_bytes ? ops->own_bytes(scanner, first, last) : 0);
}

size_t scanner_in_flight(const struct scanner *scanner, const struct peer *peer)
{
    return scanner->suppliers[peer->index] ? scanner->suppliers[peer->index]->pace.requests : 0;
}

bool scanner_counts_on(const struct scanner *scanner, const struct peer *peer)
{
    return scanner->suppliers[peer->index]->pace.health == HEALTH_GOOD;
}

void scanner_doubt_items_off(struct scanner *scanner)
{
    watchlist_doubt(scanner->list, unchecked_span(&scanner->unchecked).first);
}

void scanner_doubt_item(struct scanner *scanner, uint32_t id)
{
    watchlist_doubt_item(scanner->list, id, unchecked_span(&scanner->unchecked).first);
}

uint32_t scanner_refused_from(const struct scanner *scanner)
{
    return scanner->refused_from;
}

bool scanner_has_unchecked(const struct scanner *scanner, uint32_t height)
{
    return scanner->unchecked.ranges.count > 0 &&
           unchecked_span(&scanner->unchecked).last >= height;
}
