#include "trips.h"

#include "spv/p2p/aside.h"

enum {
    SLOW_DIAL_MS = 2000, /* most addresses are dead, so another is dialled beside it */
    /* Bitcoin Core waits 4 s before it asks for what was announced, or for a missing parent, and
     * 2 s more when it is busy. */
    ASKING_MS = 10000,
    /* Whatever it hears, so that its end shows nothing. */
    LISTENING_MS = 120000,
    FIRST_PAUSE_MS = 250,
    FAILURES_PER_DOUBLING = 4,
    MOST_DOUBLINGS = 7,
    /* Repeated offers can be many, and each lasts ASKING_MS. They leave so many places free. */
    KEPT_PLACES = 2 * CARRIERS,
};

void trips_clear(struct trips *trips)
{
    for (struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++)
        peer_clear(&trip->peer);
}

struct peer *trips_find(struct trips *trips, peer_id id)
{
    for (struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++)
        if (trip->peer.id == id && peer_is_open(&trip->peer))
            return &trip->peer;
    return NULL;
}

static bool is_for(const struct trip *trip, enum trip_kind kind, const struct outgoing *entry)
{
    return trip->peer.state != PEER_FREE && trip->kind == kind &&
           (!entry || hash_equal(&trip->txid, &entry->row.txid));
}

/* A node announces nothing that it had before it answered the first ping. */
static bool is_ready(const struct trip *trip)
{
    return trip->kind == TRIP_LISTEN ? trip->peer.barriers_passed > 0 : trip->acted_ms != 0;
}

struct trip_count trips_count(struct trips *trips, enum trip_kind kind,
                              const struct outgoing *entry)
{
    struct trip_count count = {0};
    for (const struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++) {
        if (!is_for(trip, kind, entry))
            continue;
        count.open++;
        count.ready += is_ready(trip);
        count.hopeful +=
            is_ready(trip) || !env_due(trips->pool->env, trip->began_ms + SLOW_DIAL_MS);
    }
    return count;
}

static void note_outcome(struct trips *trips, enum trip_kind kind, bool went_well)
{
    struct env *env = trips->pool->env;
    unsigned *failures = &trips->turns[kind].failures;
    unsigned doublings = MIN_OF(*failures / FAILURES_PER_DOUBLING, (unsigned)MOST_DOUBLINGS);
    *failures = went_well ? 0 : *failures + 1;
    trips->turns[kind].ms = went_well ? 0 : env->now.ms + (FIRST_PAUSE_MS << doublings);
}

bool trips_have_room(const struct trips *trips, const struct outgoing *entry)
{
    size_t free_places = 0;
    for (const struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++)
        free_places += trip->peer.state == PEER_FREE;
    return free_places > (entry && !outgoing_is_fresh(entry) ? KEPT_PLACES : 0);
}

bool trips_start(struct trips *trips, enum trip_kind kind, const struct outgoing *entry)
{
    struct pool *pool = trips->pool;
    struct trip *place = trips->at;
    uint64_t shunned[MAX_TRIPS + CARRIERS];
    size_t count = 0;
    if (!env_due(pool->env, trips->turns[kind].ms) || !trips_have_room(trips, entry))
        return true;
    for (struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++)
        if (trip->peer.state == PEER_FREE)
            place = trip;
        else if (pool->book || is_for(trip, kind, entry))
            shunned[count++] = trip->peer.group;
    for (size_t i = 0; kind == TRIP_CARRY && i < entry->round.offers; i++)
        shunned[count++] = entry->round.groups[i];
    *place = (struct trip){.kind = kind, .began_ms = pool->env->now.ms};
    if (entry)
        place->txid = entry->row.txid;
    /* A carrier could hand back what it has swallowed, so it is asked only while none was given it.
     */
    bool is_carrier = kind == TRIP_CARRY || (entry && entry->row.stage == SEND_QUEUED);
    bool found =
        aside_dial(pool, &place->peer, is_carrier ? PURPOSE_CARRY : PURPOSE_HEAR, shunned, count);
    place->peer.relay = kind != TRIP_CARRY;
    if (!found)
        note_outcome(trips, kind, false);
    env_again(pool->env);
    return found;
}

