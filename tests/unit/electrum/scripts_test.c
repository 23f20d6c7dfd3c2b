/* Histories, their notifications, and when they are whole. */
#include "caller.h"
#include "spv/base/hex.h"
#include "spv/engine/control.h"
#include "spv/store/events.h"

#include <stdlib.h>

#define OTHER "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"
#define MINE desk_address(&desk, 0, 0)

static struct tx payment(const char *address, int64_t sats)
{
    return desk_pay(&desk, desk_coin(&desk), address, sats);
}

static struct tx spend(const struct tx *parent, const char *address, int64_t sats)
{
    return desk_pay(&desk, outpoint_of(&parent->txid, 0), address, sats);
}

static void relay(const struct tx *tx)
{
    desk_relay(&desk, tx);
    settle();
}

/* Of "TXID:HEIGHT:" for each transaction. */
static const char *status_of(const char *history)
{
    char text[HASH_TEXT_SIZE];
    const struct hash status = sha256(span_of_text(history));
    hex_write(span_of(status.b, HASH_SIZE), text);
    return *history ? format("'%s'", text) : "null";
}

static void assert_told(const char *address, const char *history)
{
    ck_assert(session_has_news(session));
    ck_assert_str_eq(exchange(""), format("{'jsonrpc':'2.0','method':'blockchain.scripthash."
                                          "subscribe','params':['%s',%s]}\n",
                                          hash_of(address), status_of(history)));
}

static void add_item(const char *text)
{
    desk_watch(&desk, text, NULL);
    counter_follow(counter, NULL);
}

START_TEST(a_history_is_in_the_protocols_order_also_after_a_restart)
{
    struct tx mined[] = {payment(MINE, 900), payment(NULL, 1), payment(MINE, 800)};
    relay(&mined[2]);
    mine(mined, 3);
    struct tx parent = spend(&mined[0], MINE, 700), child = spend(&parent, MINE, 650);
    struct tx waiting = payment(MINE, 50);
    relay(&parent), relay(&child), relay(&waiting);
    const char *a = format("{'tx_hash':'%s','height':0,'fee':200}", id_of(&parent));
    const char *b = format("{'tx_hash':'%s','height':0,'fee':0}", id_of(&waiting));
    const bool in_order = strcmp(a, b) < 0;
    const char *mempool = format("%s,%s,{'tx_hash':'%s','height':-1,'fee':50}", in_order ? a : b,
                                 in_order ? b : a, id_of(&child));
    for (int run = 0; run < 2; run++, restart()) {
        ck_assert_str_eq(ask("get_mempool", MINE), format("[%s]", mempool));
        ck_assert_str_eq(ask("get_history", MINE),
                         format("[{'tx_hash':'%s','height':2},{'tx_hash':'%s','height':2},%s]",
                                id_of(&mined[0]), id_of(&mined[2]), mempool));
        ck_assert_str_eq(ask("get_balance", MINE), "{'confirmed':1700,'unconfirmed':-200}");
        ck_assert_str_eq(ask("listunspent", MINE),
                         format("[{'tx_hash':'%s','tx_pos':0,'height':2,'value':800},"
                                "{'tx_hash':'%s','tx_pos':0,'height':0,'value':50},"
                                "{'tx_hash':'%s','tx_pos':0,'height':0,'value':650}]",
                                id_of(&mined[2]), id_of(&waiting), id_of(&child)));
    }
}
END_TEST

START_TEST(waiting_transactions_go_by_their_txids_as_shown)
{
    for (int i = 0; i < 9; i++)
        relay((struct tx[]){payment(MINE, 5)});
    const char *last = "", *at = ask("get_history", MINE);
    for (int i = 0; i < 9; i++, last = at++)
        ck_assert_int_lt(strcmp(last, at = strstr(at, "tx_hash")), 0);
}
END_TEST

