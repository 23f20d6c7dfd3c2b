/* What an alert says. Third parties carry it, so it names no address, key or txid. */
#pragma once

#include <stdbool.h>

/* Whether an alert that has no `notify` tells of this event. */
bool alert_is_usual(const char *json);
/* One short line, which the caller frees. */
char *alert_text(const char *json);
