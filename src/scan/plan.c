/* The live lane takes each new block, for every item. Items that are behind catch up in the history
 * lane, lowest first, so that they share one pass; while that is far back, those that are only a
 * little behind use the recent lane. The check lane asks again where the quorum was not met. */
#include "scan.h"

/* So few blocks are scanned at once, rather than wait to share a pass. */
enum { RECENT_BLOCKS = 144 };

enum {
    SHORT_CHECK_MS = 10000, /* even a slow peer is waited for, if it will be done by then */
    STEADY_MS = 3000,       /* and only while its answers are no further apart than this */
};

unsigned all_blind_spots(const struct scanner *scanner)
{
    unsigned spots = 0;
    size_t cursor = 0;
    for (const struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));)
        spots |= cohort_blind_spots(cohort);
    return spots;
}

uint32_t lowest_unscanned(const struct scanner *scanner)
{
    uint32_t lowest = NO_HEIGHT;
    size_t cursor = 0;
    for (const struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));)
        lowest = MIN_OF(lowest, cohort->row.since_time ? 0 : cohort->row.next);
    return lowest;
}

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
    if (height == NO_HEIGHT && scanner->headers_known && known > chain_height(chain))
        height = known;
    if (height != NO_HEIGHT) {
        watchlist_date_cohort(scanner->list, cohort, height);
        scanner->changed = true;
    }
    return MIN_OF(from, cohort->row.next);
}

static void place_cohorts(struct scanner *scanner)
{
    uint32_t wanted = unchecked_lowest(&scanner->unchecked);
    size_t cursor = 0;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));) {
        uint32_t needed = place_cohort(scanner, cohort);
        wanted = MIN_OF(wanted, needed);
    }
    if (scanner->has_pending)
        wanted = MIN_OF(wanted, scanner->live_next);
    if (wanted < scanner->headers->wanted_from)
        env_again(scanner->env);
    scanner->headers->wanted_from = wanted;
}

static void move_live(struct scanner *scanner, uint32_t height)
{
    lane_stop(&scanner->lanes[LANE_LIVE]);
    scanner->live_next = height;
    scanner->changed = true;
}

/* A block that may hold a conflict with a pending transaction is never skipped. */
static void place_live(struct scanner *scanner)
{
    uint32_t next_new = chain_height(scanner->chain) + 1;
    bool unset = scanner->live_next == NO_HEIGHT;
    bool may_skip = !unset && !scanner->has_pending;
    if (scanner->headers_known && !scanner->live_placed) {
        scanner->live_placed = true;
        if (unset ||
            (may_skip && !scanner->config.once && scanner->live_next + RECENT_BLOCKS < next_new)) {
            scanner->resumed_at = scanner->live_next;
            move_live(scanner, next_new);
        }
    }
    uint32_t first_wanted = MIN_OF(lowest_unscanned(scanner), next_new);
    if (may_skip && first_wanted > scanner->live_next)
        move_live(scanner, first_wanted);
}

static bool is_waiting(const struct cohort *cohort)
{
    return !cohort->held && !cohort->row.since_time;
}

static uint32_t backfill_end(const struct scanner *scanner)
{
    return MIN_OF(scanner->live_next, chain_height(scanner->chain) + 1);
}

static bool is_worth_sharing(const struct lane *lane)
{
    return lane->role != LANE_LIVE && lane->head + RECENT_BLOCKS < backfill_end(lane->scanner);
}

/* Takes in the cohorts that stand at the lane's head, and notes where the next one waits. */
static void gather_cohorts(struct lane *lane)
{
    struct watchlist *list = lane->scanner->list;
    size_t cursor = 0;
    lane->pause = NO_HEIGHT;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(list, &cursor));) {
        if (!is_waiting(cohort) || cohort->row.next < lane->head)
            continue;
        if (cohort->row.next > lane->head) {
            lane->pause = MIN_OF(lane->pause, cohort->row.next);
        } else if (is_worth_sharing(lane) || lane_covers(lane, cohort->needs)) {
            lane_require(lane, cohort->needs);
            lane_hold(lane, lane->cohort ? watchlist_merge(list, lane->cohort, cohort) : cohort);
        }
    }
}

static void set_limit(struct lane *lane, uint32_t end)
{
    lane->limit = MIN_OF(end, chain_known_until(lane->scanner->chain, lane->head));
}

static void plan_live(struct scanner *scanner)
{
    struct lane *lane = &scanner->lanes[LANE_LIVE];
    uint32_t head = MIN_OF(scanner->live_next, chain_height(scanner->chain) + 1);
    enum source source = choose_source(scanner, all_blind_spots(scanner), head);
    scanner->live_source = source;
    /* With --once, events come in chain order. */
    bool waits = scanner->live_next == NO_HEIGHT ||
                 (scanner->config.once && lowest_unscanned(scanner) < scanner->live_next);
    if (waits || !source) {
        lane_stop(lane);
        return;
    }
    if (source != lane->source)
        lane_start(lane, source, head, scanner->list->coverage);
    if (lane->cohort && lane->cohort->members == 0)
        lane_hold(lane, NULL);
    gather_cohorts(lane);
    set_limit(lane, NO_HEIGHT);
}

/* The lowest waiting cohort from `first` up to `end` that some source can serve. */
static struct cohort *lowest_servable(struct scanner *scanner, uint32_t first, uint32_t end)
{
    struct cohort *lowest = NULL;
    size_t cursor = 0;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(scanner->list, &cursor));)
        if (is_waiting(cohort) && cohort->row.next >= first && cohort->row.next < end &&
            choose_source(scanner, cohort_blind_spots(cohort), cohort->row.next)) {
            lowest = cohort;
            end = cohort->row.next;
        }
    return lowest;
}

