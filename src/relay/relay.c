#include "spv/relay/relay.h"

#include "fetch.h"
#include "listen.h"
#include "recent.h"
#include "spv/scan/bloom.h"
#include "spv/store/witnesses.h"

#include <stdlib.h>

enum { EARLY_TXS = 64, EARLY_TX_BYTES = 20000 };

/* A payment to a spare address, kept in case another moves the window up to it. */
struct early_tx {
    struct buf raw;
    uint64_t group;
    struct hash tip; /* a later block may hold it or a conflict, unnoticed */
};

struct relay {
    struct scanner *scanner;
    struct chain *chain;
    struct pool *pool;
    struct ledger *ledger;
    struct listening listening;
    struct fetcher fetcher;
    struct hearing hearing;
    struct recent recent;
    struct early_tx early[EARLY_TXS]; /* a ring */
    size_t early_next;
    uint64_t window_moves, expiries; /* when last looked at */
    int64_t cap_warned_ms;
};

struct relay *relay_create(struct scanner *scanner, struct header_sync *headers,
                           struct ledger *ledger)
{
    struct relay *relay = xmalloc(sizeof *relay);
    *relay = (struct relay){
        .scanner = scanner,
        .chain = headers->chain,
        .pool = headers->pool,
        .ledger = ledger,
        .listening = {
            .scanner = scanner, .pool = headers->pool, .ledger = ledger, .chain = headers->chain}};
    fetcher_init(&relay->fetcher, relay->pool);
    relay->hearing.fetcher = &relay->fetcher;
    relay->listening.hearing = &relay->hearing;
    recent_init(&relay->recent, &headers->env->rng);
    return relay;
}

void relay_destroy(struct relay *relay)
{
    recent_clear(&relay->recent);
    fetcher_clear(&relay->fetcher);
    hearing_clear(&relay->hearing);
    for (size_t i = 0; i < EARLY_TXS; i++)
        buf_clear(&relay->early[i].raw);
    free(relay);
}

void relay_on_closed(struct relay *relay, const struct peer *peer)
{
    relay->listening.listeners[peer->index] = (struct listener){0};
    fetcher_on_closed(&relay->fetcher, peer);
    hearing_on_closed(&relay->hearing, peer);
}

void relay_on_reorg(struct relay *relay)
{
    recent_clear(&relay->recent);
    listening_on_reorg(&relay->listening);
}

static void ask_for_parents(struct relay *relay, const struct peer *peer, const struct tx *tx)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&inputs, &input);) {
        struct hash parent = hash_load(input.outpoint->b);
        const struct coin *coin = map_get(&relay->ledger->coins, input.outpoint);
        const bool is_mined = coin && coin->height != NO_HEIGHT;
        if (!is_mined && !pending_find(&relay->ledger->pending, &parent))
            fetcher_want(&relay->fetcher, peer, &parent);
    }
}

/* A conflict with an unconfirmed ancestor takes the payment with it, so they are followed too.
 * Every peer with a filter is asked, since the one that brought the payment may hide its parents.
 */
static void follow_ancestors(struct relay *relay, const struct tx *tx, uint64_t group)
{
    struct buf outpoints = {0};
    put_outpoints(&outpoints, tx);
    for (size_t at = 0; at < outpoints.size; at += OUTPOINT_SIZE) {
        struct hash parent = hash_load(outpoints.data + at);
        struct span inputs;
        if (recent_find(&relay->recent, &parent, &inputs) && inputs.size > 0 &&
            ledger_follow_ancestor(relay->ledger, &parent, inputs, group) == RELAY_FOLLOWED)
            buf_put(&outpoints, inputs.data, inputs.size);
        /* Without a filter, only what is announced is fetched. A later block may hold it. */
        if (inputs.size > 0 && recent_tip_of(&relay->recent, &parent) == chain_height(relay->chain))
            pending_note_announced(&relay->ledger->pending, &parent);
    }
    buf_clear(&outpoints);
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(relay->pool, PEER_READY, &cursor));)
        if (scanner_filter_of(relay->scanner, peer) &&
            (peer->group == group || relay->listening.listeners[peer->index].listens))
            ask_for_parents(relay, peer, tx);
    scanner_on_pending(relay->scanner);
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

