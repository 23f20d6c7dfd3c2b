#include "sim/history.h"

#include "sim/actions.h"

static const struct {
    uint32_t weight;
    void (*act)(struct sim *sim);
} ACTIONS[] = {
    {50, act_trade},
    {50, act_mine},
    {16, act_reorg},
    {1, act_mine_many},
    {10, act_disconnect},
    {4, act_eclipse},
    {4, act_end_outages},
    {5, act_stop},
    {8, act_restart},
    {14, act_watch},
    {6, act_unwatch},
    {6, act_watch_again},
    {3, act_join_scan},
    {4, sales_make_invoice},
    {12, sales_pay_invoice},
    {2, sales_cancel_invoice},
    {4, act_watch_for_a_while},
    {6, act_relabel},
    {3, act_reconfigure},
    {3, act_rescan},
    {1, act_sleep_for_weeks},
    {15, verdict_spot_check},
};

/* One seed's odds. Each seed drops some actions and favours others, which brings about runs of
 * rare actions that even odds would hardly ever give. */
struct habits {
    uint32_t weights[COUNT_OF(ACTIONS)];
    uint32_t total;
};

static struct habits pick_habits(struct rng *rng)
{
    static const uint32_t FACTORS[] = {0, 1, 1, 1, 1, 5};
    struct habits habits = {0};
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        habits.weights[i] = ACTIONS[i].weight * ONE_OF(rng, FACTORS);
        habits.total += habits.weights[i];
    }
    return habits;
}

static void act(struct sim *sim, const struct habits *habits)
{
    uint32_t lot = roll(&sim->run.rng, 0, habits->total);
    size_t i = 0;
    for (; i + 1 < COUNT_OF(ACTIONS) && lot >= habits->weights[i]; i++)
        lot -= habits->weights[i];
    ACTIONS[i].act(sim);
}

/* Waits a while for a hard case, and strikes at that moment. */
static void ambush(struct sim *sim, enum rare rare)
{
    static void (*const STRIKES[])(struct sim *) = {
        act_reorg,      act_reorg,     act_reorg,  act_crash,   act_disconnect,
        act_disconnect, act_join_scan, act_rescan, act_unwatch, act_mine};
    struct run *run = &sim->run;
    uint32_t times = roll(&run->rng, 1, rare == RARE_SCAN_UNDER_WAY ? 200 : 1);
    if (rare == RARE_COHORTS_MET &&
        sim_pass_until(sim, SECONDS(5), RARE_SCAN_UNDER_WAY,
                       run->reached[RARE_SCAN_UNDER_WAY] + roll(&run->rng, 1, 200)))
        act_join_scan(sim);
    if (!sim_pass_until(sim, SECONDS(5), rare, run->reached[rare] + times))
        return;
    sim_pass(sim, roll(&run->rng, 0, 3));
    void (*strike)(struct sim *) = ONE_OF(&run->rng, STRIKES);
    if (strike == act_reorg)
        run_reach(run, RARE_REORG_DURING + rare);
    strike(sim);
}

/* One that this seed can reach. */
static enum rare pick_quarry(struct sim *sim)
{
    const struct setting *setting = &sim->setting;
    struct rng *rng = &sim->run.rng;
    if (setting_count(setting, SKIPS) && chance(rng, 50))
        return RARE_REFUSAL_IN_RUN;
    if (setting_count(setting, OMITS) && chance(rng, 50))
        return setting->config.source == SOURCE_FILTERS ? RARE_FALSE_FILTER
                                                        : RARE_LIAR_DROPPED_IN_FLIGHT;
    static const enum rare OTHERS[] = {RARE_SCAN_UNDER_WAY, RARE_SPEND_PASSED_BY, RARE_COHORTS_MET,
                                       RARE_COHORTS_MET, RARE_SECOND_OPINION};
    return ONE_OF(rng, OTHERS);
}

static void play(struct sim *sim)
{
    static const uint32_t PAUSES[] = {0, 5, 50, 50, 300, 300, 2000, 2000, 10000};
    struct rng *rng = &sim->run.rng;
    struct habits habits = pick_habits(rng);
    if (chance(rng, 20))
        act_eclipse(sim);
    sim_start(sim);
    uint32_t ambush_percent = chance(rng, 50) ? 0 : 20;
    for (uint32_t left = ambush_percent ? roll(rng, 1, 3) : 0; left > 0; left--)
        ambush(sim, pick_quarry(sim));
    for (uint32_t left = roll(rng, 1, 30); left > 0 && !sim->run.failed; left--) {
        if (chance(rng, ambush_percent))
            ambush(sim, pick_quarry(sim));
        sim_pass(sim, roll(rng, 0, ONE_OF(rng, PAUSES)));
        if (!sim->engine && chance(rng, 40)) {
            sim->setting.config.once = false;
            sim_start(sim);
        }
        act(sim, &habits);
    }
    act_end_outages(sim);
}

void history_play(struct sim *sim)
{
    act_list_first_items(sim);
    if (chance(&sim->run.rng, 92))
        play(sim);
}
