#include "wallet_test.h"

#include "spv/base/rng.h"
#include "spv/import/secret.h"

#define WIF "cMpMxK92W1DjqDvWV3pMn4xLwAuQJhNF3MFqkEHUQRPQofUJku8R"
#define OLD_WIF "5HsP65LXNjiLs2Eedd2Qt9VA8h1gLmU5yiG3Bc5XLZ7SGwXrMKD"
#define TPRV_TAIL                                          \
    "8ZgxMBicQKsPeDgjzdC36fs6bMjGApWDNLR9erAXMs5skhMv36j9" \
    "MV5ectx63KifSrGzsqXH7h5pmq87ByN92MaK129z2iaxdW8YbzaGAiQ"
#define SEED(gap)                                                                        \
    "legal" gap "winner" gap "thank" gap "year" gap "wave" gap "sausage" gap "worth" gap \
    "useful" gap "legal" gap "winner" gap "thank" gap "yellow"

static void assert_hidden(const char *secret, const char *message)
{
    for (size_t i = 0; i + 7 <= strlen(secret); i++)
        if (memmem(message, strlen(message), secret + i, 7))
            ck_abort_msg("%s leaks in: %s", secret, message);
}

/* With a part of the message. */
static const struct example SECRETS[] = {
    {WIF, "private"},
    {OLD_WIF, "private"},
    {"key" WIF "s", "private"},
    {TPUB WIF, "private"},
    {"tprv" TPRV_TAIL, "private"},
    {"zprv" TPRV_TAIL, "private"},
    {"tpub" TPRV_TAIL, "private"},
    {SEED(" "), "seed"},
    {SEED(", "), "seed"},
    {SEED("-"), "seed"},
    {SEED("\n"), "seed"},
    {SEED("\r\n# "), "seed"},
    {SEED(" 12. "), "seed"},
    {SEED("\n3) "), "seed"},
    {SEED("\", \""), "seed"},
    {"Legal winner thank year wave sausage\nworth useful legal winner thank yellow", "seed"},
    {"LEGAL WINNER THANK YEAR WAVE SAUSAGE WORTH USEFUL LEGAL WINNER THANK YELLOW", "seed"},
    {"more news off jeans used year wave more worth off legal yellow", "seed"},
};

START_TEST(a_secret_is_refused_wherever_it_stands)
{
    static const char *const places[] = {"@",
                                         "wpkh(@/0/*)",
                                         "text:@",
                                         "txid:@",
                                         ONE " # @",
                                         "# my words: @\n" ONE,
                                         "address,note\n" ONE ",\"@\"",
                                         "[{\"address\":\"" ONE "\",\"x\":\"@\"}]"};
    struct example secret = SECRETS[_i];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct item_list list = {0};
        struct error errors[3];
        char *text = with_key(places[i], secret.given);
        ck_assert(!item_list_add(&list, text, NULL, regtest(), &errors[0]));
        ck_assert(!item_list_add(&list, ONE, text, regtest(), &errors[1]));
        ck_assert(
            !watch_file_parse(&list, "f", span_of(text, strlen(text)), regtest(), &errors[2]));
        for (size_t n = 0; n < COUNT_OF(errors); n++) {
            ck_assert_msg(strstr(errors[n].text, secret.wanted), "%s", errors[n].text);
            assert_hidden(secret.given, errors[n].text);
        }
        free(text);
        item_list_clear(&list);
    }
}
END_TEST

static const struct example DISGUISED[] = {
    {"[{\"address\":\"" ONE "\",\"x\":\"" SEED("\\n") "\"}]", "seed"},
    {"bitcoin:" ONE "?message=" SEED("%20"), "seed"},
    {"address,Private Key\n" ONE "," HEX32, "line 2: a column for private keys"},
    {"[{\"address\":\"" ONE "\",\"privkey\":\"" HEX32 "\"}]", "private keys"},
};

START_TEST(escapes_and_headings_give_secrets_away)
{
    assert_file_refused(DISGUISED[_i]);
}
END_TEST

START_TEST(a_damaged_key_is_never_echoed)
{
    static const char *const keys[] = {WIF, OLD_WIF, "tprv" TPRV_TAIL, GENERATOR};
    static const char typos[] = "aZ0l1 -.(:";
    struct rng rng = {.key = {3, 4}};
    for (int i = 0; i < 4000; i++) {
        const char *key = keys[rng_below(&rng, COUNT_OF(keys))];
        int at = (int)rng_below(&rng, strlen(key));
        char *text =
            xformat("%.*s%.*s%s", at, key, (int)rng_below(&rng, 2),
                    &typos[rng_below(&rng, sizeof typos - 1)], key + at + rng_below(&rng, 2));
        struct item_list list = {0};
        struct error error;
        ck_assert(!item_list_add(&list, text, NULL, regtest(), &error));
        assert_hidden(key, error.text);
        ck_assert_msg(strstr(error.text, "private"), "%s: %s", text, error.text);
        free(text);
    }
}
END_TEST

static const char *const SEED_ARGUMENTS[] = {"sausage", "Sausage,", "1.sausage", "1.",
                                             "sausage worth useful"};

START_TEST(one_seed_word_is_not_echoed)
{
    assert_item_refused((struct example){SEED_ARGUMENTS[_i], "seed words"});
    assert_item_refused((struct example){SEED_ARGUMENTS[_i], "not shown"});
}
END_TEST

static const char *const ORDINARY[] = {
    "payment from the lady who bought that blue bike and red helmet last week",
    "apples pears plums grapes lemons melons beans leeks onions carrots olives dates",
    "date,time,type,amount,fee,label,address,status,note,txid,block,height,memo",
    "John,Smith,Acme Corp,Main Street,North Side,London,Gold Plan,Annual",
    "Zahlung f\u00fcr die Miete im Januar und das neue Fahrrad von Anna aus Bonn",
    "ThisIsAVeryLongCamelCaseLabelThatHasFiftyTwoLettersX",
    "cs_live_a1B2c3D4e5F6g7H8i9J0kLmNoPqRsTuVwXyZ",
    "txid:" HEX32,
    TPUB,
};

START_TEST(ordinary_text_is_no_secret)
{
    struct error error;
    ck_assert_msg(secret_free(ORDINARY[_i], &error), "%s", ORDINARY[_i]);
}
END_TEST

void add_secret_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "secret");
    tcase_add_loop_test(tests, a_secret_is_refused_wherever_it_stands, 0, COUNT_OF(SECRETS));
    tcase_add_loop_test(tests, escapes_and_headings_give_secrets_away, 0, COUNT_OF(DISGUISED));
    tcase_add_test(tests, a_damaged_key_is_never_echoed);
    tcase_add_loop_test(tests, one_seed_word_is_not_echoed, 0, COUNT_OF(SEED_ARGUMENTS));
    tcase_add_loop_test(tests, ordinary_text_is_no_secret, 0, COUNT_OF(ORDINARY));
}
