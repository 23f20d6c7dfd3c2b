#include "wallet_test.h"

#include "spv/wallet/since.h"

static const struct {
    const char *text;
    struct since since;
} STARTS[] = {
    {"0", {SINCE_HEIGHT, 0}},
    {"2147483647", {SINCE_HEIGHT, INT32_MAX}},
    {"now", {SINCE_TIME, 77}},
    {"Unused", {SINCE_UNUSED, 77}},
    {"2024-02-29", {SINCE_TIME, 1709164800}},
    {"2009-01-03T18:15:05Z", {SINCE_TIME, 1231006505}},
};

START_TEST(starts_are_read)
{
    struct since since;
    struct error error;
    ck_assert(since_parse(STARTS[_i].text, 77, &since, &error));
    ck_assert_int_eq(since.kind, STARTS[_i].since.kind);
    ck_assert_int_eq(since.value, STARTS[_i].since.value);
}
END_TEST

static const char *const MISTAKES[] = {
    "-1",         "2147483648", "1e3",        "2023-02-29",           "2024-13-01",
    "2024-01-00", "01/02/2024", "1969-12-31", "2024-01-01T24:00:00Z", "yesterday"};

START_TEST(mistakes_are_named)
{
    struct since since;
    struct error error;
    ck_assert(!since_parse(MISTAKES[_i], 77, &since, &error));
    ck_assert_ptr_nonnull(strstr(error.text, MISTAKES[_i]));
}
END_TEST

START_TEST(dates_are_shown_in_utc)
{
    struct date_text shown = date_show(1231006505);
    ck_assert_str_eq(shown.text, "2009-01-03T18:15:05Z");
}
END_TEST

void add_since_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "since");
    tcase_add_loop_test(tests, starts_are_read, 0, COUNT_OF(STARTS));
    tcase_add_loop_test(tests, mistakes_are_named, 0, COUNT_OF(MISTAKES));
    tcase_add_test(tests, dates_are_shown_in_utc);
}
