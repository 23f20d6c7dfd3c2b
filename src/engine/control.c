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

static bool commit(struct engine *engine, struct error *error)
{
    engine->until_time = 0;
    return engine_commit(engine) || FAIL(error, "%s", engine_failure(engine));
}

/* A later check does not cover an item that is off, so it will resume where checking is due. */
static void withdraw(struct engine *engine, uint32_t id, unsigned origins)
{
    bool was_on = item_is_on(&engine->list.items.at[id]);
    uint32_t unchecked = scanner_first_unchecked(engine->scanner);
    watchlist_withdraw(&engine->list, id, origins);
    if (was_on && !item_is_on(&engine->list.items.at[id]) && unchecked != NO_HEIGHT)
        watchlist_rewind(&engine->list, id, unchecked);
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
    order.tip =
        scanner_status(engine->scanner).headers_known ? chain_height(&engine->chain) : NO_HEIGHT;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->at[i];
        uint32_t id = watchlist_add(list, item, &order);
        if (id < known && listed)
            listed[id] = true;
        if (id >= known && starts_late(engine, item, order.since))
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
            withdraw(engine, id, ITEM_CONFIGURED);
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
        withdraw(engine, watchlist_find(&engine->list, &items->at[i]),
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

void end_due_items(struct engine *engine)
{
    struct env *env = &engine->env;
    while (env->now.time >= engine->until_time) {
        uint32_t id = NO_ITEM;
        int64_t until = store_first_until(env->store, &id);
        engine->until_time = until ? until : INT64_MAX;
        /* Its last blocks are scanned first: a payment may have come in time. */
        if (!until || until > env->now.time || id >= engine->list.items.count ||
            watchlist_next_block(&engine->list, id) <= chain_height(&engine->chain) ||
            watchlist_next_block(&engine->list, id) == NO_HEIGHT)
            break;
        withdraw(engine, id, ITEM_REQUESTED);
    }
    if (engine->until_time - env->now.time < INT32_MAX)
        env_due(env, env->now.ms + 1000 * (engine->until_time - env->now.time));
}
