/* Readiness and watchdog messages for a service manager, as sd_notify(3) describes them. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

struct event_base;

struct systemd {
    int socket; /* -1 if no one listens */
    struct sockaddr_un address;
    socklen_t address_size;
    struct event *watchdog;
};

/* Takes the manager's variables out of the environment, so that hooks don't inherit them, and
 * feeds the watchdog for as long as the loop turns. */
void systemd_init(struct systemd *systemd, struct event_base *loop);
void systemd_clear(struct systemd *systemd);
void systemd_tell(const struct systemd *systemd, const char *state);
