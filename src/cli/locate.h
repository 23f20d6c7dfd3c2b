#pragma once

#include "cli.h"

#include <sys/types.h>

/* The folder of a running daemon, which the caller frees: that of --datadir, or else the user's
 * own, or else the system service's. NULL, with an error that says what to do, if there is none. */
char *locate_daemon(struct invocation *call, pid_t *process);
