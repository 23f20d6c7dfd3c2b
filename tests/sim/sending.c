#include "sim/sending.h"

#include "sim/actions.h"
#include "sim/post.h"
#include "sim/trade.h"
#include "spv/engine/sending.h"
#include "spv/store/events.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    COIN_SATS = 1000000,
    FEE_SATS = 5000,
    SETTLE_SECONDS = 30,
    GIVE_UP_SECONDS = 700,
    /* One round has three carriers, so with these it has an honest one. */
    MOST_SWALLOWERS = 2,
    FEWEST_SPARES = 6,
    MOST_OFFERS = 18, /* of one that never comes back, in one run */
};

/* The scan takes eight strangers, and those cannot carry. */
static void add_strangers(struct setting *setting)
{
    const struct node *model = setting->nodes;
    size_t count = setting->node_count + SPARE_NODES;
    for (size_t i = setting->node_count; i < count; i++) {
        struct node *node = &setting->nodes[i];
        *node = (struct node){model->run,
                              model->world,
                              model->network,
                              model->fp_rate,
                              i,
                              i,
                              model->endpoint,
                              .services = model->services,
                              .latency = model->latency,
                              .lag = model->lag,
                              .neighbours = setting->nodes};
        snprintf(node->endpoint.host, sizeof node->endpoint.host, "10.%zu.0.1", i);
        setting->endpoints[i] = node->endpoint;
        node_start(node);
    }
    setting->node_count = count;
    for (size_t i = 0; i < count; i++)
        setting->nodes[i].neighbour_count = count;
}

/* A payment's sequences and signatures are its salt. As a real one's, they must not read as a lock
 * or as a witness program, whose second byte gives the size of the rest. */
static bool is_fit_salt(uint64_t salt)
{
    return salt >> 31 & 1 && (uint8_t)(salt >> 8) != sizeof salt - 2;
}

/* The salt is drawn next. */
static const struct payment *sign(struct world *world, struct payment draft, int64_t sats)
{
    draft.outputs[0].sats = sats;
    for (struct rng next = *world->rng; !is_fit_salt(rng_next(&next));)
        *world->rng = next;
    return tree_add_payment(&world->tree, &draft, world->rng);
}

/* From the first output of `parent`, or else from outside. It pays the cast or a stranger. */
static const struct payment *write_payment(struct world *world, const struct payment *parent)
{
    struct payment draft = {0};
    if (parent)
        payment_spend(&draft, parent, 0);
    else
        payment_spend_outside(&draft, world->rng);
    if (chance(world->rng, 40))
        payment_pay(&draft, world->cast, trade_recipient(world), 0);
    else
        payment_pay_stranger(&draft, world->rng);
    return sign(world, draft, parent ? parent->outputs[0].sats - FEE_SATS : COIN_SATS);
}

static void hand_over(struct post *post, const struct payment *parent,
                      const struct payment *payment, enum defect defect)
{
    struct sim *sim = post->sim;
    const struct payment *first = parent ? parent : payment;
    const struct span given[] = {buf_span(&first->raw), buf_span(&payment->raw)};
    struct hash txids[MAX_SENT_TOGETHER];
    struct error refusal;
    int64_t now = run_now(&sim->run).time;
    TRACE(&sim->run, "SEND %.8s with defect %d", hash_show(&payment->txid).text, defect);
    engine_set_clock(sim->engine, run_now(&sim->run));
    if (!EXPECT(&sim->run, engine_send(sim->engine, given, parent ? 2 : 1, txids, &refusal),
                "sending was refused: %s", refusal.text))
        return;
    if (parent)
        post->letters[post->count++] = (struct letter){parent, NULL, DEFECT_CHEAP, .created = now,
                                                       .unix_offset = sim->run.unix_offset};
    post->letters[post->count++] = (struct letter){payment, parent, defect, .created = now,
                                                   .unix_offset = sim->run.unix_offset};
    sim->step_at = sim->run.ms;
    if (chance(&sim->run.rng, 15))
        act_crash(sim);
}

