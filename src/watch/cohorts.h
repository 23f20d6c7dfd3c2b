/* Moving items between cohorts, and storing where they stand. */
#pragma once

#include "spv/watch/watchlist.h"

void cohorts_load(struct watchlist *list);

/* Has the item's state and dates stored by the next watchlist_save(). */
static inline void item_changed(struct watchlist *list, uint32_t id)
{
    while (list->changed.count <= id / CHUNK_ITEMS)
        ARRAY_PUSH(&list->changed, false);
    list->changed.at[id / CHUNK_ITEMS] = true;
}

/* Makes `list->dates` long enough to hold the item's. */
static inline void reach_dates(struct watchlist *list, uint32_t id)
{
    while (list->dates.count <= id)
        ARRAY_PUSH(&list->dates, (struct item_dates){0});
}

void item_set_dates(struct watchlist *list, uint32_t id, struct item_dates dates);
/* Counts an item that is on into the cohort that its `place` names. */
void cohort_enter(struct watchlist *list, const struct watched *item);
/* Counts it out again, and returns where it stood. */
struct cohort_row cohort_leave(struct watchlist *list, const struct watched *item);
/* The id of a cohort that stands there and that an item may join, made if need be. */
uint32_t cohort_at(struct watchlist *list, uint32_t next, int64_t since_time);
