#include "scan.h"

#include <stdlib.h>

enum {
    FIRST_COIN_GAP = 256,   /* before any coin is found, a wallet is taken to have one this often */
    CONFLICT_BLOCKS = 4032, /* twice a pending transaction's life, and well under 10 GB */
};

void lane_start(struct lane *lane, enum source source, uint32_t head, struct coverage needs)
{
    lane_stop(lane);
    if (!lane->slots)
        lane->slots = xcalloc(LANE_SLOTS, sizeof *lane->slots);
    lane->source = source;
    lane->head = lane->end = lane->limit = lane->needy = head;
    lane->last_coin = lane->last_motion = head;
    lane->coin_gap = FIRST_COIN_GAP;
    lane->motion = (struct window_motion){0};
    lane->needs = needs;
}

void lane_hold(struct lane *lane, struct cohort *cohort)
{
    if (lane->cohort) {
        lane->cohort->held = false;
        lane->cohort->needs = lane->scanner->list->coverage;
    }
    lane->cohort = cohort;
    if (cohort)
        cohort->held = true;
}

void lane_stop(struct lane *lane)
{
    while (lane->head < lane->end)
        lane_pop(lane);
    while (lane->runs.count > 0) {
        struct run *run = lane->runs.at[--lane->runs.count];
        run->spoilt = true;
        run_release(run);
    }
    claim_close(lane);
    lane_hold(lane, NULL);
    lane->source = SOURCE_AUTO;
    lane->limit = lane->head;
}

void lane_clear(struct lane *lane)
{
    lane->claim.first = 0;
    lane_stop(lane);
    free(lane->slots);
    free(lane->runs.at);
}

void lane_attach(struct lane *lane, struct ask *ask)
{
    struct slot *slot = lane_slot(lane, ask->height);
    ask->holders++;
    ask->lane = lane;
    ask->next_in_slot = slot->asks;
    slot->asks = ask;
    lane->end = MAX_OF(lane->end, ask->height + 1);
}

void lane_detach(struct ask *ask)
{
    struct lane *lane = ask->lane;
    if (!lane)
        return;
    struct ask **link = &lane_slot(lane, ask->height)->asks;
    while (*link != ask)
        link = &(*link)->next_in_slot;
    *link = ask->next_in_slot;
    lane_reconsider(lane, ask->height);
    ask->lane = NULL;
    ask_release(ask);
}

void lane_pop(struct lane *lane)
{
    struct slot *slot = lane_slot(lane, lane->head++);
    for (struct ask *ask = slot->asks, *next; ask; ask = next) {
        next = ask->next_in_slot;
        ask->lane = NULL;
        ask_release(ask);
    }
    *slot = (struct slot){0};
    lane->end = MAX_OF(lane->end, lane->head);
    lane->needy = MAX_OF(lane->needy, lane->head);
}

void lane_reconsider(struct lane *lane, uint32_t height)
{
    lane->needy = MIN_OF(lane->needy, height);
}

void lanes_reconsider(struct scanner *scanner)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        lane_reconsider(&scanner->lanes[i], scanner->lanes[i].head);
}

bool ask_counts(const struct ask *ask)
{
    if (ask->kind == ASK_BLOCK)
        return true;
    if (ask->worker->convicted)
        return false;
    if (ask->kind == ASK_MERKLE)
        return run_is_good(ask->lane, ask->merkle.run);
    return ask->kind == ASK_FILTER || !lane_slot(ask->lane, ask->height)->disputed;
}

static void count_ask(struct tally *tally, struct ask *ask)
{
    bool expected = ask->answered || !ask->worker->late;
    if (ask->kind == ASK_BLOCK) {
        tally->block = ask->answered ? ask : tally->block;
        tally->block_expected |= expected;
        return;
    }
    if (ask->kind == ASK_FILTER) {
        tally->filter = ask->answered ? ask : tally->filter;
        tally->filter_expected |= expected;
    }
    if (expected)
        groups_add(&tally->expected, ask->worker->group);
    if (ask->answered) {
        groups_add(&tally->answered, ask->worker->group);
        tally->prompt |= !worker_is_benched(ask->worker);
        tally->first_ms = MIN_OF(tally->first_ms, ask->answered_ms);
    }
}

