#include "unit/unit.h"

#include "spv/daemon/config_file.h"

#include <stdlib.h>

/* The private key 1. */
#define WIF "KwDiBf89QgGbjEhKnhXJuH7LrciVrZi3qYjgd9M7rFU73sVHnoWn"

static struct settings settings;
static struct error error;

static void clear_settings(void)
{
    settings_clear(&settings);
}

static bool read_text(const char *text)
{
    return settings_read_text(&settings, "/etc/spvd/spvd.conf", span_of(text, strlen(text)),
                              &error);
}

static const struct {
    const char *text;
    enum option_id id;
    const char *value, *label;
} GOOD[] = {
    {"\xef\xbb\xbf"
     "quorum=3\r\n",
     OPTION_QUORUM, "3", NULL},
    {"; a\r# b\r\r[SPVD]\r\tquorum : 3 ; three", OPTION_QUORUM, "3", NULL},
    {"once\n    --Gap_Limit = '20'  # twenty\n", OPTION_GAP_LIMIT, "20", NULL},
    {"no-mempool # blocks only", OPTION_NO_MEMPOOL, "yes", NULL},
    {"watch\u00a0=\u00a0text:a\u00a0z", OPTION_WATCH, "text:a\u00a0z", NULL},
    {"connect = [::1]:8333", OPTION_CONNECT, "[::1]:8333", NULL},
    {"watch = wpkh(K/<0;1>/*)#checksum", OPTION_WATCH, "wpkh(K/<0;1>/*)#checksum", NULL},
    {"watch = raw(51)#checksum # till; 2", OPTION_WATCH, "raw(51)#checksum", "till; 2"},
    {"watch = raw(51) ; see #2", OPTION_WATCH, "raw(51)", NULL},
    {"watch = text:a ; #5 # c", OPTION_WATCH, "text:a ; #5", "c"},
    {"watch = \"text:a # b \" # c", OPTION_WATCH, "text:a # b ", "c"},
    {"hook = cat >>log ; echo '#' \"a\"", OPTION_HOOK, "cat >>log ; echo '#' \"a\"", NULL},
    {"hook = \"cat >>log; sync\" # note", OPTION_HOOK, "cat >>log; sync", NULL},
    {"hook = \"my tool\" ; \"other\"", OPTION_HOOK, "\"my tool\" ; \"other\"", NULL},
    {"hook = \"/bin/sh\"", OPTION_HOOK, "\"/bin/sh\"", NULL},
    {"webhook = https://a.example/?b=c;d#e", OPTION_WEBHOOK, "https://a.example/?b=c;d#e", NULL},
    {"watch-file = my wallet.json", OPTION_WATCH_FILE, "/etc/spvd/my wallet.json", NULL},
    {"[ Receiver.shop ]\nsecret-file = key ; a", OPTION_WEBHOOK_SECRET_FILE, "/etc/spvd/key", NULL},
    {"alert = matrixs://u:p@h/#room ; phone", OPTION_ALERT, "matrixs://u:p@h/#room", NULL},
    {"events-file = /var/log/events", OPTION_EVENTS_FILE, "/var/log/events", NULL},
};

START_TEST(lines_are_read_as_people_write_them)
{
    ck_assert_msg(read_text(GOOD[_i].text), "%s", error.text);
    const struct setting *last = &settings.at[settings.count - 1];
    ck_assert_int_eq(last->id, GOOD[_i].id);
    ck_assert_str_eq(last->value, GOOD[_i].value);
    ck_assert_pstr_eq(last->label, GOOD[_i].label);
}
END_TEST

