/* `notify`: a set of event names, as bits. */
#pragma once

#include "spv/base/error.h"
#include "spv/base/text.h"

/* Names, or "all", separated by commas. The set is never empty. */
bool notify_parse(const char *list, uint32_t *set, struct error *error);
bool notify_includes(uint32_t set, struct text name);
