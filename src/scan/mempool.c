#include "mempool.h"

#include <stdlib.h>

enum {
    ANNOUNCERS = 4,
    FETCH_MS = 10000,
    SWEEP_MS = 1000,
    MAX_FETCHING = 10000, /* for each peer */

    EARLY_TXS = 64,
    EARLY_TX_BYTES = 20000,
    GENERATION_TXS = 20000,
    GENERATION_BYTES = 3 << 20,
};

/* A transaction that has been asked for. */
struct fetch {
    peer_id announcers[ANNOUNCERS]; /* the first is being asked; the others are in reserve */
    int64_t deadline_ms;
    uint32_t announced;
};

/* Transactions that were fetched. Without a bloom filter their inputs are kept too: asking a peer
 * for one transaction's parents would tell it which one is ours. */
struct generation {
    struct map txs; /* to struct input_range */
    struct buf inputs;
};

struct input_range {
    uint32_t offset, size;
};

/* A payment to a spare address, kept in case another moves the window up to it. */
struct early_tx {
    struct buf raw;
    peer_id from;
};

struct mempool {
    struct scanner *scanner;
    struct early_tx early[EARLY_TXS]; /* a ring */
    size_t early_next;
    uint64_t window_moves; /* when they were last offered */
    struct map fetches;
    struct generation recent[2]; /* the newer first */
    int64_t sweep_ms;
};

struct mempool *mempool_create(struct scanner *scanner)
{
    struct mempool *mempool = xcalloc(1, sizeof *mempool);
    mempool->scanner = scanner;
    map_init(&mempool->fetches, HASH_SIZE, sizeof(struct fetch), rng_key(&scanner->env->rng));
    for (size_t i = 0; i < COUNT_OF(mempool->recent); i++)
        map_init(&mempool->recent[i].txs, HASH_SIZE, sizeof(struct input_range),
                 rng_key(&scanner->env->rng));
    return mempool;
}

static void generation_clear(struct generation *generation)
{
    map_clear(&generation->txs);
    buf_clear(&generation->inputs);
}

void mempool_forget(struct mempool *mempool)
{
    generation_clear(&mempool->recent[0]);
    generation_clear(&mempool->recent[1]);
}

void mempool_destroy(struct mempool *mempool)
{
    mempool_forget(mempool);
    map_clear(&mempool->fetches);
    for (size_t i = 0; i < EARLY_TXS; i++)
        buf_clear(&mempool->early[i].raw);
    free(mempool);
}

static bool recall(const struct mempool *mempool, const struct hash *txid, struct span *inputs)
{
    for (size_t i = 0; i < COUNT_OF(mempool->recent); i++) {
        const struct input_range *range = map_get(&mempool->recent[i].txs, txid);
        if (range) {
            *inputs = range->size
                          ? span_of(mempool->recent[i].inputs.data + range->offset, range->size)
                          : span_of("", 0);
            return true;
        }
    }
    return false;
}

static void remember(struct mempool *mempool, const struct tx *tx, bool with_inputs)
{
    struct generation *newer = &mempool->recent[0];
    if (newer->txs.count >= GENERATION_TXS || newer->inputs.size >= GENERATION_BYTES) {
        struct generation older = mempool->recent[1];
        generation_clear(&older);
        mempool->recent[1] = *newer;
        *newer = older;
    }
    size_t offset = newer->inputs.size;
    if (with_inputs)
        put_outpoints(&newer->inputs, tx);
    *(struct input_range *)map_put(&newer->txs, &tx->txid) =
        (struct input_range){(uint32_t)offset, (uint32_t)(newer->inputs.size - offset)};
}

static struct worker *worker_with_id(const struct mempool *mempool, peer_id id)
{
    const struct peer *peer = id ? pool_find(mempool->scanner->pool, id) : NULL;
    return peer ? mempool->scanner->workers[peer->index] : NULL;
}

static void ask_for(struct worker *worker, struct fetch *fetch, const struct hash *txid,
                    struct buf *entries)
{
    fetch->announcers[0] = worker->peer->id;
    fetch->deadline_ms = worker->scanner->env->now.ms + FETCH_MS;
    worker->listener.fetching++;
    inventory_put(entries, worker->mirror.bits ? INVENTORY_TX : INVENTORY_WITNESS | INVENTORY_TX,
                  txid);
}

static void send_and_clear(struct worker *worker, struct buf *entries)
{
    if (entries->size > 0)
        peer_send_getdata(worker->peer, buf_span(entries));
    buf_clear(entries);
}

