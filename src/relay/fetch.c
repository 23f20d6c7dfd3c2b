#include "fetch.h"

#include <stdlib.h>

enum { FETCH_MS = 2000, MAX_FETCHING = 10000 /* for each peer */ };

void fetcher_init(struct fetcher *fetcher, struct pool *pool)
{
    *fetcher = (struct fetcher){.pool = pool};
    map_init(&fetcher->fetches, HASH_SIZE, sizeof(struct fetch), rng_key(&pool->env->rng));
}

void fetcher_clear(struct fetcher *fetcher)
{
    map_clear(&fetcher->fetches);
    for (size_t i = 0; i < MAX_PEERS; i++)
        buf_clear(&fetcher->unsent[i]);
}

static void ask(struct fetcher *fetcher, const struct peer *peer, struct fetch *fetch,
                const struct hash *txid)
{
    fetch->deadline_ms = peer->env->now.ms + FETCH_MS + 2 * peer->round_trip;
    fetcher->sweep_ms = MIN_OF(fetcher->sweep_ms, fetch->deadline_ms);
    fetcher->fetching[peer->index]++;
    inventory_put(&fetcher->unsent[peer->index], INVENTORY_TX, txid);
}

void fetcher_want(struct fetcher *fetcher, const struct peer *peer, const struct hash *txid)
{
    if (fetcher->fetching[peer->index] >= MAX_FETCHING && !map_get(&fetcher->fetches, txid))
        return;
    struct fetch *fetch = map_put(&fetcher->fetches, txid);
    size_t place = 0;
    while (place < ANNOUNCERS && fetch->announcers[place] && fetch->announcers[place] != peer->id)
        place++;
    if (place == ANNOUNCERS || fetch->announcers[place])
        return;
    fetch->announced++;
    fetch->announcers[place] = peer->id;
    if (place == 0)
        ask(fetcher, peer, fetch, txid);
}

struct fetch fetcher_finish(struct fetcher *fetcher, const struct hash *txid)
{
    const struct fetch *found = map_get(&fetcher->fetches, txid);
    struct fetch fetch = found ? *found : (struct fetch){0};
    const struct peer *asked = found ? pool_find(fetcher->pool, fetch.announcers[0]) : NULL;
    if (asked)
        fetcher->fetching[asked->index]--;
    map_remove(&fetcher->fetches, txid);
    return fetch;
}

static void ask_next(struct fetcher *fetcher, const struct hash *txid)
{
    struct fetch failed = fetcher_finish(fetcher, txid);
    for (size_t i = 1; i < ANNOUNCERS && failed.announcers[i]; i++) {
        const struct peer *peer = pool_find(fetcher->pool, failed.announcers[i]);
        if (peer)
            fetcher_want(fetcher, peer, txid);
    }
}

void fetcher_fail(struct fetcher *fetcher, const struct peer *peer, const struct hash *txid)
{
    const struct fetch *fetch = map_get(&fetcher->fetches, txid);
    if (fetch && fetch->announcers[0] == peer->id)
        ask_next(fetcher, txid);
}

void fetcher_on_closed(struct fetcher *fetcher, const struct peer *peer)
{
    fetcher->fetching[peer->index] = 0;
    fetcher->sweep_ms = 0;
}

static void sweep(struct fetcher *fetcher)
{
    int64_t now = fetcher->pool->env->now.ms;
    ARRAY_OF(struct hash) overdue = {0};
    size_t cursor = 0;
    for (const struct fetch *fetch; (fetch = map_next(&fetcher->fetches, &cursor));)
        if (fetch->deadline_ms <= now || !pool_find(fetcher->pool, fetch->announcers[0]))
            ARRAY_PUSH(&overdue, hash_load(map_key(&fetcher->fetches, fetch)));
    fetcher->sweep_ms = now + FETCH_MS / 2;
    for (size_t i = 0; i < overdue.count; i++)
        ask_next(fetcher, &overdue.at[i]);
    free(overdue.at);
}

void fetcher_step(struct fetcher *fetcher)
{
    if (fetcher->fetches.count == 0)
        map_clear(&fetcher->fetches);
    else if (env_due(fetcher->pool->env, fetcher->sweep_ms))
        sweep(fetcher);
    if (fetcher->fetches.count > 0)
        env_due(fetcher->pool->env, fetcher->sweep_ms);
    for (size_t i = 0; i < fetcher->pool->size; i++) {
        if (fetcher->unsent[i].size > 0)
            peer_send_getdata(&fetcher->pool->peers[i], buf_span(&fetcher->unsent[i]));
        buf_clear(&fetcher->unsent[i]);
    }
}