static struct world *world_of(const struct post *post)
{
    return &post->sim->setting.world;
}

static void send_plain(struct post *post)
{
    hand_over(post, NULL, write_payment(world_of(post), NULL), DEFECT_NONE);
}

static void send_invalid(struct post *post)
{
    hand_over(post, NULL, write_payment(world_of(post), NULL), DEFECT_INVALID);
}

static void send_package(struct post *post)
{
    const struct payment *parent = write_payment(world_of(post), NULL);
    hand_over(post, parent, write_payment(world_of(post), parent), DEFECT_NONE);
}

static void send_own_coin(struct post *post)
{
    struct world *world = world_of(post);
    const struct watch *watch = watches_any_script(&post->sim->watches);
    if (!watch)
        return;
    struct payment draft = {0};
    payment_spend_outside(&draft, world->rng);
    payment_pay(&draft, world->cast, watch->owner, 0);
    const struct payment *coin = sign(world, draft, COIN_SATS);
    world_relay(world, coin);
    world_mine(world, 100, false);
    sim_spread_news(post->sim);
    sim_pass(post->sim, SECONDS(SETTLE_SECONDS));
    hand_over(post, NULL, write_payment(world, coin), DEFECT_NONE);
}

/* Another wallet has sent it already, so no node asks for it or announces it again. */
static void send_known(struct post *post)
{
    const struct payment *payment = write_payment(world_of(post), NULL);
    world_relay(world_of(post), payment);
    sim_spread_news(post->sim);
    sim_pass(post->sim, SECONDS(SETTLE_SECONDS));
    hand_over(post, NULL, payment, DEFECT_NONE);
}

static struct letter *any_letter(struct post *post)
{
    return &post->letters[rng_below(&post->sim->run.rng, post->count)];
}

static void abandon(struct post *post)
{
    struct sim *sim = post->sim;
    struct letter *letter = any_letter(post);
    TRACE(&sim->run, "ABANDON %.8s", hash_show(&letter->payment->txid).text);
    engine_set_clock(sim->engine, run_now(&sim->run));
    bool is_replaced = engine_send_state(sim->engine, &letter->payment->txid) == SEND_REPLACED;
    letter->is_abandoned |= engine_abandon(sim->engine, &letter->payment->txid, &(struct error){0});
    if (is_replaced && !letter->is_abandoned)
        run_fail(&sim->run, "one that is replaced cannot be abandoned");
    sim->step_at = sim->run.ms;
}

static void outbid(struct post *post)
{
    world_relay(world_of(post), trade_rival(world_of(post), any_letter(post)->payment, false));
    post_check(post);
    world_mine(world_of(post), 100, false);
    sim_spread_news(post->sim);
}

static void mine(struct post *post)
{
    act_mine(post->sim);
}

static void reorg(struct post *post)
{
    act_reorg(post->sim);
}

static void restart(struct post *post)
{
    struct sim *sim = post->sim;
    sim_stop(sim, chance(&sim->run.rng, 50));
    sim->setting.config.source = setting_pick_source(&sim->setting, &sim->run.rng);
    sim->setting.config.mempool = chance(&sim->run.rng, 70);
    sim_start(sim);
}

static void lose_all_peers(struct post *post)
{
    for (size_t i = 0; i < post->sim->setting.node_count; i++)
        net_cut(&post->sim->net, &post->sim->setting.nodes[i]);
}

static void pass_checking(struct post *post, int64_t seconds)
{
    for (; seconds >= 0 && !post->sim->run.failed; seconds -= 5) {
        post_check(post);
        sim_pass(post->sim, roll(&post->sim->run.rng, seconds ? 5000 : 0, 5000));
    }
}

static bool has_enough_carriers(const struct post *post)
{
    const struct setting *setting = &post->sim->setting;
    size_t spares = 0;
    for (size_t i = 0; i < setting->node_count; i++)
        spares += !post->nodes[i].has_scanned && !post->nodes[i].has_listened;
    return setting->config.connect_count > 0 || spares >= FEWEST_SPARES;
}