/* Notes that the worker has the transaction, and asks for it unless another peer is being asked. */
static void want(struct mempool *mempool, struct worker *worker, const struct hash *txid,
                 struct buf *entries)
{
    if (worker->listener.fetching >= MAX_FETCHING && !map_get(&mempool->fetches, txid))
        return;
    struct fetch *fetch = map_put(&mempool->fetches, txid);

    size_t place = 0;
    while (place < ANNOUNCERS && fetch->announcers[place] &&
           fetch->announcers[place] != worker->peer->id)
        place++;
    if (place == ANNOUNCERS || fetch->announcers[place])
        return;
    fetch->announced++;
    fetch->announcers[place] = worker->peer->id;
    if (place == 0)
        ask_for(worker, fetch, txid, entries);
}

/* Ends the present attempt. With `retry`, the next peer that announced it is asked. */
static void end_attempt(struct mempool *mempool, const struct hash *txid, bool retry)
{
    struct fetch *fetch = map_get(&mempool->fetches, txid);
    if (!fetch)
        return;
    struct worker *worker = worker_with_id(mempool, fetch->announcers[0]);
    if (worker)
        worker->listener.fetching--;
    while (retry && fetch->announcers[1]) {
        memmove(fetch->announcers, fetch->announcers + 1, (ANNOUNCERS - 1) * sizeof(peer_id));
        fetch->announcers[ANNOUNCERS - 1] = 0;
        worker = worker_with_id(mempool, fetch->announcers[0]);
        if (worker) {
            struct buf entries = {0};
            ask_for(worker, fetch, txid, &entries);
            send_and_clear(worker, &entries);
            return;
        }
    }
    map_remove(&mempool->fetches, txid);
}

static bool is_heard(const struct worker *worker)
{
    return (worker->mirror.bits || worker->peer->relay) && chain_is_trusted(worker->scanner->chain);
}

void mempool_on_inv(struct mempool *mempool, struct worker *worker, struct reader entries)
{
    struct buf wanted = {0};
    struct span inputs;
    struct hash txid;
    for (uint32_t type; is_heard(worker) && inventory_next(&entries, &type, &txid);)
        if (type == INVENTORY_TX && !recall(mempool, &txid, &inputs))
            want(mempool, worker, &txid, &wanted);
    send_and_clear(worker, &wanted);
}

void mempool_on_notfound(struct mempool *mempool, const struct worker *worker,
                         struct reader entries)
{
    struct hash txid;
    for (uint32_t type; inventory_next(&entries, &type, &txid);) {
        const struct fetch *fetch = map_get(&mempool->fetches, &txid);
        if (fetch && fetch->announcers[0] == worker->peer->id)
            end_attempt(mempool, &txid, true);
    }
}

static void ask_for_parents(struct mempool *mempool, struct worker *worker, const struct tx *tx)
{
    struct buf wanted = {0};
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);) {
        struct hash parent = hash_load(input.outpoint->b);
        if (!pending_find(&mempool->scanner->ledger->pending, &parent))
            want(mempool, worker, &parent, &wanted);
    }
    send_and_clear(worker, &wanted);
}

static void recall_ancestors(struct mempool *mempool, const struct tx *tx, uint64_t source)
{
    struct buf outpoints = {0};
    put_outpoints(&outpoints, tx);
    for (size_t at = 0; at < outpoints.size; at += OUTPOINT_SIZE) {
        struct hash parent = hash_load(outpoints.data + at);
        struct span inputs;
        if (recall(mempool, &parent, &inputs) && inputs.size > 0 &&
            ledger_follow_ancestor(mempool->scanner->ledger, &parent, inputs, source) ==
                RELAY_FOLLOWED)
            buf_put(&outpoints, inputs.data, inputs.size);
    }
    buf_clear(&outpoints);
}

/* A conflict with an unconfirmed ancestor takes the payment with it, so they are followed too.
 * Every listener is in reserve, since the one that brought the payment may hide its parents. */
static void follow_ancestors(struct mempool *mempool, struct worker *worker, const struct tx *tx,
                             uint64_t source)
{
    recall_ancestors(mempool, tx, source);
    if (!worker->mirror.bits)
        return;
    ask_for_parents(mempool, worker, tx);
    size_t cursor = 0;
    for (struct worker *other; (other = worker_next(mempool->scanner, &cursor));)
        if (other->listener.listens && other->mirror.bits)
            ask_for_parents(mempool, other, tx);
}

