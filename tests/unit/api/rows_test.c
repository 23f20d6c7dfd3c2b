#include "spv/api/cells.h"
#include "spv/api/commands.h"
#include "spv/api/row_reader.h"
#include "unit/unit.h"

static void keep(void *rows, json_t *row)
{
    ck_assert_int_eq(json_array_append(rows, row), 0);
}

START_TEST(rows_come_whole_however_the_text_is_cut)
{
    static const char text[] = "[{\"a\":\"}\\\\\"},{\"b\":[{\"c\":\"\\\"{\"}]} , {}]";
    json_t *rows = json_array(), *wanted = json_loads(text, 0, NULL);
    struct row_reader reader = {.visit = keep, .argument = rows};
    for (size_t at = 0; at < strlen(text); at += (size_t)_i)
        row_reader_feed(&reader, span_of(text + at, MIN_OF((size_t)_i, strlen(text) - at)));
    ck_assert(json_array_size(wanted) == 3 && json_equal(rows, wanted));
    buf_clear(&reader.row);
    json_decref(rows);
    json_decref(wanted);
}
END_TEST

static const char *const CELLS[][2] = {
    {"plain, \"quoted\"", "\"plain, \"\"quoted\"\"\"\n"},
    {"=1+1", "\"'=1+1\"\n"},
    {" @x;+y", "\" '@x;'+y\"\n"},
    {"\t=1", "\"\\x09=1\"\n"},
    {"007", "\"007\"\n"},
    {"", "\n"},
};

START_TEST(a_cell_is_never_a_formula)
{
    json_t *row = json_pack("{ss}", "text", CELLS[_i][0]);
    struct buf line = {0};
    csv_put_row(&line, (const struct column[]){{"text", "", CELL_TEXT}, {0}}, row);
    buf_put_u8(&line, 0);
    ck_assert_str_eq((char *)line.data, CELLS[_i][1]);
    buf_clear(&line);
    json_decref(row);
}
END_TEST

START_TEST(a_period_takes_in_its_last_day_or_second)
{
    json_t *params = json_pack("{ss ss si}", "day", "2027-01-31", "time",
                               "2027-01-31T01:00:00+01:00", "unix", 1801353600);
    ck_assert_int_eq(param_moment(params, "day", false), 1801353600);
    ck_assert_int_eq(param_moment(params, "day", true), 1801353600 + 86400);
    ck_assert_int_eq(param_moment(params, "time", false), 1801353600);
    ck_assert_int_eq(param_moment(params, "unix", true), 1801353601);
    ck_assert_int_eq(param_moment(params, "absent", true), 0);
    json_decref(params);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *cases = new_case(suite, "rows");
    tcase_add_loop_test(cases, rows_come_whole_however_the_text_is_cut, 1, 45);
    tcase_add_loop_test(cases, a_cell_is_never_a_formula, 0, COUNT_OF(CELLS));
    tcase_add_test(cases, a_period_takes_in_its_last_day_or_second);
}
