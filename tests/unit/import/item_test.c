#include "import_test.h"

static const struct {
    const char *text;
    enum item_kind kind;
    const char *key;
} ITEMS[] = {
    {TWO, ITEM_SCRIPT, "0014" HEX20},
    {"\u00a0" TWO "\u200b\n", ITEM_SCRIPT, "0014" HEX20},
    {"BITCOIN:" TWO "?amount=1", ITEM_SCRIPT, "0014" HEX20},
    {"script:51aB", ITEM_SCRIPT, "51ab"},
    {"raw(51)", ITEM_SCRIPT, "51"},
    {"txid:" HEX20 "0102030405060708090a0b0c", ITEM_TXID, "0c0b0a090807060504030201" HEX20},
    {"outpoint:" HEX32 ":258", ITEM_OUTPOINT, HEX32 "02010000"},
    {"data:00ff", ITEM_DATA, "00ff"},
    {"text:a (é) ", ITEM_DATA, "612028c3a92920"},
    {"prefix:6f", ITEM_PREFIX, "6f"},
    {"sig:3044", ITEM_SIG, "3044"},
};

START_TEST(each_kind_has_its_key)
{
    struct item_list list = {0};
    struct error error;
    ck_assert_msg(item_list_add(&list, ITEMS[_i].text, NULL, regtest(), &error), "%s", error.text);
    ck_assert_int_eq(list.at[0].kind, ITEMS[_i].kind);
    assert_bytes(span_of(list.at[0].key, list.at[0].key_size), ITEMS[_i].key);
    item_list_clear(&list);
}
END_TEST

static const struct example MISTAKES[] = {
    {TYPO, TYPO ": the address's checksum is wrong"},
    {"bcrr1qxvenxvenxvenxvenxvenxvenxvenxvenztev8a",
     "bcrr1qxvenxvenxvenxvenxvenxvenxvenxvenztev8a: "},
    {"Bcrt1qxvenxvenxvenxvenxvenxvenxvenxvenztev8a", "upper and lower case"},
    {"bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4",
     "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4: this is an address of mainnet"},
    {"1BgGZ9tcN4rm9KBzDn7KprQz87SZ26SAMH",
     "1BgGZ9tcN4rm9KBzDn7KprQz87SZ26SAMH: this is an address of mainnet"},
    {"txid:abcd", "txid:abcd: a txid is 64 hex digits"},
    {"outpoint:" HEX32, "outpoint:" HEX32 ": an outpoint needs"},
    {"outpoint:" HEX32 ":4294967296", "an outpoint needs"},
    {"data:abc", "data:abc: an odd number"},
    {"sig:0x12", "only hex digits"},
    {"script:", "must follow"},
    {"text:", "must follow"},
    {"text:\xe9", "text:?: not UTF-8"},
    {"block:1", "unknown kind"},
    {"not-an-address", "not-an-address: not a Bitcoin address"},
    {"\033[2J\u202e!\u202c!", "?[2J?!?!: "},
    {"bitcoin:?lightning=x", "no address"},
    {"bitcoin:" ONE "?req-x=1", "req-x"},
    {"bitcoin:" ONE "?label=%ff", "label is not UTF-8"},
    {"bitcoin:" ONE "?label=a%00b", "label is not UTF-8"},
    {" ", "empty"},
};

START_TEST(mistakes_are_named)
{
    assert_item_refused(MISTAKES[_i]);
}
END_TEST

static const struct example SPELLINGS[] = {
    {ONE, "BCRT1QZYG3ZYG3ZYG3ZYG3ZYG3ZYG3ZYG3ZYG3LGTH6C"},
    {TWO, "script:0014" HEX20},
    {TWO, "addr(" TWO ")"},
    {"text:hi", "data:6869"},
    {VPUB, "wpkh([0badf00d/84'/1h/0h]" TPUB "/<0;1>/*)"},
    {UPUB, "sh(wpkh(" VPUB "/**))"},
    {"wpkh(" TPUB "/0/*)#qvnrzae8", "wpkh(" TPUB "/00/*)"},
    {"wsh(sortedmulti(1," TPUB "/*," OTHER_TPUB "/*))",
     "wsh(sortedmulti(1," OTHER_TPUB "/*," COSIGNER "/*))"},
};

START_TEST(two_spellings_are_one_item)
{
    struct item_list list = {0};
    struct error error;
    ck_assert(item_list_add(&list, SPELLINGS[_i].given, NULL, regtest(), &error));
    ck_assert(item_list_add(&list, SPELLINGS[_i].wanted, "second", regtest(), &error));
    ck_assert(item_list_add(&list, SPELLINGS[_i].wanted, "third", regtest(), &error));
    ck_assert_uint_eq(list.count, 1);
    ck_assert_str_eq(list.at[0].text, SPELLINGS[_i].given);
    ck_assert_str_eq(list.at[0].label, "second");
    item_list_clear(&list);
}
END_TEST

START_TEST(a_long_list_keeps_order_and_tells_kinds_apart)
{
    enum { COUNT = 20000 };
    struct item_list list = {0};
    struct error error;
    for (size_t i = 0; i < (size_t)2 * COUNT; i++) {
        char *text = xformat("%s:%08zx", i % 2 ? "sig" : "data", i % COUNT / 2);
        bool right = item_list_add(&list, text, NULL, regtest(), &error) &&
                     strcmp(list.at[i % COUNT].text, text) == 0;
        if (!right)
            ck_abort_msg("%s is out of place", text);
        free(text);
    }
    ck_assert_uint_eq(list.count, COUNT);
    item_list_clear(&list);
}
END_TEST

START_TEST(a_label_has_a_limit)
{
    struct item_list list = {0};
    struct error error;
    char *label = repeated("x", MAX_LABEL_BYTES + 1);
    ck_assert(!item_list_add(&list, ONE, label, regtest(), &error));
    ck_assert_ptr_nonnull(strstr(error.text, "limit of 4096"));
    ck_assert(item_list_add(&list, ONE, label + 1, regtest(), &error));
    free(label);
    item_list_clear(&list);
}
END_TEST

void add_item_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "item");
    tcase_add_loop_test(tests, each_kind_has_its_key, 0, COUNT_OF(ITEMS));
    tcase_add_loop_test(tests, mistakes_are_named, 0, COUNT_OF(MISTAKES));
    tcase_add_loop_test(tests, two_spellings_are_one_item, 0, COUNT_OF(SPELLINGS));
    tcase_add_test(tests, a_long_list_keeps_order_and_tells_kinds_apart);
    tcase_add_test(tests, a_label_has_a_limit);
}
