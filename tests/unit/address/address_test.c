#include "spv/address/address.h"
#include "spv/address/uri.h"
#include "spv/base/hex.h"
#include "unit/unit.h"

static const char *const NO_ADDRESS[] = {
    "",
    "51",
    "6a0101",
    "00020101",
    "510101",
    "4f020101",
    "a914222222222222222222222222222222222222222288",
    "21021111111111111111111111111111111111111111111111111111111111111111ac"};

START_TEST(other_scripts_have_no_address)
{
    struct buf script = from_hex(NO_ADDRESS[_i]);
    char address[ADDRESS_TEXT_SIZE];
    ck_assert(!address_show(buf_span(&script), network_named("regtest"), address));
    buf_clear(&script);
}
END_TEST

/* From BIP173, BIP350 and the genesis block. */
static const char *const PAIRS[][2] = {
    {"bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4", "0014751e76e8199196d454941c45d1b3a323f1433bd6"},
    {"bc1sw50qgdz25j", "6002751e"},
    {"1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "76a91462e907b15cbf27d5425399ebf6f0fb50ebb88f1888ac"},
};

START_TEST(an_address_and_its_script_give_each_other)
{
    const struct network *network = network_named("main");
    struct buf wanted = from_hex(PAIRS[_i][1]);
    struct buf script = {0};
    struct error error;
    char address[ADDRESS_TEXT_SIZE];
    ck_assert(address_read(text_of(PAIRS[_i][0]), network, &script, &error));
    ck_assert(span_equal(buf_span(&script), buf_span(&wanted)));
    ck_assert(address_show(buf_span(&script), network, address));
    ck_assert_str_eq(address, PAIRS[_i][0]);
    buf_clear(&script);
    buf_clear(&wanted);
}
END_TEST

START_TEST(a_uri_is_split_and_its_label_decoded)
{
    struct uri uri = uri_split(text_of("//place?amount=1&req-a=1&req-b=2&label=a%20b%2"));
    struct buf label = {0};
    ck_assert(text_is(uri.address, "place") && text_is(uri.required, "req-a"));
    ck_assert(text_is(percent_decode(uri.label, &label), "a b%2"));
    buf_clear(&label);
}
END_TEST

START_TEST(a_uri_asks_for_bitcoins_without_trailing_zeroes)
{
    ck_assert(strcmp(uri_show("place", 1).text, "bitcoin:place?amount=0.00000001") == 0);
    ck_assert(strcmp(uri_show("place", 150000).text, "bitcoin:place?amount=0.0015") == 0);
    ck_assert(strcmp(uri_show("place", 1000000000).text, "bitcoin:place?amount=10") == 0);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "address");
    tcase_add_loop_test(tests, other_scripts_have_no_address, 0, COUNT_OF(NO_ADDRESS));
    tcase_add_loop_test(tests, an_address_and_its_script_give_each_other, 0, COUNT_OF(PAIRS));
    tcase_add_test(tests, a_uri_is_split_and_its_label_decoded);
    tcase_add_test(tests, a_uri_asks_for_bitcoins_without_trailing_zeroes);
}
