/* The waits of this layer. Others are multiples of these. */
#pragma once

#include "spv/p2p/peer.h"

enum {
    MOMENT_MS = 250,      /* the first pause before something is tried again */
    THINKING_MS = 2000,   /* what a busy node may add to a round trip */
    HANDSHAKE_MS = 10000, /* for each stage of one */
    SILENCE_MS = 30000,   /* ends a connection on which an answer is due */
    PROXY_FACTOR = 3,     /* Tor makes a handshake so many times longer */
};

/* After so long an answer is no longer counted on, though it is still taken. */
static inline int64_t answer_ms(const struct peer *peer)
{
    return THINKING_MS + 2 * peer->round_trip;
}
