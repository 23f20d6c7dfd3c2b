/* The pool's half that finds peers by itself, and what it needs of the other half. */
#pragma once

#include "spv/p2p/pool.h"

enum { OPEN_PEERS = 8, BAN_SECONDS = 86400 };

void pool_dial(struct pool *pool, struct peer *place, const struct endpoint *endpoint,
               enum peer_origin origin);
/* Closes a ready peer that cannot do the job, naming the reason. */
void pool_vet(const struct pool *pool, struct peer *peer);

void discovery_init(struct pool *pool);
void discovery_on_ready(struct pool *pool, struct peer *peer);
void discovery_on_closed(struct pool *pool, const struct peer *peer);
/* Whether peers are lacking, and addresses are on their way. */
bool discovery_expects_more(struct pool *pool);
void discovery_step(struct pool *pool);
