#include "spv/engine/control.h"

#include "parts.h"

#include <stdlib.h>

static unsigned spots_that_refuse(enum source source)
{
    if (source == SOURCE_BLOOM)
        return BLIND_BLOOM;
    return source == SOURCE_FILTERS ? BLIND_FILTERS : 0;
}

static bool is_visible(const struct engine *engine, const struct item *item, struct error *error)
{
    enum source source = engine->config.source;
    if (!(item_blind_spots(item, engine->env.network) & spots_that_refuse(source)))
        return true;
    return FAIL(error, "--source %s cannot see %.600s: use --source auto or blocks",
                source_name(source), item->text);
}

static bool accepts(const struct engine *engine, const struct item_list *items, struct error *error)
{
    for (size_t i = 0; spots_that_refuse(engine->config.source) && i < items->count; i++)
        if (!is_visible(engine, &items->at[i], error))
            return false;
    return watchlist_has_room(&engine->list, items, error);
}

struct stored_check {
    const struct engine *engine;
    struct error *error;
    bool passed;
};

static void check_requested(void *context, const struct item_row *row)
{
    struct stored_check *check = context;
    if (check->passed && row->state.flags & ITEM_REQUESTED)
        check->passed = is_visible(check->engine, &row->item, check->error);
}

static bool sees_requested_items(const struct engine *engine, struct error *error)
{
    struct stored_check check = {engine, error, true};
    size_t cursor = 0;
    for (const struct cohort *cohort;
         check.passed && (cohort = watchlist_next_cohort(&engine->list, &cursor));)
        if (cohort_blind_spots(cohort) & spots_that_refuse(engine->config.source)) {
            store_each_item(engine->env.store, check_requested, &check);
            break;
        }
    return check.passed;
}

/* What a bloom filter could not see of a signature is looked for once another source is in use. */
static void mind_half_seen(struct engine *engine)
{
    struct watchlist *list = &engine->list;
    bool by_bloom = engine->config.source == SOURCE_BLOOM;
    for (uint32_t id = 0; list->on_of_kind[ITEM_SIG] > 0 && id < list->items.count; id++) {
        struct watched *item = &list->items.at[id];
        bool marked = item->state.flags & ITEM_HALF_SEEN;
        if (!item_is_on(item) || !(item->blind_spots & HALF_BLIND_BLOOM) || marked == by_bloom)
            continue;
        item->state.flags ^= ITEM_HALF_SEEN;
        store_save_item_state(list->store, id, &item->state);
        if (!by_bloom)
            watchlist_rewind(list, id, 0);
    }
}

static bool commit(struct engine *engine, struct error *error)
{
    engine->until_time = 0;
    mind_half_seen(engine);
    scanner_doubt_items_off(engine->scanner);
    return engine_commit(engine) || FAIL(error, "%s", engine_failure(engine));
}

static bool starts_late(const struct engine *engine, const struct item *item, struct since since)
{
    if (item->kind != ITEM_SCRIPT && item->kind != ITEM_DESCRIPTOR)
        return false;
    if (since.kind == SINCE_UNUSED || (since.kind == SINCE_DEFAULT && item->born))
        return false;
    return since.kind == SINCE_TIME || (since.kind == SINCE_HEIGHT && since.value > 1) ||
           chain_first_block(&engine->chain) > 1;
}

/* Items of one kind that call for a warning. */
struct culprits {
    const struct item *first;
    size_t count;
};

static void accuse(struct culprits *culprits, const struct item *item)
{
    if (culprits->count++ == 0)
        culprits->first = item;
}

static void warn_of(struct engine *engine, const struct culprits *culprits, const char *code,
                    const char *consequence)
{
    if (culprits->count == 1)
        journal_warn(&engine->ledger.journal, code, "%s: %s", culprits->first->text, consequence);
    else if (culprits->count > 1)
        journal_warn(&engine->ledger.journal, code, "%s and %zu more: %s", culprits->first->text,
                     culprits->count - 1, consequence);
}

/* `listed`, if given, gets a mark at the id of each item that was known before. */
static void add_all(struct engine *engine, const struct item_list *items, struct watch_order order,
                    bool *listed)
{
    struct watchlist *list = &engine->list;
    size_t known = list->items.count;
    struct culprits late = {0};
    struct culprits half_seen = {0};
    order.now = engine->env.now.time;
    order.first_block = chain_first_block(&engine->chain);
    order.refused_from = scanner_refused_from(engine->scanner);
    order.tip =
        scanner_status(engine->scanner).headers_known ? chain_height(&engine->chain) : NO_HEIGHT;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->at[i];
        uint32_t id = order.refused_from ? watchlist_find(list, item) : NO_ITEM;
        uint32_t old_start = id == NO_ITEM ? NO_HEIGHT : list->items.at[id].state.start;
        id = watchlist_add(list, item, &order);
        if (id < known && listed)
            listed[id] = true;
        if ((id >= known || list->items.at[id].state.start > old_start) &&
            starts_late(engine, item, order.since))
            accuse(&late, item);
        if (item->kind == ITEM_SIG && engine->config.source == SOURCE_BLOOM)
            accuse(&half_seen, item);
    }
    warn_of(engine, &late, "earlier_coins_unknown",
            "the scan starts late, so coins received before that, and their spends, are not seen");
    warn_of(engine, &half_seen, "limited_source",
            "a bloom filter sees signatures in legacy inputs, but not in witnesses; --source "
            "blocks sees both");
}

