#include "shop_test.h"

#include "spv/engine/control.h"
#include "support/unwatch.h"

#define STANDING "state flags paid settled"
#define EXPECT_STORY(expected) EXPECT(events_named("invoice"), STANDING, expected)

static const char *address;
static const char *id;

static json_t *bill(int64_t sats)
{
    json_t *invoice = INVOICE(sats, USUAL_INVOICE_SECONDS, .label = "Mugs");
    address = text_in(invoice, "address");
    id = text_in(invoice, "invoice");
    return invoice;
}

static json_t *shown(void)
{
    return kept(engine_invoice(desk.engine, id));
}

static json_t *payments(void)
{
    json_t *rows =
        rows_of(engine_invoices(desk.engine, &(struct invoice_query){.id = id}, &refusal.error));
    return json_object_get(json_array_get(rows, 0), "payments");
}

static json_t *accept_it(void)
{
    return kept(engine_accept(desk.engine, id, NO_WALLET, &refusal));
}

static json_t *cancel(void)
{
    return kept(engine_cancel(desk.engine, id, NO_WALLET, &refusal));
}

static struct tx bump(struct tx tx, int64_t sats)
{
    return desk_pay(&desk, first_input(tx), address, sats);
}

START_TEST(a_new_one_has_its_fields_and_no_event)
{
    json_t *invoice = bill(150000);
    EXPECT(invoice, "label index sats due created expires payments " STANDING,
           "Mugs 0 150000 150000 2027-01-15T08:00:00Z 2027-01-15T08:15:00Z [] open [] 0 0");
    ck_assert_uint_eq(strspn(id, "0123456789abcdef"), 32);
    ck_assert_str_eq(text_in(invoice, "path"),
                     json_string_value(kept(json_sprintf("/pay/%s", id))));
    ck_assert_str_eq(text_in(invoice, "uri"),
                     json_string_value(kept(json_sprintf("bitcoin:%s?amount=0.0015", address))));
    ck_assert_ptr_null(engine_invoice(desk.engine, "0123456789abcdef0123456789abcdef"));
    ck_assert_ptr_null(engine_invoice(desk.engine, ""));
    EXPECT_STORY("");
}
END_TEST

START_TEST(paid_in_parts_and_overpaid)
{
    bill(5000);
    struct tx first = relay(pay(address, 3000));
    EXPECT(shown(), "due", "2000");
    struct tx second = relay(pay(address, 2500));
    MINE(first);
    MINE(second);
    EXPECT(payments(), "sats state confirmations", "3000 settled 2; 2500 confirmed 1");
    skip(1);
    wait_for(1000);
    EXPECT_STORY("open [partial] 3000 0; processing [over] 5500 0; processing [over] 5500 3000; "
                 "settled [over] 5500 5500");
    EXPECT(shown(), "due", "0");
}
END_TEST

START_TEST(a_bump_is_no_news_and_stays_on_time)
{
    bill(5000);
    struct tx first = relay(pay(address, 5000));
    wait_for(1000);
    relay(bump(first, 5000));
    MINE(bump(first, 5000));
    skip(1);
    EXPECT_STORY("processing [] 5000 0; settled [] 5000 5000");
    EXPECT(payments(), "state", "replaced; replaced; settled");
}
END_TEST

START_TEST(a_late_replacement_is_on_time_for_no_more_than_it_replaces)
{
    bill(5000);
    struct tx token = relay(pay(address, 600));
    for (int i = 0; i < 10; i++)
        relay(bump(token, 600));
    wait_for(1000);
    if (_i)
        relay(bump(token, 5000));
    MINE(bump(token, 5000));
    skip(1);
    EXPECT(shown(), STANDING, "expired [late] 5000 5000");
}
END_TEST

