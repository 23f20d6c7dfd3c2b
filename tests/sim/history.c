#include "sim/history.h"

#include "sim/trade.h"

static struct since pick_since(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    const block_list *chain = &sim->setting.world.chain;
    uint32_t top = chain_tip(chain)->height;
    uint32_t height = roll(rng, chance(rng, 50) ? 0 : top - MIN_OF(top, 5), top);
    uint32_t kind = roll(rng, 0, 9);
    if (kind < 5)
        return (struct since){SINCE_DEFAULT, 0};
    if (kind < 8)
        return (struct since){SINCE_HEIGHT, height + (kind == 7 ? roll(rng, 0, 3) : 0)};
    if (kind == 8)
        return (struct since){SINCE_TIME, (int64_t)header_time(&chain->at[height]->header) +
                                              TIME_SLACK + roll(rng, 0, 1)};
    return (struct since){chance(rng, 50) ? SINCE_TIME : SINCE_UNUSED, run_now(&sim->run).time};
}

/* A txid: or outpoint: item for a transaction that is old, waiting or about to be relayed. */
static struct watch *pick_transaction(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct world *world = &sim->setting.world;
    if (chance(rng, 50)) {
        world_relay(world, trade_between_strangers(world));
        sim_spread_news(sim);
    }
    const payment_list *list =
        world->mempool.count && chance(rng, 60) ? &world->mempool : &world->confirmed;
    if (list->count == 0)
        return NULL;
    const struct payment *payment = ANY_IN(rng, *list);
    if (chance(rng, 40))
        return watches_add_txid(&sim->watches, payment);
    struct outpoint output = outpoint_of(&payment->txid, 0);
    bool is_input = !payment->coinbase && chance(rng, 60);
    return watches_add_outpoint(&sim->watches, is_input ? &payment->inputs[0].outpoint : &output);
}

static struct watch *pick_watch(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct watch *watch = NULL;
    if (sim->setting.world.palette != PALETTE_SCRIPTS && chance(rng, 25))
        watch = pick_transaction(sim);
    /* The first three are paid most. */
    return watch ? watch
                 : &sim->watches.at[rng_below(rng, chance(rng, 35) ? 3 : sim->watches.count)];
}

static struct watch *pick_watched(struct sim *sim)
{
    size_t first = rng_below(&sim->run.rng, sim->watches.count);
    for (size_t i = 0; i < sim->watches.count; i++) {
        struct watch *watch = &sim->watches.at[(first + i) % sim->watches.count];
        if (watch_is_on(watch) && !watch->until)
            return watch;
    }
    return NULL;
}

static void trade(struct sim *sim)
{
    struct world *world = &sim->setting.world;
    do
        trade_at_random(world);
    while (chance(&sim->run.rng, 40));
    sim_spread_news(sim);
}

static void mine(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    do {
        if (chance(rng, 40))
            trade_at_random(&sim->setting.world);
        world_mine(&sim->setting.world, 80, chance(rng, 30));
    } while (chance(rng, 35));
    sim_spread_news(sim);
}

static void reorg(struct sim *sim)
{
    TRACE(&sim->run, "REORG");
    trade_reorg(&sim->setting.world);
    sim_spread_news(sim);
}

static void disconnect(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct node *node = &sim->setting.nodes[rng_below(rng, sim->setting.node_count)];
    net_cut(&sim->net, node);
    if (chance(rng, 50))
        node->down_until = sim->run.ms + roll(rng, 100, 60000);
}

static void stop(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct engine_config *config = &sim->setting.config;
    sim_stop(sim, chance(rng, 60));
    config->once = chance(rng, 25);
    if (chance(rng, 40))
        config->source = setting_pick_source(&sim->setting, rng);
    if (chance(rng, 15))
        config->mempool = !config->mempool;
    if (chance(rng, 15))
        config->gap_limit += roll(rng, 1, 3);
    if (chance(rng, 15))
        sim->since = pick_since(sim);
}

static void restart(struct sim *sim)
{
    stop(sim);
    sim_start(sim);
    if (sim->setting.config.once && chance(&sim->run.rng, 60))
        sim_finish_once(sim);
}

static void watch(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    if (sim->engine)
        sim_watch(sim, chosen, pick_since(sim), 0);
    else
        chosen->listed = true;
}

static void watch_for_a_while(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    int64_t until = run_now(&sim->run).time + roll(&sim->run.rng, 1, 20);
    if (sim->engine)
        sim_watch(sim, chosen, pick_since(sim), until);
}

static void unwatch(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    if (!chosen)
        return;
    if (sim->engine)
        sim_unwatch(sim, chosen);
    if (chance(&sim->run.rng, 60))
        chosen->listed = false;
}

