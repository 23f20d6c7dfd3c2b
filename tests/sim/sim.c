#include "sim/sim.h"

#include "sim/wraps.h"
#include "spv/engine/control.h"
#include "spv/engine/report.h"
#include "spv/store/events.h"
#include "support/unwatch.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_CRASHES = 6, MAX_IDLE_STEPS = 2000, MAX_CALLS = 300000, LONGEST_ONCE_SECONDS = 3600 };

void sim_init(struct sim *sim, const struct stage *stage, uint64_t seed, bool tracing)
{
    static const uint32_t CRASH_ODDS[] = {0, 0, 30, 100, 400};
    *sim = (struct sim){.run = {.rng = {.key = {seed, 1}}, .ms = 1000, .tracing = tracing}};
    setting_init(&sim->setting, stage, &sim->run);
    net_init(&sim->net, &sim->run, &sim->setting);
    watches_init(&sim->watches, &sim->setting.world);
    sim->record =
        (struct record){.run = &sim->run, .setting = &sim->setting, .watches = &sim->watches};
    sim->record.shop = (struct shop){.run = &sim->run, .setting = &sim->setting};
    sim->audit.record = &sim->record;
    sim->crash_odds = ONE_OF(&sim->run.rng, CRASH_ODDS);
    struct error error;
    sim->store = wraps_open_store(sim->setting.network.name, &error);
    if (!sim->store)
        run_fail(&sim->run, "%s", error.text);
}

void sim_clear(struct sim *sim)
{
    sim_stop(sim, false);
    if (sim->store)
        store_close(sim->store);
    audit_clear(&sim->audit);
    record_clear(&sim->record);
    watches_clear(&sim->watches);
    net_clear(&sim->net);
    setting_clear(&sim->setting);
    free(sim->traced.at);
}

static bool is_undisturbed(const struct sim *sim)
{
    const struct setting *setting = &sim->setting;
    const struct watch *wallet = sim->watches.at;
    return sim->engine && sim->is_synced && setting->config.mempool &&
           setting_is_truthful(setting) && sim->run.ms > sim->paused_until &&
           sim->run.unix_offset == sim->steady_offset &&
           sim->run.clock_error == sim->steady_error && sim->run.clock_error >= 0 &&
           watch_is_on(wallet) && net_is_linked(&sim->net, setting->nodes) &&
           !net_has_dead_link(&sim->net);
}

static void note_circumstances(struct sim *sim)
{
    struct run *run = &sim->run;
    struct tree *tree = &sim->setting.world.tree;
    for (; sim->dated < tree->payments.count; sim->dated++) {
        tree->payments.at[sim->dated]->made = MIN_OF(run_true_time(run), run_now(run).time);
        tree->payments.at[sim->dated]->made_ms = run->ms;
    }
    for (size_t i = 0; i < sim->watches.count; i++)
        if (!watch_is_on(&sim->watches.at[i]))
            sim->watches.at[i].off_ms = run->ms;
    sim->steady_ms = is_undisturbed(sim) ? MAX_OF(sim->steady_ms, sim->net.changed_ms) : run->ms;
    sim->steady_offset = run->unix_offset;
    sim->steady_error = run->clock_error;
    shop_pass(&sim->record.shop,
              (struct hearing){sim->engine && (run->ms >= sim->paused_until || sim->pause_is_lag),
                               net_has_dead_link(&sim->net),
                               run->ms >= sim->steady_ms + SECONDS(SETTLING_SECONDS)});
}

void sim_pause(struct sim *sim, int64_t until_ms)
{
    TRACE(&sim->run, "A PAUSE until %.3f", (double)until_ms / 1000);
    sim->paused_until = until_ms;
    sim->pause_is_lag = until_ms - sim->run.ms < SECONDS(7);
    note_circumstances(sim);
}

