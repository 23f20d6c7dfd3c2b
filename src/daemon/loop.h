/* Steps the engine whenever something has happened or is due. */
#pragma once

#include "parts.h"

/* Returns when the daemon is stopped or the engine has ended. */
void daemon_loop(struct daemon *daemon);
