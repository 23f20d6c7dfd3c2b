#include "watch_test.h"

#include "spv/base/hex.h"

#include <sqlite3.h>
#include <stdlib.h>

#define TIME "'time':'2027-01-15T08:00:00Z'"
#define BLOCK_101 \
    "'height':101,'block':'0000000000000000000000000000000000000000000000000000000000000065'"
#define MINED BLOCK_101 ",'block_time':1800000000,'coinbase':false,'historical':false"
#define RECEIPT                                                                                   \
    "'matches':[{'watch':'" SHOP "','label':'a\\nb','kind':'receive','vout':0,'outpoint':'%s:0'," \
    "'sats':5000,'script':'" SHOP_SCRIPT "','address':'" SHOP "'}]"

START_TEST(each_event_of_a_payment_has_exactly_its_fields)
{
    watch_since(SHOP, "a\nb", (struct since){0});
    struct tx tx = pay(outside(0), SHOP_SCRIPT, 5000);
    struct tx rival = pay(outside(0), ELSEWHERE, 1);
    struct hash_text txid = hash_show(&tx.txid);
    char *raw = hex_string(tx.raw);
    char *root = hex_string(span_of(tx.txid.b, HASH_SIZE));
    ledger_take_relayed(&ledger, &tx, PEER, 3);
    expect_last_event("{'id':1,'event':'seen'," TIME ",'txid':'%s','peers':3," RECEIPT
                      ",'raw':'%s'}",
                      txid.text, txid.text, raw);
    MINE(101, tx);
    expect_last_event("{'id':2,'event':'confirmed'," TIME ",'txid':'%s'," MINED "," RECEIPT
                      ",'raw':'%s','proof':'%072d%s00d2496b%016d0100000001%s0101'}",
                      txid.text, txid.text, raw, 0, root, 0, root);
    ledger_settle(&ledger, 101);
    expect_last_event("{'id':3,'event':'settled'," TIME ",'txid':'%s'," MINED "," RECEIPT "}",
                      txid.text, txid.text);
    ledger_undo(&ledger, 100);
    expect_last_event("{'id':4,'event':'reorged'," TIME ",'txid':'%s'," BLOCK_101 "," RECEIPT "}",
                      txid.text, txid.text);
    MINE(101, rival);
    expect_last_event("{'id':5,'event':'replaced'," TIME
                      ",'txid':'%s','by':'%s','mined':true,'still_pays':false," RECEIPT "}",
                      txid.text, hash_show(&rival.txid).text, txid.text);
    free(raw);
    free(root);
}
END_TEST

START_TEST(a_spend_names_its_coin)
{
    watch(SHOP);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    struct tx sweep = pay(coin_of(paid), ELSEWHERE, 4000);
    MINE(101, paid, sweep);
    ledger_settle(&ledger, 101);
    expect_last_event(
        "{'id':4,'event':'settled'," TIME ",'txid':'%s'," MINED ",'matches':[{'watch':'" SHOP
        "','kind':'spend','vin':0,'outpoint':'%s:0','sats':5000,'address':'" SHOP "'}]}",
        hash_show(&sweep.txid).text, hash_show(&paid.txid).text);
    ck_assert_uint_eq(ledger.coins.count, 0);
}
END_TEST

START_TEST(a_warning_that_was_cut_inside_a_character_keeps_its_message)
{
    journal_warn(&ledger.journal, "no_peers", "%.4s", "caf\xc3\xa9");
    expect_last_event("{'id':1,'event':'warning'," TIME ",'code':'no_peers','message':'caf?'}");
}
END_TEST

START_TEST(a_block_shown_again_changes_nothing)
{
    watch(SHOP);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    MINE(1, paid);
    MINE(2, pay(coin_of(paid), SHOP_SCRIPT, 4000));
    ledger_settle(&ledger, 1);
    EXPECT_EVENTS("confirmed/1 confirmed/2 settled/1");
    restart(GAP);
    MINE(1, paid);
    MINE(2, pay(coin_of(paid), SHOP_SCRIPT, 4000));
    ledger_settle(&ledger, 1);
    EXPECT_EVENTS("");
    ck_assert_int_eq(balance(NO_ITEM), 4000);
}
END_TEST

START_TEST(an_overlapping_item_gets_only_its_own_matches_and_no_coin_counts_twice)
{
    uint32_t shop = watch(SHOP);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    struct tx change = pay(coin_of(paid), SHOP_SCRIPT, 4000);
    MINE(1, paid, change);
    ledger_settle(&ledger, 1);
    next_events();
    uint32_t twin = watch(SHOP_TWIN);
    MINE(1, paid, change);
    ledger_settle(&ledger, 1);
    EXPECT_EVENTS("confirmed/1 settled/1 confirmed/2 settled/2");
    relay(pay(coin_of(change), SHOP_SCRIPT, 2500));
    EXPECT_EVENTS("seen/4");
    const uint32_t views[] = {shop, twin, NO_ITEM};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        ck_assert_int_eq(balance(views[i]), 4000);
        ck_assert_int_eq(pending_sats(views[i]), -1500);
    }
    ledger_undo(&ledger, 0);
    EXPECT_EVENTS("reorged/4 reorged/2");
}
END_TEST