void sim_start(struct sim *sim)
{
    struct engine_config *config = &sim->setting.config;
    if (sim->engine || sim->run.failed)
        return;
    TRACE(&sim->run, "START with %s, gap %u%s%s", source_name(config->source), config->gap_limit,
          config->once ? ", once" : "", config->mempool ? "" : ", no mempool");
    rng_fill(&sim->run.rng, config->secret, sizeof config->secret);
    config->slice_matches = config->secret[0] % 4; /* as if the blocks were large */
    struct host host = net_host(&sim->net);
    struct error error;
    sim->engine = engine_create(config, sim->store, &host, run_now(&sim->run), &error);
    if (!EXPECT(&sim->run, sim->engine, "engine_create: %s", error.text))
        return;
    sim->outcome = ENGINE_RUNNING;
    sim->tip_work = sim->scanned = sim->checked = 0;
    sim->record.synced = sim->is_synced = false;
    sim->started_ms = sim->run.ms;
    sim_configure(sim);
    note_circumstances(sim);
}

static bool has_uncommitted_events(const struct sim *sim)
{
    return store_next_event(sim->store) - 1 > store_last_event(sim->store);
}

/* An item ends without an event, and a crash may undo that. */
static bool may_have_uncommitted_ending(const struct sim *sim)
{
    for (size_t i = 0; store_has_writes(sim->store) && i < sim->watches.count; i++)
        if (sim->watches.at[i].until && sim->watches.at[i].until <= run_now(&sim->run).time)
            return true;
    return false;
}

/* After each call into the engine. One that went on after its commit is audited at the next. */
static void read_commits(struct sim *sim)
{
    record_read(&sim->record, sim->store);
    if (sim->audited_commits == wraps_commits() || has_uncommitted_events(sim) ||
        may_have_uncommitted_ending(sim))
        return;
    sim->audited_commits = wraps_commits();
    audit_commit(&sim->audit, sim->engine);
}

void sim_commit(struct sim *sim)
{
    if (!engine_commit(sim->engine))
        run_fail(&sim->run, "engine_commit: %s", store_failure(sim->store));
    read_commits(sim);
}

void sim_stop(struct sim *sim, bool cleanly)
{
    if (!sim->engine)
        return;
    TRACE(&sim->run, "%s", cleanly ? "STOP" : "CRASH");
    net_reset(&sim->net, sim->engine);
    if (cleanly)
        sim_commit(sim);
    if (has_uncommitted_events(sim))
        run_reach(&sim->run, RARE_CRASH_LOST_EVENTS);
    engine_destroy(sim->engine);
    sim->engine = NULL;
    store_rollback(sim->store);
    record_read(&sim->record, sim->store);
    record_reread(&sim->record, sim->store);
    sim->crashes += !cleanly;
    note_circumstances(sim);
    for (size_t i = 0; !cleanly && i < sim->setting.node_count; i++)
        sim->setting.nodes[i].was_caught = false;
}

static void note_progress(struct sim *sim, const struct engine_status *status)
{
    if (sim->meeting && sim->scanned < sim->meeting && status->scanned >= sim->meeting - 1) {
        run_reach(&sim->run, RARE_COHORTS_MET);
        sim->meeting = 0;
    }
    if (sim->checked < sim->scanned && status->checked > sim->checked)
        run_reach(&sim->run, RARE_SECOND_OPINION);
    sim->scanned = status->scanned;
    sim->checked = status->checked;
}

static void check_status(struct sim *sim)
{
    struct engine_status status;
    engine_status(sim->engine, &status);
    note_progress(sim, &status);
    sim->is_synced = status.synced;
    const struct mined *tip = tree_block(&sim->setting.world.tree, &status.block);
    if (!tip || tip->work < sim->setting.minimum_work)
        return;
    if (EXPECT(&sim->run, tip->flaw == FLAW_NONE, "the tip is invalid, with flaw %d", tip->flaw) &&
        EXPECT(&sim->run, tip->work >= sim->tip_work, "the tip moved to a chain with less work"))
        sim->tip_work = tip->work;
}