START_TEST(what_was_taken_back_is_not_on_time_when_it_returns)
{
    bill(5000);
    struct tx paid = relay(pay(address, 5000));
    wait_for(1000);
    relay(_i ? bump(paid, 4999) : desk_pay(&desk, first_input(paid), NULL, 1));
    MINE(bump(paid, 5000));
    EXPECT(shown(), STANDING, "expired [late] 5000 0");
}
END_TEST

START_TEST(one_replacement_may_join_two_payments)
{
    bill(5000);
    struct outpoint coins[] = {first_input(relay(pay(address, 2000))),
                               first_input(relay(pay(address, 3000)))};
    wait_for(1000);
    const struct desk_output outputs[] = {{address, 4000}, {address, 1000}};
    MINE(desk_tx(&desk, coins, 2, outputs, 2));
    EXPECT(shown(), STANDING, "processing [] 5000 0");
}
END_TEST

START_TEST(an_earlier_bump_may_be_the_one_that_is_mined)
{
    bill(5000);
    struct tx versions[3] = {relay(pay(address, 5000))};
    wait_for(1000);
    versions[1] = relay(bump(versions[0], 5000));
    versions[2] = relay(bump(versions[0], 5000));
    MINE(versions[_i]);
    EXPECT_STORY("processing [] 5000 0");
}
END_TEST

START_TEST(an_orphaned_reward_pays_nothing)
{
    bill(5000);
    MINE(desk_reward(&desk, address, 5000));
    desk_rewind(&desk, 1);
    desk_commit(&desk);
    EXPECT_STORY("processing [] 5000 0; open [] 0 0");
}
END_TEST

enum turning_up { IN_A_BLOCK, IN_THE_READ, BY_RELAY };

/* Times are from the invoice's making. It expires at 900. */
static const struct {
    int began, ended, found;
    enum turning_up how;
    const char *standing;
} GAPS[] = {
    {10, 11, 2000, IN_A_BLOCK, "processing []"},
    {10, 11, 90000, IN_A_BLOCK, "processing []"},
    {10, 11, 2000, BY_RELAY, "expired [late]"},
    {899, 1000, 1000, IN_THE_READ, "processing []"},
    {900, 1000, 1000, IN_THE_READ, "expired [late]"},
    {900, 901, 1000, IN_A_BLOCK, "expired [late]"},
    {10, 4500, 4500, IN_THE_READ, "processing []"},
    {10, 4501, 4501, IN_THE_READ, "expired [late]"},
    {10, 4501, 5000, IN_A_BLOCK, "expired [late]"},
};

START_TEST(a_payment_that_was_not_heard_dates_from_the_gap)
{
    bill(5000);
    wait_for(GAPS[_i].began);
    desk_listen(&desk, false);
    desk_wait(&desk, GAPS[_i].ended - GAPS[_i].began);
    desk_listen(&desk, true);
    wait_for(GAPS[_i].found - GAPS[_i].ended);
    desk.engine->till.gaps.is_reading = GAPS[_i].how == IN_THE_READ;
    struct tx paid = pay(address, 5000);
    if (GAPS[_i].how != IN_A_BLOCK)
        relay(paid);
    MINE(paid);
    desk_crash(&desk);
    EXPECT(shown(), "state flags", GAPS[_i].standing);
}
END_TEST

START_TEST(a_gap_before_the_invoice_excuses_nothing)
{
    bill(5000);
    desk_crash(&desk);
    desk_catch_up(&desk);
    bill(5000);
    wait_for(1000);
    MINE(pay(address, 5000));
    EXPECT(shown(), "state flags", "expired [late]");
}
END_TEST

START_TEST(a_gap_that_was_read_does_not_excuse_what_follows_the_next)
{
    bill(5000);
    desk_crash(&desk);
    desk.engine->till.gaps.is_read = _i;
    wait_for(1000);
    desk_crash(&desk);
    MINE(pay(address, 5000));
    EXPECT(shown(), "state flags", _i ? "expired [late]" : "processing []");
}
END_TEST

