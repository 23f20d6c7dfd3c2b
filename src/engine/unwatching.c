/* Taking items off and, a slice at a time, out of the books. */
#include "spv/engine/control.h"

#include "commands.h"
#include "spv/watch/roster.h"

#include <stdlib.h>

enum { SLICE_ITEMS = 1000 };

struct unwatch_job {
    struct engine *engine;
    ARRAY_OF(uint32_t) ids;
    bool forgets;
    size_t forgotten;
};

void engine_unwatch_end(struct unwatch_job *job)
{
    if (job)
        free(job->ids.at);
    free(job);
}

static bool choose(struct unwatch_job *job, const struct item_list *items, uint32_t wallet,
                   struct error *error)
{
    const struct watchlist *list = &job->engine->list;
    for (size_t i = 0; i < items->count; i++) {
        uint32_t id = watchlist_find(list, &items->at[i]);
        const bool has_past = job->forgets && id != NO_ITEM && item_is_in(list, id, wallet);
        if (!has_past && !find_watched(job->engine, &items->at[i], wallet, &id, error))
            return false;
        ARRAY_PUSH(&job->ids, id);
    }
    for (uint32_t id = 0; items->count == 0 && wallet != NO_WALLET && id < list->items.count; id++)
        if (item_is_in(list, id, wallet) && (job->forgets || item_is_watched(&list->items.at[id])))
            ARRAY_PUSH(&job->ids, id);
    return true;
}

struct unwatch_job *engine_unwatch_begin(struct engine *engine, const struct item_list *items,
                                         uint32_t wallet, bool forget, struct error *error)
{
    struct unwatch_job *job = xmalloc(sizeof *job);
    *job = (struct unwatch_job){engine, .forgets = forget};
    if (!choose(job, items, wallet, error)) {
        engine_unwatch_end(job);
        return NULL;
    }
    bool changes_configured = false;
    for (size_t i = 0; i < job->ids.count; i++) {
        changes_configured |= is_configured(engine, job->ids.at[i]);
        watchlist_withdraw(&engine->list, job->ids.at[i], ITEM_CONFIGURED | ITEM_REQUESTED);
    }
    if (changes_configured)
        forget_inputs(engine);
    return job;
}

size_t engine_unwatch_count(const struct unwatch_job *job)
{
    return job->ids.count;
}

enum job_state engine_unwatch_step(struct unwatch_job *job, struct error *error)
{
    struct engine *engine = job->engine;
    const size_t all = job->forgets ? job->ids.count : 0;
    const size_t end = MIN_OF(job->forgotten + SLICE_ITEMS, all);
    for (; job->forgotten < end; job->forgotten++) {
        const uint32_t id = job->ids.at[job->forgotten];
        if (!item_is_watched(&engine->list.items.at[id])) /* or it has come back meanwhile */
            roster_forget(&engine->list, id);
    }
    ledger_refile(&engine->ledger);
    if (job->forgotten < all || (job->forgets && ledger_is_refiling(&engine->ledger)))
        return commit_or_fail(engine, error) ? WATCH_MORE : WATCH_FAILED;
    return commit_command(engine, error) ? WATCH_DONE : WATCH_FAILED;
}
