#include "spv/base/rng.h"
#include "spv/base/show.h"
#include "spv/deliver/event_text.h"
#include "unit/unit.h"

#include <jansson.h>
#include <stdlib.h>

static const char *const HARMLESS[][2] = {
    {"café 店 \xf0\x9f\x92\xb0", "café 店 \xf0\x9f\x92\xb0"},
    {"a\x1b[2J\r\n\t\x7f", "a\\x1b[2J\\x0d\\x0a\\x09\\x7f"},
    {"\xc2\x9b", "\\u009b"},
    {"\xe2\x80\xae\xe2\x80\xac\xe2\x81\xa6\xe2\x81\xa9", "\\u202e\\u202c\\u2066\\u2069"},
    {"\x9b", "\\x9b"},
    {"\xc0\x9b", "\\xc0\\x9b"},
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
    {"cut \xe5\xba", "cut \\xe5\\xba"},
};

START_TEST(what_could_steer_a_terminal_is_spelt_out)
{
    char *shown = text_harmless(HARMLESS[_i][0]);
    ck_assert_str_eq(shown, HARMLESS[_i][1]);
    free(shown);
}
END_TEST

START_TEST(any_bytes_become_valid_text_that_needs_no_more_work)
{
    struct rng rng = {0};
    for (int round = 0; round < 5000; round++) {
        char bytes[9] = "";
        rng_fill(&rng, bytes, sizeof bytes - 1);
        char *once = text_harmless(bytes), *twice = text_harmless(once);
        json_t *valid = json_string(once);
        ck_assert(valid && strcmp(once, twice) == 0);
        json_decref(valid);
        free(once);
        free(twice);
    }
}
END_TEST

START_TEST(amounts_are_exact)
{
    ck_assert_str_eq(amount_show(0).text, "0.00000000");
    ck_assert_str_eq(amount_show(-1).text, "-0.00000001");
    ck_assert_str_eq(amount_show(2099999997690000).text, "20999999.97690000");
    ck_assert_str_eq(amount_show(INT64_MIN).text, "-92233720368.54775808");
}
END_TEST

START_TEST(numbers_are_digits_within_the_limit)
{
    int64_t number = 0;
    ck_assert(text_to_number("010", 10, &number) && number == 10);
    static const char *const bad[] = {"", "-1", "+1", " 1", "1 ", "1e3", "9223372036854775808"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!text_to_number(bad[i], INT64_MAX, &number), "%s", bad[i]);
    ck_assert(!text_to_number("11", 10, &number));
}
END_TEST

static const struct {
    enum event_style style;
    const char *json, *shown;
} EVENTS[] = {
    {STYLE_TEXT,
     "{\"id\":7,\"event\":\"confirmed\",\"time\":\"T\",\"txid\":\"ab\",\"height\":9,\"block\":"
     "\"cd\","
     "\"matches\":[{\"kind\":\"receive\",\"sats\":5000,\"address\":\"bc1\",\"label\":\"a\\nb\"},"
     "{\"kind\":\"spend\",\"outpoint\":\"ef:1\"}]}",
     "T  #7  confirmed  +0.00005000 BTC to bc1 (a\\x0ab)  height 9  tx ab\n"
     "T  #7  confirmed  spend from ef:1  height 9  tx ab\n"},
    {STYLE_TEXT,
     "{\"id\":1,\"event\":\"seen\",\"time\":\"T\",\"txid\":\"ab\",\"matches\":["
     "{\"kind\":\"data\",\"data\":\"68691b63\"},{\"kind\":\"data\",\"data\":\"ff00\"}]}",
     "T  #1  seen       data \"hi\\x1bc\"  tx ab\nT  #1  seen       data ff00  tx ab\n"},
    {STYLE_TEXT,
     "{\"id\":2,\"event\":\"replaced\",\"time\":\"T\",\"txid\":\"ab\",\"by\":\"cd\",\"mined\":true,"
     "\"matches\":[{\"kind\":\"spend\",\"sats\":1,\"address\":\"bc1\"}]}",
     "T  #2  replaced   -0.00000001 BTC from bc1  tx ab  by mined tx cd\n"},
    {STYLE_TEXT, "{\"id\":3,\"event\":\"warning\",\"time\":\"T\",\"code\":\"c\",\"message\":\"m\"}",
     "T  #3  warning    c: m\n"},
    {STYLE_JSON, "{\"label\":\"\xc2\x9b\"}", "{\"label\":\"\xc2\x9b\"}\n"},
    {STYLE_ASCII_JSON, "{\"label\":\"\xc2\x9b\"}", "{\"label\":\"\\u009B\"}\n"},
};

START_TEST(events_are_shown_in_each_style)
{
    struct buf out = {0};
    event_put(&out, EVENTS[_i].json, EVENTS[_i].style);
    buf_put_u8(&out, 0);
    ck_assert_str_eq((const char *)out.data, EVENTS[_i].shown);
    buf_clear(&out);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *text = new_case(suite, "text");
    tcase_add_loop_test(text, what_could_steer_a_terminal_is_spelt_out, 0, COUNT_OF(HARMLESS));
    tcase_add_test(text, any_bytes_become_valid_text_that_needs_no_more_work);
    tcase_add_test(text, amounts_are_exact);
    tcase_add_test(text, numbers_are_digits_within_the_limit);
    tcase_add_loop_test(text, events_are_shown_in_each_style, 0, COUNT_OF(EVENTS));
}
