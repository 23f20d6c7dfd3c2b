/* One receiver's way through the event log: its stored position, its retries, and the alarm when
 * it stops moving. A delivery holds no queue: the log is the queue. */
#pragma once

#include "spv/deliver/context.h"

enum {
    ATTEMPT_TIMEOUT_SECONDS = 30,
    FIRST_RETRY_SECONDS = 1,
    LONGEST_RETRY_SECONDS = 60,
    STUCK_SECONDS = 300,
    BATCH_BYTES = 64 << 10,
};

struct delivery;

/* A kind has either `send_batch` or `send_event` and `cancel`. Sending ends, at once or later, in
 * delivery_succeed() or delivery_fail(). */
struct delivery_kind {
    const char *name;
    /* Sends events from after the position, and calls delivery_advance() as they arrive. */
    void (*send_batch)(struct delivery *delivery);
    /* Sends one event that passed --notify. */
    void (*send_event)(struct delivery *delivery, int64_t id, const char *json);
    /* Abandons that event without a result. */
    void (*cancel)(struct delivery *delivery);
    /* Optional: makes the position true before it is stored for the last time. */
    void (*settle)(struct delivery *delivery);
    /* Frees the object that starts with this delivery. */
    void (*destroy)(struct delivery *delivery);
};

struct delivery {
    const struct delivery_kind *kind;
    const struct context *context;
    char *key;        /* of the position in the store */
    int64_t position; /* every event up to this id is done with */
    uint32_t notify;  /* see notify.h */
    bool busy;
    bool stuck;
    bool reader_gone; /* waiting for it is pointless */
    bool stopping;    /* starts nothing that it might have to cut off */
    uint32_t failures;
    char *failure;    /* the last one, until something arrives */
    int64_t moved_ms; /* when the position last moved */
    struct event *next_attempt, *alarm;
};

/* Each `target` of a kind has its own position. A new one starts at the first event if it takes
 * batches, and otherwise at the next. */
void delivery_init(struct delivery *delivery, const struct delivery_kind *kind,
                   const struct context *context, const char *target);
void delivery_destroy(struct delivery *delivery);

int64_t delivery_backlog(const struct delivery *delivery);
/* Starts sending if there is something to send and no reason to wait. */
void delivery_pump(struct delivery *delivery);
/* Gives up on one event. False if this is no hook or webhook that still has it to send. */
bool delivery_skip(struct delivery *delivery, int64_t id);

/* A run of events, as lines. */
struct batch {
    struct buf text;
    ARRAY_OF(size_t) ends; /* of each event in `text` */
};
/* The events after the position, up to about BATCH_BYTES. Empty if the store has failed. */
struct batch delivery_next_batch(const struct delivery *delivery, enum event_style style);
/* How many events lie wholly in the first `size` bytes. */
size_t batch_count_within(const struct batch *batch, size_t size);
void batch_clear(struct batch *batch);

/* For the kinds. */
void delivery_advance(struct delivery *delivery, int64_t id);
/* Writes the position to the store, for the engine's next commit. */
void delivery_save(struct delivery *delivery);
void delivery_succeed(struct delivery *delivery);
void delivery_fail(struct delivery *delivery, const char *reason);

/* The kinds. NULL comes with an error. */
struct delivery *stdout_delivery_create(const struct context *context, struct error *error);
struct delivery *events_file_create(const struct context *context, struct error *error);
void events_file_reopen(struct delivery *delivery);
bool events_file_check(const struct service_config *config, struct error *error);
struct delivery *hook_create(const struct context *context, struct error *error);
struct delivery *webhook_create(const struct context *context, struct error *error);
bool webhook_check(const struct service_config *config, struct error *error);

enum { TO_STDOUT, TO_FILE, TO_HOOK, TO_WEBHOOK, DELIVERY_KINDS };

/* Those that are not in use are NULL. */
struct deliveries {
    struct delivery *at[DELIVERY_KINDS];
};
