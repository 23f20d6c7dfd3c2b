#include "import_test.h"

#include <unistd.h>

static const struct example LISTS[] = {
    {"# tills\n" ONE "  # front, left\n\n\t" TWO " " THREE "\t#b",
     ONE "=front, left;" TWO "=b;" THREE "=b;"},
    {"\ufeff" ONE "\r" TWO "\r\n\ufeff" ONE " # late\r\n", ONE "=late;" TWO ";"},
    {ONE "\t" TWO "\n", ONE ";" TWO ";"},
    {ONE " text:order #5, paid  # mine\ntext: a ", ONE "=mine;text:order #5, paid=mine;text: a;"},
    {"bitcoin:" ONE "?label=Caf%C3%A9%20100%", "bitcoin:" ONE "?label=Caf%C3%A9%20100%=Café 100%;"},
    {"wpkh(" TPUB "/0/*)#qvnrzae8 # shop", "wpkh(" TPUB "/0/*)#qvnrzae8=shop;"},
    {"wsh(multi(1," TPUB "," VPUB "))", "wsh(multi(1," TPUB "," VPUB "));"},
    {"[0badf00d/84h/1h/0h]" VPUB, "[0badf00d/84h/1h/0h]" VPUB ";"},
    {"wpkh(" TPUB "/0/*) # shop\n" VPUB "\nwpkh(" TPUB "/1/*)\nwpkh(" TPUB "/2/*)",
     VPUB "=shop;wpkh(" TPUB "/2/*);"},
    {VPUB "\ntr(" TPUB "/1/*)\n" TPUB "\n" ONE, TPUB ";" ONE ";"},
    {VPUB "\nwpkh(" TPUB "/<1;2>/*)", VPUB ";wpkh(" TPUB "/<1;2>/*);"},
};

START_TEST(lists_are_read)
{
    assert_file(LISTS[_i]);
}
END_TEST

static const struct example MISTAKES[] = {
    {ONE "\r\n\r\n# c\r\n" TYPO, "f: line 4: " TYPO},
    {ONE "\r" TWO " # caf\xe9", "f: line 2: not UTF-8"},
    {ONE "\n" TWO " # \xed\xa0\x80", "f: line 2: not UTF-8"},
    {ONE " shop", "f: line 1: "},
    {"wsh(multi(1, " TPUB "))", "is a space"},
    {"", "f: the file holds nothing to watch"},
    {" \n\n", "f: the file holds nothing to watch"},
};

START_TEST(a_bad_line_is_named)
{
    assert_file_refused(MISTAKES[_i]);
}
END_TEST

START_TEST(utf16_is_read_in_either_order)
{
    static const char latin1[] = ONE " # caf\xe9\r\n";
    for (size_t low = 0; low < 2; low++) {
        uint8_t wide[2 * sizeof latin1] = {0};
        wide[low] = 0xff;
        wide[1 - low] = 0xfe;
        for (size_t i = 0; latin1[i]; i++)
            wide[2 + 2 * i + low] = (uint8_t)latin1[i];
        struct item_list list = {0};
        struct error error;
        ck_assert(watch_file_parse(&list, "f", span_of(wide, sizeof wide), regtest(), &error));
        ck_assert_str_eq(list.at[0].label, "café");
        ck_assert(!watch_file_parse(&list, "f", span_of(wide, sizeof wide - 1), regtest(), &error));
        item_list_clear(&list);
    }
}
END_TEST

static struct error load_descriptor(int file, struct item_list *list)
{
    struct error error = {""};
    char *path = xformat("/dev/fd/%d", file);
    ck_assert(watch_file_load(list, path, regtest(), &error) == (error.text[0] == '\0'));
    free(path);
    return error;
}

START_TEST(a_pipe_is_read)
{
    int ends[2];
    struct item_list list = {0};
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], ONE, strlen(ONE)), strlen(ONE));
    close(ends[1]);
    load_descriptor(ends[0], &list);
    close(ends[0]);
    ck_assert_uint_eq(list.count, 1);
    item_list_clear(&list);
}
END_TEST

START_TEST(a_huge_file_is_refused)
{
    struct item_list list = {0};
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    ck_assert_int_eq(ftruncate(fileno(file), MAX_WATCH_FILE_BYTES + 1), 0);
    struct error error = load_descriptor(fileno(file), &list);
    ck_assert_ptr_nonnull(strstr(error.text, "limit of 256 MiB"));
    fclose(file);
}
END_TEST

static const struct example PATHS[] = {
    {"/dev/zero", "/dev/zero: line 1: not UTF-8 text"},
    {"/", "/: cannot read it"},
    {"/no/such/file", "/no/such/file: no such file"},
};

START_TEST(what_is_no_file_is_refused)
{
    struct item_list list = {0};
    struct error error;
    ck_assert(!watch_file_load(&list, PATHS[_i].given, regtest(), &error));
    ck_assert_msg(strstr(error.text, PATHS[_i].wanted), "%s", error.text);
}
END_TEST

void add_watch_file_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "watch file");
    tcase_add_loop_test(tests, lists_are_read, 0, COUNT_OF(LISTS));
    tcase_add_loop_test(tests, a_bad_line_is_named, 0, COUNT_OF(MISTAKES));
    tcase_add_test(tests, utf16_is_read_in_either_order);
    tcase_add_test(tests, a_pipe_is_read);
    tcase_add_test(tests, a_huge_file_is_refused);
    tcase_add_loop_test(tests, what_is_no_file_is_refused, 0, COUNT_OF(PATHS));
}