static void watch_again(struct sim *sim)
{
    for (size_t i = 0; i < sim->watches.count && sim->engine; i++)
        if (sim->watches.at[i].known && !watch_is_on(&sim->watches.at[i]))
            sim_watch(sim, &sim->watches.at[i], pick_since(sim), 0);
}

static void reconfigure(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    chosen->listed = !chosen->listed;
    if (sim->engine)
        sim_configure(sim);
}

static void rescan(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    struct since since = pick_since(sim);
    if (chosen && sim->engine && since.kind != SINCE_DEFAULT && since.kind != SINCE_UNUSED)
        sim_rescan(sim, chosen, since);
}

static void relabel(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    if (chosen && sim->engine)
        sim_relabel(sim, chosen);
}

/* An item that is off starts where the scan is about to be, with answers on their way. */
static void join_scan(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    for (size_t i = 0; i < sim->watches.count && watch_is_on(chosen); i++)
        chosen = &sim->watches.at[i];
    struct since since = {SINCE_HEIGHT, sim->scanned + roll(&sim->run.rng, 1, 40)};
    if (!sim->engine || since.value > chain_tip(&sim->setting.world.chain)->height)
        return;
    sim->meeting = (uint32_t)since.value;
    if (watch_is_on(chosen) && !chosen->until)
        sim_rescan(sim, chosen, since);
    else
        sim_watch(sim, chosen, since, 0);
}

static void crash(struct sim *sim)
{
    sim_stop(sim, false);
    sim_start(sim);
}

static void sleep_for_weeks(struct sim *sim)
{
    TRACE(&sim->run, "TWO WEEKS PASS");
    sim->run.unix_offset += EXPIRY_SECONDS + 1;
}

/* Enough blocks for the scan to fall far behind, if the engine is stopped or cut off. */
static void mine_many(struct sim *sim)
{
    static const uint32_t COUNTS[] = {20, 20, 20, 100, 100, 200, 1100};
    struct rng *rng = &sim->run.rng;
    trade_for_blocks(&sim->setting.world, ONE_OF(rng, COUNTS));
    sim_spread_news(sim);
}

/* Leaves the engine with the liars. */
static void eclipse(struct sim *sim)
{
    int64_t until = sim->run.ms + roll(&sim->run.rng, 5000, 90000);
    for (size_t i = 0; i < sim->setting.node_count; i++) {
        struct node *node = &sim->setting.nodes[i];
        if (node->conduct == HONEST) {
            net_cut(&sim->net, node);
            node->down_until = until;
        }
    }
}

static void end_outages(struct sim *sim)
{
    for (size_t i = 0; i < sim->setting.node_count; i++)
        sim->setting.nodes[i].down_until = 0;
}

static const struct {
    uint32_t weight;
    void (*act)(struct sim *sim);
} ACTIONS[] = {
    {50, trade},
    {50, mine},
    {16, reorg},
    {1, mine_many},
    {10, disconnect},
    {4, eclipse},
    {4, end_outages},
    {5, stop},
    {8, restart},
    {14, watch},
    {6, unwatch},
    {6, watch_again},
    {3, join_scan},
    {4, watch_for_a_while},
    {6, relabel},
    {3, reconfigure},
    {3, rescan},
    {1, sleep_for_weeks},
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
        reorg, reorg, reorg, crash, disconnect, disconnect, join_scan, rescan, unwatch, mine};
    struct run *run = &sim->run;
    uint32_t times = roll(&run->rng, 1, rare == RARE_SCAN_UNDER_WAY ? 200 : 1);
    if (rare == RARE_COHORTS_MET &&
        sim_pass_until(sim, SECONDS(5), RARE_SCAN_UNDER_WAY,
                       run->reached[RARE_SCAN_UNDER_WAY] + roll(&run->rng, 1, 200)))
        join_scan(sim);
    if (!sim_pass_until(sim, SECONDS(5), rare, run->reached[rare] + times))
        return;
    sim_pass(sim, roll(&run->rng, 0, 3));
    void (*strike)(struct sim *) = ONE_OF(&run->rng, STRIKES);
    if (strike == reorg)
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

void history_begin(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    for (uint32_t left = roll(rng, 0, 5); left > 0; left--)
        pick_watch(sim)->listed = true;
    bool lists_all = sim->setting.long_scan || chance(rng, 25);
    for (size_t i = 0; lists_all && i < sim->watches.count; i++)
        sim->watches.at[i].listed |= chance(rng, 75);
    if (!sim->setting.long_scan && chance(rng, 40))
        sim->since = pick_since(sim);
}

void history_play(struct sim *sim)
{
    static const uint32_t PAUSES[] = {0, 5, 50, 50, 300, 300, 2000, 2000, 10000};
    struct rng *rng = &sim->run.rng;
    struct habits habits = pick_habits(rng);
    if (chance(rng, 20))
        eclipse(sim);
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
    end_outages(sim);
}
