#include "downgrades.h"

#include <stdlib.h>

enum {
    MAX_DOWNGRADES = 256,
    /* A peer that says it has v2 may merely have lost the line during the opening. */
    DOUBT_SECONDS = 3600,
};

static const int64_t UNTIL_IT_OFFERS_V2 = INT64_MAX;

struct downgrade {
    uint64_t id;
    int64_t until;
};

struct downgrades {
    struct downgrade at[MAX_DOWNGRADES]; /* the oldest first */
    size_t count;
};

struct downgrades *downgrades_load(struct store *store)
{
    struct downgrades *downgrades = xcalloc(1, sizeof *downgrades);
    struct buf saved = {0};
    store_get_bytes(store, "v1_peers", &saved);
    for (struct reader r = reader_of(buf_span(&saved));
         r.left && downgrades->count < MAX_DOWNGRADES;) {
        uint64_t id = read_u64(&r);
        downgrades->at[downgrades->count++] = (struct downgrade){id, (int64_t)read_u64(&r)};
    }
    buf_clear(&saved);
    return downgrades;
}

void downgrades_save(const struct downgrades *downgrades, struct store *store)
{
    struct buf saved = {0};
    for (size_t i = 0; i < downgrades->count; i++) {
        buf_put_u64(&saved, downgrades->at[i].id);
        buf_put_u64(&saved, (uint64_t)downgrades->at[i].until);
    }
    store_put_bytes(store, "v1_peers", buf_span(&saved));
    buf_clear(&saved);
}

void downgrades_destroy(struct downgrades *downgrades)
{
    free(downgrades);
}

/* `count` if it is not there. */
static size_t index_of(const struct downgrades *downgrades, uint64_t id)
{
    size_t i = 0;
    while (i < downgrades->count && downgrades->at[i].id != id)
        i++;
    return i;
}

bool downgrades_hold(const struct downgrades *downgrades, const struct endpoint *endpoint,
                     int64_t unix_now)
{
    size_t i = index_of(downgrades, endpoint_id(endpoint));
    return i < downgrades->count && unix_now < downgrades->at[i].until;
}

static void forget(struct downgrades *downgrades, size_t i)
{
    downgrades->count--;
    memmove(downgrades->at + i, downgrades->at + i + 1,
            (downgrades->count - i) * sizeof *downgrades->at);
}

bool downgrades_on_ready(struct downgrades *downgrades, const struct peer *peer)
{
    uint64_t id = endpoint_id(&peer->endpoint);
    size_t i = index_of(downgrades, id);
    bool known = i < downgrades->count;
    bool offers_v2 = peer_offers(peer, SERVICE_V2);
    if (peer->opening != OPENING_FALLBACK) {
        bool upgraded = known && offers_v2 && downgrades->at[i].until == UNTIL_IT_OFFERS_V2;
        if (upgraded)
            forget(downgrades, i);
        return upgraded;
    }
    if (known || downgrades->count == MAX_DOWNGRADES)
        forget(downgrades, known ? i : 0);
    downgrades->at[downgrades->count++] = (struct downgrade){
        id, offers_v2 ? peer->env->now.time + DOUBT_SECONDS : UNTIL_IT_OFFERS_V2};
    return true;
}
