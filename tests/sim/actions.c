#include "sim/actions.h"

#include "sim/folder.h"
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

void act_trade(struct sim *sim)
{
    struct world *world = &sim->setting.world;
    do
        trade_at_random(world);
    while (chance(&sim->run.rng, 40));
    sim_spread_news(sim);
}

void act_mine(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    do {
        if (chance(rng, 40))
            trade_at_random(&sim->setting.world);
        world_mine(&sim->setting.world, 80, chance(rng, 30));
    } while (chance(rng, 35));
    sim_spread_news(sim);
}

void act_reorg(struct sim *sim)
{
    TRACE(&sim->run, "REORG");
    trade_reorg(&sim->setting.world);
    sim_spread_news(sim);
}

void act_disconnect(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct node *node = &sim->setting.nodes[rng_below(rng, sim->setting.node_count)];
    net_cut(&sim->net, node);
    if (chance(rng, 50))
        node->down_until = sim->run.ms + roll(rng, 100, 60000);
}

void act_stop(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct engine_config *config = &sim->setting.config;
    sim_stop(sim, chance(rng, 60));
    if (config->folder && chance(rng, 40))
        folder_damage(config->folder, rng);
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

void act_restart(struct sim *sim)
{
    act_stop(sim);
    sim_start(sim);
    if (sim->setting.config.once && chance(&sim->run.rng, 60))
        sim_finish_once(sim);
}

void act_watch(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    if (sim->engine)
        sim_watch(sim, chosen, pick_since(sim), 0);
    else
        chosen->listed = true;
}

void act_watch_for_a_while(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    int64_t until = run_now(&sim->run).time + roll(&sim->run.rng, 1, 20);
    if (sim->engine)
        sim_watch(sim, chosen, pick_since(sim), until);
}

void act_unwatch(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    if (!chosen)
        return;
    if (sim->engine)
        sim_unwatch(sim, chosen);
    if (chance(&sim->run.rng, 60))
        chosen->listed = false;
}

void act_watch_again(struct sim *sim)
{
    for (size_t i = 0; i < sim->watches.count && sim->engine; i++)
        if (sim->watches.at[i].known && !watch_is_on(&sim->watches.at[i]))
            sim_watch(sim, &sim->watches.at[i], pick_since(sim), 0);
}

void act_reconfigure(struct sim *sim)
{
    struct watch *chosen = pick_watch(sim);
    chosen->listed = !chosen->listed;
    if (sim->engine)
        sim_configure(sim);
}

void act_rescan(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    struct since since = pick_since(sim);
    if (chosen && sim->engine && since.kind != SINCE_DEFAULT && since.kind != SINCE_UNUSED)
        sim_rescan(sim, chosen, since);
}

void act_relabel(struct sim *sim)
{
    struct watch *chosen = pick_watched(sim);
    if (chosen && sim->engine)
        sim_relabel(sim, chosen);
}

void act_join_scan(struct sim *sim)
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

void act_crash(struct sim *sim)
{
    sim_stop(sim, false);
    sim_start(sim);
}

void act_sleep_for_weeks(struct sim *sim)
{
    TRACE(&sim->run, "TWO WEEKS PASS");
    sim->run.unix_offset += EXPIRY_SECONDS + 1;
}

void act_mine_many(struct sim *sim)
{
    static const uint32_t COUNTS[] = {20, 20, 20, 100, 100, 200, 1100};
    struct rng *rng = &sim->run.rng;
    trade_for_blocks(&sim->setting.world, ONE_OF(rng, COUNTS));
    sim_spread_news(sim);
}

void act_eclipse(struct sim *sim)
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

void act_end_outages(struct sim *sim)
{
    for (size_t i = 0; i < sim->setting.node_count; i++)
        sim->setting.nodes[i].down_until = 0;
}

void act_list_first_items(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    for (uint32_t left = roll(rng, 0, 5); left > 0; left--)
        pick_watch(sim)->listed = true;
    bool lists_all = sim->setting.long_scan || sim->setting.long_filter_scan || chance(rng, 25);
    for (size_t i = 0; lists_all && i < sim->watches.count; i++)
        sim->watches.at[i].listed |= chance(rng, 75);
    if (!sim->setting.long_scan && chance(rng, 40))
        sim->since = pick_since(sim);
}