/* Anyone can make one up, so it counts towards what its source may have waiting. */
static void keep_witness(struct ledger *ledger, struct pending *pending, const struct tx *tx)
{
    if (tx->witnesses.size > 0 && !store_has_witness(ledger->list->store, &tx->txid) &&
        pending_charge(&ledger->pending, pending, (uint32_t)tx->raw.size))
        store_add_witness(ledger->list->store, tx);
}

/* False if the group has too much waiting. */
static bool take(struct relay *relay, const struct tx *tx, uint64_t group)
{
    struct ledger *ledger = relay->ledger;
    uint32_t announcers = fetcher_announcers(&relay->fetcher, &tx->txid);
    enum relay_outcome outcome = ledger_take_relayed(ledger, tx, group, MAX_OF(announcers, 1U));
    if (outcome == RELAY_OVER_CAP)
        return false;
    if (outcome == RELAY_IGNORED)
        outcome = follow_if_parent(ledger, tx);
    fetcher_finish(&relay->fetcher, &tx->txid);
    struct pending *followed = pending_find(&ledger->pending, &tx->txid);
    if (followed && followed->row.reported && relay->pool->env->keeps_witnesses)
        keep_witness(ledger, followed, tx);
    if (!(followed && followed->row.reported) && tx->raw.size <= EARLY_TX_BYTES &&
        pays_spare_address(ledger->list, tx)) {
        struct early_tx *early = &relay->early[relay->early_next++ % EARLY_TXS];
        early->group = group;
        early->tip = relay->chain->tip.block.hash;
        early->raw.size = 0;
        buf_put(&early->raw, tx->raw.data, tx->raw.size);
    }
    if (followed && (outcome == RELAY_FOLLOWED || announcers > 0))
        follow_ancestors(relay, tx, followed->row.source);
    return true;
}

void relay_on_returned(struct relay *relay, const struct tx *tx)
{
    enum { OWN_GROUP = 0 };
    struct ledger *ledger = relay->ledger;
    if (pending_find(&ledger->pending, &tx->txid) ||
        ledger_take_relayed(ledger, tx, OWN_GROUP, 1) != RELAY_FOLLOWED)
        return;
    if (relay->pool->env->keeps_witnesses)
        keep_witness(ledger, pending_find(&ledger->pending, &tx->txid), tx);
    follow_ancestors(relay, tx, OWN_GROUP);
}

static void on_tx(struct relay *relay, const struct peer *peer, const struct tx *tx)
{
    relay->hearing.fetched_bytes += peer == relay->hearing.lister ? tx->raw.size : 0;
    if (take(relay, tx, peer->group)) {
        const bool is_unfiltered = !scanner_filter_of(relay->scanner, peer);
        recent_add(&relay->recent, tx, chain_height(relay->chain), is_unfiltered);
        if (is_unfiltered)
            pending_note_announced(&relay->ledger->pending, &tx->txid);
        return;
    }
    if (take_turn_to_warn(peer->env, &relay->cap_warned_ms))
        journal_warn(&relay->ledger->journal, "mempool_capped",
                     "%s has relayed more unconfirmed matches than one peer may have waiting; "
                     "others from it are reported when mined",
                     endpoint_show(&peer->endpoint).text);
    relay->listening.listeners[peer->index].capped_ms = peer->env->now.ms;
    fetcher_fail(&relay->fetcher, peer, &tx->txid);
}

