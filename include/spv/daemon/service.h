/* What the daemon offers to other programs: the receivers and the API.
 *
 * The program ignores SIGPIPE and SIGXFSZ, leaves SIGCHLD alone, has descriptors 0 to 2 open, and
 * writes nothing to stdout itself. Its life with a service is:
 *
 *     service_create
 *     the loop: engine_step, then service_after_step
 *     service_drain (only with `once`), service_flush, service_destroy */
#pragma once

#include "spv/api/api.h"
#include "spv/deliver/receivers.h"

struct service_config {
    enum output_format format; /* of stdout */
    const char *events_file;   /* or NULL */
    struct receiver_configs receivers;
    struct api_config api; /* its folder must be made and locked */
};

struct service;

/* Opens the outputs and listens. Copies the context, and borrows the config. Call it before
 * engine_configure() and the first step, so that a new hook gets their events. No client is served
 * before the loop runs. NULL (a port in use, say) means exit 1. */
struct service *service_create(const struct service_config *config, const struct context *context,
                               struct error *error);
/* Kills running hooks and removes the socket. Call it before the loop is freed. Takes NULL. */
void service_destroy(struct service *service);

/* Passes on newly committed events. Cheap when there are none. */
void service_after_step(struct service *service);
/* Reopens the events file. */
void service_reopen(struct service *service);
/* Takes these receivers in place of the present ones, and leaves `configs` empty. */
void service_replace_receivers(struct service *service, struct receiver_configs *configs);

/* The next two run the loop themselves, so call them after it has returned and with the peers
 * closed. event_base_loopbreak(), as from a signal, ends either early. */

/* Delivers every event. False if a delivery makes no progress for `timeout_seconds` or stdout's
 * reader has gone; true if it finished or was interrupted. */
bool service_drain(struct service *service, uint32_t timeout_seconds, struct error *error);
/* The last step before any exit. Commits, gives deliveries under way and answers to clients up to
 * two seconds, then commits the positions, so that nothing is repeated. False if the store has
 * failed. */
bool service_flush(struct service *service);
