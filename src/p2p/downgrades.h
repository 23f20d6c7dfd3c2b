/* The peers that turned down an encrypted opening, so that each is offered one only once. */
#pragma once

#include "spv/p2p/peer.h"

struct downgrades;

struct downgrades *downgrades_load(struct store *store);
void downgrades_save(const struct downgrades *downgrades, struct store *store);
void downgrades_destroy(struct downgrades *downgrades);

/* Whether the endpoint is to be dialled in v1. */
bool downgrades_hold(const struct downgrades *downgrades, const struct endpoint *endpoint,
                     int64_t unix_now);
/* Learns from a finished handshake. True if there is something new to save. */
bool downgrades_on_ready(struct downgrades *downgrades, const struct peer *peer);