START_TEST(without_listening_a_block_within_the_hour_is_on_time)
{
    desk_listen(&desk, false);
    bill(5000);
    wait_for(USUAL_INVOICE_SECONDS + 3600 + _i);
    MINE(pay(address, 5000));
    wait_for(90000);
    desk_listen(&desk, true);
    skip(1);
    EXPECT(shown(), "state flags", _i ? "expired [late]" : "settled []");
}
END_TEST

START_TEST(a_clock_that_leaps_and_returns_ends_nothing)
{
    bill(5000);
    const char *unpaid = id;
    bill(5000);
    desk_listen(&desk, false);
    desk_wait(&desk, 90000);
    desk_listen(&desk, true);
    wait_for(100);
    relay(pay(address, 5000));
    if (_i)
        desk_crash(&desk);
    wait_for(-90000);
    EXPECT(shown(), "state flags", "processing []");
    id = unpaid;
    EXPECT(shown(), "state", "open");
    wait_for(800);
    EXPECT(shown(), "state", "expired");
}
END_TEST

START_TEST(a_clock_that_was_fast_in_a_gap_of_the_last_run_ends_nothing)
{
    const struct invoice_query query = {.id = text_in(INVOICE(1000, 900), "invoice")};
    desk_listen(&desk, false);
    wait_for(86400);
    EXPECT(rows_of(engine_invoices(desk.engine, &query, &refusal.error)), "state", "expired");
    desk_wait(&desk, -86300);
    desk_crash(&desk);
    desk_catch_up(&desk);
    EXPECT(rows_of(engine_invoices(desk.engine, &query, &refusal.error)), "state", "open");
}
END_TEST

START_TEST(a_clock_that_falls_behind_makes_no_late_payment_timely)
{
    bill(5000);
    wait_for(1000);
    relay(pay(address, 5000));
    wait_for(-500);
    wait_for(500);
    EXPECT(shown(), "state flags", "expired [late]");
}
END_TEST

START_TEST(dust_is_refused_and_uses_no_address)
{
    EXPECT_REFUSAL(INVOICE(293, 900, .order = "1"), true, "at least 294 sats");
    EXPECT(INVOICE(294, 900, .order = "1"), "index", "0");
    static const struct {
        const char *wallet;
        int64_t least;
    } types[] = {{"pkh(" DESK_KEY "/0/*)", 546},
                 {"sh(wpkh(" DESK_KEY "/0/*))", 540},
                 {"tr(" DESK_KEY "/0/*)", 330}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        desk_watch(&desk, types[i].wallet, NULL);
        desk_catch_up(&desk);
        EXPECT_REFUSAL(INVOICE(types[i].least - 1, 900, .wallet = types[i].wallet), true, "relay");
        EXPECT(INVOICE(types[i].least, 900, .wallet = types[i].wallet), "index", "0");
    }
}
END_TEST

START_TEST(an_address_that_the_scan_would_not_match_is_not_handed_out)
{
    bill(5000);
    uint32_t mark = 0;
    for (const struct target *target; (target = targets_next(&desk.engine->list.targets, &mark));)
        if (target->index == 1)
            ((struct target *)target)->bytes[5] ^= 1;
    EXPECT_REFUSAL(ADDRESS(.order = "2"), false, "derived again");
}
END_TEST

START_TEST(double_spent_and_reorged_after_settling)
{
    bill(5000);
    struct tx stolen = relay(pay(address, 5000));
    relay(desk_pay(&desk, first_input(stolen), NULL, 1));
    struct tx paid = pay(address, 5000);
    MINE(paid);
    skip(1);
    wait_for(1000);
    desk_rewind(&desk, 2);
    skip(3);
    relay(paid);
    MINE(desk_pay(&desk, first_input(paid), NULL, 1));
    EXPECT_STORY("processing [] 5000 0; open [] 0 0; processing [] 5000 0; settled [] 5000 5000; "
                 "processing [] 5000 0; expired [] 0 0");
}
END_TEST

