/* Reading an event. An absent field, or object, is empty. */
#pragma once

#include "spv/base/text.h"

#include <jansson.h>

/* How a string member begins in a stored event, which has no spaces. */
#define MEMBER(key) "\"" key "\":\""

/* The first such member's value, which must need no escapes. Parsing would cost more than sending.
 * No user's text can pass for a member, since its quotes are escaped. */
static inline struct text member_text(const char *json, const char *member)
{
    const char *found = strstr(json, member), *value = found ? found + strlen(member) : "";
    return (struct text){value, strcspn(value, "\"")};
}

static inline const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline bool field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(field_text(object, key), text) == 0;
}

static inline int64_t field_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool field_is_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
