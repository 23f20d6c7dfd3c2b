/* What the receivers and the API work with, on the daemon's loop. */
#pragma once

#include "spv/engine/engine.h"

#include <event2/event.h>
#include <pthread.h>

/* What they ask of the program around them. All are required, and run on the loop's thread. */
struct service_host {
    void *context;
    void (*log)(void *context, enum log_level level, const char *text);
    /* A client said `stop`: do as for SIGTERM. */
    void (*stop)(void *context);
    /* The engine is about to be used: call engine_set_clock(). */
    void (*set_clock)(void *context);
    /* The engine or the store was changed: schedule an engine_step(), but don't run it here. */
    void (*schedule_step)(void *context);
    /* An event is about to appear on a terminal: wipe the progress bar. */
    void (*before_output)(void *context);
};

struct context {
    const struct network *network;
    struct service_host host;
    struct event_base *loop;
    struct engine *engine;
    struct store *store;
};

PRINTF_LIKE(3, 4)
void context_log(const struct context *context, enum log_level level, const char *format, ...);
/* The engine, with its clock set and a step to follow. */
struct engine *context_engine(const struct context *context);

/* Above zero. */
int64_t monotonic_ms(void);
/* A timer of 0 ms fires after the loop has looked at its sockets, so long work can yield by it. */
void timer_set(struct event *timer, int64_t ms);
/* Starts a thread with all signals blocked, so that they reach the loop. */
bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);
/* `size` unguessable bytes in hex, which the caller frees. */
char *random_hex(size_t size);
