#include "pace.h"

#include "durations.h"
#include "spv/base/alloc.h"

#include <math.h>

enum { LEAST_WINDOW = 2, FIRST_WINDOW = 16, MOST_WINDOW = 4096 };
enum { SAMPLES = 8, SLOW_FACTOR = 8, MOST_DOUBLINGS = 8 };

struct pace pace_start(int64_t ping_ms)
{
    return (struct pace){.window = 2 * ping_ms < QUEUE_MS ? FIRST_WINDOW : 2 * FIRST_WINDOW,
                         .ping_ms = ping_ms};
}

static int64_t round_trip(const struct pace *pace)
{
    return MAX_OF(pace->ping_ms, pace->delay_ms);
}

uint32_t pace_room(const struct pace *pace)
{
    return pace->used <= pace->window / 2 ? pace->window - pace->used
                                          : pace->requests < LEAST_WINDOW;
}

void rivals_add(struct rivals *rivals, const struct pace *other)
{
    if (other->answers >= SAMPLES)
        rivals->answer_ms = fmin(rivals->answer_ms, other->answer_ms);
    if (other->answers > 0 && other->requests > 0)
        rivals->took_ms = MIN_OF(rivals->took_ms, other->took_ms);
}

void pace_on_ask(struct pace *pace, struct ticket *ticket)
{
    ticket->in_queue = pace->requests >= LEAST_WINDOW;
    pace->used += ticket->cost;
    pace->requests += ticket->cost > 0;
}

void pace_on_end(struct pace *pace, const struct ticket *ticket)
{
    pace->used -= ticket->cost;
    pace->requests -= ticket->cost > 0;
}

void pace_on_answer(struct pace *pace, const struct ticket *ticket, int64_t now)
{
    pace->refusals = 0;
    if (ticket->cost == 0)
        return;
    int64_t took = now - ticket->asked_ms;
    /* A busy peer has no idle moment to be pinged in. */
    pace->ping_ms = MIN_OF(pace->ping_ms, took);
    /* Where a queue can cost more than an idle line, less of the wait is put down to jitter. */
    int64_t jitter = ticket->at_risk ? round_trip(pace) / 4 : round_trip(pace);
    int64_t queued = took - round_trip(pace) - jitter;
    /* With no queue to blame, the delay is the line's own. */
    if (pace->window == LEAST_WINDOW && !ticket->in_queue && ticket->cost == 1 && queued > QUEUE_MS)
        pace->delay_ms = MIN_OF((round_trip(pace) + took) / 2, (int64_t)LONGEST_SAMPLE_MS);
    if (queued > (ticket->at_risk ? SHORT_QUEUE_MS : QUEUE_MS))
        pace->window -= MIN_OF(ticket->cost, (pace->window + 1 - LEAST_WINDOW) / 2);
    else if (ticket->at_limit)
        pace->window = MIN_OF(pace->window + ticket->cost, (uint32_t)MOST_WINDOW);

    int64_t began = MAX_OF(pace->answered_ms, ticket->asked_ms + pace->ping_ms);
    double sample = fmin(fmax((double)(now - began) / ticket->cost, 0), LONGEST_SAMPLE_MS);
    pace->answer_ms += (sample - pace->answer_ms) / SAMPLES;
    pace->answers++;
    pace->answered_ms = now;
    pace->took_ms = took;
}

static void rest(struct pace *pace, int64_t now)
{
    pace->health = HEALTH_RESTING;
    pace->health_until = now + REST_MS;
    pace->answer_ms = 0;
    pace->answers = 0;
}

bool pace_on_refusal(struct pace *pace, int64_t now)
{
    if (now < pace->pause_until)
        return false; /* several batches are refused together, and count as one */
    if (now > pace->pause_until + REST_MS)
        pace->paused_ms = 0;
    bool too_many = pace->paused_ms > LATE_MS;
    if (too_many)
        rest(pace, now);
    int64_t pause = FIRST_PAUSE_MS << MIN_OF(pace->refusals, (uint32_t)MOST_DOUBLINGS);
    pace->pause_until = now + pause;
    pace->paused_ms += pause;
    pace->refusals++;
    return too_many;
}

int64_t pace_review(struct pace *pace, const struct ticket *oldest, struct rivals rivals,
                    int64_t now)
{
    /* If the others take as long, it is our own line that is full. */
    int64_t patience = (pace->used > pace->requests ? LATE_BLOCK_MS : LATE_MS) +
                       (rivals.took_ms < REST_MS ? 2 * rivals.took_ms : 0);
    int64_t due = oldest ? oldest->asked_ms + patience + 2 * round_trip(pace) : INT64_MAX;
    bool slow =
        now >= due || pace->answer_ms > fmax(SLOW_ANSWER_MS, SLOW_FACTOR * rivals.answer_ms);
    if (pace->health == HEALTH_RESTING && now < pace->health_until)
        return pace->health_until;
    if (!slow) {
        pace->health = HEALTH_GOOD;
        return due;
    }
    if (pace->health == HEALTH_GOOD) {
        pace->health = HEALTH_SLOW;
        pace->health_until = now + GRACE_MS;
    } else if (now >= pace->health_until) {
        rest(pace, now);
    }
    return pace->health_until;
}
