/* How much a peer may be asked at once, and whether it can be counted on. Nothing else judges a
 * peer's speed. */
#pragma once

#include <math.h>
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
    uint32_t cost; /* 1; more for a whole block; 0 for what tells nothing of its speed */
    bool at_risk;  /* a new coin would waste it, or what others do meanwhile */
    bool at_limit; /* it went out with a full window */
    bool in_queue; /* it went out behind several others */
};

struct pace {
    enum health health;
    int64_t health_until;           /* when slow turns into resting, or resting ends */
    uint32_t window, used;          /* in costs */
    uint32_t requests;              /* in flight, of those with a cost */
    int64_t ping_ms, delay_ms;      /* the round trip is the larger: a line may be jittery */
    int64_t answered_ms, took_ms;   /* when the last answer came, and how long after its request */
    double answer_ms;               /* the usual time for one */
    uint32_t answers, refusals;     /* in all, and since the last answer */
    int64_t pause_until, paused_ms; /* for refusals: now, and in all since it last rested */
};

/* The best of the other peers. */
struct rivals {
    double answer_ms;
    int64_t took_ms;
};

#define NO_RIVALS ((struct rivals){INFINITY, INT64_MAX})

struct pace pace_start(int64_t ping_ms);
/* The cost that it may be asked now. Small top-ups wait, to save messages. */
uint32_t pace_room(const struct pace *pace);
void rivals_add(struct rivals *rivals, const struct pace *other);

void pace_on_ask(struct pace *pace, struct ticket *ticket);
/* Every request ends in this, after one of the next two if it was answered or refused. */
void pace_on_end(struct pace *pace, const struct ticket *ticket);
void pace_on_answer(struct pace *pace, const struct ticket *ticket, int64_t now);
/* True if that was one refusal too many. */
bool pace_on_refusal(struct pace *pace, int64_t now);
/* Brings its health up to date, and returns when that could change next. `oldest` is NULL if
 * nothing is in flight. */
int64_t pace_review(struct pace *pace, const struct ticket *oldest, struct rivals rivals,
                    int64_t now);
