#pragma once

#include "spv/engine/control.h"

/* A whole job of engine_unwatch_begin() that forgets nothing. */
static inline bool engine_unwatch(struct engine *engine, const struct item_list *items,
                                  struct error *error)
{
    struct unwatch_job *job = engine_unwatch_begin(engine, items, NO_WALLET, false, error);
    const bool done = job && engine_unwatch_step(job, error) == WATCH_DONE;
    engine_unwatch_end(job);
    return done;
}
