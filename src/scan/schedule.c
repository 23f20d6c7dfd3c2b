#include "schedule.h"

#include "durations.h"

#include <math.h>

#define KEEP_REFUSING "peers keep refusing it, as a node does that has used up its -maxuploadtarget"

/* A check that may be stuck for long must not take up the room for answers. */
enum { SLOW_CHECK_REACH = 32 };

/* Returns the lowest height whose header the cohort needs. */
static uint32_t place_cohort(struct scanner *scanner, struct cohort *cohort)
{
    struct chain *chain = scanner->chain;
    if (chain_is_trusted(chain))
        cohort->row.next = MAX_OF(cohort->row.next, chain_first_block(chain));
    if (!cohort->row.since_time)
        return cohort->row.next;
    /* A block may be stamped up to two hours before it was really mined. */
    int64_t earliest = cohort->row.since_time - MAX_FUTURE_SECONDS;
    uint32_t from = chain_height_before(chain, earliest);
    uint32_t known = chain_known_until(chain, from);
    uint32_t height = known > from ? chain_find_time(chain, from, earliest) : NO_HEIGHT;
    if (height == NO_HEIGHT && scanner->schedule->headers_known && known > chain_height(chain))
        height = known;
    if (height != NO_HEIGHT) {
        watchlist_date_cohort(scanner->list, cohort, height);
        cohort->row.next = MAX_OF(cohort->row.next, chain_first_block(chain));
        scanner->changed = true;
    }
    return MIN_OF(from, cohort->row.next);
}

static void place_cohorts(struct scanner *scanner)
{
    uint32_t wanted = unchecked_span(&scanner->unchecked).first;
    size_t cursor = 0;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));) {
        uint32_t needed = place_cohort(scanner, cohort);
        wanted = MIN_OF(wanted, needed);
    }
    if (scanner->ledger->pending.by_txid.count > 0)
        wanted = MIN_OF(wanted, scanner->live_next);
    if (wanted < scanner->headers->wanted_from)
        env_again(scanner->env);
    scanner->headers->wanted_from = wanted;
}

/* A block that may hold a conflict with a pending transaction is never skipped. */
static void place_live(struct scanner *scanner)
{
    struct schedule *schedule = scanner->schedule;
    uint32_t next_new = chain_height(scanner->chain) + 1;
    uint32_t was = scanner->live_next;
    bool may_skip = was != NO_HEIGHT && scanner->ledger->pending.by_txid.count == 0;
    if (may_skip)
        scanner->live_next = MAX_OF(was, MIN_OF(lowest_unscanned(scanner->list), next_new));
    if (schedule->headers_known && !schedule->live_placed &&
        (was == NO_HEIGHT ||
         (may_skip && !scanner->config.once && was + RECENT_BLOCKS < next_new))) {
        schedule->resumed_at = was;
        scanner->live_next = next_new;
    }
    schedule->live_placed |= schedule->headers_known;
    scanner->changed |= scanner->live_next != was;
}

static void list_choices(const struct scanner *scanner, struct choice *choice)
{
    enum source chosen = scanner->config.source;
    if (chosen) {
        *choice = (struct choice){chosen, .proves = scanner->sources[chosen]->proves};
        return;
    }
    for (int last_resort = false; last_resort <= true; last_resort++)
        for (enum source id = 1; scanner->sources[id]; id++) {
            const struct source_ops *source = scanner->sources[id];
            struct source_terms terms = source->terms(scanner);
            if (terms.allowed && terms.last_resort == last_resort)
                *choice++ =
                    (struct choice){id, source->blind_spots, terms.whole_share, source->proves};
        }
}

