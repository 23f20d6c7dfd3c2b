/* Takes the objects out of a JSON array as its text arrives, holding one of them at a time. */
#pragma once

#include "spv/base/bytes.h"

#include <jansson.h>

/* Zeroed but for the first two is ready. buf_clear() its `row`. */
struct row_reader {
    void (*visit)(void *argument, json_t *row); /* borrows the row */
    void *argument;
    struct buf row;
    size_t depth;
    bool quoted, escaped;
};

void row_reader_feed(struct row_reader *reader, struct span text);
