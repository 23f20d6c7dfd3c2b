/* The event log. Ids count from 1 without gaps. */
#pragma once

#include "spv/store/store.h"

/* The id of the last committed event, or 0. Costs nothing. */
int64_t store_last_event(const struct store *store);
/* The id that the next store_add_event() gives. */
int64_t store_next_event(const struct store *store);
/* `json` is one line without its line end. */
void store_add_event(struct store *store, const char *json);
/* A committed event's JSON, which the caller frees, or NULL. */
char *store_event(struct store *store, int64_t id);