struct tally lane_tally(struct lane *lane, uint32_t height)
{
    struct tally tally = {.first_ms = INT64_MAX};
    for (struct ask *ask = lane_slot(lane, height)->asks, *next; ask; ask = next) {
        next = ask->next_in_slot;
        if (ask_counts(ask))
            count_ask(&tally, ask);
        else if (ask->kind != ASK_MERKLE || ask->merkle.run->miss_count == 0)
            lane_detach(ask);
    }
    return tally;
}

bool lane_reads_whole(const struct lane *lane, uint32_t height)
{
    const struct scanner *scanner = lane->scanner;
    /* A compact filter cannot show a conflict with a pending payment. */
    return lane->source == SOURCE_BLOCKS ||
           (lane->source == SOURCE_FILTERS && scanner->has_pending &&
            height >= scanner->live_next &&
            height + CONFLICT_BLOCKS > chain_height(scanner->chain));
}

static void drop_finished_runs(struct lane *lane)
{
    for (size_t i = lane->runs.count; i-- > 0;)
        if (lane->runs.at[i]->holders == 1) {
            run_release(lane->runs.at[i]);
            lane->runs.at[i] = lane->runs.at[--lane->runs.count];
        }
}

struct run *lane_new_run(struct lane *lane, const struct worker *worker, uint32_t start)
{
    drop_finished_runs(lane);
    struct run *run = xmalloc(sizeof *run);
    *run = (struct run){.holders = 2, /* the lane and the caller */
                        .coverage = worker->coverage,
                        .load = worker->loads,
                        .start = start,
                        .next = start};
    ARRAY_PUSH(&lane->runs, run);
    return run;
}

bool run_is_good(const struct lane *lane, const struct run *run)
{
    return !run->spoilt && run->miss_count == 0 &&
           run->coverage.targets >= lane->scanner->list->windows.targets;
}

void run_release(struct run *run)
{
    if (run && --run->holders == 0)
        free(run);
}

static void spoil(struct run *run)
{
    run->spoilt = true;
    run->miss_count = 0;
}

void run_break(struct run *run)
{
    if (run->learnt)
        spoil(run);
    run->start = run->next = NO_HEIGHT;
}

void worker_end_runs(struct worker *worker)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        run_release(worker->runs[i]);
        worker->runs[i] = NULL;
    }
}

static bool falls_short(const struct run *run, struct coverage needs)
{
    return run->coverage.targets < needs.targets || run->coverage.outpoints < needs.outpoints;
}

bool lane_covers(const struct lane *lane, struct coverage needs)
{
    for (uint32_t height = lane->head; height < lane->end; height++)
        for (const struct ask *ask = lane_slot(lane, height)->asks; ask; ask = ask->next_in_slot)
            if (ask->kind == ASK_MERKLE && falls_short(ask->merkle.run, needs))
                return false;
    return true;
}

void lane_require(struct lane *lane, struct coverage needs)
{
    lane->needs.targets = MAX_OF(lane->needs.targets, needs.targets);
    lane->needs.revision = MAX_OF(lane->needs.revision, needs.revision);
    lane->needs.outpoints = MAX_OF(lane->needs.outpoints, needs.outpoints);
    for (size_t i = 0; i < lane->runs.count; i++)
        if (falls_short(lane->runs.at[i], needs))
            spoil(lane->runs.at[i]);
    lane_reconsider(lane, lane->head);
}

void lane_on_coin(struct lane *lane, const struct coin *coin)
{
    lane->needs.outpoints = MAX_OF(lane->needs.outpoints, coin->serial + 1);
    if (lane->last_coin < lane->head)
        lane->coin_gap = lane->head - lane->last_coin;
    lane->last_coin = lane->head;
    drop_finished_runs(lane);
    for (size_t i = 0; i < lane->runs.count; i++) {
        struct run *run = lane->runs.at[i];
        if (run->spoilt || coin->serial < run->coverage.outpoints)
            continue;
        if (run->start <= lane->head) {
            run->learnt = true;
            continue;
        }
        if (run->miss_count == RUN_MISSES)
            spoil(run);
        else
            run->misses[run->miss_count++] = coin->serial;
        lane_reconsider(lane, lane->head);
    }
}

void lane_on_spend(struct lane *lane, const struct coin *coin)
{
    for (size_t i = 0; i < lane->runs.count; i++) {
        struct run *run = lane->runs.at[i];
        for (unsigned miss = run->miss_count; miss-- > 0;)
            if (run->misses[miss] == coin->serial)
                run->misses[miss] = run->misses[--run->miss_count];
    }
}