static void step(struct sim *sim)
{
    struct run *run = &sim->run;
    sim->step_at = engine_step(sim->engine);
    sim->idle_steps = sim->step_at <= run->ms ? sim->idle_steps + 1 : 0;
    if (sim->idle_steps > MAX_IDLE_STEPS)
        run_fail(run, "the engine spins");
    check_status(sim);
    read_commits(sim);
    sim->outcome = engine_state(sim->engine);
    if (sim->outcome == ENGINE_RUNNING)
        return;
    bool timed_out =
        sim->outcome == ENGINE_FAILED && sim->setting.config.once && !store_failure(sim->store);
    if (sim->outcome != ENGINE_DONE) {
        TRACE(run, "the engine gives up: %s", engine_failure(sim->engine));
        if (!timed_out)
            run_fail(run, "the engine failed: %s", engine_failure(sim->engine));
    }
    bool among_strangers = sim->setting.config.connect_count == 0;
    if (sim->outcome == ENGINE_DONE && among_strangers && sim->checked < sim->scanned)
        run_fail(run, "`once` succeeded among strangers with block %u unchecked", sim->checked + 1);
    /* It has promised that all is committed. */
    sim_stop(sim, false);
    sim->crashes--;
}

/* One call into the engine, or a crash in its place. */
static void take_turn(struct sim *sim, bool has_news)
{
    struct run *run = &sim->run;
    if (!run->calm && sim->crash_odds && sim->crashes < MAX_CRASHES &&
        rng_below(&run->rng, sim->crash_odds) == 0) {
        sim_stop(sim, false);
        sim_start(sim);
        return;
    }
    if (++sim->calls > MAX_CALLS)
        run_fail(run, "the engine has no end of work");
    engine_set_clock(sim->engine, run_now(run));
    if (has_news && (sim->step_at > run->ms || chance(&run->rng, 40))) {
        net_deliver(&sim->net, sim->engine);
        sim->step_at = run->ms;
        sim->idle_steps = 0;
        read_commits(sim);
    } else {
        step(sim);
    }
}

uint32_t sim_pass_until(struct sim *sim, int64_t ms, uint32_t cases)
{
    struct run *run = &sim->run;
    int64_t end = run->ms + ms;
    run->just_reached = 0;
    while (!run->failed) {
        net_run_nodes(&sim->net);
        note_circumstances(sim);
        if (run->just_reached & cases)
            return run->just_reached & cases;
        int64_t news_at = sim->engine ? net_engine_due(&sim->net) : NEVER;
        int64_t turn_at = sim->engine ? MIN_OF(news_at, sim->step_at) : NEVER;
        turn_at = MAX_OF(turn_at, sim->paused_until);
        if (turn_at <= run->ms) {
            take_turn(sim, news_at <= run->ms);
            continue;
        }
        if (run->ms == end)
            break;
        int64_t next = MIN_OF(turn_at, net_nodes_due(&sim->net));
        run->ms = MAX_OF(run->ms, MIN_OF(next, end));
    }
    return 0;
}

void sim_pass(struct sim *sim, int64_t ms)
{
    sim_pass_until(sim, ms, 0);
}

void sim_finish_once(struct sim *sim)
{
    for (int waited = 0; sim->engine && !sim->run.failed; waited++) {
        sim_pass(sim, SECONDS(1));
        if (waited == LONGEST_ONCE_SECONDS)
            run_fail(&sim->run, "`once` neither ends nor times out");
    }
}

static void trace_payment(const struct run *run, const struct payment *payment, const char *place)
{
    struct hash parent = hash_load(payment->inputs[0].outpoint.b);
    run_print(run, "WORLD %.8s, from %.8s, is in %s", hash_show(&payment->txid).text,
              payment->coinbase ? "coinbase" : hash_show(&parent).text, place);
}

static void trace_world(struct sim *sim)
{
    const struct world *world = &sim->setting.world;
    for (size_t height = chain_move(&sim->traced, chain_tip(&world->chain));
         height < world->chain.count; height++) {
        const payment_list *payments = &world->chain.at[height]->payments;
        char *place = xformat("block %zu", height);
        for (size_t i = 0; i < payments->count; i++)
            if (list_has(&world->confirmed, payments->at[i]))
                trace_payment(&sim->run, payments->at[i], place);
        free(place);
    }
    for (size_t i = 0; i < world->mempool.count; i++)
        trace_payment(&sim->run, world->mempool.at[i], "the mempool");
}

