#include "spv/api/commands.h"
#include "spv/base/hex.h"
#include "spv/base/show.h"
#include "spv/base/text.h"
#include "spv/item/item.h"
#include "spv/item/secret.h"
#include "spv/item/since.h"

#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>

#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum { DAY_SECONDS = 86400 };

static const char *const SCOPE_NAMES[] = {
    [SCOPE_INVOICE] = "invoice", [SCOPE_READ] = "read", [SCOPE_ADMIN] = "admin"};

const char *scope_name(enum scope scope)
{
    return SCOPE_NAMES[scope];
}

enum scope scope_named(const char *name)
{
    enum scope scope = SCOPE_ADMIN;
    while (scope && strcmp(name, SCOPE_NAMES[scope]) != 0)
        scope--;
    return scope;
}

bool scope_is_among(enum scope scope, unsigned scopes)
{
    return scope == SCOPE_ADMIN || scopes & 1U << scope;
}

const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(COMMANDS[i].name, name) == 0)
            return &COMMANDS[i];
    return NULL;
}

const struct param *command_param(const struct command *command, const char *name)
{
    for (const struct param *param = command->params; param->name; param++)
        if (strcmp(param->name, name) == 0)
            return param;
    return NULL;
}

const char *param_text(const json_t *params, const char *name)
{
    return json_string_value(json_object_get(params, name));
}

int64_t param_number(const struct command *command, const json_t *params, const char *name)
{
    const json_t *value = json_object_get(params, name);
    const struct param *param = command_param(command, name);
    return value || !param ? json_integer_value(value) : param->usual;
}

bool param_flag(const json_t *params, const char *name)
{
    return json_is_true(json_object_get(params, name));
}

json_t *param_from_text(const struct param *param, const char *text)
{
    int64_t number;
    char *rest;
    const double fraction = strtod(text, &rest);
    if (param->type == PARAM_FLAG && (!text[0] || strcmp(text, "true") == 0))
        return json_true();
    if (param->type == PARAM_FLAG && strcmp(text, "false") == 0)
        return json_false();
    if (param->type == PARAM_FRACTION && !*rest && fraction > 0 && fraction < 1)
        return json_real(fraction);
    if ((param->type == PARAM_NUMBER || param->type == PARAM_EVENT) &&
        text_to_number(text, INT64_MAX, &number))
        return json_integer(number);
    /* A file's name is any bytes, and stays in this process. */
    return param->type == PARAM_PATH ? json_string_nocheck(text) : json_string(text);
}

json_t *params_from_texts(const struct command *command, json_t *texts)
{
    for (const struct param *param = command->params; param->name; param++)
        if (param_text(texts, param->name))
            json_object_set_new(texts, param->name,
                                param_from_text(param, param_text(texts, param->name)));
    return texts;
}

char *param_as_text(const json_t *value)
{
    return json_is_string(value) ? xstrdup(json_string_value(value))
                                 : json_dumps(value, JSON_ENCODE_ANY);
}

int64_t param_until(const json_t *params)
{
    char *text = param_as_text(json_object_get(params, "until"));
    int64_t until = 0;
    if (text)
        until_parse(text, &until, &(struct error){0});
    free(text);
    return until;
}

static bool is_day_text(const char *text)
{
    return text && strlen(text) == strlen("YYYY-MM-DD") && text[strlen("YYYY")] == '-';
}

bool param_is_day(const json_t *params, const char *name)
{
    return is_day_text(param_text(params, name));
}

/* Books go by UTC, unlike the end of a watch. */
static bool date_parse(const char *text, bool past, int64_t *unix_time, struct error *error)
{
    const bool is_day = is_day_text(text);
    struct since day = {0};
    if (is_day ? !since_parse(text, 0, &day, error) : !until_parse(text, unix_time, error))
        return false;
    *unix_time = is_day ? day.value + (past ? DAY_SECONDS : 0) : *unix_time + past;
    return true;
}

int64_t param_moment(const json_t *params, const char *name, bool past)
{
    char *text = param_as_text(json_object_get(params, name));
    int64_t moment = 0;
    if (text)
        date_parse(text, past, &moment, &(struct error){0});
    free(text);
    return moment;
}

/* Whether it is not empty, and has only those characters. */
static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static bool is_choice(const char *text, const char *choices)
{
    char **each = g_strsplit(choices, "|", 0);
    const bool found = g_strv_contains((const char *const *)each, text);
    g_strfreev(each);
    return found;
}

