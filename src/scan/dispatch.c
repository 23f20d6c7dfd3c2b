#include "scan.h"

enum {
    MAX_BATCH = 1000, /* BIP157's limit for one request */
    URGENT_BLOCKS = 4,
    IDLE_CHECK_BLOCKS = 32,
};

/* Asks of one kind for blocks in a row, which go out in one message. */
struct batch {
    struct worker *worker;
    enum ask_kind kind;
    uint32_t first, next;
    struct hash last;
    struct buf entries;
};

static void send_batch(struct batch *batch)
{
    if (batch->kind == ASK_MERKLE || batch->kind == ASK_BLOCK)
        peer_send_getdata(batch->worker->peer, buf_span(&batch->entries));
    else if (batch->kind != ASK_NOTHING)
        filters_request(batch->worker, batch->kind, batch->first, &batch->last);
    batch->kind = ASK_NOTHING;
    batch->entries.size = 0;
}

/* False if the worker may not be asked for that filtered block yet. */
static bool add_to_batch(struct batch *batch, struct lane *lane, enum ask_kind kind,
                         uint32_t height)
{
    if (kind != batch->kind || height != batch->next || height - batch->first == MAX_BATCH) {
        send_batch(batch);
        batch->first = height;
    }
    struct run *run = NULL;
    if (kind == ASK_MERKLE && !(run = bloom_admit(lane, batch->worker, height, batch->kind)))
        return false;
    struct ask *ask = worker_ask(batch->worker, kind, height);
    lane_attach(lane, ask);
    if (run) {
        ask->merkle.run = run;
        run->holders++;
        run->next = height + 1;
        ask->at_risk = run->start > lane->head;
    }
    inventory_put(&batch->entries,
                  run ? INVENTORY_FILTERED_BLOCK : INVENTORY_WITNESS | INVENTORY_BLOCK,
                  &ask->block);
    batch->kind = kind;
    batch->next = height + 1;
    batch->last = ask->block;
    return true;
}

bool lane_can_use(const struct lane *lane, const struct worker *worker, uint32_t height)
{
    /* The check lane asks a full quorum, so that a liar shows. Short of that, it needs news. */
    bool stale = lane->role == LANE_CHECK && lane->source != SOURCE_BLOCKS &&
                 lane->scanner->config.quorum <= lane->range.heard.count &&
                 groups_hold(&lane->range.heard, worker->group);
    return !stale && peer_offers(worker->peer, source_services(lane->source)) &&
           peer_has_block(worker->peer, height);
}

static bool has_asked(const struct slot *slot, const struct worker *worker, enum ask_kind kind)
{
    for (const struct ask *ask = slot->asks; ask; ask = ask->next_in_slot)
        if (ask->worker == worker && ask->kind == kind && ask_counts(ask))
            return true;
    return false;
}

static bool can_send_block(const struct worker *worker, uint32_t height)
{
    return peer_offers(worker->peer, SERVICE_WITNESS) && peer_has_block(worker->peer, height);
}

/* The peer that served a compact filter should not also learn that it matched. */
static bool should_send_block(const struct lane *lane, const struct worker *worker, uint32_t height)
{
    const struct slot *slot = lane_slot(lane, height);
    if (!can_send_block(worker, height) || has_asked(slot, worker, ASK_BLOCK))
        return false;
    if (!has_asked(slot, worker, ASK_FILTER))
        return true;
    size_t cursor = 0;
    for (const struct worker *other; (other = worker_next(lane->scanner, &cursor));)
        if (peer_offers(other->peer, SERVICE_WITNESS) && !worker_is_benched(other) &&
            !has_asked(slot, other, ASK_FILTER) &&
            worker_has_or_gets(other, height, TIP_PATIENCE_MS))
            return false;
    return !pool_is_settling(lane->scanner->pool);
}

/* What the slot lacks, whoever may supply it. */
struct lack {
    bool block, filter, witness;
};

static struct lack lack_of(struct lane *lane, uint32_t height, const struct tally *tally)
{
    if (lane_reads_whole(lane, height))
        return (struct lack){.block = !tally->block_expected};
    return (struct lack){lane_slot(lane, height)->whole && !tally->block_expected,
                         lane->source == SOURCE_FILTERS && !tally->filter_expected,
                         tally->expected.count < lane->scanner->config.quorum};
}

static enum ask_kind light_ask_for(struct lane *lane, const struct worker *worker, uint32_t height,
                                   const struct tally *tally, struct lack lack)
{
    const struct slot *slot = lane_slot(lane, height);
    bool adds_witness = lack.witness && !groups_hold(&tally->expected, worker->group);
    enum ask_kind kind = ASK_MERKLE;
    if (lane->source == SOURCE_FILTERS)
        kind = lack.filter || slot->disputed ? ASK_FILTER : ASK_FILTER_HASH;
    bool wanted = (adds_witness || lack.filter) && lane_can_use(lane, worker, height);
    bool asked = has_asked(slot, worker, kind) ||
                 (kind == ASK_FILTER_HASH && has_asked(slot, worker, ASK_FILTER));
    return wanted && !asked ? kind : ASK_NOTHING;
}

