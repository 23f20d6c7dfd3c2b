#include "shop_test.h"

#include "spv/engine/control.h"
#include "support/unwatch.h"

#include <stdlib.h>

#define TAPROOT "tr(" DESK_KEY "/<0;1>/*)"

static void watch_alone(const char *text)
{
    reopen(":memory:");
    desk_watch(&desk, text, "till");
    desk_catch_up(&desk);
}

START_TEST(each_is_the_lowest_above_all_that_were_paid_or_handed_out)
{
    ck_assert_str_eq(text_in(ADDRESS(0), "address"), desk_address(&desk, 0, 0));
    MINE(pay(desk_address(&desk, 0, 2), 1000), pay(desk_address(&desk, 1, 4), 1000));
    EXPECT(ADDRESS(.order = "7", .label = "Mugs"), "index order label invoice", "3 7 Mugs -");
    relay(pay(desk_address(&desk, 0, 6), 1000));
    EXPECT(ADDRESS(.label = ""), "index label", "7 -");
    desk_crash(&desk);
    desk_catch_up(&desk);
    EXPECT(ADDRESS(0), "index", "8");
}
END_TEST

START_TEST(one_far_past_the_gap_limit_is_watched_under_its_own_names)
{
    for (int i = 0; i < 300; i++)
        ADDRESS(0);
    json_t *unnamed = ADDRESS(.order = "1"), *named = ADDRESS(.order = "2", .label = "Mugs");
    desk_crash(&desk);
    relay(pay(text_in(named, "address"), 1000));
    relay(pay(text_in(unnamed, "address"), 1000));
    json_t *seen = events_named("seen");
    EXPECT(json_object_get(json_array_get(seen, 0), "matches"), "index order label", "301 2 Mugs");
    EXPECT(json_object_get(json_array_get(seen, 1), "matches"), "index order label", "300 1 till");
}
END_TEST

START_TEST(an_order_gets_the_same_answer_or_a_refusal)
{
    json_t *first = INVOICE(5000, 900, .order = "1");
    ADDRESS(.order = "2");
    desk_watch(&desk, TAPROOT, "other");
    desk_wait(&desk, 10);
    ck_assert(json_equal(INVOICE(5000, 60, .order = "1", .label = "new"), first));
    ck_assert(json_equal(INVOICE(5000, 900, .order = "1", .wallet = "till"), first));
    EXPECT(ADDRESS(.order = "1"), "index invoice", "0 -");
    EXPECT_REFUSAL(INVOICE(5001, 900, .order = "1"), true, "for 5000 sats");
    EXPECT_REFUSAL(INVOICE(5000, 900, .order = "2"), true, "without an invoice");
    desk_catch_up(&desk);
    EXPECT(INVOICE(6000, 900, .order = "1", .wallet = "other"), "wallet sats", "other 6000");
    EXPECT(ADDRESS(.order = "1", .wallet = TAPROOT), "wallet index", "other 0");
    ck_assert(json_equal(INVOICE(5000, 900, .order = "1", .wallet = "till"), first));
    EXPECT_REFUSAL(INVOICE(5000, 900, .order = "1"), true, "several wallets");
}
END_TEST

START_TEST(bad_requests_use_up_no_address)
{
    char huge[MAX_LABEL_BYTES + 2] = "https://";
    memset(huge + strlen(huge), 'x', sizeof huge - strlen(huge) - 1);
    const int64_t amounts[] = {0, -1, MAX_SATS + 1, INT64_MIN};
    const int64_t times[] = {0, -1, MAX_INVOICE_SECONDS + 1, INT64_MAX};
    const char *orders[] = {"", "a\nb", "\xff", "a\xe2\x80\x8b", huge};
    const char *urls[] = {"",
                          "javascript:alert(1)",
                          "//shop.example",
                          "https://",
                          "http://:80",
                          "http://a b",
                          "http://a\\b",
                          "http://a/\r\n",
                          "http://user:secret@a/",
                          huge};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        EXPECT_REFUSAL(INVOICE(amounts[i], 900, .order = "1"), true, "sats");
        EXPECT_REFUSAL(INVOICE(1, times[i], .order = "1"), true, "seconds");
    }
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        EXPECT_REFUSAL(ADDRESS(.order = orders[i]), true, "an order");
    for (size_t i = 0; i < COUNT_OF(urls); i++)
        EXPECT_REFUSAL(INVOICE(1, 900, .return_url = urls[i]), true, "return URL");
    EXPECT_REFUSAL(ADDRESS(.label = huge), true, "label");
    EXPECT(INVOICE(MAX_SATS, MAX_INVOICE_SECONDS, .order = "1", .return_url = "HTTP://a/?b=@"),
           "index return_url", "0 HTTP://a/?b=@");
}
END_TEST

START_TEST(a_wallet_is_named_by_label_or_descriptor)
{
    desk_watch(&desk, "tr(" DESK_KEY "/1/*)", "till");
    desk_watch(&desk, desk_address(&desk, 0, 9), "plain");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(0), "index", "0");
    desk_watch(&desk, TAPROOT, "other");
    desk_catch_up(&desk);
    EXPECT_REFUSAL(ADDRESS(0), true, "several wallets");
    EXPECT(ADDRESS(.wallet = "till"), "index", "1");
    EXPECT(ADDRESS(.wallet = "wpkh(" DESK_KEY "/0/*)"), "index", "2");
    ck_assert(!strncmp(text_in(ADDRESS(.wallet = "other"), "address"), "bcrt1p", 6));
    EXPECT_REFUSAL(ADDRESS(.wallet = "plain"), true, "neither");
    EXPECT_REFUSAL(ADDRESS(.wallet = desk_address(&desk, 0, 9)), true, "no range");
    EXPECT_REFUSAL(ADDRESS(.wallet = "pkh(" DESK_KEY "/0/*)"), true, "not being watched");
    EXPECT_REFUSAL(ADDRESS(.wallet = "wpkh(" DESK_KEY "/1/*)"), true, "change branch");
    ck_assert(!refusal.names_keys);
}
END_TEST

