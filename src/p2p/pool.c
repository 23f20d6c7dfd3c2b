#include "discovery.h"

#include "spv/store/peers.h"

enum {
    HANDSHAKE_MS = 10000,
    PROXIED_HANDSHAKE_MS = 30000,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 30000,
    QUICK_VISITS = 5,
};

void pool_init(struct pool *pool, struct env *env, const struct pool_config *config)
{
    *pool = (struct pool){.env = env, .config = *config};
    pool->size = config->named_count ? config->named_count : OPEN_PEERS;
    if (!config->named_count)
        discovery_init(pool);
}

void pool_clear(struct pool *pool)
{
    if (pool->book)
        address_book_destroy(pool->book);
}

struct peer *pool_find(struct pool *pool, peer_id id)
{
    for (size_t i = 0; i < pool->size; i++) {
        struct peer *peer = &pool->peers[i];
        if (peer->id == id && peer->state != PEER_FREE && peer->state != PEER_CLOSED)
            return peer;
    }
    return NULL;
}

struct peer *pool_next(struct pool *pool, enum peer_state state, size_t *cursor)
{
    while (*cursor < pool->size)
        if (pool->peers[(*cursor)++].state == state)
            return &pool->peers[*cursor - 1];
    return NULL;
}

size_t pool_count_ready(struct pool *pool, uint64_t services)
{
    size_t count = 0;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        count += peer_offers(peer, services) && pool_is_fit(pool, peer);
    return count;
}

static int64_t handshake_ms(const struct pool *pool)
{
    return pool->config.proxied ? PROXIED_HANDSHAKE_MS : HANDSHAKE_MS;
}

bool pool_is_settling(struct pool *pool)
{
    if (!pool->first_ready_ms || env_due(pool->env, pool->first_ready_ms + handshake_ms(pool)))
        return false;
    for (size_t i = 0; i < pool->size; i++) {
        const struct peer *peer = &pool->peers[i];
        bool connecting = peer->state == PEER_DIALING || peer->state == PEER_GREETING;
        if (connecting && (pool->book || pool->named[i].attempts <= 1))
            return true;
    }
    return pool->book && discovery_expects_more(pool);
}

void pool_dial(struct pool *pool, struct peer *place, const struct endpoint *endpoint,
               enum peer_origin origin)
{
    struct env *env = pool->env;
    bool named = origin == ORIGIN_NAMED;
    *place = (struct peer){.env = env,
                           .index = (size_t)(place - pool->peers),
                           .id = ++pool->last_id,
                           .state = PEER_DIALING,
                           .origin = origin,
                           .endpoint = *endpoint,
                           .group = named ? endpoint_id(endpoint) : endpoint_group(endpoint),
                           .ban_id = named ? endpoint_id(endpoint) : endpoint_ban_id(endpoint),
                           .relay = pool->wants.relay,
                           .opened_ms = env->now.ms};
    env_log(env, LEVEL_DEBUG, "dialling %s", endpoint_show(endpoint).text);
    env->host.dial(env->host.context, place->id, endpoint);
    env_due(env, place->opened_ms + handshake_ms(pool));
}

static const char *lack_of(const struct pool *pool, const struct peer *peer)
{
    uint64_t missing = pool->wants.required & ~peer->greeting.services;
    if (peer->origin == ORIGIN_DNS_SEED)
        return "was only asked for addresses";
    if (!peer_offers(peer, SERVICE_NETWORK) && !peer_offers(peer, SERVICE_LIMITED))
        return "does not serve blocks";
    if (missing & SERVICE_BLOOM)
        return "does not offer bloom filters: start it with -peerbloomfilters=1";
    if (missing & SERVICE_FILTERS)
        return "does not offer compact filters: start it with -blockfilterindex=1 "
               "-peerblockfilters=1";
    return missing ? "does not serve blocks with their witnesses" : NULL;
}

bool pool_is_fit(const struct pool *pool, const struct peer *peer)
{
    return !lack_of(pool, peer);
}

void pool_vet(const struct pool *pool, struct peer *peer)
{
    const char *lack = lack_of(pool, peer);
    if (lack)
        peer_close(peer, CLOSE_UNFIT, "%s", lack);
}