static const char *const BAD[][2] = {
    {"\r\n\r\nqourum = 1", "line 3: unknown option 'qourum': did you mean 'quorum'?"},
    {"once\nquorum 1", "line 2: expected KEY = VALUE"},
    {"[main\nonce", "line 1: expected KEY = VALUE or [SECTION]"},
    {"[mian]\nonce", "line 2: it is under the unknown section [mian]"},
    {"[main]\nnetwork = main", "line 2: the network cannot"},
    {"proxy =", "line 1: proxy: a value is missing"},
    {"proxy = ; later", "line 1: proxy: a value is missing"},
    {"proxy", "line 1: proxy: a value is missing"},
    {"hook = a\nhook = b", "line 2: hook: it is given twice"},
    {"[receiver.a]\nproxy = 127.0.0.1:9050", "line 2: proxy is not a key of a receiver"},
    {"[receiver.a]\nhook = a\n[receiver.A]\nhook = b", "line 4: hook: it is given twice"},
    {"[receiver.a]\nsecret_file =", "line 2: secret-file: a value is missing"},
    {"[receiver.]\nhook = a", "line 2: a receiver's name is"},
    {"[receiver.my shop]\nhook = a", "line 2: a receiver's name is"},
    {"[receiver.a2345678901234567890123456789012345678901234567890]\nhook = a", "name is 1 to 32"},
    {"[receiver.stdout]\nhook = a", "line 2: the name stdout is taken"},
    {"restore = backup", "line 1: --restore works on the command line only"},
    {"conf = other.conf", "line 1: --conf works on the command line only"},
    {"since = " WIF, "line 1: since: a private key"},
    {WIF, "line 1: a private key"},
};

START_TEST(mistakes_are_named_with_their_line)
{
    ck_assert(!read_text(BAD[_i][0]));
    ck_assert_msg(strstr(error.text, BAD[_i][1]), "%s", error.text);
    ck_assert_ptr_null(strstr(error.text, WIF));
}
END_TEST

START_TEST(a_long_line_stays_whole)
{
    char *text = xformat("watch = raw(%0100000d)", 0);
    ck_assert(read_text(text));
    ck_assert_uint_eq(settings.count, 1);
    ck_assert_str_eq(settings.at[0].value, text + strlen("watch = "));
    free(text);
}
END_TEST

START_TEST(utf16_is_named)
{
    ck_assert(!settings_read_text(&settings, "a", span_of("\xff\xfeo\0n\0", 6), &error));
    ck_assert_ptr_nonnull(strstr(error.text, "UTF-16"));
}
END_TEST

START_TEST(options_and_items_mix_on_the_command_line)
{
    char *words[] = {"one", "--quorum=3", "--once", "two", "--hook", "a=b", "--", "--three"};
    const char *values[] = {"one", "3", "yes", "two", "a=b", "--three"};
    enum option_id ids[] = {OPTION_WATCH, OPTION_QUORUM, OPTION_ONCE,
                            OPTION_WATCH, OPTION_HOOK,   OPTION_WATCH};
    ck_assert(settings_read_arguments(&settings, COUNT_OF(words), words, &error));
    ck_assert_uint_eq(settings.count, COUNT_OF(ids));
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ck_assert_int_eq(settings.at[i].id, ids[i]);
        ck_assert_str_eq(settings.at[i].value, values[i]);
    }
}
END_TEST

START_TEST(names_of_options_are_no_seed_words)
{
    char *words[48];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i % 2 ? "127.0.0.1:1" : "--connect";
    ck_assert_msg(settings_read_arguments(&settings, COUNT_OF(words), words, &error), "%s",
                  error.text);
}
END_TEST

START_TEST(an_option_is_not_taken_for_a_value)
{
    char *words[] = {"--hook", "--once"};
    ck_assert(!settings_read_arguments(&settings, COUNT_OF(words), words, &error));
    ck_assert_str_eq(error.text, "--hook: a value is missing: expected COMMAND");
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "settings");
    tcase_add_checked_fixture(tests, NULL, clear_settings);
    tcase_add_loop_test(tests, lines_are_read_as_people_write_them, 0, COUNT_OF(GOOD));
    tcase_add_loop_test(tests, mistakes_are_named_with_their_line, 0, COUNT_OF(BAD));
    tcase_add_test(tests, a_long_line_stays_whole);
    tcase_add_test(tests, utf16_is_named);
    tcase_add_test(tests, options_and_items_mix_on_the_command_line);
    tcase_add_test(tests, names_of_options_are_no_seed_words);
    tcase_add_test(tests, an_option_is_not_taken_for_a_value);
}