START_TEST(a_coin_counts_once_however_many_items_hold_it)
{
    const struct desk_output outputs[] = {{MINE, 10}, {OTHER, 20}, {MINE, 30}};
    struct tx paid = desk_tx(&desk, (struct outpoint[]){desk_coin(&desk)}, 1, outputs, 3);
    relay(&paid);
    ck_assert_str_eq(ask("get_balance", MINE), "{'confirmed':0,'unconfirmed':40}");
    add_item(MINE), add_item(OTHER);
    relay(&paid);
    ck_assert_str_eq(ask("get_balance", OTHER), "{'confirmed':0,'unconfirmed':20}");
    mine((struct tx[]){paid, spend(&paid, NULL, 1)}, 2);
    ck_assert_str_eq(ask("get_balance", MINE), "{'confirmed':30,'unconfirmed':0}");
    ck_assert_str_eq(ask("listunspent", MINE),
                     format("[{'tx_hash':'%s','tx_pos':2,'height':2,'value':30}]", id_of(&paid)));
}
END_TEST

START_TEST(subscribers_hear_of_each_change_once)
{
    ck_assert_str_eq(ask("subscribe", MINE), "null");
    const struct outpoint coin = desk_coin(&desk);
    struct tx paid = desk_pay(&desk, coin, MINE, 5), bump = desk_pay(&desk, coin, MINE, 4);
    relay(&paid);
    assert_told(MINE, format("%s:0:", id_of(&paid)));
    relay(&bump);
    assert_told(MINE, format("%s:0:", id_of(&bump)));
    assert_has(call("blockchain.transaction.get", "'%s'", id_of(&paid)), "No such mempool");
    mine(&bump, 1);
    assert_told(MINE, format("%s:2:", id_of(&bump)));
    mine(NULL, 0);
    ck_assert_str_eq(exchange(""), "");
    desk_rewind(&desk, 2);
    settle();
    assert_told(MINE, format("%s:0:", id_of(&bump)));
    mine((struct tx[]){desk_pay(&desk, coin, NULL, 1)}, 1);
    assert_told(MINE, "");
    relay((struct tx[]){payment(MINE, 6)});
    ck_assert_str_eq(ask("unsubscribe", MINE), "true");
    ck_assert_str_eq(ask("unsubscribe", MINE), "false");
    relay((struct tx[]){payment(MINE, 7)});
    ck_assert(!session_has_news(session));
}
END_TEST

START_TEST(an_orphaned_reward_leaves_the_history)
{
    mine((struct tx[]){desk_reward(&desk, MINE, 50)}, 1);
    ask("subscribe", MINE);
    desk_rewind(&desk, 1);
    settle();
    assert_told(MINE, "");
}
END_TEST

START_TEST(a_strangers_parent_is_unconfirmed_once_it_is_announced)
{
    struct tx parent = payment(NULL, 9), paid = spend(&parent, MINE, 8);
    relay(&paid);
    ask("subscribe", MINE);
    ledger_follow_ancestor(&desk.engine->ledger, &parent.txid,
                           span_of(parent.inputs.data, OUTPOINT_SIZE), 1);
    settle();
    ck_assert_str_eq(exchange(""), "");
    pending_note_announced(&desk.engine->ledger.pending, &parent.txid);
    settle();
    assert_told(MINE, format("%s:-1:", id_of(&paid)));
    mine(&parent, 1);
    assert_told(MINE, format("%s:0:", id_of(&paid)));
}
END_TEST

START_TEST(nothing_is_told_before_its_commit_and_a_read_makes_none)
{
    ask("subscribe", MINE);
    struct tx paid = payment(MINE, 5);
    desk_mine(&desk, &paid, 1, DESK_START + 9);
    counter_follow(counter, NULL);
    ck_assert(!session_has_news(session));
    ck_assert_str_eq(ask("get_history", MINE), "[]");
    assert_has(call("blockchain.transaction.get", "'%s'", id_of(&paid)), "No such mempool");
    assert_has(call("blockchain.transaction.get_merkle", "'%s',2", id_of(&paid)), "error 1");
    assert_has(call("blockchain.transaction.id_from_pos", "2,0"), "error 1");
    ck_assert(store_has_writes(desk.store));
    settle();
    assert_told(MINE, format("%s:2:", id_of(&paid)));
}
END_TEST