void pool_on_ready(struct pool *pool, struct peer *peer)
{
    if (pool->book)
        discovery_on_ready(pool, peer);
    else
        pool_vet(pool, peer);
    if (!pool_is_fit(pool, peer))
        return;
    if (!pool->first_ready_ms)
        pool->first_ready_ms = pool->env->now.ms;
    env_log(pool->env, LEVEL_INFO, "connected to %s (%s, height %u)",
            endpoint_show(&peer->endpoint).text, peer->greeting.agent, peer->greeting.height);
}

static void plan_redial(struct pool *pool, const struct peer *peer)
{
    struct named_peer *named = &pool->named[peer->index];
    int64_t now = pool->env->now.ms;
    bool lasted = peer->ready_ms && now - peer->ready_ms >= LONGEST_PAUSE_MS;
    bool blameless = peer->has_common && peer->close_cause <= CLOSE_LOST;
    named->idle_visits = lasted || peer->was_useful ? 0 : named->idle_visits + blameless;
    if (lasted || peer->close_cause == CLOSE_PLANNED ||
        (blameless && named->idle_visits <= QUICK_VISITS)) {
        named->pause_ms = 0;
        named->attempts = 0;
    }
    named->pause_ms = MIN_OF(MAX_OF(2 * named->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    named->dial_ms = now + (peer->close_cause == CLOSE_PLANNED ? 0 : named->pause_ms);
}

static enum log_level closing_level(struct pool *pool, const struct peer *peer)
{
    if (peer->close_cause < CLOSE_LOST)
        return LEVEL_DEBUG;
    if (peer->origin != ORIGIN_NAMED)
        return peer->has_common || peer->origin == ORIGIN_SEED_NODE ? LEVEL_INFO : LEVEL_DEBUG;
    uint64_t *last = &pool->named[peer->index].last_reason;
    uint64_t reason =
        siphash(pool->env->rng.key, span_of(peer->reason.text, strlen(peer->reason.text)));
    bool repeated = reason == *last && !peer->has_common;
    *last = reason;
    return repeated ? LEVEL_DEBUG : LEVEL_WARNING;
}

void pool_release(struct pool *pool, struct peer *peer)
{
    struct env *env = pool->env;
    error_prefix(&peer->reason, "%s", endpoint_show(&peer->endpoint).text);
    env_log(env, closing_level(pool, peer), "%s", peer->reason.text);
    if (peer->close_cause >= CLOSE_LOST && peer->origin != ORIGIN_DNS_SEED)
        env->trouble = peer->reason;
    if (peer->origin == ORIGIN_NAMED)
        plan_redial(pool, peer);
    else
        discovery_on_closed(pool, peer);
    peer->state = PEER_FREE;
    if (pool_count_ready(pool, 0) == 0)
        pool->first_ready_ms = 0;
}

void pool_ban(struct pool *pool, uint64_t ban_id, const char *reason)
{
    struct env *env = pool->env;
    store_ban(env->store, ban_id, env->now.time, env->now.time + BAN_SECONDS);
    for (size_t i = 0; i < pool->size; i++)
        if (pool->peers[i].ban_id == ban_id)
            peer_close(&pool->peers[i], CLOSE_FAULT, "%s", reason);
}

static void dial_named(struct pool *pool, size_t index)
{
    struct env *env = pool->env;
    struct named_peer *named = &pool->named[index];
    const struct endpoint *endpoint = &pool->config.named[index];
    if (!store_is_banned(env->store, endpoint_id(endpoint), env->now.time)) {
        named->attempts++;
        pool_dial(pool, &pool->peers[index], endpoint, ORIGIN_NAMED);
        return;
    }
    error_set(&env->trouble, "%s: is banned for a day, since it was caught lying",
              endpoint_show(endpoint).text);
    if (!named->dial_ms)
        env_log(env, LEVEL_WARNING, "%s", env->trouble.text);
    named->dial_ms = env->now.ms + LONGEST_PAUSE_MS;
    env_due(env, named->dial_ms);
}

void pool_step(struct pool *pool)
{
    for (size_t i = 0; i < pool->size; i++) {
        struct peer *peer = &pool->peers[i];
        if (peer->state != PEER_FREE)
            peer_check_deadlines(peer, handshake_ms(pool));
        else if (!pool->book && env_due(pool->env, pool->named[i].dial_ms))
            dial_named(pool, i);
    }
    if (pool->book)
        discovery_step(pool);
}
