#include "spv/watch/watchlist.h"

#include "cohorts.h"
#include "spv/watch/wallet.h"

#include <stdlib.h>

static void note_prefix_size(struct watchlist *list, uint32_t size)
{
    for (size_t i = 0; i < list->prefix_sizes.count; i++)
        if (list->prefix_sizes.at[i] == size)
            return;
    ARRAY_PUSH(&list->prefix_sizes, size);
}

/* Gives the item the next id. False if it is a descriptor that does not parse. */
static bool remember(struct watchlist *list, const struct item *item, struct item_state state)
{
    uint32_t id = (uint32_t)list->items.count;
    struct watched watched = {state, item->kind & 0xf, item_blind_spots(item, list->network) & 7,
                              list->wallets.count & 0x1ffffff};
    if (item->kind == ITEM_DESCRIPTOR) {
        struct wallet *wallet = wallet_create(list, id, item);
        if (!wallet)
            return false;
        ARRAY_PUSH(&list->wallets, wallet);
    }
    if (item->kind == ITEM_PREFIX)
        note_prefix_size(list, item->key_size);
    ARRAY_PUSH(&list->items, watched);
    targets_add(&list->targets, item->kind, span_of(item->key, item->key_size), id, NOT_DERIVED,
                NOT_DERIVED);
    list->coverage.targets = targets_end(&list->targets);
    return true;
}

struct loading {
    struct watchlist *list;
    bool damaged;
};

static void load_item(void *context, const struct item_row *row)
{
    struct loading *loading = context;
    struct watchlist *list = loading->list;
    uint32_t place = row->state.place;
    bool on = row->state.flags & (ITEM_CONFIGURED | ITEM_REQUESTED);
    loading->damaged |= row->id != list->items.count || row->item.kind > ITEM_SIG ||
                        row->item.key_size == 0 ||
                        (on && (place >= list->cohorts.count || !list->cohorts.at[place]));
    loading->damaged = loading->damaged || !remember(list, &row->item, row->state);
    if (on && !loading->damaged)
        cohort_enter(list, &list->items.at[row->id]);
}

static bool refuse_size(struct error *error)
{
    return FAIL(error,
                "that would be over %d watched addresses, the limit: watch fewer wallets, or "
                "lower --gap-limit",
                MAX_TARGETS);
}

static bool apply_gap_limit(struct watchlist *list, struct error *error)
{
    size_t missing = 0;
    for (size_t i = 0; i < list->wallets.count; i++)
        if (watchlist_cohort_of(list, list->wallets.at[i]->item))
            missing += wallet_shortfall(list, list->wallets.at[i], NULL);
    if (missing > 0 && list->targets.count + missing > MAX_TARGETS)
        return refuse_size(error);
    for (size_t i = 0; i < list->wallets.count; i++) {
        struct wallet *wallet = list->wallets.at[i];
        if (watchlist_cohort_of(list, wallet->item) && wallet_fit(list, wallet, 0))
            watchlist_rewind(list, wallet->item, 0);
    }
    return true;
}

bool watchlist_init(struct watchlist *list, struct store *store, const struct network *network,
                    uint32_t gap_limit, struct rng *rng, struct error *error)
{
    *list = (struct watchlist){.store = store, .network = network, .gap_limit = gap_limit};
    targets_init(&list->targets, rng);
    cohorts_load(list);
    struct loading loading = {list, false};
    store_each_item(store, load_item, &loading);
    targets_index(&list->targets);
    if (loading.damaged)
        return FAIL(error, "the database's list of items is damaged");
    list->coverage.revision++;
    list->windows = list->coverage;
    return apply_gap_limit(list, error);
}

void watchlist_clear(struct watchlist *list)
{
    for (size_t i = 0; i < list->wallets.count; i++)
        wallet_destroy(list->wallets.at[i]);
    for (size_t i = 0; i < list->cohorts.count; i++)
        free(list->cohorts.at[i]);
    free(list->wallets.at);
    free(list->cohorts.at);
    free(list->items.at);
    free(list->prefix_sizes.at);
    targets_clear(&list->targets);
}

uint32_t watchlist_find(const struct watchlist *list, const struct item *item)
{
    size_t cursor = 0;
    struct span key = span_of(item->key, item->key_size);
    for (const struct target *target;
         (target = targets_find(&list->targets, item->kind, key, &cursor));)
        if (target->index == NOT_DERIVED)
            return target->item;
    return NO_ITEM;
}

bool watchlist_has_room(const struct watchlist *list, const struct item_list *items,
                        struct error *error)
{
    size_t missing = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->at[i];
        uint32_t id = watchlist_find(list, item);
        missing += id == NO_ITEM;
        if (item->kind == ITEM_DESCRIPTOR)
            missing +=
                wallet_shortfall(list, id == NO_ITEM ? NULL : watchlist_wallet(list, id), item);
        if (missing > 0 && list->targets.count + missing > MAX_TARGETS)
            return refuse_size(error);
    }
    return true;
}

static void place_item(struct watchlist *list, uint32_t id, uint32_t next, int64_t since_time)
{
    struct watched *item = &list->items.at[id];
    item->state.place = cohort_at(list, next, since_time);
    cohort_enter(list, item);
}

