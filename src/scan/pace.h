/* How much a peer may be asked at once, and whether it can be counted on. Nothing else judges a
 * peer's speed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum health {
    HEALTH_GOOD,
    HEALTH_SLOW,    /* late, or far slower than another: others get its work */
    HEALTH_RESTING, /* it stayed slow, or keeps refusing: nothing waits for it */
};

/* One request, as far as its timing goes. */
struct ticket {
    int64_t asked_ms;
    uint32_t cost; /* 1, or more for a whole block */
    bool at_risk;  /* a coin in an earlier block would waste it */
    bool at_limit; /* it went out with a full window */
};

struct pace {
    enum health health;
    int64_t health_until;           /* when slow turns into resting, or resting ends */
    uint32_t window, used;          /* in costs */
    uint32_t requests;              /* in flight */
    int64_t ping_ms, delay_ms;      /* the round trip is the larger: a line may be jittery */
    int64_t answered_ms;            /* the last time */
    double answer_ms;               /* the usual time for one */
    uint32_t answers, refusals;     /* in all, and since the last answer */
    int64_t pause_until, paused_ms; /* for refusals: now, and in all since it last rested */
};

struct pace pace_start(int64_t ping_ms);
/* The cost that it may be asked now. Small top-ups wait, to save messages. */
uint32_t pace_room(const struct pace *pace);
/* Its time for an answer, or infinity while too little is known. */
double pace_answer_ms(const struct pace *pace);

void pace_on_ask(struct pace *pace, const struct ticket *ticket);
/* Every request ends in this, after one of the next two if it was answered or refused. */
void pace_on_end(struct pace *pace, const struct ticket *ticket);
void pace_on_answer(struct pace *pace, const struct ticket *ticket, int64_t now);
/* True if that was one refusal too many. */
bool pace_on_refusal(struct pace *pace, int64_t now);
/* Brings its health up to date, and returns when that could change next. `oldest` is NULL if
 * nothing is in flight, and `best_ms` is the least pace_answer_ms() of all peers. */
int64_t pace_review(struct pace *pace, const struct ticket *oldest, double best_ms, int64_t now);