static bool is_within(const json_t *value, int64_t least, int64_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

static bool check_time(const struct param *param, const json_t *value, const char *shown,
                       struct error *error)
{
    char *text = param_as_text(value);
    struct since since = {0};
    const bool valid = param->type == PARAM_SINCE   ? since_parse(text, 0, &since, error)
                       : param->type == PARAM_UNTIL ? until_parse(text, &since.value, error)
                                                    : date_parse(text, false, &since.value, error);
    free(text);
    if (!valid)
        error_prefix(error, "%s", shown);
    return valid;
}

static bool check_text(const struct param *param, const char *text, const char *shown,
                       struct error *error)
{
    const size_t size = strlen(text), wanted = 2 * (size_t)param->most;
    if (param->type == PARAM_LABEL)
        return label_check_as(text, shown, error);
    if (param->type == PARAM_CHOICE && !is_choice(text, param->placeholder))
        return FAIL(error, "%s must be one of %s", shown, param->placeholder);
    if (param->type == PARAM_NAME &&
        (!is_made_of(text, NAME_CHARACTERS) || size > MAX_TOKEN_NAME_BYTES))
        return FAIL(error, "%s must be 1 to %d letters, digits, dots, dashes and underscores",
                    shown, MAX_TOKEN_NAME_BYTES);
    if (param->type == PARAM_HEX && (!is_made_of(text, HEX_DIGITS) || size != wanted))
        return FAIL(error, "%s must be %zu hex digits", shown, wanted);
    if (param->type == PARAM_PATH && !size)
        return FAIL(error, "%s is empty", shown);
    return true;
}

bool param_check(const struct param *param, const json_t *value, const char *shown,
                 struct error *error)
{
    const char *text = json_string_value(value);
    switch (param->type) {
    case PARAM_FLAG:
        return json_is_boolean(value) || FAIL(error, "%s must be true or false", shown);
    case PARAM_NUMBER:
        return is_within(value, param->least, param->most) ||
               FAIL(error, "%s must be a whole number from %" PRId64 " to %" PRId64, shown,
                    param->least, param->most);
    case PARAM_FRACTION:
        return json_is_real(value) || FAIL(error, "%s must be above 0 and below 1", shown);
    case PARAM_DECIMAL:
        return text || json_is_number(value) ||
               FAIL(error, "%s must be a string or a number", shown);
    case PARAM_EVENT:
        return is_within(value, param->least, INT64_MAX) ||
               (text && text[0] != '-' && is_made_of(text, HEX_DIGITS "-")) ||
               FAIL(error,
                    "%s must be an event's uid, or its id: a whole number from %" PRId64 " up",
                    shown, param->least);
    case PARAM_ORDER:
        return text || is_within(value, 0, INT64_MAX) ||
               FAIL(error, "%s must be a string or a whole number", shown);
    case PARAM_ITEMS:
        return text || json_is_array(value) ||
               FAIL(error, "%s must be a string or an array of strings", shown);
    case PARAM_SINCE:
    case PARAM_UNTIL:
    case PARAM_DATE:
        return check_time(param, value, shown, error);
    case PARAM_TEXT:
    case PARAM_CHOICE:
    case PARAM_NAME:
    case PARAM_LABEL:
    case PARAM_ITEM:
    case PARAM_HEX:
    case PARAM_PATH:
        break;
    }
    return text ? check_text(param, text, shown, error) : FAIL(error, "%s must be a string", shown);
}

static bool has_no_strangers(const struct command *command, json_t *given, struct error *error)
{
    size_t count = 0;
    for (const struct param *param = command->params; param->name; param++)
        count += !(param->traits & CLIENT_ONLY);
    if (json_array_size(given) > count)
        return FAIL(error, "%s takes at most %zu parameters", command->name, count);
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        const struct param *param = command_param(command, json_object_iter_key(at));
        if (!param || param->traits & CLIENT_ONLY)
            return FAIL(error, "%s has no parameter \"%s\"", command->name,
                        echo_of(json_object_iter_key(at)).text);
    }
    return true;
}

json_t *params_bind(const struct command *command, json_t *given, struct error *error)
{
    json_t *params = json_object();
    bool valid = has_no_strangers(command, given, error);
    size_t position = 0;
    for (const struct param *param = command->params; valid && param->name; param++) {
        if (param->traits & CLIENT_ONLY)
            continue;
        json_t *value = json_is_array(given) ? json_array_get(given, position++)
                                             : json_object_get(given, param->name);
        if (value && !json_is_null(value))
            valid = param_check(param, value, param->name, error) &&
                    json_object_set(params, param->name, value) == 0;
        else if (param->traits & REQUIRED)
            valid = FAIL(error, "%s needs the parameter \"%s\"", command->name, param->name);
    }
    if (valid)
        return params;
    json_decref(params);
    return NULL;
}
