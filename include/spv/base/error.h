/* A message for the user, passed up from where the cause is known. */
#pragma once

#include "spv/base/alloc.h"

#include <stdbool.h>

struct error {
    char text[1024];
};

PRINTF_LIKE(2, 3) void error_set(struct error *error, const char *format, ...);
/* Puts the formatted text and ": " in front of the message. */
PRINTF_LIKE(2, 3) void error_prefix(struct error *error, const char *format, ...);

/* Sets the message and is false: `return FAIL(error, "...")`. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
