#include "sim/walk.h"

/* One item on its way along the chain.
 *
 * The engine may know of an address before the walk does, since an unconfirmed or later use can
 * move its window first. What it then finds is real, and counts for the walk from there on. */
struct walker {
    const struct record *record;
    const struct watch *watch;
    uint32_t start;
    uint32_t window[BRANCHES]; /* the first index that is not watched */
};

static bool is_confirmed(const struct record *record, const struct match *match)
{
    const struct entry *entry = record_find(record, match);
    return entry && state_is_mined(entry->state);
}

static bool is_due(const struct walker *walker, const struct match *match, uint32_t height)
{
    if (!match_is_real(match) || height < walker->start)
        return false;
    const struct output *coin = match_coin(match);
    if (coin && match->kind == MATCH_SPEND) {
        const struct input *input = &match->payment->inputs[match->place];
        struct match receipt = {match->watch, input->parent, MATCH_RECEIVE, input->vout};
        return is_confirmed(walker->record, &receipt);
    }
    return !coin || walker->watch->kind != ITEM_DESCRIPTOR ||
           coin->owner.index < walker->window[coin->owner.branch];
}

/* Moves the windows for the uses that the record has in this block. If they lack one that is due,
 * check_payment() says so. */
static void widen(struct walker *walker, const struct mined *block)
{
    uint32_t gap = walker->record->setting->config.gap_limit;
    for (size_t i = 0; i < block->payments.count; i++) {
        struct match match = {walker->watch, block->payments.at[i], MATCH_RECEIVE, 0};
        for (; match.place < match.payment->output_count; match.place++) {
            struct owner owner = match.payment->outputs[match.place].owner;
            if (match_is_real(&match) && is_confirmed(walker->record, &match))
                walker->window[owner.branch] =
                    MAX_OF(walker->window[owner.branch], owner.index + 1 + gap);
        }
    }
}

static bool check_payment(const struct walker *walker, const struct mined *block,
                          const struct payment *payment, struct error *why)
{
    uint32_t places = MAX_OF(payment->input_count, payment->output_count);
    struct match match = {.watch = walker->watch, .payment = payment};
    for (match.kind = MATCH_RECEIVE; match.kind < MATCH_KINDS; match.kind++)
        for (match.place = 0; match.place < places; match.place++)
            if (is_due(walker, &match, block->height) && !is_confirmed(walker->record, &match))
                return FAIL(why, "missed %s in block %u", match_show(&match).text, block->height);
    return true;
}

static bool walk_item(const struct record *record, const struct watch *watch, struct error *why)
{
    const struct setting *setting = record->setting;
    const block_list *chain = &setting->world.chain;
    uint32_t gap = setting->config.gap_limit;
    struct walker walker = {record, watch, watch_start(watch, chain), {gap, gap}};
    for (size_t height = MAX_OF(setting->trusted->height, 1); height < chain->count; height++) {
        const struct mined *block = chain->at[height];
        if (watch->kind == ITEM_DESCRIPTOR)
            widen(&walker, block);
        for (size_t i = 0; i < block->payments.count; i++)
            if (!check_payment(&walker, block, block->payments.at[i], why))
                return false;
    }
    return true;
}

bool walk_agrees(const struct record *record, struct error *why)
{
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct entry *entry = &record->entries.at[i];
        if (state_is_mined(entry->state) && !chain_has(&record->setting->world.chain, entry->block))
            return FAIL(why, "%s is %s in block %u, which left the best chain",
                        match_show(&entry->match).text, state_name(entry->state),
                        entry->block->height);
    }
    for (size_t i = 0; i < record->watches->count; i++) {
        const struct watch *watch = &record->watches->at[i];
        if (watch_is_on(watch) && !walk_item(record, watch, why))
            return false;
    }
    return true;
}

/* A coinbase that lost its block waits in no mempool, and a node that lags may relay what is in a
 * block that was scanned before. walk_agrees() still wants both for an item that is on. */
static bool is_followed(const struct entry *entry)
{
    return !state_is_mined(entry->state) && entry->state != STATE_EXPIRED &&
           !entry->match.payment->coinbase && !entry->was_contested;
}

bool walk_finds_followed(const struct record *record, struct error *why)
{
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct entry *entry = &record->entries.at[i];
        if (is_followed(entry) && list_has(&record->setting->world.confirmed, entry->match.payment))
            return FAIL(why, "%s is %s, but was mined", match_show(&entry->match).text,
                        state_name(entry->state));
    }
    return true;
}

bool walk_finds_settled(const struct record *record, struct error *why)
{
    const struct setting *setting = record->setting;
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct entry *entry = &record->entries.at[i];
        if (entry->state == STATE_CONFIRMED &&
            entry->block->height + setting->config.confirmations <= setting->world.chain.count)
            return FAIL(why, "%s has not settled", match_show(&entry->match).text);
    }
    return true;
}

bool walk_finds_order(const struct record *record, struct error *why)
{
    size_t last[MAX_WATCHES] = {0};
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct match *match = &record->entries.at[i].match;
        size_t *before = &last[match->watch - record->watches->at];
        size_t place = payment_position(&record->setting->world.confirmed, match->payment);
        if (place < *before)
            return FAIL(why, "%s came out of chain order", match_show(match).text);
        *before = place;
    }
    return true;
}
