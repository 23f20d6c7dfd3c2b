/* A loop, an engine and receivers on virtual time: in this program the system's clocks stand still
 * until a test moves them. Hooks and sockets are real. */
#pragma once

#include "spv/deliver/receivers.h"

struct stage {
    struct context context;
    struct receivers *receivers;
    struct receiver_configs configs;
    char folder[32];   /* the working directory, and so that of hooks */
    unsigned failures; /* attempts that were logged as failed */
};

extern struct stage stage;

/* A fixture. It starts with no receivers. */
void stage_init(void);
void stage_clear(void);

/* Starts the receivers, or commits and starts them again, with one of that name. */
void stage_start(const char *name, enum receiver_kind kind, const char *target);
/* Commits an event, and says so to the receivers. */
void stage_add_event(const char *json);
/* Moves the clocks a second at a time, with a few turns of the loop for each. */
void stage_pass(int seconds);
/* Turns the loop, with the clocks still, until no attempt is under way. */
void stage_settle(void);
struct receiver_status stage_status(void);
