/* What an event says of a transaction. */
#pragma once

#include "sim/tree.h"

enum state {
    STATE_NONE,
    STATE_SEEN,
    STATE_CONFIRMED,
    STATE_SETTLED,
    STATE_REORGED,
    STATE_REPLACED,
    STATE_EXPIRED,
    STATE_COUNT,
};

struct event {
    enum state state;
    const struct payment *payment;
    const struct mined *block; /* for `confirmed`, `settled` and `reorged` */
    const struct payment *by;  /* for `replaced` */
    bool by_is_mined;
};

static inline bool state_is_mined(enum state state)
{
    return state == STATE_CONFIRMED || state == STATE_SETTLED;
}