/* An ancestor is charged to whoever brought its child, so that no peer can spend another's cap. */
static enum relay_outcome follow_if_parent(struct ledger *ledger, const struct tx *tx)
{
    struct pending_input **child = map_get(&ledger->pending.by_parent, &tx->txid);
    if (!child)
        return RELAY_IGNORED;
    struct buf inputs = {0};
    put_outpoints(&inputs, tx);
    enum relay_outcome outcome =
        ledger_follow_ancestor(ledger, &tx->txid, buf_span(&inputs), (*child)->spender->row.source);
    buf_clear(&inputs);
    return outcome;
}

static void note_over_cap(struct worker *worker)
{
    struct scanner *scanner = worker->scanner;
    if (may_warn(scanner, &scanner->cap_warned_ms))
        journal_warn(&scanner->ledger->journal, "mempool_capped",
                     "%s has relayed more unconfirmed matches than one peer may have waiting; "
                     "others from it are reported when mined",
                     worker->name.text);
    worker->listener.capped_ms = scanner->env->now.ms;
}

static void keep_if_early(struct mempool *mempool, const struct worker *worker, const struct tx *tx)
{
    if (tx->raw.size > EARLY_TX_BYTES || !pays_spare_address(mempool->scanner->list, tx))
        return;
    struct early_tx *early = &mempool->early[mempool->early_next++ % EARLY_TXS];
    early->from = worker->peer->id;
    early->raw.size = 0;
    buf_put(&early->raw, tx->raw.data, tx->raw.size);
}

static void offer_early_again(struct mempool *mempool)
{
    struct early_tx kept[EARLY_TXS];
    memcpy(kept, mempool->early, sizeof kept);
    memset(mempool->early, 0, sizeof kept);
    mempool->window_moves = mempool->scanner->list->window_moves;
    for (size_t i = 0; i < EARLY_TXS; i++) {
        struct worker *worker = worker_with_id(mempool, kept[i].from);
        struct tx tx;
        if (worker && tx_parse(buf_span(&kept[i].raw), &tx))
            mempool_on_tx(mempool, worker, &tx);
        buf_clear(&kept[i].raw);
    }
}

void mempool_on_tx(struct mempool *mempool, struct worker *worker, const struct tx *tx)
{
    struct scanner *scanner = mempool->scanner;
    struct ledger *ledger = scanner->ledger;
    if (!is_heard(worker))
        return;
    const struct fetch *found = map_get(&mempool->fetches, &tx->txid);
    struct fetch fetch = found ? *found : (struct fetch){.announced = 1};
    enum relay_outcome outcome = ledger_take_relayed(ledger, tx, worker->group, fetch.announced);
    if (outcome == RELAY_OVER_CAP) {
        note_over_cap(worker);
        if (fetch.announcers[0] == worker->peer->id)
            end_attempt(mempool, &tx->txid, true);
        return;
    }
    if (outcome == RELAY_IGNORED)
        outcome = follow_if_parent(ledger, tx);
    end_attempt(mempool, &tx->txid, false);
    remember(mempool, tx, !worker->mirror.bits);
    const struct pending *followed = pending_find(&ledger->pending, &tx->txid);
    if (!followed || !followed->row.reported)
        keep_if_early(mempool, worker, tx);
    if (!followed || (outcome != RELAY_FOLLOWED && !fetch.announcers[0]))
        return;
    follow_ancestors(mempool, worker, tx, followed->row.source);
    /* From now on, any block may hold it or a conflict. */
    if (scanner->live_next == NO_HEIGHT) {
        scanner->live_next = chain_height(scanner->chain) + 1;
        scanner->changed = true;
    }
}

void mempool_step(struct mempool *mempool)
{
    struct env *env = mempool->scanner->env;
    while (mempool->window_moves != mempool->scanner->list->window_moves)
        offer_early_again(mempool);
    if (mempool->fetches.count == 0) {
        map_clear(&mempool->fetches);
        return;
    }
    if (!env_due(env, mempool->sweep_ms))
        return;
    ARRAY_OF(struct hash) overdue = {0};
    size_t cursor = 0;
    for (const struct fetch *fetch; (fetch = map_next(&mempool->fetches, &cursor));)
        if (fetch->deadline_ms <= env->now.ms || !worker_with_id(mempool, fetch->announcers[0]))
            ARRAY_PUSH(&overdue, hash_load(map_key(&mempool->fetches, fetch)));
    for (size_t i = 0; i < overdue.count; i++)
        end_attempt(mempool, &overdue.at[i], true);
    free(overdue.at);
    mempool->sweep_ms = env->now.ms + SWEEP_MS;
    env_due(env, mempool->sweep_ms);
}