bool engine_configure(struct engine *engine, const struct item_list *items, struct since since,
                      struct error *error)
{
    if (!accepts(engine, items, error) || !sees_requested_items(engine, error))
        return false;
    size_t known = engine->list.items.count;
    bool *listed = xcalloc(known, sizeof *listed);
    add_all(engine, items, (struct watch_order){.origin = ITEM_CONFIGURED, .since = since}, listed);
    for (uint32_t id = 0; id < known; id++)
        if (!listed[id])
            watchlist_withdraw(&engine->list, id, ITEM_CONFIGURED);
    free(listed);
    return commit(engine, error);
}

bool engine_watch(struct engine *engine, const struct item_list *items, struct since since,
                  int64_t until, struct error *error)
{
    if (!accepts(engine, items, error))
        return false;
    add_all(engine, items,
            (struct watch_order){.origin = ITEM_REQUESTED, .since = since, .until = until}, NULL);
    return commit(engine, error);
}

static bool find_watched(const struct engine *engine, const struct item *item, uint32_t *id,
                         struct error *error)
{
    *id = watchlist_find(&engine->list, item);
    return (*id != NO_ITEM && watchlist_cohort_of(&engine->list, *id)) ||
           FAIL(error, "%.600s is not being watched", item->text);
}

bool engine_unwatch(struct engine *engine, const struct item_list *items, struct error *error)
{
    uint32_t id = NO_ITEM;
    for (size_t i = 0; i < items->count; i++)
        if (!find_watched(engine, &items->at[i], &id, error))
            return false;
    for (size_t i = 0; i < items->count; i++)
        watchlist_withdraw(&engine->list, watchlist_find(&engine->list, &items->at[i]),
                           ITEM_CONFIGURED | ITEM_REQUESTED);
    return commit(engine, error);
}

bool engine_rescan(struct engine *engine, const struct item *item, struct since since,
                   struct error *error)
{
    struct watchlist *list = &engine->list;
    uint32_t first = 0;
    if (item && !find_watched(engine, item, &first, error))
        return false;
    bool dated = since.kind == SINCE_TIME || since.kind == SINCE_UNUSED;
    int64_t time = dated ? MAX_OF(since.value, 1) : 0;
    uint32_t height = since.kind == SINCE_HEIGHT ? (uint32_t)since.value : 0;
    /* If the date's headers are missing, no item has been scanned there: its start moves back. */
    if (dated) {
        int64_t earliest = time - MAX_FUTURE_SECONDS;
        height = chain_find_time(&engine->chain, chain_height_before(&engine->chain, earliest),
                                 earliest);
    }
    for (uint32_t id = first; id < (item ? first + 1 : list->items.count); id++)
        if (watchlist_cohort_of(list, id))
            watchlist_rescan(list, id, height, time);
    engine->owes_synced = true;
    return commit(engine, error);
}

/* A payment may have come in time, so its blocks are scanned first, and checked if they can be. */
static bool may_end(struct engine *engine, uint32_t id, int64_t until)
{
    enum { CHECK_GRACE_SECONDS = 86400 };
    uint32_t next = watchlist_next_block(&engine->list, id);
    return next != NO_HEIGHT && next > chain_height(&engine->chain) &&
           (!scanner_has_unchecked(engine->scanner, engine->list.items.at[id].state.start) ||
            engine->env.now.time > until + CHECK_GRACE_SECONDS);
}

void end_due_items(struct engine *engine)
{
    struct env *env = &engine->env;
    if (env->now.time >= engine->until_time) {
        engine->until_time = INT64_MAX;
        int64_t until = 0;
        uint32_t id = 0;
        while (until <= env->now.time && store_next_until(env->store, &until, &id))
            if (until <= env->now.time && may_end(engine, id, until))
                watchlist_withdraw(&engine->list, id, ITEM_REQUESTED);
            else
                engine->until_time = MIN_OF(engine->until_time, MAX_OF(until, env->now.time + 1));
        scanner_doubt_items_off(engine->scanner);
    }
    if (engine->until_time - env->now.time < INT32_MAX)
        env_due(env, env->now.ms + 1000 * (engine->until_time - env->now.time));
}