START_TEST(part_of_a_block_is_told_only_with_its_header)
{
    ask("subscribe", MINE);
    struct tx paid = payment(MINE, 5);
    desk_mine(&desk, &paid, 1, DESK_START + 9);
    desk_commit(&desk);
    counter_follow(counter, NULL);
    ck_assert_str_eq(exchange(""), "");
    ck_assert_str_eq(ask("get_balance", MINE), "error -102: spvd is still scanning block 2");
    settle();
    assert_told(MINE, format("%s:2:", id_of(&paid)));
}
END_TEST

START_TEST(in_a_reorg_a_payment_waits_until_the_wallet_has_the_new_headers)
{
    mine(NULL, 0);
    call("blockchain.headers.subscribe", " ");
    ask("subscribe", MINE);
    desk_rewind(&desk, 1);
    struct tx paid = payment(MINE, 5);
    desk_mine(&desk, &paid, 1, DESK_START + 9);
    desk_mine(&desk, NULL, 0, DESK_START + 9);
    watchlist_cohort_of(&desk.engine->list, 0)->row.next = 3;
    desk_commit(&desk);
    counter_follow(counter, NULL);
    ck_assert_str_eq(exchange(""), "");
    settle();
    const char *told = exchange("");
    assert_has(told, "'height':3");
    assert_has(strstr(told, "'height':3"), status_of(format("%s:2:", id_of(&paid))));
}
END_TEST

START_TEST(news_that_a_reorg_overtakes_is_told_after_it)
{
    mine(NULL, 0);
    ask("subscribe", MINE);
    struct tx paid = payment(MINE, 5);
    desk_relay(&desk, &paid);
    settle();
    desk_rewind(&desk, 1);
    ck_assert_str_eq(exchange(""), "");
    desk_mine(&desk, NULL, 0, DESK_START + 9);
    settle();
    assert_told(MINE, format("%s:0:", id_of(&paid)));
}
END_TEST

START_TEST(half_a_scan_gives_an_error_after_one_wait_and_holds_up_no_other_wallet)
{
    ck_assert_str_eq(ask("subscribe", OTHER), "null");
    add_item(OTHER);
    struct tx paid = payment(OTHER, 5);
    desk_mine(&desk, &paid, 1, DESK_START + 9);
    watchlist_cohort_of(&desk.engine->list, 0)->row.next = 3;
    desk_commit(&desk);
    counter_follow(counter, NULL);
    ck_assert_str_eq(exchange(""), "");
    int64_t began_ms = now_ms;
    ck_assert_str_eq(ask("get_history", MINE), "[]");
    ck_assert_int_eq(now_ms, began_ms);
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(ask("get_history", OTHER), "error -102: spvd is still scanning for this "
                                                    "wallet, and has reached block 0 of 2");
    ck_assert_int_eq(now_ms, began_ms + 2000);
    began_ms = now_ms += 1000;
    assert_has(ask("subscribe", OTHER), "error");
    ck_assert_int_eq(now_ms, began_ms + 2000);
    assert_has(call("server.banner", " "), "scan is under way");

    /* What it found last may not be committed yet. */
    watchlist_cohort_of(&desk.engine->list, 1)->row.next = 3;
    assert_has(ask("get_history", OTHER), "error");
    settle();
    assert_told(OTHER, format("%s:2:", id_of(&paid)));
    ck_assert(!strstr(call("server.banner", " "), "under way"));
}
END_TEST

