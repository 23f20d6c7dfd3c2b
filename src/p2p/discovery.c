#include "discovery.h"

#include "spv/store/peers.h"

#include <stdio.h>

enum {
    ADDRESS_BURST = 1001, /* one answer to `getaddr`, and the peer's own address */
    ADDRESS_REFILL_MS = 10000,
    GOSSIP_MS = 2000, /* a scan waits this long for a peer to tell of others */
    ANSWER_MS = 5000, /* for a peer that is kept only for its addresses */
    SEED_ANSWER_MS = 35000,
    LATELY_MS = 29000, /* just under the silence that ends a connection */
    PICK_MS = 1000,
    SWAP_MS = 5000,
    BOOK_FIRST_MS = 3000, /* known peers get this long before a seed hears of us */
    SEED_NODE_PAUSE_MS = 1000,
    DNS_PAUSE_MS = 30000,
    LONGEST_SEED_PAUSE_MS = 900000,
    BOOK_SAVE_MS = 60000,
    SEEDS_AT_ONCE = 3,
    SHORT_REST = 3, /* in failures: four seconds */
    LONG_REST = 9,  /* four minutes */
};

static struct peer *free_place(struct pool *pool)
{
    size_t cursor = 0;
    return pool_next(pool, PEER_FREE, &cursor);
}

void discovery_init(struct pool *pool)
{
    struct env *env = pool->env;
    struct buf saved = {0};
    store_get_bytes(env->store, "address_book", &saved);
    pool->book = address_book_create(&env->rng, env->network->private_peers, buf_span(&saved));
    buf_clear(&saved);
    pool->seed_ms = address_book_size(pool->book) ? env->now.ms + BOOK_FIRST_MS : 0;
}

void pool_save(struct pool *pool)
{
    if (!pool->book_changed)
        return;
    struct buf saved = {0};
    address_book_save(pool->book, &saved);
    store_put_bytes(pool->env->store, "address_book", buf_span(&saved));
    buf_clear(&saved);
    pool->book_changed = false;
}

void discovery_on_ready(struct pool *pool, struct peer *peer)
{
    struct env *env = pool->env;
    pool->gossip[peer->index] =
        (struct gossip){.allowance = ADDRESS_BURST, .refill_ms = env->now.ms};
    peer_send(peer, "getaddr", span_of("", 0));
}

static void mark_if_good(struct pool *pool, const struct peer *peer)
{
    struct gossip *gossip = &pool->gossip[peer->index];
    if (gossip->marked_good || !peer->has_common)
        return;
    address_book_mark_good(pool->book, &peer->endpoint, peer->greeting.services,
                           pool->env->now.time);
    gossip->marked_good = pool->book_changed = true;
}

/* If every peer is silent, the fault is likely in our own network. */
static bool hears_from_any(struct pool *pool)
{
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        if (pool->env->now.ms - peer->heard_ms < LATELY_MS)
            return true;
    return false;
}

/* How long its address rests, or 0 if the peer is not to blame. */
static uint8_t rest_earned(struct pool *pool, const struct peer *peer)
{
    if (!peer->ready_ms || peer->close_cause == CLOSE_PLANNED)
        return 0;
    if (peer->close_cause != CLOSE_LOST || (peer->stalled && hears_from_any(pool)))
        return LONG_REST;
    bool fled = !peer->was_useful && pool->env->now.ms - peer->ready_ms < ANSWER_MS;
    return fled ? SHORT_REST : 0;
}

void discovery_on_closed(struct pool *pool, const struct peer *peer)
{
    struct env *env = pool->env;
    if (peer->close_cause == CLOSE_FAULT)
        store_ban(env->store, peer->ban_id, env->now.time, env->now.time + BAN_SECONDS);
    uint8_t rest = rest_earned(pool, peer);
    if (rest)
        address_book_mark_poor(pool->book, &peer->endpoint, peer->greeting.services, rest,
                               env->now.time);
    pool->book_changed |= rest == LONG_REST;
    pool->pick_ms = 0;
}

void pool_replace(struct pool *pool, struct peer *peer, const char *reason)
{
    if (pool->book && pool_count_ready(pool, 0) == pool->size)
        peer_close(peer, CLOSE_REPLACED, "%s", reason);
}