START_TEST(the_last_second_is_on_time_and_the_next_is_late)
{
    bill(5000);
    wait_for(USUAL_INVOICE_SECONDS - 1);
    relay(pay(address, 1000));
    wait_for(1);
    MINE(pay(address, 4000));
    skip(1);
    EXPECT_STORY("open [partial] 1000 0; expired [partial] 1000 0; expired [late] 5000 0; "
                 "expired [late] 5000 4000");
}
END_TEST

START_TEST(one_paid_while_the_daemon_was_down_never_expires)
{
    bill(5000);
    desk_wait(&desk, 5000);
    desk_crash(&desk);
    invoices_step(desk.engine, &(struct scan_status){0});
    EXPECT(shown(), "state", "open");
    struct tx paid = pay(address, 5000);
    desk_mine(&desk, &paid, 1, desk.now - 4500);
    /* The tip is known, but the wallet's scan has not reached it. */
    invoices_step(desk.engine, &(struct scan_status){.tip_scanned = true, .caught_up = true});
    skip(1);
    EXPECT_STORY("processing [] 5000 0; settled [] 5000 5000");
}
END_TEST

START_TEST(one_whose_wallet_is_behind_does_not_expire)
{
    bill(5000);
    desk_wait(&desk, 5000);
    desk_mine(&desk, NULL, 0, desk.now);
    invoices_step(desk.engine, &(struct scan_status){.tip_scanned = true, .caught_up = true});
    EXPECT(shown(), "state", "open");
    desk_catch_up(&desk);
    EXPECT_STORY("expired [] 0 0");
}
END_TEST

START_TEST(none_expires_while_a_public_networks_tip_is_stale)
{
    bill(5000);
    desk.engine->env.network = network_named("main");
    desk.engine->alarms.told_stale = true;
    wait_for(5000);
    EXPECT_STORY("");
    desk.engine->alarms.told_stale = false;
    wait_for(0);
    EXPECT_STORY("expired [] 0 0");
}
END_TEST

START_TEST(a_block_stamped_in_time_redeems_a_payment_seen_late)
{
    bill(5000);
    wait_for(1000);
    struct tx paid = relay(pay(address, 5000));
    desk_mine(&desk, &paid, 1, desk.now - 200);
    desk_commit(&desk);
    EXPECT_STORY("expired [] 0 0; expired [late] 5000 0; processing [] 5000 0");
}
END_TEST

START_TEST(one_transaction_pays_two)
{
    bill(5000);
    const char *first = address;
    bill(700);
    const struct desk_output outputs[] = {{address, 400}, {first, 5000}, {address, 300}};
    struct outpoint coin = desk_coin(&desk);
    MINE(desk_tx(&desk, &coin, 1, outputs, COUNT_OF(outputs)));
    EXPECT(events_named("invoice"), "index state paid", "0 processing 5000; 1 processing 700");
}
END_TEST

START_TEST(a_coinbase_settles_when_it_is_mature)
{
    bill(5000);
    MINE(desk_reward(&desk, address, 5000));
    skip(98);
    EXPECT(payments(), "state confirmations", "confirmed 99");
    desk_crash(&desk);
    skip(1);
    desk_rewind(&desk, 1);
    desk_commit(&desk);
    EXPECT_STORY("processing [] 5000 0; settled [] 5000 5000; processing [] 5000 0");
}
END_TEST

START_TEST(a_cancel_divides_the_payments_of_its_own_second)
{
    bill(5000);
    struct tx early = relay(pay(address, 1000));
    EXPECT(cancel(), STANDING, "cancelled [partial] 1000 0");
    relay(bump(early, 1500));
    relay(pay(address, 5000));
    wait_for(1000);
    EXPECT(cancel(), "state", "cancelled");
    EXPECT_STORY("open [partial] 1000 0; cancelled [partial] 1000 0; "
                 "cancelled [partial,late] 1500 0; cancelled [over,late] 6500 0");
}
END_TEST