static bool was_warned_of(const struct sim *sim, const struct payment *payment)
{
    bool found = false;
    for (int64_t id = store_last_event(sim->store); id > 0 && !found; id--) {
        char *event = store_event(sim->store, id);
        found = strstr(event, "\"not_relayed\"") && strstr(event, hash_show(&payment->txid).text);
        free(event);
    }
    return found;
}

static enum send_state state_of(const struct post *post, const struct letter *letter)
{
    return engine_send_state(post->sim->engine, &letter->payment->txid);
}

static bool has_rival(const payment_list *list, const struct payment *payment)
{
    for (size_t i = 0; i < list->count; i++)
        if (payments_conflict(list->at[i], payment))
            return true;
    return false;
}

/* Whether nothing but the engine could have kept it from the network. */
static bool is_unhindered(const struct post *post, const struct letter *letter)
{
    const struct tree *tree = &world_of(post)->tree;
    const struct payment *parent = letter->payment->inputs[0].parent;
    for (size_t i = 0; i < tree->payments.count; i++)
        if (payment_undoes(tree->payments.at[i], letter->payment))
            return false;
    return letter->defect == DEFECT_NONE && !letter->is_abandoned && !letter->was_overtaken &&
           has_enough_carriers(post) &&
           (letter->parent ? !letter[-1].is_abandoned
                           : !parent || list_has(&world_of(post)->confirmed, parent));
}

/* SEND_UNKNOWN where several states would be right. */
static enum send_state state_owed(const struct post *post, const struct letter *letter)
{
    const struct world *world = world_of(post);
    if (list_has(&world->confirmed, letter->payment))
        return letter->is_followed ? SEND_CONFIRMED : SEND_UNKNOWN;
    if (has_rival(&world->confirmed, letter->payment))
        return letter->is_followed ? SEND_REPLACED : SEND_UNKNOWN;
    if (is_unhindered(post, letter))
        return SEND_RELAYED;
    if (state_of(post, letter) == SEND_REPLACED)
        return SEND_UNKNOWN;
    if (letter->is_abandoned)
        return SEND_ABANDONED;
    return letter->sent && !letter->was_accepted ? SEND_FAILED : SEND_UNKNOWN;
}

static void judge(struct post *post)
{
    struct sim *sim = post->sim;
    for (const struct letter *letter = post->letters; letter < post->letters + post->count;
         letter++) {
        const struct hash_text name = hash_show(&letter->payment->txid);
        enum send_state state = state_of(post, letter);
        enum send_state owed = state_owed(post, letter);
        if (owed && state != owed)
            run_fail(&sim->run, "%.8s is %s, not %s", name.text, send_state_name(state),
                     send_state_name(owed));
        if (owed == SEND_RELAYED && !list_has(&world_of(post)->mempool, letter->payment))
            run_fail(&sim->run, "%.8s was not offered again", name.text);
        if (state == SEND_FAILED && !was_warned_of(sim, letter->payment))
            run_fail(&sim->run, "%.8s failed without a warning", name.text);
    }
}

static void reorg_an_empty_block(struct post *post)
{
    struct world *world = world_of(post);
    const struct mined *fork = chain_tip(&world->chain);
    world_mine_empty(world);
    sim_spread_news(post->sim);
    sim_pass(post->sim, SECONDS(SETTLE_SECONDS));
    uint64_t work = chain_tip(&world->chain)->work;
    world_switch(world, fork);
    while (chain_tip(&world->chain)->work <= work)
        world_mine_empty(world);
    sim_spread_news(post->sim);
}

static void wait_for_hours(struct post *post)
{
    sim_pass(post->sim, SECONDS(post->sim->setting.config.connect_count ? 1800 : 6 * 3600));
}

