#pragma once

#include "cli.h"

/* A socket connected to the daemon: that of --datadir, or else the user's own, or else the system
 * service. -1, with an error that says what to do, if there is none. */
int connect_to_daemon(struct invocation *call);
