/* How each command's result is shown to people. */
#pragma once

#include "print.h"

/* For a result that is an array. */
const struct column *view_columns(const struct invocation *call);
void view_add_row(struct table *table, json_t *row);
/* For one that is an object. */
void view_show(const struct invocation *call, const json_t *result);
