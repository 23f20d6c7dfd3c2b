/* Results on stdout. main() notices a failure to write. */
#pragma once

#include "cli.h"

enum cell_kind {
    CELL_TEXT,
    CELL_NUMBER,
    CELL_SATS,
    CELL_TIME,
    CELL_PERCENT,
};

/* A list of columns ends with one that has no key. */
struct column {
    const char *key, *heading;
    enum cell_kind kind;
};

/* A value as harmless text, empty if it is absent. The caller frees it. */
char *cell_text(const json_t *value, enum cell_kind kind);

/* Zeroed but for `columns` is empty. */
struct table {
    const struct column *columns;
    ARRAY_OF(char *) cells;
};

void table_add(struct table *table, const json_t *row);
/* Prints the rows aligned, without the columns that none of them fills, and empties the table. */
void table_print(struct table *table);
void print_table(const struct column *columns, const json_t *rows);
/* One object, with a line for each column that it fills. */
void print_record(const struct column *columns, const json_t *record);
/* RFC 4180, with no cell that a spreadsheet would run. */
void print_csv(const struct column *columns, const json_t *rows);
/* JSON, from its text or its value, without a line end. */
void print_json(const struct invocation *call, struct span json);
void print_value(const struct invocation *call, const json_t *value);
