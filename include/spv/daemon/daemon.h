/* The running program: the engine, its host and the service around one loop. */
#pragma once

#include "spv/daemon/console.h"
#include "spv/daemon/links.h"
#include "spv/daemon/options.h"
#include "spv/daemon/progress.h"
#include "spv/daemon/systemd.h"
#include "spv/daemon/workers.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };
enum { SIGNAL_COUNT = 3 };

/* A part is NULL until it has started. */
struct daemon {
    const struct options *options;
    struct console *console;
    int lock;
    struct store *store;
    struct event_base *loop;
    struct resolver *resolver;
    struct links *links;
    struct workers *workers;
    struct engine_config config;
    struct engine *engine;
    struct service *service;
    struct systemd systemd;
    struct event *signals[SIGNAL_COUNT];

    struct event *alarm; /* for the engine's next step */
    int64_t alarm_ms;
    bool step_due, reload_due, stopping;
    struct progress progress;
    int64_t progress_ms; /* when it may be drawn again */
    int64_t last_event;
    bool stdout_is_pipe;
};

struct moment moment_now(void);

/* The daemon's side of its contracts with the engine, the links, the workers and the service. */
struct host daemon_host(struct daemon *daemon);
struct link_handler daemon_link_handler(struct daemon *daemon);
void daemon_on_job_done(void *daemon, struct job *job);
struct service_host daemon_service_host(struct daemon *daemon);
void daemon_stop(struct daemon *daemon);

/* Configures the engine with the items, and clears them. */
bool daemon_configure(struct daemon *daemon, struct item_list *items, struct since since,
                      struct error *error);
/* Takes the progress bar away for a moment, in which events can reach the terminal. */
void daemon_make_way(struct daemon *daemon);
/* Turns the loop until the daemon is stopped or the engine has ended. */
void daemon_loop(struct daemon *daemon);

/* The whole run, from reading the items to closing the store. The error goes with a failure. */
enum exit_status daemon_run(const struct options *options, struct console *console,
                            struct error *error);