static void survey(const struct scanner *scanner, struct situation *at)
{
    const struct schedule *schedule = scanner->schedule;
    uint32_t tip = chain_height(scanner->chain);
    bool has_recent = !scanner->config.once && schedule->live_placed;
    *at = (struct situation){
        scanner->env->network,
        scanner->list,
        &scanner->unchecked,
        .tip = tip,
        .claimed_tip = tip,
        .live_next = scanner->live_next,
        .recent_from =
            has_recent ? MIN_OF(tip - MIN_OF(tip, RECENT_BLOCKS), schedule->resumed_at) : NO_HEIGHT,
        .in_order = scanner->config.once,
        .settling = pool_is_settling(scanner->pool)};
    list_choices(scanner, at->choices);
    for (size_t role = 0; role < ROLE_COUNT; role++)
        at->running[role] = schedule->passes[role].task;
    size_t cursor = 0;
    for (const struct supplier *supplier; (supplier = supplier_next(scanner, &cursor));) {
        struct ability *ability = &at->abilities[at->ability_count++];
        *ability = (struct ability){supplier->peer, supplier->pace.health,
                                    .catching_up = supplier_is_catching_up(supplier, GRACE_MS)};
        for (enum source id = 1; scanner->sources[id]; id++) {
            ability->offers |= (unsigned)peer_offers(supplier->peer, scanner->sources[id]->services)
                               << id;
            ability->refuses |= (unsigned)supplier_refuses(supplier, id) << id;
        }
        if (!schedule->headers_known)
            at->claimed_tip = MAX_OF(at->claimed_tip, supplier->peer->greeting.height);
    }
}

/* Peers are sought for the cheapest source that some cohort can use. */
static void state_wants(struct scanner *scanner, const struct situation *at)
{
    enum source cheapest = scanner->schedule->ideal.source;
    size_t cursor = 0;
    for (const struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));)
        cheapest = MIN_OF(cheapest, plan_ideal(at, cohort_blind_spots(cohort)).source);
    scanner->pool->wants.preferred = scanner->sources[cheapest]->services;
    scanner->pool->wants.required = scanner->config.source ? scanner->pool->wants.preferred : 0;
}

/* Items that can be scanned do not wait with those that cannot. */
static bool split_refused(struct scanner *scanner, struct cohort *cohort)
{
    for (unsigned spot = 0; cohort && spot < BLIND_SPOTS; spot++)
        if (cohort->blind[spot] > 0 && cohort->blind[spot] < cohort->members) {
            watchlist_split(scanner->list, cohort, (enum blind_spot)(1U << spot));
            env_again(scanner->env);
            return true;
        }
    return false;
}

static void tell_of_refusal(struct scanner *scanner, const struct situation *at)
{
    struct schedule *schedule = scanner->schedule;
    const struct refusal *refusal = &schedule->plan.refusal;
    schedule->refusal.text[0] = '\0';
    schedule->refusal_told &= refusal->choice.source || !schedule->headers_known;
    if (!refusal->choice.source || !schedule->headers_known ||
        split_refused(scanner, refusal->cohort))
        return;
    unsigned blind_spots =
        refusal->cohort ? cohort_blind_spots(refusal->cohort) : all_blind_spots(scanner->list);
    bool is_ideal = refusal->choice.source == plan_ideal(at, blind_spots).source;
    const struct source_ops *telling = scanner->sources[1];
    error_set(&schedule->refusal,
              "scanning from block %u would download about %.0f GB of whole blocks%s. A later "
              "--since downloads less, but misses earlier payments; --source %s %s; --source %s "
              "allows the download",
              refusal->height, ceil(refusal->bytes / 1e9),
              is_ideal ? "" : ", since no peer offers a cheaper source", source_name(telling->id),
              telling->blind_spots & blind_spots
                  ? "cannot see these items"
                  : "downloads little, but lets the peers work out what you watch",
              source_name(refusal->choice.source));
    scanner->env->trouble = schedule->refusal;
    schedule->refusal_is_final = is_ideal || !scanner->config.strangers;
    if (refusal->height > scanner_refused_from(scanner))
        store_put_number(scanner->env->store, "refused_from", refusal->height);
    if (!schedule->refusal_told && !scanner->config.once) {
        journal_warn(&scanner->ledger->journal, "limited_source", "%s", schedule->refusal.text);
        env_log(scanner->env, LEVEL_WARNING, "%s", schedule->refusal.text);
    }
    schedule->refusal_told = true;
}

static void tell_of_costlier_source(struct scanner *scanner, const struct situation *at)
{
    struct schedule *schedule = scanner->schedule;
    const struct plan *plan = &schedule->plan;
    enum source was = (enum source)schedule->costliest;
    enum source now = MAX_OF(plan->live_source, plan->tasks[ROLE_HISTORY].choice.source);
    if (!plan->live_source || now == was)
        return;
    store_put_number(scanner->env->store, "source", schedule->costliest = now);
    if (!was || now < was || scanner->config.source ||
        !take_turn_to_warn(scanner->env, &schedule->warned_ms[now]))
        return;
    unsigned refused = 0;
    for (size_t i = 0; i < at->ability_count; i++)
        refused |= at->abilities[i].refuses;
    struct source_terms terms = scanner->sources[was]->terms(scanner);
    const char *cause = !terms.allowed ? "it is used only with peers that --connect names"
                        : scanner->sources[was]->blind_spots & all_blind_spots(scanner->list)
                            ? "it cannot see every item"
                        : terms.last_resort  ? "the items have outgrown it"
                        : refused >> was & 1 ? KEEP_REFUSING
                                             : "no peer that is up to date offers it";
    journal_warn(&scanner->ledger->journal, "limited_source",
                 "the source has changed from `%s` to `%s`, which downloads more: %s",
                 source_name(was), source_name(now), cause);
}

