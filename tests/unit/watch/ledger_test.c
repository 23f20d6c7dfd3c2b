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

START_TEST(a_transaction_s_matches_can_be_had_again_as_its_event_had_them)
{
    watch_since(SHOP, "\"\\\x01", (struct since){0});
    watch(SHOP_TWIN);
    struct tx tx = pay(outside(0), SHOP_SCRIPT, 5000);
    MINE(101, tx);
    struct tx_row row;
    struct buf text = {0};
    ck_assert(store_find_tx(store, &tx.txid, &row));
    ledger_put_matches(&ledger, &row, NO_WALLET, &text);
    buf_put(&text, ",'raw'", 7);
    ck_assert(strncmp((char *)text.data, "\"matches\":[{", 12) == 0);
    expect_in_event(0, (char *)text.data);
    expect_in_event(0, "'label':'\\'\\\\\\u0001'");
    buf_clear(&text);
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

START_TEST(a_block_that_is_deep_already_settles_at_once_until_a_reorg)
{
    watch(SHOP);
    ledger_settle(&ledger, 50);
    MINE(50, pay(outside(0), SHOP_SCRIPT, 1));
    MINE(51, pay(outside(1), SHOP_SCRIPT, 1));
    EXPECT_EVENTS("confirmed/1 settled/1 confirmed/1");
    ledger_undo(&ledger, 49);
    MINE(50, pay(outside(0), SHOP_SCRIPT, 1));
    EXPECT_EVENTS("reorged/1 reorged/1 confirmed/1");
}
END_TEST

START_TEST(a_reorg_is_told_from_the_last_transaction_back)
{
    watch(SHOP);
    MINE(1, pay(outside(0), SHOP_SCRIPT, 11), pay(outside(1), SHOP_SCRIPT, 22));
    ledger_settle(&ledger, 1);
    restart(GAP);
    watch("outpoint:00000000000000000000000000000000000000000000000000000000000000ee:0");
    MINE(1, pay(outside(0), SHOP_SCRIPT, 11), pay(outside(1), SHOP_SCRIPT, 22));
    MINE(2, pay(outside(2), SHOP_SCRIPT, 33));
    ledger_undo(&ledger, 0);
    expect_in_event(2, "'sats':33");
    expect_in_event(1, "'sats':22");
    expect_in_event(0, "'sats':11");
}
END_TEST

START_TEST(a_txid_that_a_later_block_repeats_stays_in_the_first)
{
    watch(SHOP);
    MINE(1, reward(0, SHOP_SCRIPT, 50));
    watch(SHOP_TWIN);
    MINE(2, reward(0, SHOP_SCRIPT, 50));
    EXPECT_EVENTS("confirmed/1");
}
END_TEST

START_TEST(a_push_that_stands_twice_is_one_match)
{
    watch("data:aa");
    MINE(1, pay(outside(0), "6a01aa01aa", 0));
    EXPECT_EVENTS("confirmed/1");
}
END_TEST

static uint32_t count_in_proof_of(struct tx tx)
{
    struct tx_row row;
    struct buf bytes = {0};
    struct merkle_proof proof;
    ck_assert(store_find_tx(store, &tx.txid, &row));
    store_load_tx_bytes(store, row.id, NULL, &bytes);
    ck_assert(merkle_proof_parse(buf_span(&bytes), &proof));
    uint32_t count = proof.tx_count;
    merkle_proof_clear(&proof);
    buf_clear(&bytes);
    return count;
}

START_TEST(a_false_count_is_mended_by_a_second_word_even_for_an_item_that_is_off)
{
    uint32_t shop = watch(SHOP);
    struct tx txs[] = {pay(outside(0), SHOP_SCRIPT, 1), pay(outside(1), SHOP_SCRIPT, 1),
                       pay(outside(2), ELSEWHERE, 1)};
    relay(txs[0]);
    struct proven_block block = block_of(7, txs, 3);
    block.tx_count = 4;
    take(&block);
    MINE(8, pay(outside(3), SHOP_SCRIPT, 1));
    unwatch(shop);
    block.tx_count = 3;
    take(&block);
    ck_assert_uint_eq(count_in_proof_of(txs[0]), 4);
    ck_assert_uint_eq(store_proven_count(store, 7), 4);
    take(&(struct proven_block){7, .corroborated = true, .tx_count = 3});
    ck_assert_uint_eq(count_in_proof_of(txs[0]), 3);
    ck_assert_uint_eq(count_in_proof_of(txs[1]), 3);
    ck_assert_uint_eq(store_proven_count(store, 8), 1);
    ck_assert_uint_eq(store_proven_count(store, 9), 0);
    next_events();
    watch(SHOP_TWIN);
    take(&block);
    expect_in_event(0, "0300000003");
}
END_TEST

static void mine_at(uint32_t height, uint32_t stamp)
{
    struct tx tx = pay(outside(height), SHOP_SCRIPT, 1);
    struct proven_block block = block_of(height, &tx, 1);
    save_u32(block.header.b + 68, stamp);
    take(&block);
}

START_TEST(a_payment_from_before_its_adding_shows_that_an_item_was_not_unused)
{
    uint32_t id = watch_since(SHOP, NULL, (struct since){SINCE_UNUSED, now});
    watchlist_date_cohort(&list, watchlist_cohort_of(&list, id), 90);
    mine_at(TIP + 1, START_TIME - 60);
    EXPECT_EVENTS("confirmed/1");
    ck_assert(item_has_whole_life(&list.items.at[id], 1));
    restart(GAP);
    mine_at(TIP, START_TIME + 60);
    mine_at(TIP - 1, START_TIME);
    EXPECT_EVENTS("warning/0 confirmed/1 confirmed/1");
    expect_in_event(2, "earlier_coins_unknown");
    restart(GAP);
    ck_assert(!item_has_whole_life(&list.items.at[id], 1));
}
END_TEST

START_TEST(a_wallet_file_is_wrong_only_about_payments_well_before_its_date)
{
    struct item_list items = {0};
    struct error error;
    ck_assert(item_list_add(&items, SHOP, NULL, list.network, &error));
    items.at[0].born = START_TIME - DAY;
    store_note_addition(store, 0, now, TIP);
    uint32_t id = watchlist_draft(&list, items.at, NO_WALLET,
                                  &(struct watch_order){.origin = ITEM_CONFIGURED});
    watchlist_turn_on(&list, id, items.at, &(struct watch_order){.origin = ITEM_CONFIGURED});
    item_list_clear(&items);
    watchlist_rescan(&list, id, 10, 0);
    mine_at(50, START_TIME - DAY - 7200);
    EXPECT_EVENTS("confirmed/1");
    mine_at(49, START_TIME - DAY - 7201);
    EXPECT_EVENTS("warning/0 confirmed/1");
}
END_TEST

struct sightings {
    int matched, found, fresh;
};

static void count_match(void *context, size_t tx, const struct match *match)
{
    (void)tx, (void)match;
    ((struct sightings *)context)->matched++;
}

static void count_coin(void *context, uint32_t item, const struct coin *coin, bool is_new)
{
    (void)item, (void)coin;
    ((struct sightings *)context)->found++;
    ((struct sightings *)context)->fresh += is_new;
}

START_TEST(a_scan_hears_of_matches_of_unspent_coins_and_of_what_was_of_no_use)
{
    watch(SHOP);
    struct tx parent = pay(outside(5), ELSEWHERE, 1);
    relay(pay(coin_of(parent), SHOP_SCRIPT, 1));
    ledger_follow_ancestor(&ledger, &parent.txid, span_of(outside(5).b, OUTPOINT_SIZE), PEER);
    relay(pay(outside(6), SHOP_SCRIPT, 1));
    struct tx paid = pay(outside(0), SHOP_SCRIPT, 5000);
    struct tx txs[] = {paid, pay(coin_of(paid), SHOP_SCRIPT, 1), parent,
                       pay(outside(6), ELSEWHERE, 1), pay(outside(7), ELSEWHERE, 1)};
    struct proven_block block = block_of(1, txs, COUNT_OF(txs));
    struct sightings seen = {0};
    struct block_observer observer = {&seen, .matched = count_match, .coin_found = count_coin};
    struct block_progress progress = {0};
    ck_assert(ledger_take_block(&ledger, &block, &observer, &progress));
    ck_assert_uint_eq(progress.unwanted, 1);
    ck_assert_mem_eq(&seen, (&(struct sightings){3, 2, 2}), sizeof seen);
    seen = (struct sightings){0};
    ledger_take_block(&ledger, &block, &observer, &(struct block_progress){0});
    ck_assert_mem_eq(&seen, (&(struct sightings){2, 1, 0}), sizeof seen);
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
    tcase_add_test(tests, a_block_that_is_deep_already_settles_at_once_until_a_reorg);
    tcase_add_test(tests, a_reorg_is_told_from_the_last_transaction_back);
    tcase_add_test(tests, a_txid_that_a_later_block_repeats_stays_in_the_first);
    tcase_add_test(tests, a_push_that_stands_twice_is_one_match);
    tcase_add_test(tests, a_false_count_is_mended_by_a_second_word_even_for_an_item_that_is_off);
    tcase_add_test(tests, a_payment_from_before_its_adding_shows_that_an_item_was_not_unused);
    tcase_add_test(tests, a_wallet_file_is_wrong_only_about_payments_well_before_its_date);
    tcase_add_test(tests, a_scan_hears_of_matches_of_unspent_coins_and_of_what_was_of_no_use);
    tcase_add_test(tests, a_transaction_s_matches_can_be_had_again_as_its_event_had_them);
}
