/* Shared by the Check programs: their main(), and the way to public test data. */
#pragma once

#include "spv/base/bytes.h"

#include <check.h>

/* Each program defines this, and adds its cases to the suite. */
void add_cases(Suite *suite);

/* A new case in the suite, with room for a sanitized build on a busy machine. */
TCase *new_case(Suite *suite, const char *name);
/* The same for tests that read $SPVD_TEST_DATA. If that is absent, says so and returns NULL. */
TCase *new_data_case(Suite *suite, const char *name);
/* The path of a data file, and its content. The caller frees them. */
char *data_path(const char *name);
struct buf data_read(const char *name);
/* The bytes of a hex string. The caller clears them. */
struct buf from_hex(const char *hex);