static void tell_of_pruned_peers(struct scanner *scanner)
{
    uint32_t lowest = lowest_unscanned(scanner->list);
    size_t cursor = 0;
    for (const struct supplier *supplier; (supplier = supplier_next(scanner, &cursor));)
        if (supplier->peer->has_common && supplier->peer->common >= lowest && lowest > 0 &&
            !peer_has_block(supplier->peer, lowest))
            error_set(&scanner->env->trouble, "%s: is pruned, and no longer has block %u",
                      supplier->name.text, lowest);
}

static void tell_of_desperation(struct scanner *scanner, const struct task *task)
{
    if (task->desperate && take_turn_to_warn(scanner->env, &scanner->schedule->warned_ms[0]))
        journal_warn(&scanner->ledger->journal, "limited_source",
                     "no source is left but `%s`, and " KEEP_REFUSING,
                     source_name(task->choice.source));
}

/* Takes in the cohorts that stand at the pass's head, and returns where the next one waits. */
static uint32_t gather(struct pass *pass, const struct situation *at)
{
    uint32_t head = pass->task.head;
    uint32_t pause = NO_HEIGHT;
    size_t cursor = 0;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(pass->scanner->list, &cursor));) {
        if (!cohort_is_waiting(cohort) ||
            cohort_blind_spots(cohort) & pass->task.choice.blind_spots)
            continue;
        if (cohort->row.next > head)
            pause = MIN_OF(pause, cohort->row.next);
        else if (cohort->row.next == head &&
                 (plan_is_worth_sharing(at, head) || pass_holds(pass, cohort->needs)))
            pass_join(pass, cohort);
    }
    return pause;
}

void schedule_step(struct scanner *scanner)
{
    struct schedule *schedule = scanner->schedule;
    bool trusted = chain_is_trusted(scanner->chain);
    place_cohorts(scanner);
    if (trusted)
        place_live(scanner);
    struct situation at;
    survey(scanner, &at);
    schedule->claimed_tip = at.claimed_tip;
    schedule->ideal = plan_ideal(&at, all_blind_spots(scanner->list));
    state_wants(scanner, &at);
    if (!trusted)
        return;
    schedule->plan = plan_make(&at);
    unsigned was_in_use = scanner->in_use;
    scanner->in_use = 1U << schedule->plan.live_source;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        struct task task = schedule->plan.tasks[role];
        task.limit = task.choice.source
                         ? MIN_OF(task.limit, chain_known_until(scanner->chain, task.head))
                         : 0;
        pass_assign(&schedule->passes[role], &task);
        tell_of_desperation(scanner, &task);
        scanner->in_use |= 1U << task.choice.source;
    }
    if (scanner->in_use != was_in_use)
        env_again(scanner->env);
    if (!schedule->plan.tasks[ROLE_HISTORY].cohort)
        tell_of_pruned_peers(scanner);
    tell_of_refusal(scanner, &at);
    tell_of_costlier_source(scanner, &at);
    for (struct pass *pass = schedule->passes; pass < schedule->passes + ROLE_COUNT; pass++) {
        bool checks = pass->role == ROLE_CHECK;
        /* The range that is being checked may grow, and must then be asked about its new coins. */
        if (pass->source && pass_take(pass, checks ? NO_HEIGHT : gather(pass, &at))) {
            needs_raise(&schedule->passes[ROLE_CHECK].needs, scanner->list->coverage);
            schedule->plan.checker = HEALTH_GOOD; /* until the next plan knows better */
        }
    }
    for (struct pass *pass = schedule->passes; pass < schedule->passes + ROLE_COUNT; pass++)
        pass_ask(pass, pass->role == ROLE_CHECK && schedule->plan.checker != HEALTH_GOOD
                           ? SLOW_CHECK_REACH
                           : PASS_SLOTS);
}
