#include "print.h"

#include "spv/api/jsonrpc.h"
#include "spv/base/show.h"

#include <csv.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

enum { MAX_COLUMNS = 12, GUTTER = 2, RECORD_HEADING_WIDTH = 17 };

static int width_of(const char *cell)
{
    int width = 0;
    for (struct span rest = span_of_text(cell); rest.size;) {
        int cells = wcwidth(text_next_character(&rest));
        width += cells < 0 ? 1 : cells;
    }
    return width;
}

static size_t column_count(const struct column *columns)
{
    size_t count = 0;
    while (count < MAX_COLUMNS && columns[count].key)
        count++;
    return count;
}

void table_add(struct table *table, const json_t *row)
{
    for (const struct column *column = table->columns; column->key; column++)
        ARRAY_PUSH(&table->cells, cell_text(json_object_get(row, column->key), column->kind));
}

/* `cells` is NULL for the headings. Spaces are owed until text follows, so no line ends in them. */
static void print_row(const struct column *columns, const int *widths, char *const *cells)
{
    int owed = 0;
    for (size_t i = 0; i < column_count(columns); i++) {
        if (!widths[i])
            continue;
        const char *text = cells ? cells[i] : columns[i].heading;
        const int spare = widths[i] - width_of(text);
        const bool right = columns[i].kind == CELL_NUMBER || columns[i].kind == CELL_SATS;
        owed += right ? spare : 0;
        if (text[0]) {
            printf("%*s%s", owed, "", text);
            owed = 0;
        }
        owed += (right ? 0 : spare) + GUTTER;
    }
    putchar('\n');
}

void table_print(struct table *table)
{
    const size_t count = column_count(table->columns);
    int widths[MAX_COLUMNS] = {0};
    for (size_t row = 0; row < table->cells.count; row += count) {
        for (size_t i = 0; i < count; i++) {
            const int width = width_of(table->cells.at[row + i]);
            if (width > widths[i])
                widths[i] = MAX_OF(width, width_of(table->columns[i].heading));
        }
    }
    if (table->cells.count)
        print_row(table->columns, widths, NULL);
    else
        printf("(none)\n");
    for (size_t row = 0; row < table->cells.count; row += count)
        print_row(table->columns, widths, table->cells.at + row);

    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.at[i]);
    free(table->cells.at);
    *table = (struct table){.columns = table->columns};
}

void print_table(const struct column *columns, const json_t *rows)
{
    struct table table = {.columns = columns};
    for (size_t i = 0; i < json_array_size(rows); i++)
        table_add(&table, json_array_get(rows, i));
    table_print(&table);
}

void print_record(const struct column *columns, const json_t *record)
{
    for (const struct column *column = columns; column->key; column++) {
        char *text = cell_text(json_object_get(record, column->key), column->kind);
        if (text[0])
            printf("%-*s%s%s\n", RECORD_HEADING_WIDTH, column->heading, text,
                   column->kind == CELL_SATS ? " BTC" : "");
        free(text);
    }
}

/* A spreadsheet runs a cell that starts with one of =+-@, unless an apostrophe comes first. One
 * that splits at semicolons, as in much of Europe, also starts a cell after each of those. */
static void print_csv_text(const char *text)
{
    struct buf safe = {0};
    bool at_start = true;
    for (; *text; text++) {
        if (at_start && strchr("=+-@", *text))
            buf_put_u8(&safe, '\'');
        at_start = *text == ';' || (at_start && (*text == ' ' || *text == '"'));
        buf_put(&safe, text, 1);
    }
    if (safe.size)
        csv_fwrite(stdout, safe.data, safe.size);
    buf_clear(&safe);
}

void print_csv(const struct column *columns, const json_t *rows)
{
    for (const struct column *column = columns; column->key; column++)
        printf("%s%s", column->heading, column[1].key ? "," : "\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const struct column *column = columns; column->key; column++) {
            char *text =
                cell_text(json_object_get(json_array_get(rows, i), column->key), column->kind);
            if (column->kind == CELL_TEXT)
                print_csv_text(text);
            else
                fputs(text, stdout);
            putchar(column[1].key ? ',' : '\n');
            free(text);
        }
    }
}

void print_json(const struct invocation *call, struct span json)
{
    if (call->style == STYLE_JSON) {
        fwrite(json.data, 1, json.size, stdout);
    } else {
        json_t *value = json_loadb((const char *)json.data, json.size, 0, NULL);
        json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
        json_decref(value);
    }
}

void print_value(const struct invocation *call, const json_t *value)
{
    struct buf json = {0};
    json_put(&json, value);
    print_json(call, buf_span(&json));
    buf_clear(&json);
}
