#include "filter_match.h"

#include "spv/bitcoin/gcs.h"

#include <stdlib.h>

enum {
    BATCH_FILTERS = 64,
    /* In scripts and filter bytes, which cost about the same. Less is done at once. */
    THREADED_WORK = 100000,
    KEPT_WORK = 2000,
};

/* The scripts that were on at one moment. Jobs share it. */
struct script_query {
    unsigned holders;
    uint32_t revision;
    size_t items_on;
    struct gcs_query *scripts;
};

struct match_job {
    struct scan_job job;
    struct script_query *query;
    const struct kept_filters *kept;
    uint32_t quorum;
    size_t count, work;
    struct filter_request *asked[BATCH_FILTERS];
    bool missing[BATCH_FILTERS], hit[BATCH_FILTERS];
};

static void query_release(struct script_query *query)
{
    if (query && --query->holders == 0) {
        gcs_query_destroy(query->scripts);
        free(query);
    }
}

static void renew_query(struct filter_matcher *matcher)
{
    const struct watchlist *list = matcher->scanner->list;
    struct script_query *query = matcher->query;
    if (query && query->revision == list->coverage.revision && query->items_on == list->on)
        return;
    query_release(query);
    query = matcher->query = xmalloc(sizeof *query);
    *query = (struct script_query){1, list->coverage.revision, list->on, gcs_query_create()};
    uint32_t mark = 0;
    for (const struct target *target; (target = targets_next(&list->targets, &mark));)
        if (target->kind == ITEM_SCRIPT && item_is_on(&list->items.at[target->item]))
            gcs_query_add(query->scripts, target_bytes(target));
}

static void match(struct job *job)
{
    struct match_job *batch = (struct match_job *)job;
    struct buf read = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const struct request *request = &batch->asked[i]->request;
        batch->missing[i] =
            !request->supplier &&
            !kept_filters_read(batch->kept, request->height, &request->block, batch->quorum, &read);
        struct span bytes = request->supplier ? batch->asked[i]->bytes : buf_span(&read);
        /* A malformed filter proves nothing absent, so it counts as a hit. */
        batch->hit[i] = !batch->missing[i] &&
                        gcs_match_any(batch->query->scripts, &request->block, bytes) != GCS_MISS;
    }
    buf_clear(&read);
}

static void on_matched(struct scan_job *job)
{
    struct match_job *batch = (struct match_job *)job;
    for (size_t i = 0; i < batch->count; i++) {
        struct filter_request *asked = batch->asked[i];
        struct request *request = &asked->request;
        request->state = batch->missing[i] ? STATE_REFUSED : STATE_ANSWERED;
        request->suspect = batch->hit[i];
        request->scope.held.revision = batch->hit[i] ? UINT32_MAX : batch->query->revision;
        /* A verdict takes no room, so fast peers can run far ahead of one that stalls. */
        request->renewable = !request->supplier || !request->vouched ||
                             request->scanner->held_bytes <= SOFT_HELD_BYTES / 2;
        if (!request->renewable) {
            free((void *)asked->bytes.data);
            asked->bytes = (struct span){0};
            request_weigh(request, 0);
        }
        request_release(request);
    }
    query_release(batch->query);
    free(batch);
}

void matcher_flush(struct filter_matcher *matcher)
{
    struct match_job *batch = matcher->batch;
    if (!batch)
        return;
    matcher->batch = NULL;
    renew_query(matcher);
    batch->query = matcher->query;
    batch->query->holders++;
    env_again(matcher->scanner->env);
    scan_job_start(matcher->scanner, &batch->job, batch->work >= THREADED_WORK);
}

void matcher_add(struct filter_matcher *matcher, struct filter_request *asked)
{
    if (!matcher->batch) {
        matcher->batch = xmalloc(sizeof *matcher->batch);
        *matcher->batch = (struct match_job){.job = {.job.run = match, .done = on_matched},
                                             .kept = matcher->kept,
                                             .quorum = matcher->scanner->config.quorum};
    }
    struct match_job *batch = matcher->batch;
    asked->request.state = STATE_CHECKING;
    asked->request.renewable = true;
    batch->asked[batch->count++] = asked;
    batch->work += matcher->scanner->list->targets.count +
                   (asked->request.supplier ? asked->bytes.size : KEPT_WORK);
    if (batch->count == BATCH_FILTERS || batch->work >= 4 * (size_t)THREADED_WORK)
        matcher_flush(matcher);
}

void matcher_clear(struct filter_matcher *matcher)
{
    for (size_t i = 0; matcher->batch && i < matcher->batch->count; i++)
        filter_drop(&matcher->batch->asked[i]);
    free(matcher->batch);
    query_release(matcher->query);
}
