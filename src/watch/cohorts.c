#include "cohorts.h"

#include <stdlib.h>

static struct cohort *add_cohort(struct watchlist *list, const struct cohort_row *row)
{
    while (list->cohorts.count <= row->id)
        ARRAY_PUSH(&list->cohorts, NULL);
    struct cohort *cohort = list->cohorts.at[row->id] = xcalloc(1, sizeof *cohort);
    cohort->row = *row;
    return cohort;
}

static void load_cohort(void *context, const struct cohort_row *row)
{
    add_cohort(context, row);
}

void cohorts_load(struct watchlist *list)
{
    store_each_cohort(list->store, load_cohort, list);
}

static void count_in(struct watchlist *list, const struct watched *item, size_t step)
{
    struct cohort *cohort = list->cohorts.at[item->state.place];
    cohort->members += step;
    for (unsigned spot = 0; spot < BLIND_SPOTS; spot++)
        cohort->blind[spot] += item->blind_spots >> spot & 1 ? step : 0;
    list->on += step;
    list->on_of_kind[item->kind] += step;
}

void cohort_enter(struct watchlist *list, const struct watched *item)
{
    count_in(list, item, 1);
    list->cohorts.at[item->state.place]->needs = list->coverage;
}

struct cohort_row cohort_leave(struct watchlist *list, const struct watched *item)
{
    count_in(list, item, SIZE_MAX);
    return list->cohorts.at[item->state.place]->row;
}

uint32_t cohort_at(struct watchlist *list, uint32_t next, int64_t since_time)
{
    uint32_t unused = (uint32_t)list->cohorts.count;
    for (uint32_t id = 0; id < list->cohorts.count; id++) {
        const struct cohort *cohort = list->cohorts.at[id];
        if (!cohort)
            unused = MIN_OF(unused, id);
        else if (!cohort->held && cohort->row.next == next && cohort->row.since_time == since_time)
            return id;
    }
    add_cohort(list, &(struct cohort_row){unused, next, since_time})->changed = true;
    return unused;
}

void watchlist_save(struct watchlist *list)
{
    for (uint32_t id = 0; id < list->cohorts.count; id++) {
        struct cohort *cohort = list->cohorts.at[id];
        if (cohort && cohort->members == 0 && !cohort->held) {
            store_drop_cohort(list->store, id);
            free(cohort);
            list->cohorts.at[id] = NULL;
        } else if (cohort && cohort->changed) {
            store_save_cohort(list->store, &cohort->row);
            cohort->changed = false;
        }
    }
    while (list->cohorts.count > 0 && !list->cohorts.at[list->cohorts.count - 1])
        list->cohorts.count--;
}

unsigned cohort_blind_spots(const struct cohort *cohort)
{
    unsigned spots = 0;
    for (unsigned spot = 0; spot < BLIND_SPOTS; spot++)
        spots |= cohort->blind[spot] ? 1U << spot : 0;
    return spots;
}

struct cohort *watchlist_next_cohort(const struct watchlist *list, size_t *cursor)
{
    while (*cursor < list->cohorts.count) {
        struct cohort *cohort = list->cohorts.at[(*cursor)++];
        if (cohort && cohort->members > 0)
            return cohort;
    }
    return NULL;
}

uint32_t watchlist_next_block(const struct watchlist *list, uint32_t id)
{
    const struct cohort *cohort = watchlist_cohort_of(list, id);
    return cohort ? cohort->row.next : list->items.at[id].state.place;
}

void watchlist_date_cohort(struct watchlist *list, struct cohort *cohort, uint32_t height)
{
    /* From the end, where an item that was just added is. */
    size_t left = cohort->members;
    for (uint32_t id = (uint32_t)list->items.count; left > 0 && id-- > 0;) {
        struct item_state *state = &list->items.at[id].state;
        if (watchlist_cohort_of(list, id) != cohort)
            continue;
        left--;
        if (state->start <= height)
            continue;
        state->start = height;
        store_save_item_state(list->store, id, state);
        cohort->row.next = MIN_OF(cohort->row.next, height);
    }
    cohort->row.since_time = 0;
    cohort->changed = true;
}

struct cohort *watchlist_merge(struct watchlist *list, struct cohort *a, struct cohort *b)
{
    struct cohort *larger = a->members >= b->members ? a : b;
    struct cohort *smaller = larger == a ? b : a;
    /* From the end, where an item that was just added is. */
    for (uint32_t id = (uint32_t)list->items.count; smaller->members > 0 && id-- > 0;) {
        struct watched *item = &list->items.at[id];
        if (watchlist_cohort_of(list, id) != smaller)
            continue;
        cohort_leave(list, item);
        item->state.place = larger->row.id;
        cohort_enter(list, item);
        store_save_item_state(list->store, id, &item->state);
    }
    return larger;
}

void watchlist_doubt(struct watchlist *list, uint32_t height)
{
    for (uint32_t id = 0; height != NO_HEIGHT && id < list->items.count; id++) {
        const struct watched *item = &list->items.at[id];
        if (!item_is_on(item) && item->state.place > MAX_OF(height, item->state.start))
            watchlist_rewind(list, id, height);
    }
}

/* Returns the first block after the fork that concerns the item. */
static uint32_t undo_item(struct watchlist *list, uint32_t id, uint32_t fork)
{
    struct item_state *state = &list->items.at[id].state;
    struct item_state before = *state;
    /* A date may fall on any of the new blocks. */
    if (state->start != NO_HEIGHT && state->start > fork + 1 &&
        store_item_dates(list->store, id).since)
        state->start = fork + 1;
    uint32_t first = MAX_OF(state->start, fork + 1);
    if (!item_is_on(&list->items.at[id]))
        state->place = MIN_OF(state->place, first);
    if (state->start != before.start || state->place != before.place)
        store_save_item_state(list->store, id, state);
    return first;
}

void watchlist_undo(struct watchlist *list, uint32_t fork)
{
    for (uint32_t id = 0; id < list->items.count; id++) {
        uint32_t first = undo_item(list, id, fork);
        struct cohort *cohort = watchlist_cohort_of(list, id);
        if (!cohort)
            continue;
        cohort->row.next = MIN_OF(cohort->row.next, first);
        cohort->needs = list->coverage; /* coins may be unspent again */
        cohort->changed = true;
    }
    store_note_fork(list->store, fork);
}
