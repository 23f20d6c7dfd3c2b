/* Programs that the daemon runs. Only these are waited for, so no other child loses its status. */
#pragma once

#include "spv/base/error.h"

#include <sys/types.h>

struct event_base;

struct command_line {
    char *const *words; /* ends with NULL; the first is looked up in PATH */
    const char *input;  /* a line for its stdin */
    char *variable;     /* NAME=VALUE to set in its environment, or NULL */
    bool silent;        /* its output is dropped, where otherwise it goes to stderr */
};

/* Starts it in a process group of its own. The caller waits for it. 0 on error. */
pid_t command_start(const struct command_line *command, struct error *error);
/* False, with the reason, unless waitpid()'s status is that of a success. */
bool command_succeeded(int status, struct error *error);

struct children;

typedef void child_ended(void *argument, int status);

struct children *children_create(struct event_base *loop);
void children_destroy(struct children *children);
/* As command_start(), and calls `ended` from the loop with waitpid()'s status. */
pid_t children_start(struct children *children, const struct command_line *command,
                     child_ended *ended, void *argument, struct error *error);
/* Kills the child's whole group. `ended` is not called. */
void children_kill(struct children *children, pid_t child);
