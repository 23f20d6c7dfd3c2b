/* How the daemon is doing, in three forms. None names an item, a label or a transaction. */
#pragma once

#include "spv/deliver/receivers.h"

#include <jansson.h>

json_t *monitor_status(const struct context *context, const struct receivers *receivers);
/* Prometheus's text format. */
void monitor_put_metrics(const struct context *context, const struct receivers *receivers,
                         struct buf *out);
/* Why a payment made now might not be reported, or NULL. */
const char *monitor_trouble(const struct context *context, const struct receivers *receivers);