START_TEST(an_item_that_was_off_learns_of_a_spend_when_it_returns)
{
    uint32_t shop = watch(SHOP);
    watch(SHOP_TWIN);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    MINE(1, paid);
    unwatch(shop);
    MINE(2, pay(coin_of(paid), ELSEWHERE, 1));
    ck_assert_int_eq(balance(NO_ITEM), 0);
    restart(GAP);
    watch(SHOP);
    MINE(2, pay(coin_of(paid), ELSEWHERE, 1));
    EXPECT_EVENTS("confirmed/2 confirmed/1 confirmed/1");
    ck_assert_int_eq(balance(shop), 0);
}
END_TEST

START_TEST(a_reported_payment_is_followed_after_its_item_is_taken_off)
{
    uint32_t shop = watch(SHOP);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    relay(paid);
    unwatch(shop);
    MINE(101, paid, pay(outside(1), SHOP_SCRIPT, 1));
    ledger_undo(&ledger, 100);
    restart(GAP);
    MINE(102, paid);
    ledger_settle(&ledger, 101);
    EXPECT_EVENTS("seen/1 confirmed/1 reorged/1 confirmed/1");
    ledger_settle(&ledger, 102);
    EXPECT_EVENTS("settled/1");
}
END_TEST

START_TEST(a_reorg_gives_a_spent_coin_back)
{
    watch(SHOP);
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    MINE(1, paid);
    MINE(2, pay(coin_of(paid), SHOP_SCRIPT, 4000));
    ledger_undo(&ledger, 1);
    EXPECT_EVENTS("confirmed/1 confirmed/2 reorged/2");
    ck_assert_int_eq(balance(0), 5000);
    relay(pay(coin_of(paid), SHOP_SCRIPT, 3000));
    MINE(2, pay(coin_of(paid), SHOP_SCRIPT, 3000));
    EXPECT_EVENTS("replaced/2 seen/2 replaced/2 confirmed/2");
    ck_assert_int_eq(balance(0), 3000);
}
END_TEST

static bool last_is_historical(void)
{
    next_events();
    char *json = store_event(store, store_last_event(store));
    bool historical = strstr(json, "\"historical\":true");
    free(json);
    return historical;
}

START_TEST(historical_means_mined_before_the_item_was_added)
{
    watch(SHOP);
    MINE(TIP, pay(outside(0), SHOP_SCRIPT, 1));
    ck_assert(last_is_historical());
    MINE(TIP + 1, pay(outside(1), SHOP_SCRIPT, 1));
    ck_assert(!last_is_historical());
    ledger_undo(&ledger, TIP - 1);
    watchlist_undo(&list, TIP - 1);
    MINE(TIP, pay(outside(2), SHOP_SCRIPT, 1));
    ck_assert(!last_is_historical());
}
END_TEST

static long sql_steps;

static int count_step(void *context)
{
    (void)context;
    sql_steps++;
    return 0;
}

static int count_steps_of(sqlite3 *db, char **error, const void *api)
{
    (void)error, (void)api;
    sqlite3_progress_handler(db, 1, count_step, NULL);
    return SQLITE_OK;
}

static long steps_for_a_busy_block(uint32_t height)
{
    long before = sql_steps;
    struct tx paid = pay(outside(height), SHOP_SCRIPT, 5000);
    struct tx sweep = pay(coin_of(paid), ELSEWHERE, 4000);
    relay(paid);
    relay(pay(coin_of(paid), SHOP_SCRIPT, 1));
    ledger_review_pending(&ledger);
    ledger_expire(&ledger);
    MINE(height, paid, sweep);
    ledger_undo(&ledger, height - 1);
    MINE(height, paid, sweep);
    ledger_settle(&ledger, height);
    ck_assert(store_commit(store));
    return sql_steps - before;
}

/* Counted in SQLite's instructions, so a query that walks a table shows at once. */
START_TEST(a_block_costs_the_same_however_long_the_history)
{
    sqlite3_auto_extension((void (*)(void))count_steps_of);
    reopen(":memory:", GAP);
    sqlite3_reset_auto_extension();
    watch(SHOP);
    long steps[300];
    for (uint32_t i = 0; i < COUNT_OF(steps); i++)
        steps[i] = steps_for_a_busy_block(i + 1);
    ck_assert_int_gt(steps[5], 0);
    ck_assert_int_le(steps[COUNT_OF(steps) - 1], steps[5] + 50);
}
END_TEST

void add_ledger_cases(Suite *suite)
{
    TCase *tests = new_watch_case(suite, "ledger");
    tcase_add_test(tests, each_event_of_a_payment_has_exactly_its_fields);
    tcase_add_test(tests, a_spend_names_its_coin);
    tcase_add_test(tests, a_warning_that_was_cut_inside_a_character_keeps_its_message);
    tcase_add_test(tests, a_block_shown_again_changes_nothing);
    tcase_add_test(tests, an_overlapping_item_gets_only_its_own_matches_and_no_coin_counts_twice);
    tcase_add_test(tests, an_item_that_was_off_learns_of_a_spend_when_it_returns);
    tcase_add_test(tests, a_reported_payment_is_followed_after_its_item_is_taken_off);
    tcase_add_test(tests, a_reorg_gives_a_spent_coin_back);
    tcase_add_test(tests, historical_means_mined_before_the_item_was_added);
    tcase_add_test(tests, a_block_costs_the_same_however_long_the_history);
}