static void finish(struct trip *trip)
{
    trip->is_done = true;
    peer_close(&trip->peer, CLOSE_PLANNED, "has done its part in the sending");
}

static void send_txid(struct trip *trip, const char *command)
{
    struct buf payload = {0};
    buf_put_compact(&payload, 1);
    inventory_put(&payload, INVENTORY_TX, &trip->txid);
    peer_send(&trip->peer, command, buf_span(&payload));
    buf_clear(&payload);
    trip->acted_ms = trip->peer.env->now.ms;
}

static bool needs_carrier(struct trips *trips, const struct outgoing *entry)
{
    return outbox_may_send(trips->outbox, entry) && entry->round.began_ms &&
           entry->round.offers + trips_count(trips, TRIP_CARRY, entry).ready < CARRIERS;
}

static void on_ready(struct trips *trips, struct trip *trip)
{
    aside_on_ready(trips->pool, &trip->peer);
    if (trip->kind != TRIP_CARRY)
        peer_send_barrier(&trip->peer);
    else if (peer_is_open(&trip->peer) &&
             needs_carrier(trips, outbox_find(trips->outbox, &trip->txid)))
        send_txid(trip, "inv");
}

/* `sent` is on disk first, or a crash could let it be sent again long after. */
static bool give(struct trips *trips, struct trip *trip, struct outgoing *entry)
{
    struct env *env = trips->pool->env;
    if (!outbox_may_send(trips->outbox, entry))
        return false;
    if (entry->row.stage == SEND_QUEUED) {
        outbox_move(trips->outbox, entry, SEND_SENT);
        env->commit(env->owner);
    }
    if (store_failure(env->store))
        return false;
    peer_send(&trip->peer, "tx", buf_span(&entry->raw));
    peer_send_barrier(&trip->peer);
    trip->acted_ms = env->now.ms;
    return true;
}

/* No other transaction is given, or a peer could test which ones are ours. */
static void on_getdata(struct trips *trips, struct trip *trip, struct span payload)
{
    struct outgoing *entry = outbox_find(trips->outbox, &trip->txid);
    struct reader wishes = inventory_entries(payload);
    struct hash txid;
    for (uint32_t type; entry && trip->acted_ms && inventory_next(&wishes, &type, &txid);)
        if (!trip->gave_tx && hash_equal(&txid, &trip->txid))
            trip->gave_tx = give(trips, trip, entry);
        else if (trip->gave_tx && !trip->gave_parent && hash_equal(&txid, &entry->row.parent))
            trip->gave_parent = give(trips, trip, outbox_find(trips->outbox, &txid));
}

/* A stranger is asked for all that it announces, so that ours does not stand out. */
static void fetch_announced(struct trips *trips, struct peer *peer, struct span payload)
{
    struct reader announced = inventory_entries(payload);
    struct buf wishes = {0};
    struct hash txid;
    for (uint32_t type; inventory_next(&announced, &type, &txid);)
        if (type == INVENTORY_TX && (trips->pool->book || outbox_find(trips->outbox, &txid)))
            inventory_put(&wishes, INVENTORY_TX, &txid);
    if (wishes.size > 0)
        peer_send_getdata(peer, buf_span(&wishes));
    buf_clear(&wishes);
}