static void mark_at_limit(struct ask *first, const struct worker *worker)
{
    for (struct ask *ask = first; ask; ask = ask->next_in_queue) {
        const struct window *window = ask->kind == ASK_BLOCK ? &worker->heavy : &worker->light;
        ask->at_limit = window->used >= window->size;
    }
}

static void dispatch_to(struct lane *lane, struct worker *worker, uint32_t stop)
{
    uint32_t light = worker_room(worker, ASK_MERKLE);
    uint32_t heavy = worker_room(worker, ASK_BLOCK);
    /* A new block does not wait for room behind history. */
    if (lane->role == LANE_LIVE && lane->limit - lane->head <= URGENT_BLOCKS)
        light = heavy = URGENT_BLOCKS;
    struct ask *const before = worker->last;
    struct batch batch = {.worker = worker};
    for (uint32_t height = lane->needy; height < stop && (light || heavy); height++) {
        struct tally tally = lane_tally(lane, height);
        struct lack lack = lack_of(lane, height, &tally);
        enum ask_kind kind =
            light ? light_ask_for(lane, worker, height, &tally, lack) : ASK_NOTHING;
        if (kind != ASK_NOTHING)
            light = add_to_batch(&batch, lane, kind, height) ? light - 1 : 0;
        if (lack.block && heavy && should_send_block(lane, worker, height))
            heavy -= add_to_batch(&batch, lane, ASK_BLOCK, height);
        if (height >= lane->end)
            break; /* it cannot take on a fresh slot, so it cannot take those after either */
    }
    send_batch(&batch);
    buf_clear(&batch.entries);
    if (worker->last != before) {
        mark_at_limit(before ? before->next_in_queue : worker->first, worker);
        peer_send_barrier(worker->peer);
        worker_check(worker);
    }
}

static void skip_satisfied(struct lane *lane)
{
    for (; lane->needy < lane->end; lane->needy++) {
        struct tally tally = lane_tally(lane, lane->needy);
        struct lack lack = lack_of(lane, lane->needy, &tally);
        if (lack.block || lack.filter || lack.witness)
            return;
    }
}

/* Whether a peer that is not benched can do what the lane's head needs next. */
static bool has_prompt_worker(struct lane *lane)
{
    bool whole = lane_slot(lane, lane->head)->whole || lane_reads_whole(lane, lane->head);
    size_t cursor = 0;
    for (const struct worker *worker; (worker = worker_next(lane->scanner, &cursor));)
        if (!worker_is_benched(worker) && lane_can_use(lane, worker, lane->head) &&
            (!whole || can_send_block(worker, lane->head)))
            return true;
    return false;
}

/* Workers that can go on with a run come first, then those that have the filter anyway. */
static int rank_of(const struct lane *lane, const struct worker *worker)
{
    const struct run *run = worker->runs[lane->role];
    if (worker_is_benched(worker))
        return 3;
    if (run && run_is_good(lane, run) && run->next >= lane->needy && run->start <= lane->head)
        return 0;
    return worker->mirror.bits ? 1 : 2;
}

/* When answers pile up, a fast peer stops running ahead, but a slow one may still catch up. */
static uint32_t reach_of(const struct lane *lane)
{
    size_t held = lane->scanner->held_bytes;
    if (lane->role == LANE_CHECK && !lane->scanner->check_is_urgent)
        return lane->head + IDLE_CHECK_BLOCKS; /* it may be stuck for long */
    if (held <= SOFT_HELD_BYTES)
        return lane->head + LANE_SLOTS;
    return held <= MAX_HELD_BYTES - SOFT_HELD_BYTES ? MAX_OF(lane->end, lane->head + 1)
                                                    : lane->head + 1;
}

void lane_dispatch(struct lane *lane)
{
    struct scanner *scanner = lane->scanner;
    if (lane->head >= lane->limit)
        return;
    uint32_t stop = MIN_OF(lane->limit, reach_of(lane));
    /* Checking is never urgent, so there a slow peer is better than none. */
    bool uses_benched =
        !has_prompt_worker(lane) || (lane->role == LANE_CHECK && !scanner->check_is_urgent);
    bool asked[MAX_PEERS] = {false};
    for (int rank = 0; rank < 3 + uses_benched; rank++) {
        size_t cursor = 0;
        for (struct worker *worker; (worker = worker_next(scanner, &cursor));) {
            if (asked[worker->peer->index] || rank_of(lane, worker) > rank ||
                !env_due(scanner->env, worker->rest_ms))
                continue;
            asked[worker->peer->index] = true;
            skip_satisfied(lane);
            dispatch_to(lane, worker, stop);
        }
    }
}