static uint32_t add_new(struct watchlist *list, const struct item *item, struct since since,
                        const struct watch_order *order)
{
    struct item_row row = {
        (uint32_t)list->items.count, *item, {order->origin, 0, 0}, {0, order->until}};
    if (since.kind == SINCE_HEIGHT) {
        row.state.start = (uint32_t)since.value;
    } else if (since.kind != SINCE_DEFAULT) {
        row.state.start = NO_HEIGHT;
        row.state.flags |= since.kind == SINCE_UNUSED ? ITEM_WHOLE_LIFE : 0;
        row.dates.since = MAX_OF(since.value, 1);
    }
    if (!remember(list, item, row.state))
        return NO_ITEM;
    if (item->kind == ITEM_DESCRIPTOR)
        wallet_fit(list, watchlist_wallet(list, row.id), item->min_count);
    list->coverage.revision++;
    place_item(list, row.id, row.state.start, row.dates.since);
    row.state = list->items.at[row.id].state;
    store_add_item(list->store, &row, order->now, order->tip);
    return row.id;
}

static void add_again(struct watchlist *list, uint32_t id, const struct item *item,
                      struct since since, const struct watch_order *order)
{
    struct watched *watched = &list->items.at[id];
    const struct item_state before = watched->state;
    const struct item_dates dates_before = store_item_dates(list->store, id);
    const struct cohort *cohort = watchlist_cohort_of(list, id);
    struct item_dates dates = dates_before;
    uint32_t next = watchlist_next_block(list, id);
    int64_t since_time = cohort ? cohort->row.since_time : dates.since;

    /* A start moves forward only if it was refused as too costly, and nothing was scanned from it.
     */
    if (order->since.kind != SINCE_DEFAULT && order->refused_from && next <= order->refused_from &&
        next <= MAX_OF(before.start, order->first_block)) {
        watched->state.start = next = NO_HEIGHT;
        watched->state.flags &= ~(unsigned)ITEM_WHOLE_LIFE;
        since_time = dates.since = 0;
    }
    if (since.kind == SINCE_HEIGHT && since.value < watched->state.start) {
        watched->state.start = (uint32_t)since.value;
        next = MIN_OF(next, watched->state.start);
    } else if (since.kind != SINCE_HEIGHT && since.kind != SINCE_DEFAULT &&
               watched->state.start > 1 && (!dates.since || since.value < dates.since)) {
        since_time = dates.since = MAX_OF(since.value, 1);
    }
    bool widened = item->kind == ITEM_DESCRIPTOR &&
                   wallet_fit(list, watchlist_wallet(list, id), item->min_count);
    if (widened)
        next = MIN_OF(next, watched->state.start);
    if (order->origin == ITEM_REQUESTED)
        dates.until = order->until;

    watched->state.flags |= order->origin;
    list->coverage.revision += !cohort;
    if (!cohort || widened || next != cohort->row.next || since_time != cohort->row.since_time) {
        if (cohort)
            cohort_leave(list, watched);
        place_item(list, id, next, since_time);
    }
    if (memcmp(&before, &watched->state, sizeof before) != 0)
        store_save_item_state(list->store, id, &watched->state);
    if (dates.since != dates_before.since || dates.until != dates_before.until)
        store_save_item_dates(list->store, id, dates);
    store_rename_item(list->store, id, item, !(watched->state.flags & ITEM_REQUESTED));
}

uint32_t watchlist_add(struct watchlist *list, const struct item *item,
                       const struct watch_order *order)
{
    struct since since = order->since;
    if (since.kind == SINCE_DEFAULT && item->born)
        since = (struct since){SINCE_UNUSED, item->born};
    uint32_t id = watchlist_find(list, item);
    if (id == NO_ITEM)
        return add_new(list, item, since, order);
    add_again(list, id, item, since, order);
    return id;
}

void watchlist_withdraw(struct watchlist *list, uint32_t id, unsigned origins)
{
    struct watched *item = &list->items.at[id];
    if (!(item->state.flags & origins))
        return;
    if (item->state.flags & origins & ITEM_REQUESTED)
        store_save_item_dates(list->store, id,
                              (struct item_dates){store_item_dates(list->store, id).since, 0});
    item->state.flags &= ~origins;
    if (!item_is_on(item))
        item->state.place = cohort_leave(list, item).next;
    store_save_item_state(list->store, id, &item->state);
}

void watchlist_rewind(struct watchlist *list, uint32_t id, uint32_t height)
{
    struct watched *item = &list->items.at[id];
    uint32_t next = MIN_OF(watchlist_next_block(list, id), MAX_OF(height, item->state.start));
    if (item_is_on(item))
        place_item(list, id, next, cohort_leave(list, item).since_time);
    else
        item->state.place = next;
    store_save_item_state(list->store, id, &item->state);
}

void watchlist_rescan(struct watchlist *list, uint32_t id, uint32_t height, int64_t time)
{
    struct watched *item = &list->items.at[id];
    struct cohort_row stood = cohort_leave(list, item);
    item->state.start = MIN_OF(item->state.start, height);
    if (time) {
        struct item_dates dates = store_item_dates(list->store, id);
        dates.since = dates.since ? MIN_OF(dates.since, time) : time;
        store_save_item_dates(list->store, id, dates);
        stood.since_time = dates.since;
    }
    place_item(list, id, MIN_OF(stood.next, height), stood.since_time);
    store_save_item_state(list->store, id, &item->state);
}