/* Nothing is offered until there is a cause, and then all that was relayed. */
static void try_eviction(struct post *post)
{
    static void (*const CAUSES[])(struct post *) = {restart,
                                                    restart,
                                                    lose_all_peers,
                                                    lose_all_peers,
                                                    reorg_an_empty_block,
                                                    reorg_an_empty_block,
                                                    wait_for_hours};
    struct sim *sim = post->sim;
    TRACE(&sim->run, "THE MEMPOOLS ARE EMPTIED");
    world_of(post)->mempool.count = 0;
    sim_spread_news(sim);
    sim_pass(sim, SECONDS(5));
    void (*cause)(struct post *) = ONE_OF(&sim->run.rng, CAUSES);
    if (cause == lose_all_peers) {
        act_eclipse(sim);
        sim_pass(sim, SECONDS(5));
        act_end_outages(sim);
    } else {
        cause(post);
    }
    pass_checking(post, 5LL * SETTLE_SECONDS);
    judge(post);
}

static void try_expiry(struct post *post)
{
    act_sleep_for_weeks(post->sim);
    world_mine_empty(world_of(post));
    sim_spread_news(post->sim);
    if (chance(&post->sim->run.rng, 50))
        restart(post);
    pass_checking(post, 3LL * SETTLE_SECONDS);
    for (size_t i = 0; i < post->count; i++)
        if (state_of(post, &post->letters[i]) <= SEND_RELAYED)
            run_fail(&post->sim->run, "a letter is still being sent after two weeks");
}

/* One that no node takes is shown to a few of them, at growing pauses, and then to none. */
static void try_thrift(struct post *post)
{
    const struct letter *letter = &post->letters[post->count];
    uint32_t crashes = post->sim->crashes;
    send_invalid(post);
    pass_checking(post, GIVE_UP_SECONDS);
    /* The ten minutes count from when a node was first given it, however long that took. */
    int64_t left = letter->sent + RETURN_SECONDS + SETTLE_SECONDS - run_now(&post->sim->run).time;
    if (left > 0)
        pass_checking(post, (int)left);
    if (post->sim->crashes == crashes && has_enough_carriers(post) &&
        (letter->offers < 2 || letter->offers > MOST_OFFERS))
        run_fail(&post->sim->run, "one that never came back was offered %u times", letter->offers);
}

static void play(struct post *post)
{
    static void (*const SENDS[])(struct post *) = {send_plain, send_own_coin, send_package,
                                                   send_known, send_invalid};
    static void (*const MISHAPS[])(struct post *) = {abandon, outbid,  mine,    mine,
                                                     reorg,   restart, restart, lose_all_peers};
    static const uint32_t PAUSES[] = {0, 0, 5, 30};
    struct sim *sim = post->sim;
    struct rng *rng = &sim->run.rng;
    sim->run.calm = false;
    sim->crashes = post->crashes = 0;
    for (uint32_t left = roll(rng, 1, 8); left > 0 && !sim->run.failed; left--) {
        if (post->count == 0 || chance(rng, 35))
            ONE_OF(rng, SENDS)(post);
        else
            ONE_OF(rng, MISHAPS)(post);
        pass_checking(post, ONE_OF(rng, PAUSES));
    }
    sim->run.calm = true;
}

void sending_try(struct sim *sim)
{
    struct rng *rng = &sim->run.rng;
    struct setting *setting = &sim->setting;
    struct post post;
    TRACE(&sim->run, "SENDING");
    sim_stop(sim, true);
    if (!setting->config.connect_count)
        add_strangers(setting);
    post_begin(&post, sim);
    for (size_t i = 0; i < setting->node_count; i++)
        setting->nodes[i].drops_left = 0;
    for (uint32_t left = roll(rng, 0, MOST_SWALLOWERS); left > 0; left--)
        post.nodes[rng_below(rng, setting->node_count)].swallows = true;
    post.nodes[0].swallows = false;
    sim_start(sim);
    sim_pass(sim, SECONDS(chance(rng, 20) ? 0 : SETTLE_SECONDS));
    play(&post);
    if (!sim->run.failed)
        try_thrift(&post);
    if (!sim->run.failed)
        judge(&post);
    if (!sim->run.failed)
        try_eviction(&post);
    if (!sim->run.failed && chance(rng, 30))
        try_expiry(&post);
    sim_stop(sim, true);
    post_end(&post);
}