START_TEST(a_spare_address_is_unsure_while_its_wallet_is_scanned)
{
    const char *spare = desk_address(&desk, 0, DESK_GAP + 3);
    ck_assert_str_eq(ask("get_history", spare), "[]");
    ck_assert(engine_rescan(desk.engine, NULL, NO_WALLET, (struct since){0}, &(struct error){0}));
    counter_follow(counter, NULL);
    assert_has(ask("get_history", spare), "still scanning");
    settle();
    add_item(spare);
    assert_has(ask("get_history", spare), "still scanning");
}
END_TEST

START_TEST(so_is_one_that_its_scan_has_yet_to_derive)
{
    const char *far = desk_address(&desk, 0, 9000);
    add_item(OTHER);
    assert_has(ask("get_history", OTHER), "still scanning");
    ck_assert_str_eq(ask("get_history", far), "[]");
    ck_assert(engine_rescan(desk.engine, NULL, NO_WALLET, (struct since){0}, &(struct error){0}));
    counter_follow(counter, NULL);
    reconnect();
    assert_has(ask("get_history", far), "still scanning");
    settle();
    ck_assert_str_eq(ask("get_history", far), "[]");
}
END_TEST

START_TEST(but_not_for_a_client_that_may_be_another_wallet)
{
    const char *far = desk_address(&desk, 0, 9000);
    add_item(OTHER);
    watchlist_cohort_of(&desk.engine->list, 1)->row.next = 2;
    watchlist_cohort_of(&desk.engine->list, 0)->row.next = 1;
    counter_follow(counter, NULL);
    ck_assert_str_eq(ask("get_history", far), "[]");
    assert_has(ask("get_history", MINE), "still scanning");
    assert_has(ask("get_history", far), "still scanning");
    ck_assert_str_eq(ask("get_history", OTHER), "[]");
    ck_assert_str_eq(ask("get_history", far), "[]");
}
END_TEST

START_TEST(new_blocks_cause_no_error_unless_they_are_many)
{
    for (int i = 0; i < 7; i++) {
        assert_has(call("blockchain.headers.subscribe", " "), "'height':1}");
        ck_assert_str_eq(ask("get_history", MINE), "[]");
        desk_mine(&desk, NULL, 0, DESK_START + 9 + i);
        counter_follow(counter, NULL);
    }
    ck_assert_int_eq(now_ms, 1000);
    assert_has(ask("get_history", MINE), "block 1 of 8");
}
END_TEST

START_TEST(nothing_is_whole_on_a_tip_in_doubt)
{
    counter_follow(counter, "no peer has it");
    assert_has(ask("get_history", MINE), "not be up to date: no peer has it");
    assert_has(call("server.banner", " "), "for now: no peer has it");
    const int64_t began_ms = now_ms;
    assert_has(call("blockchain.headers.subscribe", " "), "'height':1}");
    ck_assert_int_eq(now_ms, began_ms + 2000);
    desk_mine(&desk, NULL, 0, DESK_START + 9);
    counter_follow(counter, NULL);
    assert_has(ask("get_history", MINE), "block 1 of 2");
}
END_TEST

START_TEST(nor_from_a_start_that_is_known_to_be_too_late)
{
    struct item_state *item = &desk.engine->list.items.at[0].state;
    item->flags |= ITEM_DISPROVED;
    ck_assert_str_eq(ask("get_history", MINE), "[]");
    item->start = 2;
    assert_has(ask("get_history", MINE), "rescan");
}
END_TEST

