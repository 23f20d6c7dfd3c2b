#include "durations.h"
#include "pass.h"

/* Disputes are settled one by one, since the first may show who is lying. */
static bool lacks_whole(const struct pass *pass, uint32_t height, const struct tally *tally)
{
    return tally->needs_whole && !tally->whole_expected &&
           (!tally->disputed || height == pass->task.head);
}

static bool lacks_answer(const struct pass *pass, uint32_t height, const struct tally *tally)
{
    return !pass_skips(pass, height) && !tally->vouched_expected &&
           (!tally->content_expected || tally->expected.count < pass->scanner->config.quorum);
}

static bool lacks_anything(const struct pass *pass, uint32_t height)
{
    struct tally tally = pass_tally(pass, height);
    return lacks_whole(pass, height, &tally) || lacks_answer(pass, height, &tally);
}

static bool has_asked(const struct pass *pass, const struct supplier *supplier, uint32_t height,
                      enum request_kind kind)
{
    for (const struct request *r = *pass_slot(pass, height); r; r = r->next_in_slot)
        if (r->supplier == supplier && r->kind == kind && request_counts(pass, r))
            return true;
    return false;
}

static bool sends_whole_blocks(const struct pass *pass, const struct supplier *supplier)
{
    return peer_offers(supplier->peer, pass->scanner->whole->services);
}

/* The peer that served a filter should not also learn that it matched. */
static bool is_second_best(const struct pass *pass, const struct supplier *supplier,
                           uint32_t height)
{
    return has_asked(pass, supplier, height, KIND_CONTENT) ||
           supplier_hangs_up(supplier, pass->scanner->whole->id);
}

static bool should_send_whole(const struct pass *pass, const struct supplier *supplier,
                              uint32_t height)
{
    if (!sends_whole_blocks(pass, supplier) || has_asked(pass, supplier, height, KIND_WHOLE))
        return false;
    if (!is_second_best(pass, supplier, height))
        return true;
    size_t cursor = 0;
    for (const struct supplier *other; (other = supplier_next(pass->scanner, &cursor));)
        if (sends_whole_blocks(pass, other) && other->pace.health == HEALTH_GOOD &&
            !is_second_best(pass, other, height) &&
            (peer_has_block(other->peer, height) ||
             supplier_is_catching_up(other, TIP_PATIENCE_MS)))
            return false;
    return !pool_is_settling(pass->scanner->pool);
}

static struct request *ask_one(struct pass *pass, struct supplier *supplier, uint32_t height,
                               bool usable)
{
    struct tally tally = pass_tally(pass, height);
    if (lacks_whole(pass, height, &tally) && should_send_whole(pass, supplier, height))
        return pass->scanner->whole->ask(pass, supplier, height, &tally);
    bool adds = !tally.content_expected || !groups_hold(&tally.expected, supplier->group);
    if (!usable || !lacks_answer(pass, height, &tally) || !adds ||
        has_asked(pass, supplier, height, KIND_CONTENT) ||
        (tally.content_expected && !tally.disputed &&
         has_asked(pass, supplier, height, KIND_DIGEST)))
        return NULL;
    return pass->source->ask(pass, supplier, height, &tally);
}

static void ask_supplier(struct pass *pass, struct supplier *supplier, uint32_t stop)
{
    uint32_t room = pace_room(&supplier->pace);
    if (pass->role == ROLE_LIVE && pass->task.limit - pass->task.head <= URGENT_BLOCKS)
        room = UINT32_MAX;
    if (room == 0 || !env_due(pass->scanner->env, supplier->pace.pause_until))
        return;
    while (pass->swept < pass->end && !lacks_anything(pass, pass->swept))
        pass->swept++;
    bool usable = pass_can_use(pass, supplier);
    /* One that cannot take on a fresh slot cannot take those after it either. */
    for (uint32_t height = pass->swept; height < stop && height <= pass->end && room; height++) {
        struct request *request =
            peer_has_block(supplier->peer, height) ? ask_one(pass, supplier, height, usable) : NULL;
        if (request) {
            pass_attach(pass, request);
            room -= MIN_OF(room, request->ticket.cost);
        }
    }
    supplier_send(supplier);
}

/* Whether a peer in good health can move the head on. */
static bool has_good_supplier(const struct pass *pass, const struct tally *head)
{
    size_t cursor = 0;
    for (const struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));)
        if (supplier->pace.health == HEALTH_GOOD && pass_can_use(pass, supplier) &&
            peer_has_block(supplier->peer, pass->task.head) &&
            !groups_hold(&pass->task.heard, supplier->group) &&
            (!head->needs_whole || sends_whole_blocks(pass, supplier)))
            return true;
    return false;
}

void pass_ask(struct pass *pass, uint32_t reach)
{
    struct env *env = pass->scanner->env;
    uint32_t head = pass->task.head;
    if (!pass->source || head >= pass->task.limit) {
        needs_fold(&pass->needs);
        return;
    }
    /* When answers pile up, a fast peer stops running ahead, but a slow one may still catch up. */
    while (pass->scanner->held_bytes > MAX_HELD_BYTES && pass->end > head + 1)
        pass_empty_slot(pass, --pass->end);
    if (pass->scanner->held_bytes > SOFT_HELD_BYTES)
        reach = MAX_OF(pass->end - head, 1U);
    uint32_t stop = MIN_OF(head + reach, pass->task.limit);
    if (pass->source->prepare)
        pass->source->prepare(pass, stop);
    if (pass->swept <= head + 1 || pass->swept > pass->end || lacks_anything(pass, head) ||
        env_due(env, pass->swept_ms + SWEEP_MS)) {
        pass->swept = head;
        pass->swept_ms = env->now.ms;
    }
    struct tally tally = pass_tally(pass, head);
    enum health worst = has_good_supplier(pass, &tally) ? HEALTH_GOOD : HEALTH_RESTING;
    for (enum health health = HEALTH_GOOD; health <= worst; health++) {
        size_t cursor = 0;
        for (struct supplier *supplier; (supplier = supplier_next(pass->scanner, &cursor));)
            if (supplier->pace.health == health)
                ask_supplier(pass, supplier, stop);
    }
}
