/* BIP157: compact filters, matched here so that no item leaves the machine. */
#include "scan.h"

#include "spv/bitcoin/gcs.h"

#include <stdlib.h>

enum {
    BASIC_FILTER = 0,
    MAX_FILTER_HASHES = 2000,
    MAX_DISPUTES = 16,
    THREADED_SCRIPTS = 8192, /* below this a match takes less than a hand-over to a thread */
};

/* The scripts that were on at one moment. Jobs share it. */
struct script_query {
    unsigned holders;
    uint32_t revision;
    size_t items_on;
    struct gcs_query *scripts;
};

struct match_job {
    struct job job;
    struct ask *ask;
    struct script_query *query;
    enum gcs_result result;
};

void script_query_release(struct script_query *query)
{
    if (query && --query->holders == 0) {
        gcs_query_destroy(query->scripts);
        free(query);
    }
}

static struct script_query *current_query(struct scanner *scanner)
{
    const struct watchlist *list = scanner->list;
    struct script_query *query = scanner->query;
    if (query && query->revision == list->coverage.revision && query->items_on == list->on)
        return query;
    script_query_release(query);
    query = scanner->query = xmalloc(sizeof *query);
    *query = (struct script_query){1, list->coverage.revision, list->on, gcs_query_create()};
    uint32_t mark = 0;
    for (const struct target *target; (target = targets_next(&list->targets, &mark));)
        if (target->kind == ITEM_SCRIPT && item_is_on(&list->items.at[target->item]))
            gcs_query_add(query->scripts, target_bytes(target));
    return query;
}

static void fetch_whole(struct ask *ask)
{
    lane_slot(ask->lane, ask->height)->whole = true;
    lane_reconsider(ask->lane, ask->height);
}

/* A malformed filter proves nothing absent, so it counts as a hit. */
static void note_result(struct ask *ask, enum gcs_result result)
{
    ask->filter.verdict = result == GCS_MISS ? VERDICT_MISS : VERDICT_HIT;
    if (ask->lane && result != GCS_MISS)
        fetch_whole(ask);
}

static void run_match(struct job *job)
{
    struct match_job *match = (struct match_job *)job;
    match->result =
        gcs_match_any(match->query->scripts, &match->ask->block, match->ask->filter.bytes);
}

void filters_on_job_done(struct job *job)
{
    struct match_job *match = (struct match_job *)job;
    note_result(match->ask, match->result);
    ask_release(match->ask);
    script_query_release(match->query);
    free(match);
}

static void start_match(struct ask *ask)
{
    struct scanner *scanner = ask->worker->scanner;
    struct script_query *query = current_query(scanner);
    ask->filter.revision = query->revision;
    if (gcs_query_size(query->scripts) < THREADED_SCRIPTS) {
        note_result(ask, gcs_match_any(query->scripts, &ask->block, ask->filter.bytes));
        return;
    }
    struct match_job *match = xmalloc(sizeof *match);
    *match = (struct match_job){{run_match, NULL}, ask, query, GCS_MISS};
    ask->filter.verdict = VERDICT_RUNNING;
    ask->holders++;
    query->holders++;
    scanner->env->host.start_job(scanner->env->host.context, &match->job);
}

static bool is_outdated(const struct ask *ask)
{
    const struct lane *lane = ask->lane;
    const struct watchlist *list = lane->scanner->list;
    uint32_t needed = lane->role == LANE_LIVE
                          ? list->coverage.revision
                          : MAX_OF(lane->needs.revision, list->windows.revision);
    return ask->kind == ASK_FILTER && ask->filter.verdict == VERDICT_MISS &&
           ask->filter.revision < needed;
}

bool filter_is_matched(struct ask *ask)
{
    struct lane *lane = ask->lane;
    /* All at once, so that the blocks which now match are fetched together. */
    for (uint32_t height = lane->head, end = is_outdated(ask) ? lane->end : 0; height < end;
         height++)
        for (struct ask *other = lane_slot(lane, height)->asks; other; other = other->next_in_slot)
            if (is_outdated(other))
                start_match(other);
    return ask->filter.verdict != VERDICT_RUNNING;
}

void filters_request(struct worker *worker, enum ask_kind kind, uint32_t first,
                     const struct hash *stop)
{
    struct buf payload = {0};
    buf_put_u8(&payload, BASIC_FILTER);
    buf_put_u32(&payload, first);
    buf_put(&payload, stop->b, HASH_SIZE);
    peer_send(worker->peer, "getcfheaders", buf_span(&payload));
    if (kind == ASK_FILTER)
        peer_send(worker->peer, "getcfilters", buf_span(&payload));
    buf_clear(&payload);
}

static bool awaits_hash(const struct ask *ask)
{
    return (ask->kind == ASK_FILTER || ask->kind == ASK_FILTER_HASH) && !ask->filter.has_hash;
}

