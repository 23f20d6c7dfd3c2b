/* Work that would hold up the loop, done on a thread of its own. */
#pragma once

#include "spv/base/error.h"

#include <pthread.h>
#include <stdatomic.h>

/* Work on less input than this is done on the spot. */
enum { CHORE_BYTES = 16 << 10 };

/* Zeroed is done. It must stay in place until chore_finish(). */
struct chore {
    void (*run)(void *argument);
    void *argument;
    int bell;
    pthread_t thread;
    bool has_thread;
    atomic_bool running;
};

/* First finishes the last one. `bell` is an eventfd, which is rung when a thread has ended. */
void chore_start(struct chore *chore, size_t input_bytes, void (*run)(void *), void *argument,
                 int bell);
bool chore_is_running(const struct chore *chore);
/* Waits for it, if need be. */
void chore_finish(struct chore *chore);