void trips_on_message(struct trips *trips, struct peer *peer, const struct message *message)
{
    struct trip *trip = (struct trip *)peer;
    bool was_ready = peer->state == PEER_READY;
    struct tx tx;
    if (peer_on_message(peer, message)) {
        if (!was_ready && peer->state == PEER_READY)
            on_ready(trips, trip);
    } else if (trip->kind == TRIP_CARRY) {
        if (message->type == MESSAGE_GETDATA)
            on_getdata(trips, trip, message->payload);
    } else if (message->type == MESSAGE_INV && trip->kind == TRIP_LISTEN) {
        fetch_announced(trips, peer, message->payload);
    } else if (message->type == MESSAGE_TX && tx_parse(message->payload, &tx) &&
               /* One that is asked may have carried another, and swallowed that. */
               (trip->kind == TRIP_LISTEN || hash_equal(&tx.txid, &trip->txid))) {
        outbox_on_returned(trips->outbox, outbox_find(trips->outbox, &tx.txid));
    }
}

static bool has_waited(const struct trip *trip)
{
    return env_due(trip->peer.env, trip->acted_ms + ASKING_MS + 2 * trip->peer.round_trip);
}

static void step_carrier(struct trips *trips, struct trip *trip, struct outgoing *entry)
{
    if (!trip->acted_ms) {
        if (!needs_carrier(trips, entry))
            finish(trip);
        return;
    }
    /* A node that does not ask may have it already. A wallet would not wait for the round's end. */
    if (!trips->pool->book && entry && entry->row.stage == SEND_QUEUED &&
        env_due(trip->peer.env, trip->acted_ms + ASKING_MS / 2))
        entry->is_doubted = true;
    bool owes_parent =
        entry && !trip->gave_parent &&
        outbox_may_send(trips->outbox, outbox_find(trips->outbox, &entry->row.parent));
    if (!peer_owes_answer(&trip->peer) && ((trip->gave_tx && !owes_parent) || has_waited(trip)))
        finish(trip);
}

static void step_asker(struct trip *trip, const struct outgoing *entry)
{
    if (!entry || !outgoing_is_awaited(entry) || (trip->acted_ms && has_waited(trip)))
        finish(trip);
    else if (!trip->acted_ms && trip->peer.barriers_passed > 0)
        send_txid(trip, "getdata");
}

static void step_listener(const struct trips *trips, struct trip *trip, bool is_wanted)
{
    bool keeps_up_appearances = trips->pool->book && is_ready(trip);
    if (!(is_wanted || keeps_up_appearances) ||
        env_due(trip->peer.env, trip->began_ms + LISTENING_MS))
        finish(trip);
}

static void on_ended(struct trips *trips, const struct trip *trip, struct outgoing *entry)
{
    note_outcome(trips, trip->kind, trip->is_done);
    if (entry && trip->kind == TRIP_ASK)
        entry->is_doubted |= !trip->is_done;
    if (!entry || trip->kind != TRIP_CARRY || !trip->acted_ms || !trip->is_done)
        return;
    struct round *round = &entry->round;
    if (round->began_ms && round->offers < CARRIERS)
        round->groups[round->offers++] = trip->peer.group;
    round->was_taken |= trip->gave_tx;
    entry->offered_time = entry->offered_time ? entry->offered_time : trips->pool->env->now.time;
}

void trips_step(struct trips *trips, bool wants_listeners)
{
    for (struct trip *trip = trips->at; trip < trips->at + MAX_TRIPS; trip++) {
        if (trip->peer.state == PEER_FREE)
            continue;
        struct outgoing *entry = outbox_find(trips->outbox, &trip->txid);
        if (peer_is_open(&trip->peer) && trip->kind == TRIP_CARRY)
            step_carrier(trips, trip, entry);
        else if (peer_is_open(&trip->peer) && trip->kind == TRIP_ASK)
            step_asker(trip, entry);
        else if (peer_is_open(&trip->peer))
            step_listener(trips, trip, wants_listeners);
        aside_check_deadlines(trips->pool, &trip->peer);
        if (trip->peer.state == PEER_CLOSED && aside_release(trips->pool, &trip->peer))
            on_ended(trips, trip, entry);
    }
}
