/* Requests to the daemon. */
#pragma once

#include "cli.h"

#include <sys/types.h>

/* Zeroed is empty. */
struct answer {
    struct buf reply;
    struct span result; /* its JSON text, within `reply` */
    pid_t daemon;
};

void answer_clear(struct answer *answer);
/* The result as a value, which the caller releases. */
json_t *answer_value(const struct answer *answer);

/* These release `params`, an object. A refusal of the parameters is EXIT_BAD_INPUT. */
enum outcome client_call(struct invocation *call, const char *method, json_t *params,
                         struct answer *answer);
enum outcome client_send_watch_file(struct invocation *call, json_t *params, struct span content,
                                    struct answer *answer);

/* Hands over the events after `after`, up to `last`. Fails if the daemon goes first, or if
 * `on_event` says false. */
enum outcome client_stream(struct invocation *call, int64_t after, int64_t last,
                           bool (*on_event)(struct invocation *call, const char *json));
