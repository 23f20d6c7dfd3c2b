/* The peers that --connect names: each has its own place, and is dialled until it answers. */
#pragma once

#include "spv/p2p/pool.h"

/* Release it with free(). */
struct named_peer *named_create(size_t count);
/* Whether one is connecting that has not failed before. */
bool named_expects_more(const struct pool *pool);
/* Plans the next visit. Returns the level at which to log the end of this one. */
enum log_level named_on_closed(struct pool *pool, const struct peer *peer);
void named_step(struct pool *pool);
