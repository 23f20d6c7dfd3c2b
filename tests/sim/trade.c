#include "sim/trade.h"

#include "sim/dice.h"

#include <stdlib.h>

enum { FURTHEST_RETURN = 25 };

struct owner trade_recipient(struct world *world)
{
    struct rng *rng = world->rng;
    if (chance(rng, 50))
        return (struct owner){true, BRANCHES, roll(rng, 0, chance(rng, 50) ? 1 : PLAIN_COUNT - 1)};
    uint32_t branch = chance(rng, 25);
    uint32_t next = world->next_index[branch];
    uint32_t index = next + world->gap_limit - 1;
    if (chance(rng, 60))
        index = roll(rng, chance(rng, 70) ? next : 0, index);
    else if (chance(rng, 15))
        index += roll(rng, 1, 2);
    index = MIN_OF(index, DERIVED_COUNT - 1);
    /* An address past the gap leaves `next` alone, so that later payments can reach it. */
    if (index >= next && index < next + world->gap_limit)
        world->next_index[branch] = index + 1;
    return (struct owner){true, branch, index};
}

static void pay_us(struct world *world, struct payment *draft)
{
    struct owner recipient = trade_recipient(world);
    payment_pay(draft, world->cast, recipient, roll(world->rng, 1, 100000000));
}

static const struct payment *finish(struct world *world, struct payment *draft)
{
    if (draft->input_count == 0)
        payment_spend_outside(draft, world->rng);
    if (draft->output_count == 0)
        payment_pay_stranger(draft, world->rng);
    return tree_add_payment(&world->tree, draft, world->rng);
}

const struct payment *trade_between_strangers(struct world *world)
{
    struct payment draft = {0};
    return finish(world, &draft);
}

const struct payment *trade_in_bulk(struct world *world)
{
    return finish(world, &(struct payment){.bulky = true});
}

const struct payment *trade_payment(struct world *world)
{
    struct payment draft = {0};
    if (chance(world->rng, 40))
        payment_pay_stranger(&draft, world->rng);
    do
        pay_us(world, &draft);
    while (draft.output_count < MAX_OUTPUTS && chance(world->rng, 25));
    return finish(world, &draft);
}

const struct payment *trade_rival(struct world *world, const struct payment *victim, bool pays_us)
{
    struct payment draft = {.input_count = 1};
    draft.inputs[0] = victim->inputs[rng_below(world->rng, victim->input_count)];
    if (pays_us)
        pay_us(world, &draft);
    return finish(world, &draft);
}

static bool is_immature(const struct world *world, const struct payment *payment)
{
    for (size_t depth = 1; payment->coinbase && depth <= COINBASE_MATURITY; depth++)
        if (depth <= world->chain.count &&
            world->chain.at[world->chain.count - depth]->payments.at[0] == payment)
            return true;
    return false;
}

/* Adds an unspent coin, the cast's or a stranger's, as an input. Recent ones are likelier. */
static void spend_coin(struct world *world, struct payment *draft, bool ours)
{
    size_t confirmed = world->confirmed.count;
    for (size_t i = confirmed + world->mempool.count; i-- > 0;) {
        const struct payment *parent =
            i < confirmed ? world->confirmed.at[i] : world->mempool.at[i - confirmed];
        uint32_t vout = roll(world->rng, 0, parent->output_count - 1);
        const struct output *coin = &parent->outputs[vout];
        struct outpoint outpoint = outpoint_of(&parent->txid, vout);
        if (coin->owner.known == ours && coin->script[0] != 0x6a && chance(world->rng, 50) &&
            !is_immature(world, parent) && !world_spends(world, &outpoint)) {
            payment_spend(draft, parent, vout);
            return;
        }
    }
}

static void sweep(struct world *world)
{
    struct payment draft = {0};
    do
        spend_coin(world, &draft, true);
    while (chance(world->rng, 25));
    payment_pay_stranger(&draft, world->rng);
    if (chance(world->rng, 30))
        pay_us(world, &draft);
    world_relay(world, finish(world, &draft));
}

static void pay_through_ancestors(struct world *world)
{
    const struct payment *parent = trade_between_strangers(world);
    world_relay(world, parent);
    for (uint32_t left = roll(world->rng, 1, 2); left > 0; left--) {
        struct payment draft = {0};
        payment_spend(&draft, parent, 0);
        if (left == 1)
            pay_us(world, &draft);
        parent = finish(world, &draft);
        world_relay(world, parent);
    }
}

static void leave_marks(struct world *world)
{
    struct payment draft = {0};
    if (chance(world->rng, 50))
        spend_coin(world, &draft, chance(world->rng, 50));
    payment_spend_outside(&draft, world->rng);
    if (chance(world->rng, 50)) {
        struct input *input = &draft.inputs[draft.input_count - 1];
        input->watched_signature = true;
        if (world->palette != PALETTE_WHOLE)
            input->place = SIGNED_IN_SCRIPT;
    }
    if (chance(world->rng, 30))
        pay_us(world, &draft);
    if (chance(world->rng, 60))
        payment_note(&draft, chance(world->rng, 70) ? CAST_NOTE : CAST_OTHER_NOTE);
    world_relay(world, finish(world, &draft));
}

