/* A test event, sent to some receivers at once by senders of its own. */
#pragma once

#include "spv/deliver/children.h"
#include "spv/deliver/receiver_config.h"

struct trial;

struct trial_result {
    const char *name;
    const char *error; /* NULL if it arrived */
};
typedef void trial_done(void *argument, const struct trial_result *results, size_t count);

/* Calls `done` once, later and from the loop, when every receiver that was added has its result,
 * and then frees itself. */
struct trial *trial_create(struct event_base *loop, struct children *children, trial_done *done,
                           void *argument);
void trial_add(struct trial *trial, const struct receiver_config *config);
/* Frees a trial whose `done` has not been called, and never will be. */
void trial_cancel(struct trial *trial);