START_TEST(a_paid_one_refuses_a_cancel)
{
    bill(5000);
    struct tx paid = relay(pay(address, 5000));
    EXPECT_REFUSAL(cancel(), false, "processing");
    MINE(paid);
    skip(1);
    EXPECT_REFUSAL(cancel(), false, "settled");
    id = "nonsense";
    EXPECT_REFUSAL(cancel(), true, "no invoice");
}
END_TEST

START_TEST(a_crash_loses_a_payment_and_its_event_together)
{
    bill(5000);
    struct tx paid = pay(address, 5000);
    desk_relay(&desk, &paid);
    invoices_step(desk.engine, &(struct scan_status){0});
    desk_crash(&desk);
    EXPECT(shown(), STANDING, "open [] 0 0");
    EXPECT(events_named("seen"), "event", "");
    relay(paid);
    desk_crash(&desk);
    EXPECT_STORY("processing [] 5000 0");
}
END_TEST

/* The header is there before the invoice, and the block is scanned after it. */
static void scan_tip_again(struct tx tx)
{
    struct ledger_listener listener = desk.engine->ledger.listener;
    desk.engine->ledger.listener.undone = NULL;
    desk_rewind(&desk, 1);
    desk.engine->ledger.listener = listener;
    MINE(tx);
}

START_TEST(what_was_mined_before_it_was_made_does_not_pay_it)
{
    skip(3);
    bill(5000);
    scan_tip_again(pay(address, 5000));
    EXPECT(json_object_get(json_array_get(events_named("confirmed"), 0), "matches"), "label",
           "till");
    EXPECT_STORY("");
    desk_rewind(&desk, 2);
    MINE(pay(address, 5000));
    EXPECT_STORY("processing [] 5000 0");
}
END_TEST

static void unwatch_wallet(void)
{
    struct item wallet = *desk_item(&desk, DESK_WALLET, NULL);
    ck_assert(engine_unwatch(desk.engine, &(struct item_list){&wallet, 1, NULL}, &refusal.error));
}

START_TEST(one_whose_wallet_is_not_watched_warns_and_waits)
{
    bill(5000);
    unwatch_wallet();
    skip(2);
    wait_for(1000);
    EXPECT(events_named("warning"), "code", "invoices_unwatched");
    EXPECT_STORY("");
    desk_watch(&desk, "wpkh(" DESK_KEY "/0/*)", NULL);
    desk_catch_up(&desk);
    EXPECT_STORY("expired [] 0 0");
}
END_TEST

START_TEST(a_wallet_that_was_off_has_a_gap_of_its_own)
{
    bill(5000);
    unwatch_wallet();
    desk_mine(&desk, NULL, 0, desk.now);
    wait_for(1000);
    desk_watch(&desk, DESK_WALLET, NULL);
    desk_catch_up(&desk);
    desk_listen(&desk, true);
    MINE(pay(address, 5000));
    EXPECT(shown(), "state flags", "processing []");
}
END_TEST

static json_t *listed(struct invoice_query query)
{
    return rows_of(engine_invoices(desk.engine, &query, &refusal.error));
}

#define LISTED(...) listed((struct invoice_query){__VA_ARGS__})

