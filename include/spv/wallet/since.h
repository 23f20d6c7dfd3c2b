/* Where an item's scan starts. */
#pragma once

#include "spv/base/error.h"

#include <stdint.h>

enum since_kind {
    SINCE_DEFAULT, /* the first block for a new item, no change for a known one */
    SINCE_HEIGHT,
    SINCE_TIME,
    SINCE_UNUSED, /* a time, and the user's word that nothing came before it */
};

struct since {
    enum since_kind kind;
    int64_t value; /* a height below 2^31, or Unix time */
};

/* A height, YYYY-MM-DD, "now" or "unused". */
bool since_parse(const char *text, int64_t unix_now, struct since *since, struct error *error);
/* YYYY-MM-DD (its first second, UTC) or YYYY-MM-DDTHH:MM:SSZ. */
bool date_parse(const char *text, int64_t *unix_time, struct error *error);

/* YYYY-MM-DDTHH:MM:SSZ */
struct date_text {
    char text[32];
};
struct date_text date_show(int64_t unix_time);