START_TEST(a_bare_key_or_a_change_branch_is_refused_with_the_reason)
{
    reopen(":memory:");
    EXPECT_REFUSAL(ADDRESS(0), true, "no wallet is watched");
    watch_alone("wpkh(" DESK_KEY "/1/*)");
    EXPECT_REFUSAL(ADDRESS(0), true, "change branch");
    ck_assert(refusal.names_keys);
    watch_alone("wpkh(" DESK_KEY "/<1;0>/*)");
    ck_assert_str_eq(text_in(ADDRESS(0), "address"), desk_address(&desk, 0, 0));
    watch_alone("combo(" DESK_KEY "/0/*)");
    EXPECT_REFUSAL(ADDRESS(0), true, " wpkh(" DESK_KEY "/0/*), ");
    watch_alone(DESK_KEY);
    EXPECT_REFUSAL(ADDRESS(.wallet = DESK_KEY), true, " or " TAPROOT);
    EXPECT_REFUSAL(ADDRESS(0), true, " " DESK_WALLET ", ");
    ck_assert_str_eq(text_in(ADDRESS(.wallet = DESK_WALLET), "address"), desk_address(&desk, 0, 0));
}
END_TEST

START_TEST(two_spellings_of_a_wallet_share_their_numbering_and_payments)
{
    struct error error;
    json_t *bill = INVOICE(5000, 900, .order = "1");
    desk_watch(&desk, "wpkh(" DESK_KEY "/0/*)", "twin");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(.wallet = "twin"), "index", "1");
    EXPECT(ADDRESS(.wallet = "till"), "index", "2");
    relay(pay(text_in(bill, "address"), 3000));
    struct item old = *desk_item(&desk, DESK_WALLET, NULL);
    ck_assert(engine_unwatch(desk.engine, &(struct item_list){&old, 1, NULL}, &error));
    relay(pay(text_in(bill, "address"), 2000));
    EXPECT(events_named("invoice"), "state paid", "open 3000; processing 5000");
}
END_TEST

START_TEST(none_is_given_while_the_history_is_scanned)
{
    struct error error;
    skip(10);
    desk_crash(&desk);
    EXPECT_REFUSAL(ADDRESS(0), false, "still being scanned");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(.order = "1"), "index", "0");
    desk_crash(&desk); /* the next address may have been paid meanwhile */
    EXPECT_REFUSAL(ADDRESS(0), false, "still being scanned");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(0), "index", "1");
    ck_assert(engine_rescan(desk.engine, NULL, NO_WALLET, (struct since){SINCE_HEIGHT, 1}, &error));
    EXPECT_REFUSAL(ADDRESS(0), false, "still being scanned");
    EXPECT(ADDRESS(.order = "1"), "index", "0");
}
END_TEST

START_TEST(an_invoice_may_not_outlast_its_wallets_watch)
{
    struct error error;
    struct item wallet = *desk_item(&desk, DESK_WALLET, NULL);
    ck_assert(engine_watch(desk.engine, &(struct item_list){&wallet, 1, NULL}, (struct since){0},
                           desk.now + 100, &error));
    EXPECT_REFUSAL(INVOICE(294, 101, .order = "1"), false, "watched only until");
    EXPECT(INVOICE(294, 100, .order = "1"), "index", "0");
}
END_TEST

static void restore(void)
{
    store_put_number(desk.store, "restored", 1);
    desk_commit(&desk);
    desk_crash(&desk);
    till_mind_restore(&desk.engine->till);
    till_mind_restore(&desk.engine->till);
    desk_commit(&desk);
}

START_TEST(after_a_restore_the_numbering_skips_what_may_have_been_handed_out)
{
    ADDRESS(0);
    restore();
    EXPECT(events_named("warning"), "code", "restored");
    EXPECT_REFUSAL(ADDRESS(0), false, "still being scanned");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(0), "index", "101");
    EXPECT(ADDRESS(0), "index", "102");
    restore();
    MINE(pay(desk_address(&desk, 0, 190), 1000));
    desk_crash(&desk);
    desk_watch(&desk, TAPROOT, "forgotten");
    desk_catch_up(&desk);
    EXPECT(ADDRESS(.wallet = "till"), "index", "291");
    EXPECT(ADDRESS(.wallet = "forgotten"), "index", "100");
}
END_TEST

void add_address_cases(Suite *suite)
{
    TCase *tests = new_shop_case(suite, "addresses");
    tcase_add_test(tests, each_is_the_lowest_above_all_that_were_paid_or_handed_out);
    tcase_add_test(tests, one_far_past_the_gap_limit_is_watched_under_its_own_names);
    tcase_add_test(tests, an_order_gets_the_same_answer_or_a_refusal);
    tcase_add_test(tests, bad_requests_use_up_no_address);
    tcase_add_test(tests, a_wallet_is_named_by_label_or_descriptor);
    tcase_add_test(tests, a_bare_key_or_a_change_branch_is_refused_with_the_reason);
    tcase_add_test(tests, two_spellings_of_a_wallet_share_their_numbering_and_payments);
    tcase_add_test(tests, none_is_given_while_the_history_is_scanned);
    tcase_add_test(tests, an_invoice_may_not_outlast_its_wallets_watch);
    tcase_add_test(tests, after_a_restore_the_numbering_skips_what_may_have_been_handed_out);
}