static void serve(struct lane *lane, struct cohort *cohort)
{
    struct scanner *scanner = lane->scanner;
    enum source source = choose_source(scanner, cohort_blind_spots(cohort), cohort->row.next);
    if (cohort == lane->cohort && source == lane->source)
        return;
    lane_stop(lane);
    if (source) {
        lane_start(lane, source, cohort->row.next, cohort->needs);
        lane_hold(lane, cohort);
    }
}

static void plan_backfill(struct lane *lane, uint32_t first)
{
    struct scanner *scanner = lane->scanner;
    uint32_t end = backfill_end(scanner);
    if (lane->cohort && (lane->cohort->members == 0 || lane->head >= scanner->live_next))
        lane_stop(lane);
    struct cohort *lower = NULL;
    if (!lane->cohort || is_worth_sharing(lane))
        lower = lowest_servable(scanner, first, lane->cohort ? lane->head : end);
    if (lower)
        serve(lane, lower);
    if (lane->cohort)
        gather_cohorts(lane);
    if (lane->cohort)
        serve(lane, lane->cohort);
    if (lane->cohort)
        set_limit(lane, end);
}

static void plan_recent(struct scanner *scanner)
{
    const struct lane *history = &scanner->lanes[LANE_HISTORY];
    uint32_t tip = chain_height(scanner->chain);
    uint32_t first = MIN_OF(tip - MIN_OF(tip, RECENT_BLOCKS), scanner->resumed_at);
    bool needed =
        !scanner->config.once && scanner->live_placed && history->cohort && history->head < first;
    plan_backfill(&scanner->lanes[LANE_RECENT], needed ? first : NO_HEIGHT);
}

/* Who could add to what a range has heard. */
enum prospect { PROSPECT_NONE, PROSPECT_SLOW, PROSPECT_NEARLY_DONE, PROSPECT_PROMPT };

/* A liar has no work to do, so it can make an honest peer look too slow to wait for. */
static bool is_nearly_done(struct scanner *scanner, const struct worker *worker)
{
    if (worker->samples == 0 || worker->refusals > 0)
        return false;
    double blocks = 0;
    for (size_t i = 0; i < scanner->unchecked.ranges.count; i++) {
        const struct unchecked_range *range = &scanner->unchecked.ranges.at[i];
        blocks += range->last + 1 - range->first;
    }
    return blocks * worker->pace_ms <= SHORT_CHECK_MS &&
           !env_due(scanner->env, worker->answered_ms + STEADY_MS);
}

static enum prospect prospect_from(struct scanner *scanner, const struct worker *worker)
{
    if (!worker_is_written_off(worker))
        return PROSPECT_PROMPT;
    return is_nearly_done(scanner, worker) ? PROSPECT_NEARLY_DONE : PROSPECT_SLOW;
}

static enum prospect prospect_of(struct scanner *scanner, const struct unchecked_range *range,
                                 enum source source)
{
    enum prospect best = PROSPECT_NONE;
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(scanner, &cursor));)
        if (peer_offers(worker->peer, source_services(source)) &&
            peer_has_block(worker->peer, range->first) &&
            (scanner->config.source == SOURCE_BLOCKS || !groups_hold(&range->heard, worker->group)))
            best = MAX_OF(best, prospect_from(scanner, worker));
    return best;
}

/* The range in hand is finished first: a change throws away all that is in flight. */
static bool goes_before(const struct lane *lane, uint32_t first, uint32_t other)
{
    bool in_hand = lane->source && (first == lane->head || other == lane->head);
    return in_hand ? other != lane->head : first < other;
}

void plan_check(struct scanner *scanner)
{
    struct lane *lane = &scanner->lanes[LANE_CHECK];
    const struct unchecked_range *chosen = NULL;
    enum source chosen_source = SOURCE_AUTO;
    enum prospect best = PROSPECT_NONE;
    for (size_t i = 0; i < scanner->unchecked.ranges.count; i++) {
        const struct unchecked_range *range = &scanner->unchecked.ranges.at[i];
        struct choices sources = checking_sources(scanner, range->first, range->last);
        for (size_t s = 0; s < sources.count; s++) {
            enum prospect prospect = prospect_of(scanner, range, sources.at[s]);
            if (prospect > best ||
                (chosen && prospect == best && goes_before(lane, range->first, chosen->first))) {
                best = prospect;
                chosen = range;
                chosen_source = sources.at[s];
            }
        }
    }
    scanner->check_is_urgent = best == PROSPECT_PROMPT;
    scanner->check_is_awaited = best >= PROSPECT_NEARLY_DONE;
    if (!chosen) {
        lane_stop(lane);
        return;
    }
    if (chosen_source != lane->source || chosen->first != lane->head)
        lane_start(lane, chosen_source, chosen->first, scanner->list->coverage);
    lane->range = *chosen;
    lane->pause = chosen->last + 1;
    set_limit(lane, chosen->last + 1);
}

void plan_lanes(struct scanner *scanner)
{
    scanner->refusal.text[0] = '\0';
    place_cohorts(scanner);
    if (!chain_is_trusted(scanner->chain))
        return;
    place_live(scanner);
    plan_backfill(&scanner->lanes[LANE_HISTORY], 0);
    plan_recent(scanner);
    plan_live(scanner);
    plan_check(scanner);
}
