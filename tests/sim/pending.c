#include "sim/pending.h"

#include "sim/trade.h"

#include <stdlib.h>

/* Enough for a node's lag, its trickle and the fetching of two ancestors. */
enum { RELAY_SECONDS = 45 };

bool pending_are_decided(const struct record *record, struct error *why)
{
    const payment_list *confirmed = &record->setting->world.confirmed;
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct entry *entry = &record->entries.at[i];
        for (size_t k = 0; entry->state == STATE_SEEN && k < confirmed->count; k++)
            if (!entry->was_contested && payments_conflict(entry->match.payment, confirmed->at[k]))
                return FAIL(why, "%s is still seen, but %.8s was mined",
                            match_show(&entry->match).text,
                            hash_show(&confirmed->at[k]->txid).text);
    }
    return true;
}

static bool is_owed(const struct record *record, const struct match *match)
{
    if (!watch_is_on(match->watch) || match->watch->kind != ITEM_SCRIPT || !match_is_real(match))
        return false;
    if (match->kind == MATCH_RECEIVE)
        return true;
    const struct input *input = &match->payment->inputs[match->place];
    const struct entry *receipt = record_find(
        record, &(struct match){match->watch, input->parent, MATCH_RECEIVE, input->vout});
    return receipt && (receipt->state == STATE_SEEN || state_is_mined(receipt->state));
}

static bool is_reported(const struct record *record, struct match match, struct error *why)
{
    /* A transaction that has lost once is not brought back on a peer's word. */
    for (size_t i = 0; i < record->entries.count; i++)
        if (record->entries.at[i].match.payment == match.payment &&
            record->entries.at[i].state == STATE_REPLACED)
            return true;
    for (match.kind = MATCH_RECEIVE; match.kind <= MATCH_SPEND; match.kind++)
        for (match.place = 0; match.place < MAX_OUTPUTS; match.place++)
            if (is_owed(record, &match) && !record_find(record, &match))
                return FAIL(why, "%s waits unseen", match_show(&match).text);
    return true;
}

bool pending_are_reported(const struct record *record, struct error *why)
{
    const payment_list *mempool = &record->setting->world.mempool;
    for (size_t i = 0; i < mempool->count; i++)
        for (size_t k = 0; k < record->watches->count; k++)
            if (!is_reported(
                    record,
                    (struct match){.watch = &record->watches->at[k], .payment = mempool->at[i]},
                    why))
                return false;
    return true;
}

static const struct watch *any_script(const struct watches *watches)
{
    for (size_t i = 0; i < watches->count; i++)
        if (watches->at[i].kind == ITEM_SCRIPT && watch_is_on(&watches->at[i]))
            return &watches->at[i];
    return NULL;
}

/* Relays up to two strangers' transactions and then a payment, each spending the one before. */
static payment_list relay_lineage(struct sim *sim, struct owner recipient)
{
    struct world *world = &sim->setting.world;
    payment_list lineage = {0};
    for (uint32_t left = roll(world->rng, 1, 3); left > 0; left--) {
        struct payment draft = {0};
        if (lineage.count > 0)
            payment_spend(&draft, lineage.at[lineage.count - 1], 0);
        else
            payment_spend_outside(&draft, world->rng);
        if (left > 1)
            payment_pay_stranger(&draft, world->rng);
        else
            payment_pay(&draft, world->cast, recipient, 5000);
        ARRAY_PUSH(&lineage, tree_add_payment(&world->tree, &draft, world->rng));
        world_relay(world, lineage.at[lineage.count - 1]);
    }
    return lineage;
}

/* Lets the news spread, and gives the match's entry if it is then in that state. */
static const struct entry *expect_state(struct sim *sim, const struct match *match,
                                        enum state state)
{
    sim_spread_news(sim);
    sim_pass(sim, SECONDS(RELAY_SECONDS));
    const struct entry *entry = record_find(&sim->record, match);
    bool reached = EXPECT(&sim->run, entry && entry->state == state, "%s was not %s",
                          match_show(match).text, state_name(state));
    return reached ? entry : NULL;
}

static void expect_replaced(struct sim *sim, const struct match *match, const struct payment *rival,
                            bool mined)
{
    const struct entry *entry = expect_state(sim, match, STATE_REPLACED);
    if (entry && (entry->by != rival || entry->by_is_mined != mined))
        run_fail(&sim->run, "%s has a wrong `by` or `mined`", match_show(match).text);
}

void pending_try_replacement(struct sim *sim)
{
    struct world *world = &sim->setting.world;
    const struct watch *watch = any_script(&sim->watches);
    if (!watch)
        return;
    TRACE(&sim->run, "A PAYMENT TO REPLACE");
    payment_list lineage = relay_lineage(sim, watch->owner);
    struct match match = {watch, lineage.at[lineage.count - 1], MATCH_RECEIVE, 0};
    const struct payment *rival = trade_rival(world, ANY_IN(world->rng, lineage), false);
    free(lineage.at);
    if (!expect_state(sim, &match, STATE_SEEN))
        return;
    bool while_stopped = chance(world->rng, 30);
    if (while_stopped)
        sim_stop(sim, false);
    world_relay(world, rival);
    if (!while_stopped && chance(world->rng, 50))
        expect_replaced(sim, &match, rival, false);
    world_mine(world, 100, false);
    sim_start(sim);
    expect_replaced(sim, &match, rival, true);
}
