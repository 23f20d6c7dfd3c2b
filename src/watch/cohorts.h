/* Moving items between cohorts. */
#pragma once

#include "spv/watch/watchlist.h"

void cohorts_load(struct watchlist *list);
/* Counts an item that is on into the cohort that its `place` names. */
void cohort_enter(struct watchlist *list, const struct watched *item);
/* Counts it out again, and returns where it stood. */
struct cohort_row cohort_leave(struct watchlist *list, const struct watched *item);
/* The id of a cohort that stands there and that an item may join, made if need be. */
uint32_t cohort_at(struct watchlist *list, uint32_t next, int64_t since_time);
