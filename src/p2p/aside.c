#include "spv/p2p/aside.h"

#include "durations.h"
#include "places.h"
#include "roles.h"

struct choice {
    struct pool *pool;
    const uint64_t *shunned;
    size_t shunned_count;
    unsigned roles; /* that the address may have had */
    bool eager;
};

static bool is_shunned(const struct choice *choice, uint64_t group)
{
    for (size_t i = 0; i < choice->shunned_count; i++)
        if (choice->shunned[i] == group)
            return true;
    return false;
}

static bool allows(void *context, const struct endpoint *endpoint)
{
    const struct choice *choice = context;
    return !is_shunned(choice, endpoint_group(endpoint)) &&
           !(roles_of(choice->pool->roles, endpoint) & ~choice->roles) &&
           pool_may_dial(choice->pool, endpoint);
}

/* Of the addresses that have had no role, or one of `roles`. */
static bool pick(struct choice choice, unsigned roles, struct endpoint *found)
{
    struct pool *pool = choice.pool;
    choice.roles = roles;
    const struct address_wish wish = {.services = SERVICE_WITNESS,
                                      .onion = pool->config.proxied,
                                      .allows = allows,
                                      .context = &choice,
                                      .needy = true,
                                      .eager = choice.eager,
                                      .unproven = roles != 1U << PURPOSE_SCAN};
    return address_book_pick(pool->book, &wish, pool->env->now.time, found);
}

static bool scan_has_all_it_wants(struct pool *pool)
{
    size_t settled = 0;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(pool, PEER_READY, &cursor));)
        settled += pool->env->now.ms >= peer->ready_ms + HANDSHAKE_MS;
    return settled >= KEPT_PEERS;
}

/* Gives a purpose its first address. In a small network the scan may have been through all of them
 * by now, and then gives up for good one that it can do without. */
static bool set_aside(const struct choice *choice, enum peer_purpose purpose,
                      struct endpoint *found)
{
    struct pool *pool = choice->pool;
    struct choice eager = *choice;
    eager.eager = true;
    if (roles_count(pool->roles, purpose) > 0 ||
        !(pick(*choice, 0, found) ||
          (scan_has_all_it_wants(pool) &&
           (pick(eager, 0, found) || pick(*choice, 1U << PURPOSE_SCAN, found)))))
        return false;
    pool->book_changed |= roles_note(pool->roles, found, purpose);
    return true;
}

/* New addresses first, since the last ones may have swallowed what they were given. */
static bool pick_stranger(const struct choice *choice, enum peer_purpose purpose,
                          struct endpoint *found)
{
    /* In a small network one purpose would use up all, and leave the other nobody. */
    if (purpose == PURPOSE_HEAR)
        set_aside(choice, PURPOSE_CARRY, found);
    else if (choice->shunned_count + roles_count(choice->pool->roles, PURPOSE_CARRY) >= CARRIERS)
        set_aside(choice, PURPOSE_HEAR, found);
    return set_aside(choice, purpose, found) || pick(*choice, 0, found) ||
           pick(*choice, 1U << purpose, found);
}

/* Draws one evenly, and returns how many there were to choose from. */
static size_t pick_named(const struct choice *choice, struct endpoint *found)
{
    size_t count = 0;
    size_t cursor = 0;
    for (const struct peer *peer; (peer = pool_next(choice->pool, PEER_READY, &cursor));) {
        if (!peer->greeting.relays || is_shunned(choice, peer->group))
            continue;
        count++;
        if (found && rng_below(&peer->env->rng, count) == 0)
            *found = peer->endpoint;
    }
    return count;
}

size_t aside_count_named(struct pool *pool)
{
    return pick_named(&(struct choice){.pool = pool}, NULL);
}

bool aside_dial(struct pool *pool, struct peer *place, enum peer_purpose purpose,
                const uint64_t *shunned, size_t shunned_count)
{
    struct choice choice = {pool, shunned, .shunned_count = shunned_count};
    struct endpoint found = {0};
    if (pool->book ? !pick_stranger(&choice, purpose, &found) : pick_named(&choice, &found) == 0)
        return false;
    pool_dial(pool, place, found, pool->book ? ORIGIN_BOOK : ORIGIN_NAMED, purpose, false);
    return true;
}

void aside_on_ready(struct pool *pool, struct peer *peer)
{
    if (!peer->greeting.relays || !peer_offers(peer, SERVICE_WITNESS))
        peer_close(peer, CLOSE_UNFIT, "takes no transactions");
    else if (pool->book && peer_is_of_split(peer))
        peer_close(peer, CLOSE_UNFIT, SPLIT_TROUBLE);
    else if (pool->book &&
             !allows(&(struct choice){pool, .roles = 1U << peer->purpose}, &peer->endpoint))
        peer_close(peer, CLOSE_UNFIT, "has been put to another use meanwhile");
    if (!pool->book || !peer_is_open(peer) ||
        !roles_note(pool->roles, &peer->endpoint, peer->purpose))
        return;
    pool->book_changed = true;
    pool->env->commit(pool->env->owner); /* or after a crash the scan could take it */
}

void aside_check_deadlines(struct pool *pool, struct peer *peer)
{
    peer_check_deadlines(peer, pool_handshake_ms(pool));
}

bool aside_release(struct pool *pool, struct peer *peer)
{
    bool tries_v1 =
        peer->close_cause == CLOSE_LOST && (peer->refused_opening || peer_awaits_key(peer));
    env_log(pool->env, LEVEL_DEBUG, "%s: %s", endpoint_show(&peer->endpoint).text,
            peer->reason.text);
    peer_clear(peer);
    if (!tries_v1)
        return true;
    bool relay = peer->relay;
    pool_dial(pool, peer, peer->endpoint, peer->origin, peer->purpose, true);
    peer->relay = relay;
    return false;
}
