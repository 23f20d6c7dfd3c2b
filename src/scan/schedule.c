#include "schedule.h"

#include "durations.h"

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
    if (ledger_is_waiting(scanner->ledger))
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
    bool may_skip = was != NO_HEIGHT && !ledger_is_waiting(scanner->ledger);
    if (may_skip) {
        scanner->live_next = MAX_OF(was, MIN_OF(lowest_unscanned(scanner->list), next_new));
        scanner->conflicts_from = NO_HEIGHT;
    }
    if (schedule->headers_known && !schedule->live_placed &&
        (was == NO_HEIGHT ||
         (may_skip && !scanner->config.once && was + RECENT_BLOCKS < next_new))) {
        schedule->resumed_at = was;
        scanner->live_next = next_new;
    }
    schedule->live_placed |= schedule->headers_known;
    scanner->changed |= scanner->live_next != was;
}

/* Unless no peer can serve it: then the gap is left to the check, so that new blocks are scanned.
 */
static void skip_if_unserved(struct scanner *scanner, const struct situation *at)
{
    if (scanner->schedule->plan.live_source || !at->headers_known || at->settling || at->in_order ||
        !ledger_is_waiting(scanner->ledger) || at->live_next + RECENT_BLOCKS > at->tip)
        return;
    pass_leave_unchecked(&scanner->schedule->passes[ROLE_LIVE], at->live_next, at->tip,
                         &(struct groups){0});
    scanner->live_next = at->tip + 1;
    scanner->changed = true;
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
        .headers_known = schedule->headers_known,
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
            ability->hangs_up |= (unsigned)supplier_hangs_up(supplier, id) << id;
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
    skip_if_unserved(scanner, &at);
    unsigned was_in_use = scanner->in_use;
    scanner->in_use = 1U << schedule->plan.live_source;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        struct task task = schedule->plan.tasks[role];
        task.limit = task.choice.source
                         ? MIN_OF(task.limit, chain_known_until(scanner->chain, task.head))
                         : 0;
        pass_assign(&schedule->passes[role], &task);
        scanner->in_use |= 1U << task.choice.source;
    }
    if (scanner->in_use != was_in_use)
        env_again(scanner->env);
    if (!split_refused(scanner, schedule->plan.refusal.cohort))
        notices_review(&schedule->notices, scanner, &at, &schedule->plan);
    if (at.headers_known && schedule->plan.refusal.height > scanner->refused_from) {
        scanner->refused_from = schedule->plan.refusal.height;
        scanner->changed = true;
    }
    struct pass *check = &schedule->passes[ROLE_CHECK];
    for (struct pass *pass = schedule->passes; pass < check; pass++)
        if (pass->source)
            pass_take(pass, gather(pass, &at));
    /* What the check has asked may lack the items and coins of what was left to it since. */
    if (scanner->unchecked.grew) {
        scanner->unchecked.grew = false;
        needs_raise(&check->needs, scanner->list->growth);
        check->bookmark.is_outdated = true;
        schedule->plan.checker = HEALTH_GOOD; /* until the next plan knows better */
        env_again(scanner->env);
    }
    pass_take(check, NO_HEIGHT);
    for (struct pass *pass = schedule->passes; pass < schedule->passes + ROLE_COUNT; pass++)
        pass_ask(pass, pass == check && schedule->plan.checker != HEALTH_GOOD ? SLOW_CHECK_REACH
                                                                              : PASS_SLOTS);
}
