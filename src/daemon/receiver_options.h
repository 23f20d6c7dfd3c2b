/* The receivers that the settings describe. */
#pragma once

#include "spv/daemon/settings.h"
#include "spv/deliver/receiver_config.h"

/* Appends those of --hook, --webhook and --alert, then those of the [receiver.NAME] sections, and
 * reads their secrets. */
bool receiver_options_read(const struct settings *settings, const struct network *network,
                           struct receiver_configs *out, struct error *error);
