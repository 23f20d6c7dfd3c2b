/* Where addresses come from when no peer gives enough: seed nodes, DNS seeds and fixed seeds. */
#pragma once

#include "spv/p2p/pool.h"

/* Zeroed asks at once. */
struct seeds {
    int64_t due_ms, pause_ms;
    size_t next;    /* the seed whose turn it is */
    size_t lookups; /* unanswered */
    bool resolved;  /* one of the last look-ups gave an address */
};

/* There is no need now. When one comes, the known addresses get a head start. */
void seeds_put_off(struct seeds *seeds, const struct pool *pool);
/* Asks them if their pause is over, and says so. Each pause is twice the last. */
bool seeds_ask_if_due(struct seeds *seeds, struct pool *pool);
void seeds_ask(struct seeds *seeds, struct pool *pool);
void seeds_on_resolved(struct seeds *seeds, struct pool *pool, uint32_t query,
                       const struct endpoint *found, size_t count);
