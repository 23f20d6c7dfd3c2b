#include "spv/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A message that fills its room may end inside a character, and JSON takes only whole ones. */
static void trim_cut_character(struct error *error)
{
    size_t length = strlen(error->text);
    if (length < sizeof error->text - 1)
        return;
    while (length > 0 && (error->text[length - 1] & 0x80))
        length--;
    error->text[length] = '\0';
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    trim_cut_character(error);
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    struct error prefix;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix.text, sizeof prefix.text, format, arguments);
    va_end(arguments);
    error_set(error, "%s: %s", prefix.text, cause.text);
}
