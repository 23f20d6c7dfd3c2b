/* Reads one event and holds each of its fields against the world. */
#pragma once

#include "sim/json.h"
#include "sim/record.h"

/* For an event about a transaction, with `event->state` set. These fail the run if they are false.
 */
bool event_read(const struct record *record, const json_t *json, struct event *event);
bool event_read_match(const struct record *record, const json_t *json, const struct event *event,
                      struct match *match);
/* Whether `proof` is that of the event's payment in its block, or in that forgery of it. */
bool event_has_proof(const json_t *json, const struct event *event, bool last_repeated);
/* The valid block that its `block` and `height` name, on a chain that may give events. */
const struct mined *event_read_block(const struct record *record, const json_t *json);
