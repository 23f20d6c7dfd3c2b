/* CSV, one row at a time, with line numbers. */
#pragma once

#include "spv/base/error.h"
#include "spv/base/text.h"

#include <csv.h>

enum { MAX_COLUMNS = 1024, MAX_ROW_BYTES = 1 << 20 };

struct csv_rows {
    struct csv_parser parser;
    struct text rest;
    size_t lines_read;
    bool ended;

    /* The current row. */
    size_t line;
    size_t count; /* of cells, less the empty ones at the end */
    struct buf bytes;
    ARRAY_OF(size_t) ends;
};

enum row_result { ROW_READ, ROW_NONE, ROW_BROKEN };

void csv_rows_init(struct csv_rows *rows, struct text content, char separator);
void csv_rows_clear(struct csv_rows *rows);
/* Moves on to the next row that is not empty and not a comment. */
enum row_result csv_rows_next(struct csv_rows *rows, struct error *error);
/* Trimmed, and empty beyond the row's end. Good until the next row. */
struct text csv_cell(const struct csv_rows *rows, size_t column);
