/* Fields of the engine's JSON. A missing one reads as "" or -1. */
#pragma once

#include "spv/engine/report.h"

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline int64_t number_in(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    return json_is_integer(number) ? json_integer_value(number) : -1;
}

/* A new array. */
static inline json_t *list_items(struct engine *engine)
{
    struct buf text = {0};
    struct list_query query = {0};
    buf_put_u8(&text, '[');
    for (bool more = true; more;)
        more = engine_list_some(engine, &query, &text);
    buf_put_u8(&text, ']');
    json_t *rows = json_loadb((const char *)text.data, text.size, 0, NULL);
    buf_clear(&text);
    return rows;
}