/* The first of `count` asks in a row that wait for their hashes and end at `stop`, or NULL. */
static struct ask *batch_ending_at(const struct worker *worker, const struct hash *stop,
                                   size_t count)
{
    struct ask *first = NULL;
    size_t length = 0;
    for (struct ask *ask = worker->first; ask; ask = ask->next_in_queue) {
        if (!awaits_hash(ask)) {
            length = 0;
            continue;
        }
        if (length == 0 || ask->height != first->height + length) {
            first = ask;
            length = 0;
        }
        if (++length > count) {
            first = first->next_in_queue;
            length--;
        }
        if (length == count && hash_equal(&ask->block, stop))
            return first;
    }
    return NULL;
}

static void compare_hashes(struct ask *ask)
{
    struct slot *slot = lane_slot(ask->lane, ask->height);
    for (const struct ask *other = slot->asks; other; other = other->next_in_slot)
        if (other->kind != ASK_BLOCK && other->filter.has_hash &&
            !hash_equal(&other->filter.hash, &ask->filter.hash)) {
            slot->disputed = true;
            fetch_whole(ask);
        }
}

void filters_on_hashes(struct worker *worker, struct span payload)
{
    struct reader r = reader_of(payload);
    struct hash stop;
    struct hash header;
    uint8_t type = read_u8(&r);
    read_into(&r, &stop, HASH_SIZE);
    read_into(&r, &header, HASH_SIZE);
    size_t count = read_count(&r, MAX_FILTER_HASHES, HASH_SIZE);
    if (r.failed || r.left != count * HASH_SIZE || type != BASIC_FILTER || count == 0) {
        peer_close(worker->peer, FAREWELL_FAULT, "sent malformed filter headers");
        return;
    }
    struct ask *ask = batch_ending_at(worker, &stop, count);
    for (struct ask *next; r.left > 0; ask = next) {
        struct hash hash;
        read_into(&r, &hash, HASH_SIZE);
        header = hash256_pair(&hash, &header);
        next = ask ? ask->next_in_queue : NULL;
        if (!ask)
            continue;
        ask->filter = (struct filter_answer){.has_hash = true, .hash = hash, .header = header};
        if (ask->lane)
            compare_hashes(ask);
        if (ask->kind == ASK_FILTER_HASH)
            ask_answer(ask, 0);
    }
    audit_on_header(worker, &stop, &header);
}

void filters_on_filter(struct worker *worker, struct span payload)
{
    struct reader r = reader_of(payload);
    struct hash block;
    read_u8(&r);
    read_into(&r, &block, HASH_SIZE);
    struct span bytes = read_sized(&r);
    struct ask *ask = worker_find(worker, ASK_FILTER, &block);
    /* An index that lags may skip the hashes and still send filters; they are asked again. */
    if (!ask || !ask->filter.has_hash)
        return;
    struct hash hash = hash256(bytes);
    if (!reader_finished(&r) || !hash_equal(&hash, &ask->filter.hash)) {
        peer_close(worker->peer, FAREWELL_FAULT,
                   "sent a filter for block %u that does not match its own filter header",
                   ask->height);
        return;
    }
    if (ask->lane) {
        ask->filter.bytes = span_of(xmemdup(bytes.data, bytes.size), bytes.size);
        start_match(ask);
    }
    ask_answer(ask, ask->filter.bytes.size);
}

static void add_spent_script(void *context, const struct match_row *coin)
{
    if (gcs_covers(coin->bytes))
        gcs_query_add(context, coin->bytes);
}

/* A block does not show the scripts that it spends, so only our own can be checked. */
static struct gcs_query *scripts_due_in(struct scanner *scanner, const struct block *block)
{
    struct gcs_query *due = gcs_query_create();
    for (uint32_t i = 0; i < block->tx_count; i++) {
        struct reader outputs = reader_of(block->txs[i].outputs);
        for (struct tx_output output; tx_next_output(&outputs, &output);)
            if (gcs_covers(output.script))
                gcs_query_add(due, output.script);
        struct reader inputs = reader_of(block->txs[i].inputs);
        for (struct tx_input input; tx_next_input(&inputs, &input);)
            if (map_get(&scanner->ledger->coins, input.outpoint))
                store_each_coin_at(scanner->env->store, input.outpoint, add_spent_script, due);
    }
    return due;
}

void filters_judge(struct lane *lane, const struct block *block)
{
    const struct slot *slot = lane_slot(lane, lane->head);
    if (!slot->disputed)
        return;
    struct gcs_query *due = scripts_due_in(lane->scanner, block);
    for (struct ask *ask = slot->asks; ask; ask = ask->next_in_slot)
        if (ask->kind == ASK_FILTER && ask->answered &&
            gcs_match_all(due, &ask->block, ask->filter.bytes) != GCS_HIT)
            worker_convict(ask->worker, "left a script out of its compact filter for block %u",
                           lane->head);
    gcs_query_destroy(due);
    /* A lie that cannot be proven still costs a whole block, so such company is changed. */
    for (struct ask *ask = slot->asks; ask; ask = ask->next_in_slot)
        if (ask->kind == ASK_FILTER && ++ask->worker->disputes > MAX_DISPUTES &&
            ask->worker->peer && ask->worker->peer->origin != ORIGIN_NAMED)
            peer_close(ask->worker->peer, FAREWELL_UNFIT, "keeps differing from another peer");
}