START_TEST(they_are_listed_newest_first)
{
    INVOICE(294, 10, .order = "a");
    ADDRESS(.order = "b");
    id = text_in(INVOICE(294, 900, .order = "c"), "invoice");
    INVOICE(294, 10, .order = "d");
    wait_for(10);
    EXPECT(LISTED(0), "order state", "d expired; c open; a expired");
    EXPECT(LISTED(.state = "expired", .limit = 1), "order", "d");
    EXPECT(LISTED(.before = id), "order", "a");
    EXPECT(LISTED(.id = id), "order", "c");
    EXPECT(LISTED(.id = id, .state = "expired"), "order", "");
    EXPECT(LISTED(.id = id, .order = "a"), "order", "");
    EXPECT(LISTED(.order = "a"), "order", "a");
    EXPECT(LISTED(.order = "b"), "order", "");
    const struct invoice_query bad[] = {
        {.state = "paid"}, {.id = "12"}, {.before = "0123456789abcdef0123456789abcdef"}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_ptr_null(engine_invoices(desk.engine, &bad[i], &refusal.error));
}
END_TEST

START_TEST(many_expire_a_few_at_a_time)
{
    for (int i = 0; i < 450; i++)
        INVOICE(294, 10, .order = NULL);
    desk_wait(&desk, 10);
    invoices_step(desk.engine, &(struct scan_status){.caught_up = true});
    ck_assert_uint_eq(json_array_size(LISTED(.state = "open")), 250);
    desk_catch_up(&desk);
    ck_assert_uint_eq(json_array_size(LISTED(.state = "expired")), 450);
}
END_TEST

/* With an odd `i`, its sums are kept from one change to the next. */
static void bill_either_way(int64_t sats, int i)
{
    bill(sats);
    if (i % 2)
        relay(pay_in_crumbs(address, 0));
    ck_assert_uint_eq(desk.engine->till.tallies.kept.count, (size_t)i % 2);
}

START_TEST(an_accepted_one_still_follows_its_payments)
{
    bill_either_way(5000, _i);
    EXPECT_REFUSAL(accept_it(), false, "nothing has been paid");
    wait_for(1000);
    struct tx paid = relay(pay(address, 4000));
    EXPECT(accept_it(), "due", "0");
    desk_crash(&desk);
    MINE(bump(paid, 4000));
    skip(1);
    struct tx extra = relay(pay(address, 500));
    accept_it();
    desk_rewind(&desk, 2);
    MINE(desk_pay(&desk, first_input(paid), NULL, 1), desk_pay(&desk, first_input(extra), NULL, 1));
    EXPECT_STORY("expired [] 0 0; expired [partial,late] 4000 0; processing [accepted] 4000 0; "
                 "settled [accepted] 4000 4000; settled [late,accepted] 4500 4000; "
                 "settled [accepted] 4500 4000; expired [] 0 0");
    EXPECT(shown(), "due", "5000");
    relay(pay(address, 4500));
    EXPECT(shown(), STANDING, "expired [late] 4500 0");
    EXPECT(accept_it(), STANDING, "processing [accepted] 4500 0");
}
END_TEST

START_TEST(a_tolerated_shortfall_counts_as_paid)
{
    json_t *invoice = INVOICE(5099, 900, .tolerance = {1, 0});
    address = text_in(invoice, "address");
    id = text_in(invoice, "invoice");
    MINE(pay(address, 5048));
    EXPECT(shown(), "due", "51");
    MINE(pay(address, 1));
    skip(1);
    EXPECT_STORY("open [partial] 5048 0; processing [] 5049 5048; settled [] 5049 5049");
    EXPECT(shown(), "due", "0");
}
END_TEST

START_TEST(a_kept_sum_follows_a_payment_that_beats_its_own_replacement)
{
    bill_either_way(5000, _i);
    struct tx first = relay(pay(address, 5000));
    wait_for(1000);
    struct tx second = relay(bump(first, 5001));
    relay(bump(first, 5002));
    MINE(first);
    desk_rewind(&desk, 1);
    MINE(second);
    EXPECT(shown(), "state paid", "processing 5001");
}
END_TEST

START_TEST(a_crowded_invoice_is_read_at_the_start_and_follows_its_terms)
{
    bill(4000);
    wait_for(1000);
    for (int i = 0; i < 99; i++)
        MINE(pay_in_crumbs(address, 1));
    desk_crash(&desk);
    ck_assert_uint_eq(desk.engine->till.tallies.kept.count, 0);
    desk_catch_up(&desk);
    MINE(pay_in_crumbs(address, 1));
    desk_crash(&desk);
    ck_assert_uint_eq(desk.engine->till.tallies.kept.count, 1);
    desk_catch_up(&desk);
    relay(pay(address, 7));
    EXPECT(shown(), STANDING, "expired [over,late] 4007 3960");
    EXPECT(accept_it(), STANDING, "processing [over,accepted] 4007 3960");
}
END_TEST

START_TEST(a_kept_sum_follows_a_reward_to_maturity)
{
    bill_either_way(5000, _i);
    MINE(desk_reward(&desk, address, 5000));
    skip(98);
    EXPECT(shown(), "state", "processing");
    skip(1);
    EXPECT(shown(), "state", "settled");
}
END_TEST

START_TEST(made_up_amounts_overflow_nothing_and_leave_no_trace)
{
    enum { COUNT = 4500 }; /* times MAX_SATS is more than 63 bits hold */
    static struct tx txs[COUNT];
    bill(5000);
    relay(pay(address, 7));
    for (size_t i = 0; i < COUNT; i++) {
        txs[i] = pay(address, MAX_SATS);
        desk_relay(&desk, &txs[i]);
        txs[i] = desk_pay(&desk, first_input(txs[i]), NULL, 1);
    }
    ck_assert_int_eq(number_in(shown(), "paid"), MAX_SATS);
    mine(txs, COUNT);
    EXPECT(shown(), "paid", "7");
}
END_TEST

START_TEST(only_the_latest_payments_are_listed_and_none_for_a_poll)
{
    bill(5000);
    for (int64_t sats = 1; sats <= 26; sats++)
        relay(pay_in_crumbs(address, sats));
    relay(pay(address, 99));
    ck_assert_uint_eq(json_array_size(payments()), MAX_LISTED_PAYMENTS);
    ck_assert_str_eq(strchr(text_in(json_array_get(payments(), 0), "outpoint"), ':'), ":1");
    EXPECT(json_array_get(payments(), MAX_LISTED_PAYMENTS - 1), "sats", "99");
    ck_assert_ptr_null(json_object_get(shown(), "payments"));
}
END_TEST

START_TEST(items_end_each_at_its_own_time)
{
    const int64_t start = desk.now;
    desk_watch_until(&desk, "text:third", start + 10);
    desk_watch_until(&desk, "text:second", start + 20);
    desk_crash(&desk);
    desk_watch_until(&desk, "text:third", start + 30);
    desk_catch_up(&desk);
    end_due_items(desk.engine);
    desk_watch_until(&desk, "text:first", start + 40);
    desk_watch_until(&desk, "text:first", start + 10);
    for (int64_t waited = 1; waited <= 40; waited++) {
        wait_for(1);
        end_due_items(desk.engine);
        ck_assert_int_eq((int64_t)desk.engine->list.watched, 4 - MIN_OF(waited / 10, 3));
    }
    ck_assert_int_eq(agenda_next(&desk.engine->ends), INT64_MAX);
}
END_TEST

START_TEST(very_many_items_end_in_slices)
{
    enum { COUNT = 5001 };
    struct item_list items = {0};
    for (unsigned i = 0; i < COUNT; i++) {
        char *text = xformat("script:0014%040x", i);
        ck_assert(item_list_add(&items, text, NULL, desk.engine->env.network, &refusal.error));
        free(text);
    }
    ck_assert(engine_watch(desk.engine, &items, (struct since){0}, desk.now + 9, &refusal.error));
    item_list_clear(&items);
    desk_catch_up(&desk);
    end_due_items(desk.engine);
    end_due_items(desk.engine);
    desk_wait(&desk, 9);
    desk_commit(&desk);
    desk.engine->env.wake_ms = INT64_MAX;
    end_due_items(desk.engine);
    ck_assert(store_has_writes(desk.store));
    ck_assert(item_is_watched(&desk.engine->list.items.at[COUNT]));
    ck_assert_int_le(desk.engine->env.wake_ms, desk.engine->env.now.ms);
    end_due_items(desk.engine);
    ck_assert_uint_eq(desk.engine->list.watched, 1);
}
END_TEST

void add_invoice_cases(Suite *suite)
{
    TCase *tests = new_shop_case(suite, "invoices");
    tcase_add_test(tests, a_new_one_has_its_fields_and_no_event);
    tcase_add_test(tests, paid_in_parts_and_overpaid);
    tcase_add_test(tests, a_bump_is_no_news_and_stays_on_time);
    tcase_add_loop_test(tests, a_late_replacement_is_on_time_for_no_more_than_it_replaces, 0, 2);
    tcase_add_loop_test(tests, what_was_taken_back_is_not_on_time_when_it_returns, 0, 2);
    tcase_add_test(tests, one_replacement_may_join_two_payments);
    tcase_add_loop_test(tests, an_earlier_bump_may_be_the_one_that_is_mined, 0, 3);
    tcase_add_test(tests, an_orphaned_reward_pays_nothing);
    tcase_add_loop_test(tests, a_payment_that_was_not_heard_dates_from_the_gap, 0, COUNT_OF(GAPS));
    tcase_add_test(tests, a_gap_before_the_invoice_excuses_nothing);
    tcase_add_loop_test(tests, a_gap_that_was_read_does_not_excuse_what_follows_the_next, 0, 2);
    tcase_add_loop_test(tests, without_listening_a_block_within_the_hour_is_on_time, 0, 2);
    tcase_add_test(tests, a_wallet_that_was_off_has_a_gap_of_its_own);
    tcase_add_loop_test(tests, a_clock_that_leaps_and_returns_ends_nothing, 0, 2);
    tcase_add_test(tests, a_clock_that_was_fast_in_a_gap_of_the_last_run_ends_nothing);
    tcase_add_test(tests, a_clock_that_falls_behind_makes_no_late_payment_timely);
    tcase_add_test(tests, dust_is_refused_and_uses_no_address);
    tcase_add_test(tests, an_address_that_the_scan_would_not_match_is_not_handed_out);
    tcase_add_test(tests, double_spent_and_reorged_after_settling);
    tcase_add_test(tests, the_last_second_is_on_time_and_the_next_is_late);
    tcase_add_test(tests, one_paid_while_the_daemon_was_down_never_expires);
    tcase_add_test(tests, one_whose_wallet_is_behind_does_not_expire);
    tcase_add_test(tests, none_expires_while_a_public_networks_tip_is_stale);
    tcase_add_test(tests, a_block_stamped_in_time_redeems_a_payment_seen_late);
    tcase_add_test(tests, one_transaction_pays_two);
    tcase_add_test(tests, a_coinbase_settles_when_it_is_mature);
    tcase_add_test(tests, a_cancel_divides_the_payments_of_its_own_second);
    tcase_add_test(tests, a_paid_one_refuses_a_cancel);
    tcase_add_test(tests, a_crash_loses_a_payment_and_its_event_together);
    tcase_add_test(tests, what_was_mined_before_it_was_made_does_not_pay_it);
    tcase_add_test(tests, one_whose_wallet_is_not_watched_warns_and_waits);
    tcase_add_test(tests, they_are_listed_newest_first);
    tcase_add_loop_test(tests, an_accepted_one_still_follows_its_payments, 0, 2);
    tcase_add_test(tests, a_tolerated_shortfall_counts_as_paid);
    tcase_add_loop_test(tests, a_kept_sum_follows_a_payment_that_beats_its_own_replacement, 0, 2);
    tcase_add_test(tests, a_crowded_invoice_is_read_at_the_start_and_follows_its_terms);
    tcase_add_loop_test(tests, a_kept_sum_follows_a_reward_to_maturity, 0, 2);
    tcase_add_test(tests, made_up_amounts_overflow_nothing_and_leave_no_trace);
    tcase_add_test(tests, only_the_latest_payments_are_listed_and_none_for_a_poll);
    tcase_add_test(tests, items_end_each_at_its_own_time);
    tcase_add_test(tests, very_many_items_end_in_slices);
    tcase_add_test(tests, many_expire_a_few_at_a_time);
}
