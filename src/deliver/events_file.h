/* The delivery to --events-file. Each path has its own place, which starts at the first event. */
#pragma once

#include "delivery.h"

/* NULL on error. */
struct delivery *events_file_create(const struct context *context, const char *given,
                                    struct error *error);
void events_file_reopen(struct delivery *delivery);
