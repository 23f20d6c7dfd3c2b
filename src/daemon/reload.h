/* Handing what the files say to the engine and the service: at the start, and on SIGHUP. */
#pragma once

#include "inputs.h"
#include "parts.h"

bool daemon_configure(struct daemon *daemon, const struct inputs *inputs, struct error *error);

/* Begins a reload if one is due, and works on it for some milliseconds. True while there is more.
 * Receivers and items are each replaced whole or not at all, and the log says which. */
bool daemon_reload_some(struct daemon *daemon);
/* Drops a reload that is under way. */
void daemon_end_reload(struct daemon *daemon);