static void on_inventory(struct relay *relay, struct peer *peer, struct span payload)
{
    struct reader entries = inventory_entries(payload);
    struct hash txid;
    size_t count = 0;
    bool has_txs = false;
    for (uint32_t type; inventory_next(&entries, &type, &txid); count++)
        has_txs |= type == INVENTORY_TX;
    bool takes_turns = hearing_on_inventory(&relay->hearing, peer, has_txs ? count : 0) &&
                       !scanner_filter_of(relay->scanner, peer);
    size_t known = relay->fetcher.fetches.count;
    entries = inventory_entries(payload);
    struct span inputs;
    for (uint32_t type; inventory_next(&entries, &type, &txid);) {
        if (type == INVENTORY_TX)
            pending_note_announced(&relay->ledger->pending, &txid);
        if (type != INVENTORY_TX || recent_find(&relay->recent, &txid, &inputs))
            continue;
        if (takes_turns)
            hearing_queue(&relay->hearing, peer, &txid);
        else
            fetcher_want(&relay->fetcher, peer, &txid);
    }
    if (has_txs)
        listening_on_announced(&relay->listening, peer, relay->fetcher.fetches.count - known);
}

void relay_on_message(struct relay *relay, struct peer *peer, const struct message *message)
{
    bool was_asked = peer->relay || scanner_filter_of(relay->scanner, peer) ||
                     relay->listening.listeners[peer->index].reads_ms[0];
    if (!was_asked || !chain_is_trusted(relay->chain))
        return;
    struct tx tx;
    if (message->type == MESSAGE_TX && tx_parse(message->payload, &tx)) {
        on_tx(relay, peer, &tx);
    } else if (message->type == MESSAGE_INV) {
        on_inventory(relay, peer, message->payload);
    } else if (message->type == MESSAGE_NOTFOUND) {
        hearing_on_missing(&relay->hearing, peer);
        struct reader entries = inventory_entries(message->payload);
        struct hash txid;
        for (uint32_t type; inventory_next(&entries, &type, &txid);)
            fetcher_fail(&relay->fetcher, peer, &txid);
    }
}

static void offer_early_again(struct relay *relay)
{
    struct early_tx kept[EARLY_TXS];
    memcpy(kept, relay->early, sizeof kept);
    memset(relay->early, 0, sizeof kept);
    relay->window_moves = relay->ledger->list->window_moves;
    for (size_t i = 0; i < EARLY_TXS; i++) {
        struct tx tx;
        if (kept[i].raw.size > 0 && hash_equal(&kept[i].tip, &relay->chain->tip.block.hash) &&
            tx_parse(buf_span(&kept[i].raw), &tx))
            take(relay, &tx, kept[i].group);
        buf_clear(&kept[i].raw);
    }
}

void relay_step(struct relay *relay, const struct scan_status *scan)
{
    while (relay->window_moves != relay->ledger->list->window_moves)
        offer_early_again(relay);
    hearing_begin_step(&relay->hearing);
    /* What was fetched may be news again: under a larger filter, or after it has expired. */
    if (listening_step(&relay->listening, scan) || relay->expiries != relay->ledger->expiries)
        recent_clear(&relay->recent);
    if (recent_is_empty(&relay->recent))
        relay->listening.remembered = relay->ledger->list->growth.revision;
    relay->expiries = relay->ledger->expiries;
    bool was_listening = relay->hearing.earshot.listening;
    hearing_end_step(&relay->hearing);
    if (relay->hearing.earshot.listening && !was_listening)
        env_again(relay->pool->env);
    fetcher_step(&relay->fetcher);
}

struct earshot relay_look(struct relay *relay)
{
    struct earshot earshot = relay->hearing.earshot;
    relay->hearing.earshot.broken_at = 0;
    return earshot;
}

void relay_want_read(struct relay *relay, uint32_t revision)
{
    hearing_want(&relay->hearing, revision);
}

void relay_read_again(struct relay *relay)
{
    hearing_break(&relay->hearing, relay->pool->env->now.time);
    hearing_want(&relay->hearing, relay->ledger->list->growth.revision);
}

bool relay_is_catching_up(struct relay *relay)
{
    return hearing_is_catching_up(&relay->hearing);
}

bool relay_is_looking_for(struct relay *relay, uint32_t revision)
{
    return hearing_is_looking_for(&relay->hearing, revision);
}
