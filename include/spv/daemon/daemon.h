/* The whole run, from reading the items to closing the store. */
#pragma once

#include "spv/daemon/console.h"
#include "spv/daemon/options.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* The error goes with a failure. */
enum exit_status daemon_run(const struct options *options, struct console *console,
                            struct error *error);
/* Refuses the input that daemon_run() would refuse, but writes no file and dials no one. */
enum exit_status daemon_check(const struct options *options, struct console *console,
                              struct error *error);
