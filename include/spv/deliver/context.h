/* What every part of the service works with. */
#pragma once

#include "spv/deliver/service.h"

#include <event2/event.h>

struct context {
    struct service_config config;
    struct service_host host;
    struct event_base *loop;
    struct engine *engine;
    struct store *store;
};

PRINTF_LIKE(3, 4)
void context_log(const struct context *context, enum log_level level, const char *format, ...);
/* The engine, with its clock set and a step to follow. */
struct engine *context_engine(const struct context *context);

int64_t monotonic_ms(void);
/* A timer of 0 ms fires after the loop has looked at its sockets, so long work can yield by it. */
void timer_set(struct event *timer, int64_t ms);
/* `size` unguessable bytes in hex, which the caller frees. */
char *random_hex(size_t size);