void sim_spread_news(struct sim *sim)
{
    const block_list *chain = &sim->setting.world.chain;
    if (sim->run.tracing)
        trace_world(sim);
    note_circumstances(sim);
    shop_notice(&sim->record.shop);
    for (size_t depth = 1; depth <= MIN_OF(chain->count, 12); depth++)
        run_admit_time(&sim->run, header_time(&chain->at[chain->count - depth]->header));
    for (size_t i = 0; i < sim->setting.node_count; i++)
        node_notice(&sim->setting.nodes[i]);
}

static void list_item(struct sim *sim, struct item_list *items, const struct watch *watch)
{
    struct error error;
    char *label = xformat("%u", watch->label);
    if (!item_list_add(items, watch->text, label, &sim->setting.network, &error))
        run_fail(&sim->run, "%s", error.text);
    free(label);
}

static void begin_command(struct sim *sim, const char *name, const struct watch *watch,
                          struct since since)
{
    TRACE(&sim->run, "%s %s since kind %d, %" PRId64, name, watch->text, (int)since.kind,
          since.value);
    engine_set_clock(sim->engine, run_now(&sim->run));
}

static void end_command(struct sim *sim, bool done, struct item_list *items,
                        const struct error *error)
{
    if (!done)
        run_fail(&sim->run, "a command was refused: %s", error->text);
    item_list_clear(items);
    read_commits(sim);
    sim->step_at = sim->run.ms;
}

void sim_configure(struct sim *sim)
{
    struct item_list items = {0};
    sim_commit(sim); /* what was found so far is judged by the old set */
    for (size_t i = 0; i < sim->watches.count; i++) {
        struct watch *watch = &sim->watches.at[i];
        watch->configured = watch->listed;
        if (watch->listed) {
            begin_command(sim, "CONFIGURE", watch, sim->since);
            list_item(sim, &items, watch);
            watch_note_since(watch, sim->since);
        }
    }
    struct error error;
    end_command(sim, engine_configure(sim->engine, &items, sim->since, &error), &items, &error);
}

void sim_watch(struct sim *sim, struct watch *watch, struct since since, int64_t until)
{
    struct item_list items = {0};
    struct error error;
    if (watch->until)
        sim_commit(sim); /* it may have just ended */
    begin_command(sim, "WATCH", watch, since);
    list_item(sim, &items, watch);
    watch_note_since(watch, since);
    watch->added = true;
    watch->until = until;
    end_command(sim, engine_watch(sim->engine, &items, since, until, &error), &items, &error);
}

void sim_unwatch(struct sim *sim, struct watch *watch)
{
    struct item_list items = {0};
    struct error error;
    sim_commit(sim);
    watch->until = 0;
    begin_command(sim, "UNWATCH", watch, (struct since){0});
    list_item(sim, &items, watch);
    watch->added = watch->configured = false;
    end_command(sim, engine_unwatch(sim->engine, &items, &error), &items, &error);
}

void sim_rescan(struct sim *sim, struct watch *watch, struct since since)
{
    struct item_list items = {0};
    struct error error;
    begin_command(sim, "RESCAN", watch, since);
    list_item(sim, &items, watch);
    watch_note_since(watch, since);
    end_command(sim, engine_rescan(sim->engine, items.at, NO_WALLET, since, &error), &items,
                &error);
}

void sim_relabel(struct sim *sim, struct watch *watch)
{
    struct item_list items = {0};
    struct error error;
    sim_commit(sim);
    begin_command(sim, "RELABEL", watch, (struct since){0});
    watch->label++;
    list_item(sim, &items, watch);
    end_command(sim, engine_relabel(sim->engine, items.at, NO_WALLET, items.at->label, &error),
                &items, &error);
}