static void replace(struct world *world)
{
    if (world->mempool.count == 0)
        return;
    const struct payment *victim = ANY_IN(world->rng, world->mempool);
    world_relay(world, trade_rival(world, victim, chance(world->rng, 40)));
}

/* The same payment again, as with a higher fee. */
static void bump(struct world *world)
{
    if (world->mempool.count == 0)
        return;
    struct payment draft = *ANY_IN(world->rng, world->mempool);
    draft.raw = draft.stripped = (struct buf){0};
    world_relay(world, finish(world, &draft));
}

/* Brings back a transaction that was replaced, if it is still valid. */
static void revive(struct world *world)
{
    size_t count = world->tree.payments.count;
    for (size_t tries = 0; count > 0 && tries < 8; tries++) {
        const struct payment *payment =
            world->tree.payments.at[count - 1 - rng_below(world->rng, MIN_OF(count, 20))];
        if (world_accepts(world, payment)) {
            world_relay(world, payment);
            return;
        }
    }
}

static void pay(struct world *world)
{
    world_relay(world, trade_payment(world));
}

static void pay_and_sweep(struct world *world)
{
    pay(world);
    sweep(world);
}

void trade_at_random(struct world *world)
{
    static void (*const KINDS[])(struct world *) = {
        pay,     pay,     pay,  pay_and_sweep, sweep,      sweep, sweep, pay_through_ancestors,
        replace, replace, bump, revive,        leave_marks};
    uint32_t kind = roll(world->rng, 0, COUNT_OF(KINDS) - 1);
    KINDS[world->shunned >> kind & 1 ? 0 : kind](world);
}

void trade_for_blocks(struct world *world, uint32_t count)
{
    struct rng *rng = world->rng;
    uint32_t busy_blocks = roll(rng, 5, count > 100 ? 50 : 25);
    uint32_t busy_percent = roll(rng, 10, 70);
    for (uint32_t i = 0, sweep_at = UINT32_MAX; i < count; i++) {
        if (i == sweep_at) {
            sweep(world);
            world_mine(world, 100, false);
            continue;
        }
        if (rng_below(rng, count) >= busy_blocks) {
            world_mine_empty(world);
            continue;
        }
        /* Near enough to be asked for before the coin is known. */
        sweep_at = i + roll(rng, 1, chance(rng, 50) ? 2 : 24);
        if (chance(rng, 50))
            world_relay(world, trade_payment(world));
        while (chance(rng, busy_percent))
            trade_at_random(world);
        world_mine(world, 85, chance(rng, 25));
    }
}

static const struct mined *fork_point(struct world *world)
{
    if (world->lost_tips.count > 0 && chance(world->rng, 25)) {
        const struct mined *lost = ANY_IN(world->rng, world->lost_tips);
        if (lost->height + FURTHEST_RETURN > chain_tip(&world->chain)->height &&
            chain_has(&world->chain, ancestor_at(lost, world->floor)))
            return lost;
    }
    uint32_t height = chain_tip(&world->chain)->height;
    uint32_t depth = roll(world->rng, 1, chance(world->rng, 75) ? 3 : 12);
    return world->chain.at[height - MIN_OF(depth, height - world->floor)];
}

void trade_reorg(struct world *world)
{
    static const uint32_t EASY_PERCENT[] = {0, 0, 30, 80};
    uint64_t work_to_beat = chain_tip(&world->chain)->work;
    uint32_t easy_percent = ONE_OF(world->rng, EASY_PERCENT);
    uint32_t included_percent = roll(world->rng, 0, 100);
    world_switch(world, fork_point(world));
    while (chance(world->rng, 40))
        replace(world);
    while (chain_tip(&world->chain)->work <= work_to_beat) {
        if (chance(world->rng, 30))
            trade_at_random(world);
        world_mine(world, included_percent, chance(world->rng, easy_percent));
    }
}

const struct mined *trade_private_fork(struct world *world, const struct mined *parent,
                                       uint32_t length, enum flaw flaw)
{
    bool valid = flaw == FLAW_NONE;
    for (uint32_t i = 0; i < length; i++) {
        struct block_plan plan = {.parent = parent, .flaw = i == 0 ? flaw : FLAW_NONE};
        plan.time = world_next_time(world, parent, valid);
        ARRAY_PUSH(&plan.payments, trade_payment(world));
        const struct mined *block = tree_mine(&world->tree, &plan, world->rng);
        free(plan.payments.at);
        if (valid && block->work >= chain_tip(&world->chain)->work)
            break;
        parent = block;
    }
    return parent;
}