void pool_on_addresses(struct pool *pool, struct peer *peer, const struct message *message)
{
    if (!pool->book)
        return;
    struct env *env = pool->env;
    struct gossip *gossip = &pool->gossip[peer->index];
    int64_t earned = (env->now.ms - gossip->refill_ms) / ADDRESS_REFILL_MS;
    gossip->refill_ms += earned * ADDRESS_REFILL_MS;
    gossip->allowance = MIN_OF(gossip->allowance + (size_t)earned, (size_t)ADDRESS_BURST);
    size_t before = gossip->allowance;
    if (!address_book_add_message(pool->book, message->payload, message->type == MESSAGE_ADDRV2,
                                  peer->group, &gossip->allowance, env->now.time))
        peer_close(peer, CLOSE_FAULT, "sent a malformed list of addresses");
    gossip->answered |= before - gossip->allowance > 1;
    if (gossip->allowance < before)
        pool->pick_ms = 0;
    /* A trickle of gossip is not worth a write to disk; it is saved with the next change. */
    pool->book_changed |=
        before - gossip->allowance > 1 && env->now.ms - peer->ready_ms < BOOK_SAVE_MS;
}

bool discovery_expects_more(struct pool *pool)
{
    if (pool_count_ready(pool, pool->wants.preferred) >= pool->config.quorum)
        return false;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        if (!pool->gossip[peer->index].answered && !env_due(pool->env, peer->ready_ms + GOSSIP_MS))
            return true;
    return pool->lookups > 0 || (pool->pick_ms == 0 && free_place(pool));
}

static uint64_t services_of_seed(const struct pool *pool, const struct dns_seed *seed)
{
    uint64_t wanted = pool->wants.preferred;
    return SERVICE_NETWORK | SERVICE_WITNESS |
           (wanted & ((seed->filters_bloom ? SERVICE_BLOOM : 0) |
                      (seed->filters_compact ? SERVICE_FILTERS : 0)));
}

/* A query's number holds the seed's place in its low byte, and above it what was asked for. */
void pool_on_resolved(struct pool *pool, uint32_t query, const struct endpoint *found, size_t count)
{
    struct env *env = pool->env;
    uint32_t seed = query & UINT8_MAX;
    for (size_t i = 0; i < count; i++) {
        struct endpoint endpoint = found[i];
        endpoint.port = env->network->port;
        address_book_add(pool->book, &endpoint, query >> 8, seed + 1, env->now.time);
    }
    if (count == 0)
        error_set(&env->trouble, "the DNS seed %s gave no address", env->network->seeds[seed].name);
    pool->lookups--;
    pool->pick_ms = 0;
    pool->book_changed |= count > 0;
}

static bool may_dial(void *context, const struct endpoint *endpoint)
{
    struct pool *pool = context;
    uint64_t group = endpoint_group(endpoint);
    for (size_t i = 0; i < pool->size; i++)
        if (pool->peers[i].state != PEER_FREE && pool->peers[i].group == group)
            return false;
    return !store_is_banned(pool->env->store, endpoint_ban_id(endpoint), pool->env->now.time);
}

static void dial_seed(struct pool *pool, const struct endpoint *endpoint, enum peer_origin origin)
{
    struct peer *place = free_place(pool);
    if (place && may_dial(pool, endpoint))
        pool_dial(pool, place, endpoint, origin);
}

static void ask_dns_seed(struct pool *pool, uint32_t index)
{
    struct env *env = pool->env;
    const struct dns_seed *seed = &env->network->seeds[index];
    struct endpoint named = {.kind = ENDPOINT_NAME, .port = env->network->port};
    uint32_t services = (uint32_t)services_of_seed(pool, seed);
    if (pool->config.proxied) {
        snprintf(named.host, sizeof named.host, "%s", seed->name);
        dial_seed(pool, &named, ORIGIN_DNS_SEED);
        return;
    }
    snprintf(named.host, sizeof named.host, "x%x.%s", services, seed->name);
    pool->lookups++;
    env->host.resolve(env->host.context, services << 8 | index, named.host);
}

