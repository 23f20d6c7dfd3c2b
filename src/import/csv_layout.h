/* Finds a table's separator, header and columns from its first rows. */
#pragma once

#include "csv_rows.h"

static const size_t NO_COLUMN = SIZE_MAX;

struct csv_layout {
    char separator;
    size_t header_line; /* 0 if there is no header */
    size_t header_cells;
    size_t item_column, label_column, secret_column;
    bool ambiguous; /* several columns hold items */
};

/* False if the content is not a table. */
bool csv_find_layout(struct text content, struct csv_layout *layout);
/* True for a heading that can only mean the column to watch. */
bool is_item_heading(struct text cell);