START_TEST(nor_from_a_late_start_once_change_has_come_from_an_unknown_coin)
{
    struct item_state *item = &desk.engine->list.items.at[0].state;
    item->start = 2;
    struct tx paid = payment(MINE, 900), change = payment(desk_address(&desk, 1, 0), 800);
    mine(&paid, 1);
    relay(&change);
    assert_has(ask("get_history", MINE), id_of(&paid));
    mine(&change, 1);
    assert_has(ask("get_history", MINE), "rescan");
    item->flags |= ITEM_FROM_SOFT_FORK;
    assert_has(ask("get_history", MINE), id_of(&paid));
    restart();
    desk.engine->list.items.at[0].state.start = 2;
    desk.engine->list.items.at[0].state.flags &= ~(unsigned)ITEM_FROM_SOFT_FORK;
    assert_has(ask("get_history", MINE), "rescan");
    desk_rewind(&desk, 1);
    mine(NULL, 0);
    assert_has(ask("get_history", MINE), id_of(&paid));
}
END_TEST

START_TEST(an_address_that_is_taken_off_reads_as_unused)
{
    add_item(OTHER);
    mine((struct tx[]){payment(OTHER, 5)}, 1);
    ck_assert_str_ne(ask("subscribe", OTHER), "null");
    watchlist_withdraw(&desk.engine->list, 1, ITEM_REQUESTED);
    settle();
    assert_told(OTHER, "");
    ck_assert_str_eq(ask("get_balance", OTHER), "{'confirmed':0,'unconfirmed':0}");
}
END_TEST

START_TEST(no_address_reads_as_unused_before_all_are_indexed)
{
    struct watchlist *list = &desk.engine->list;
    targets_index(&list->targets, 20000);
    for (uint32_t i = 0; i < 20000; i++)
        targets_add(&list->targets, ITEM_SCRIPT, span_of(&i, sizeof i), 0, 0, NOT_DERIVED);
    ck_assert(counter_follow(counter, NULL));
    assert_has(ask("get_history", OTHER), "still reading");
    ck_assert_str_eq(ask("get_history", MINE), "[]");
    ck_assert(!counter_follow(counter, NULL));
    ck_assert_str_eq(ask("get_history", OTHER), "[]");
}
END_TEST

/* How many warnings a new session brings by asking twice about each of those addresses. */
static int64_t probe(int first, int count)
{
    const int64_t before = store_next_event(desk.store);
    reconnect();
    for (int i = 0; i < 2 * count; i++)
        call("blockchain.scripthash.subscribe", "'%064x'", first + i / 2);
    return store_next_event(desk.store) - before;
}

START_TEST(twenty_unknown_addresses_bring_a_warning_but_not_a_flood)
{
    ck_assert_int_eq(probe(0, 19), 0);
    ck_assert(!session_facts(session).is_unknown);
    ck_assert_int_eq(probe(0, 20), 1);
    ck_assert(session_facts(session).is_unknown);
    desk_commit(&desk);
    char *event = store_event(desk.store, store_last_event(desk.store));
    assert_has(event, "unknown_wallet");
    free(event);
    ask("get_history", MINE);
    ck_assert(!session_facts(session).is_unknown);
    ck_assert_int_eq(probe(0, 50), 0);
    for (int i = 1; i < 6; i++)
        ck_assert_int_eq(probe(1001 * i, 20), i < 4);
    now_ms += 600000;
    ck_assert_int_eq(probe(0, 20), 1);

    const int64_t next = store_next_event(desk.store);
    reconnect();
    ask("get_history", MINE);
    for (int i = 0; i < 30; i++)
        call("blockchain.scripthash.get_history", "'%064x'", 77 * i);
    ck_assert_int_eq(store_next_event(desk.store), next);
}
END_TEST

/* The newest sessions are marked first, and the one in the middle leaves when it is next. */
START_TEST(a_crowd_is_marked_in_turns_and_nothing_is_lost_meanwhile)
{
    ask("subscribe", MINE);
    ask("subscribe", OTHER);
    struct session *first = session, *leaver = session_create(counter);
    session = session_create(counter);
    for (unsigned i = 0; i < 10000; i++)
        call("blockchain.scripthash.subscribe", "'%064x'", i);
    add_item(OTHER);
    ck_assert(session_has_news(session) && !session_has_news(first));
    session_destroy(leaver);
    ck_assert(counter_follow(counter, NULL) && session_has_news(first));
    desk_catch_up(&desk);
    ck_assert(counter_follow(counter, NULL));
    struct tx paid = payment(MINE, 900);
    relay(&paid);
    session_destroy(session);
    session = first;
    ck_assert_str_eq(exchange(""), "");
    ck_assert(!counter_follow(counter, NULL));
    assert_told(MINE, format("%s:0:", id_of(&paid)));
}
END_TEST