static void ask_seeds(struct pool *pool)
{
    struct env *env = pool->env;
    size_t nodes = pool->config.seed_node_count;
    size_t seeds = env->network->seed_count;
    for (size_t i = 0; i < MIN_OF(nodes, (size_t)OPEN_PEERS); i++)
        dial_seed(pool, &pool->config.seed_nodes[pool->next_seed++ % nodes], ORIGIN_SEED_NODE);
    if (!nodes && !seeds)
        error_set(&env->trouble, "%s has no DNS seeds: name a peer with --connect or --seed-node",
                  env->network->name);
    size_t dns_count = nodes ? 0 : pool->config.proxied ? MIN_OF(seeds, SEEDS_AT_ONCE) : seeds;
    for (size_t i = 0; i < dns_count; i++)
        ask_dns_seed(pool, (uint32_t)(pool->next_seed++ % seeds));
    pool->seed_pause_ms =
        MAX_OF(2 * pool->seed_pause_ms, nodes ? SEED_NODE_PAUSE_MS : DNS_PAUSE_MS);
    pool->seed_pause_ms = MIN_OF(pool->seed_pause_ms, nodes ? DNS_PAUSE_MS : LONGEST_SEED_PAUSE_MS);
    pool->seed_ms = env->now.ms + pool->seed_pause_ms;
}

static bool pick(struct pool *pool, uint64_t services, struct endpoint *endpoint)
{
    struct address_wish wish = {services, pool->config.proxied, pool_count_ready(pool, 0) == 0,
                                may_dial, pool};
    return address_book_pick(pool->book, &wish, pool->env->now.time, endpoint);
}

static void fill_places(struct pool *pool)
{
    /* A seed may not know what its nodes offer, so in the end any address is worth a try. */
    const uint64_t wishes[] = {pool->wants.preferred | SERVICE_NETWORK, pool->wants.preferred,
                               pool->wants.required | SERVICE_NETWORK, pool->wants.required, 0};
    size_t choices = COUNT_OF(wishes) - (pool_count_ready(pool, 0) >= pool->config.quorum);
    struct endpoint endpoint;
    struct peer *place;
    for (size_t wish = 0; wish < choices && (place = free_place(pool));)
        if (pick(pool, wishes[wish], &endpoint))
            pool_dial(pool, place, &endpoint, ORIGIN_BOOK);
        else
            wish++;
    bool lacking = pool_count_ready(pool, pool->wants.preferred) < pool->config.quorum;
    pool->pick_ms = pool->env->now.ms + (lacking ? PICK_MS : ADDRESS_REFILL_MS);
}

/* Whether it has all that the scan would like, old blocks included. */
static bool is_ideal(const struct pool *pool, const struct peer *peer)
{
    return pool_is_fit(pool, peer) && peer_offers(peer, pool->wants.preferred | SERVICE_NETWORK);
}

static void make_room(struct pool *pool)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        if (!is_ideal(pool, peer) && pool->env->now.ms - peer->ready_ms >= 2 * (int64_t)SWAP_MS) {
            peer_close(peer, CLOSE_REPLACED, "makes room for a peer that offers more");
            pool->swap_ms = pool->env->now.ms + SWAP_MS;
            return;
        }
    pool->swap_ms = pool->env->now.ms + SWAP_MS;
}

void pool_refresh(struct pool *pool)
{
    if (!pool->book)
        return;
    struct peer *oldest = NULL;
    size_t cursor = 0;
    for (struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        if (!oldest || peer->ready_ms < oldest->ready_ms)
            oldest = peer;
    if (oldest && !free_place(pool))
        peer_close(oldest, CLOSE_REPLACED, "makes room for a fresh peer");
    pool->pick_ms = 0;
    if (pool->lookups == 0)
        ask_seeds(pool);
}

void discovery_step(struct pool *pool)
{
    struct env *env = pool->env;
    size_t ideal = 0;
    size_t cursor = 0;
    for (struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));) {
        int64_t patience = peer->origin == ORIGIN_BOOK ? ANSWER_MS : SEED_ANSWER_MS;
        ideal += is_ideal(pool, peer);
        mark_if_good(pool, peer);
        if (!pool_is_fit(pool, peer) &&
            (pool->gossip[peer->index].answered || env_due(env, peer->ready_ms + patience)))
            pool_vet(pool, peer);
    }
    if (ideal >= pool->config.quorum) {
        pool->seed_pause_ms = 0;
        pool->seed_ms = env->now.ms + BOOK_FIRST_MS;
    } else {
        /* A seed node or a proxied seed needs a place, which dead addresses must not hog. */
        if (pool->lookups == 0 && free_place(pool) && env_due(env, pool->seed_ms))
            ask_seeds(pool);
        env_due(env, pool->seed_ms);
        if (!free_place(pool) && env_due(env, pool->swap_ms))
            make_room(pool);
    }
    if (free_place(pool) && env_due(env, pool->pick_ms))
        fill_places(pool);
    if (free_place(pool))
        env_due(env, pool->pick_ms);
}
