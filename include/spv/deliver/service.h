/* What the daemon offers to other programs: event delivery and the API.
 *
 * The program ignores SIGPIPE and SIGXFSZ, leaves SIGCHLD alone, has descriptors 0 to 2 open, and
 * writes nothing to stdout itself. Its life with a service is:
 *
 *     service_config_check, service_create
 *     the loop: engine_step, then service_after_step
 *     service_drain (only with `once`), service_flush, service_destroy */
#pragma once

#include "spv/deliver/event_text.h"
#include "spv/engine/engine.h"
#include "spv/import/since.h"

struct event_base;

/* Options as the user gave them, NULL where absent. The strings must outlive the service. */
struct service_config {
    const char *folder; /* DATADIR/NETWORK; service_create() needs it made and locked */
    const struct network *network;
    enum output_format format; /* of stdout */
    const char *events_file;
    const char *hook;
    const char *webhook;
    const char *webhook_secret_file;
    const char *webhook_proxy; /* HOST:PORT of a SOCKS5 proxy */
    const char *notify;        /* event names, separated by commas */
    const char *http;          /* HOST:PORT */
    const char *since;         /* for `watch` calls that name no start */
    bool once;
};

/* All are required, and all are called on the loop's thread. */
struct service_host {
    void *context;
    void (*log)(void *context, enum log_level level, const char *text);
    /* A client said `stop`: do as for SIGTERM. */
    void (*stop)(void *context);
    /* The service is about to use the engine: call engine_set_clock(). */
    void (*set_clock)(void *context);
    /* The engine or the store was changed: schedule an engine_step(), but don't run it here. */
    void (*schedule_step)(void *context);
    /* An event is about to appear on a terminal: wipe the progress bar. */
    void (*before_output)(void *context);
};

struct service;

/* Checks the values and reads the webhook's secret, changing nothing. False means exit 2. */
bool service_config_check(const struct service_config *config, struct error *error);

/* Opens the outputs and listens. Borrows the loop, engine and store, and copies the two structs.
 * Call it before engine_configure() and the first step, so that a new hook gets their events.
 * No client is served before the loop runs. NULL (a port in use, say) means exit 1. */
struct service *service_create(const struct service_config *config, const struct service_host *host,
                               struct event_base *loop, struct engine *engine, struct store *store,
                               struct error *error);
/* Kills a running hook and removes the socket. Call it before the loop is freed. Takes NULL. */
void service_destroy(struct service *service);

/* Passes on newly committed events. Cheap when there are none. */
void service_after_step(struct service *service);
/* For SIGHUP: reopens the events file. */
void service_reopen(struct service *service);

/* The next two run the loop themselves, so call them after it has returned and with the peers
 * closed. event_base_loopbreak(), as from a signal, ends either early. */

/* Delivers every event. False if a delivery makes no progress for `timeout_seconds` or stdout's
 * reader has gone; true if it finished or was interrupted. */
bool service_drain(struct service *service, uint32_t timeout_seconds, struct error *error);
/* The last step before any exit. Commits, gives deliveries under way and answers to clients up to
 * two seconds, then commits the positions, so that nothing is repeated. False if the store has
 * failed. */
bool service_flush(struct service *service);