START_TEST(a_subscriber_hears_of_its_own_among_much_news)
{
    ask("subscribe", MINE);
    struct tx paid[] = {payment(desk_address(&desk, 0, 1), 900), payment(MINE, 800)};
    mine(paid, 2);
    assert_told(MINE, format("%s:2:", id_of(&paid[1])));
}
END_TEST

START_TEST(subscriptions_have_a_limit)
{
    struct buf lines = {0};
    for (int i = 0; i < MAX_SUBSCRIPTIONS; i++)
        text_put(&lines, "{'method':'blockchain.scripthash.subscribe','params':['%064x']}\n", i);
    buf_put_u8(&lines, 0);
    exchange((char *)lines.data);
    buf_clear(&lines);
    assert_has(ask("subscribe", MINE), "at most 200000");
    ck_assert_str_eq(call("blockchain.scripthash.subscribe", "'%064x'", 5), "null");
    ck_assert_uint_eq(session_facts(session).subscriptions, MAX_SUBSCRIPTIONS);
}
END_TEST

void add_script_cases(Suite *suite)
{
    TCase *tests = new_session_case(suite, "scripts");
    tcase_add_test(tests, a_history_is_in_the_protocols_order_also_after_a_restart);
    tcase_add_test(tests, waiting_transactions_go_by_their_txids_as_shown);
    tcase_add_test(tests, a_coin_counts_once_however_many_items_hold_it);
    tcase_add_test(tests, subscribers_hear_of_each_change_once);
    tcase_add_test(tests, an_orphaned_reward_leaves_the_history);
    tcase_add_test(tests, a_strangers_parent_is_unconfirmed_once_it_is_announced);
    tcase_add_test(tests, nothing_is_told_before_its_commit_and_a_read_makes_none);
    tcase_add_test(tests, part_of_a_block_is_told_only_with_its_header);
    tcase_add_test(tests, in_a_reorg_a_payment_waits_until_the_wallet_has_the_new_headers);
    tcase_add_test(tests, news_that_a_reorg_overtakes_is_told_after_it);
    tcase_add_test(tests, half_a_scan_gives_an_error_after_one_wait_and_holds_up_no_other_wallet);
    tcase_add_test(tests, a_spare_address_is_unsure_while_its_wallet_is_scanned);
    tcase_add_test(tests, so_is_one_that_its_scan_has_yet_to_derive);
    tcase_add_test(tests, but_not_for_a_client_that_may_be_another_wallet);
    tcase_add_test(tests, new_blocks_cause_no_error_unless_they_are_many);
    tcase_add_test(tests, nothing_is_whole_on_a_tip_in_doubt);
    tcase_add_test(tests, nor_from_a_start_that_is_known_to_be_too_late);
    tcase_add_test(tests, nor_from_a_late_start_once_change_has_come_from_an_unknown_coin);
    tcase_add_test(tests, an_address_that_is_taken_off_reads_as_unused);
    tcase_add_test(tests, no_address_reads_as_unused_before_all_are_indexed);
    tcase_add_test(tests, twenty_unknown_addresses_bring_a_warning_but_not_a_flood);
    tcase_add_test(tests, a_crowd_is_marked_in_turns_and_nothing_is_lost_meanwhile);
    tcase_add_test(tests, a_subscriber_hears_of_its_own_among_much_news);
    tcase_add_test(tests, subscriptions_have_a_limit);
}
