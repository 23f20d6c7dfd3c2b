/* Fills in the HTML of web/templates, which uses this much of Mustache:
 *   {{name}}               a string, escaped
 *   {{&name}}              a string that is markup already
 *   {{#name}}...{{/name}}  kept only if the view has that name, and it is not false */
#pragma once

#include "spv/base/bytes.h"

#include <jansson.h>

void template_put(struct buf *out, const char *name, const json_t *view);
