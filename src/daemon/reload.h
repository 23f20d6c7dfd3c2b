/* Handing what the files say to the engine and the service: at the start, and on SIGHUP. */
#pragma once

#include "parts.h"

/* Configures the engine with the items, and clears them. */
bool daemon_configure(struct daemon *daemon, struct item_list *items, struct since since,
                      struct error *error);
/* Receivers and items are each replaced whole or not at all. The log says which. */
void daemon_reload(struct daemon *daemon);
