#include "spv/wallet/since.h"

#include "shape.h"

#include <time.h>

/* '0' in the pattern stands for any digit. */
static bool has_pattern(struct text text, const char *pattern)
{
    if (text.size != strlen(pattern))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (pattern[i] == '0' ? !is_digit(text.at[i]) : to_lower(text.at[i]) != pattern[i])
            return false;
    return true;
}

static int field(struct text text, size_t offset, size_t size)
{
    uint32_t number = 0;
    return text_number(text_before(text_from(text, offset), size), 9999, &number) ? (int)number : 0;
}

static bool is_date_shaped(struct text text)
{
    return has_pattern(text, "0000-00-00") || has_pattern(text, "0000-00-00t00:00:00z");
}

bool date_parse(const char *text, int64_t *unix_time, struct error *error)
{
    struct text date = text_trim(text_of(text));
    if (!secret_free(text, error))
        return false;
    if (!is_date_shaped(date))
        return FAIL(error, "'%s' is not a date: write YYYY-MM-DD", text_echo(date).text);
    const struct tm given = {
        .tm_year = field(date, 0, 4) - 1900,
        .tm_mon = field(date, 5, 2) - 1,
        .tm_mday = field(date, 8, 2),
        .tm_hour = field(date, 11, 2),
        .tm_min = field(date, 14, 2),
        .tm_sec = field(date, 17, 2),
    };
    struct tm carried = given;
    time_t time = timegm(&carried);
    if (carried.tm_mon != given.tm_mon || carried.tm_mday != given.tm_mday ||
        carried.tm_hour != given.tm_hour || carried.tm_min != given.tm_min)
        return FAIL(error, "there is no such date as %s (YYYY-MM-DD)", text_echo(date).text);
    if (time < 0)
        return FAIL(error, "the date %s is before 1970", text_echo(date).text);
    *unix_time = time;
    return true;
}

bool since_parse(const char *text, int64_t unix_now, struct since *since, struct error *error)
{
    struct text when = text_trim(text_of(text));
    uint32_t height = 0;
    int64_t time = 0;
    if (text_is(when, "now")) {
        *since = (struct since){SINCE_TIME, unix_now};
    } else if (text_is(when, "unused")) {
        *since = (struct since){SINCE_UNUSED, unix_now};
    } else if (text_number(when, INT32_MAX, &height)) {
        *since = (struct since){SINCE_HEIGHT, height};
    } else if (is_date_shaped(when)) {
        if (!date_parse(text, &time, error))
            return false;
        *since = (struct since){SINCE_TIME, time};
    } else {
        return secret_free(text, error) &&
               FAIL(error, "'%s' is not a height, a date (YYYY-MM-DD), 'now' or 'unused'",
                    text_echo(when).text);
    }
    return true;
}

struct date_text date_show(int64_t unix_time)
{
    struct date_text shown = {""};
    time_t time = (time_t)unix_time;
    struct tm parts;
    if (gmtime_r(&time, &parts))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return shown;
}
