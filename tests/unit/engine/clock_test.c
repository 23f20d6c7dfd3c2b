/* An invoice's deadline, in a whole engine whose clock or tip is wrong. */
#include "../../../src/engine/parts.h"
#include "../../../src/relay/hearing.h"
#include "spv/address/address.h"
#include "spv/engine/invoices.h"
#include "support/desk.h"
#include "unit/p2p/whole.h"

#include <stdio.h>

enum { HOUR = 3600, LIFE = 900 };

static char id[2 * INVOICE_ID_SIZE + 1];
static char address[ADDRESS_TEXT_SIZE];

static int64_t true_time(void)
{
    return stage.env.now.time - stage.clock_error;
}

static void set_error(int64_t seconds)
{
    stage_set_time(true_time(), seconds);
    engine_set_clock(engine, stage.env.now);
}

static void pass(int64_t seconds)
{
    step();
    stage_run(1000 * seconds);
    step();
}

static void open_shop(int64_t clock_error)
{
    struct item_list items = {0};
    struct error error;
    stage_set_time(header_time(&stage_headers(HEIGHT)[HEIGHT]), clock_error);
    add_node(BLOOM_NODE);
    start();
    ck_assert(item_list_add(&items, DESK_WALLET, NULL, &stage.network, &error));
    ck_assert(engine_watch(engine, &items, (struct since){SINCE_HEIGHT, 1}, 0, &error));
    item_list_clear(&items);
    pass(200);
}

static const char *text_in(const json_t *json, const char *key)
{
    return json_string_value(json_object_get(json, key));
}

static void bill(int64_t seconds)
{
    struct refusal refusal;
    struct invoice_request request = {.is_invoice = true, .sats = 1000, .expires_in = seconds};
    json_t *invoice = engine_reserve(engine, &request, &refusal);
    ck_assert_msg(invoice, "%s", refusal.error.text);
    snprintf(id, sizeof id, "%s", text_in(invoice, "invoice"));
    snprintf(address, sizeof address, "%s", text_in(invoice, "address"));
    ck_assert_str_eq(text_in(invoice, "created"), date_show(stage.env.now.time).text);
    ck_assert_str_eq(text_in(invoice, "expires"), date_show(stage.env.now.time + seconds).text);
    json_decref(invoice);
}

static void pay(void)
{
    struct buf script = {0};
    struct buf raw = {0};
    struct tx tx;
    ck_assert(address_read(text_of(address), &stage.network, &script, &(struct error){0}));
    buf_put_u32(&raw, 2);
    buf_put_compact(&raw, 1);
    buf_put(&raw, (uint8_t[OUTPOINT_SIZE + 5]){1}, OUTPOINT_SIZE + 5);
    buf_put_compact(&raw, 1);
    buf_put_u64(&raw, 1000);
    buf_put_sized(&raw, buf_span(&script));
    buf_put_u32(&raw, 0);
    ck_assert(tx_parse(buf_span(&raw), &tx));
    ledger_take_relayed(&engine->ledger, &tx, 1, 1);
    buf_clear(&script);
    buf_clear(&raw);
}

static void expect(const char *state, size_t late_events)
{
    json_t *invoice = engine_invoice(engine, id);
    ck_assert_str_eq(text_in(invoice, "state"), state);
    json_decref(invoice);
    ck_assert(engine_commit(engine));
    ck_assert_uint_eq(count_events("\"late\""), late_events);
}

static const struct {
    int64_t made, then; /* the clock's error */
    bool restarts, is_deaf;
} ERRORS[] = {
    {0, 3L * HOUR, false, false}, {0, 3L * HOUR, true, false},     {0, 3L * HOUR, false, true},
    {0, 40, false, false},        {0, 9000L * HOUR, true, true},   {HOUR, HOUR, true, false},
    {HOUR, 0, false, false},      {HOUR, 0, true, false},          {HOUR, 600, false, false},
    {HOUR, 600, true, false},     {HOUR, 2L * HOUR, false, false},
};

START_TEST(an_invoice_lasts_as_long_whatever_the_clock_does)
{
    const bool is_late = _i % 2;
    const size_t row = (size_t)_i / 2;
    config.mempool = !ERRORS[row].is_deaf;
    open_shop(ERRORS[row].made);
    bill(LIFE);
    pass(100);
    stage_set_time(true_time(), ERRORS[row].then);
    if (ERRORS[row].restarts)
        start();
    pass(LIFE - 100 + (is_late ? 5 : -5) + (ERRORS[row].is_deaf && is_late ? HOUR : 0));
    if (!is_late)
        expect("open", 0);
    pay();
    pass(HOUR);
    set_error(0);
    pass(100);
    expect(is_late ? "expired" : "processing", is_late);
}
END_TEST

START_TEST(a_payment_that_comes_before_the_peers_are_heard_is_judged_by_their_clock)
{
    config.mempool = _i % 2;
    const bool has_slept = _i / 2;
    open_shop(0);
    bill(LIFE);
    pass(100);
    stage_set_time(true_time() + (has_slept ? 3L * HOUR : 0), has_slept ? 0 : 3L * HOUR);
    engine_set_clock(engine, stage.env.now);
    pay();
    expect("processing", 0);
    pass(100);
    expect(has_slept ? "expired" : "processing", has_slept ? 2 : 0);
}
END_TEST

START_TEST(a_stop_before_the_peers_are_heard_leaves_a_payment_on_time)
{
    open_shop(0);
    bill(LIFE);
    set_error(3L * HOUR);
    pay();
    start();
    pass(LIFE + 100);
    expect("processing", 0);
}
END_TEST

START_TEST(a_clock_that_is_put_right_during_a_sleep_keeps_no_lead)
{
    open_shop(3L * HOUR);
    bill(LIFE);
    stage_set_time(true_time() + HOUR, 0);
    pass(100);
    expect("expired", 0);
}
END_TEST

START_TEST(peers_are_asked_anew_only_for_a_shop)
{
    open_shop(0);
    if (_i)
        bill(50); /* a payment may yet be on time after it has expired */
    pass(100);
    set_error(5);
    pass(1);
    ck_assert_uint_eq(stage.nodes[0].greetings, 1);
    set_error(HOUR);
    pass(10);
    ck_assert_uint_eq(stage.nodes[0].greetings, 1U + (unsigned)_i);
}
END_TEST

START_TEST(a_peer_whose_clock_is_before_the_tip_is_no_evidence)
{
    open_shop(0);
    bill(LIFE);
    int64_t lost = _i ? 3L * HOUR : HOUR;
    stage_set_time(true_time() - lost, lost);
    start();
    pass(LIFE + 100);
    ck_assert_int_eq(engine->till.clock.lead > 0, !_i);
}
END_TEST

START_TEST(the_lead_changes_only_as_far_as_all_peers_agree)
{
    static const struct {
        struct clock_readings readings;
        int64_t lead;
    } CASES[] = {{{0, 900}, 100},
                 {{110, 900}, 100},
                 {{111, 900}, 111},
                 {{0, 90}, 100},
                 {{0, 89}, 89},
                 {{-90, -5}, 0},
                 {{INT64_MAX, INT64_MIN}, 100}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct shop_clock clock = {stage.env.store, &stage.env.now.time, .lead = 100};
        shop_clock_hear(&clock, (struct clock_readings){500, 500}, false);
        ck_assert(clock.lead == 100 && clock.guess == 500);
        shop_clock_hear(&clock, CASES[i].readings, true);
        ck_assert_int_eq(clock.lead, CASES[i].lead);
    }
}
END_TEST

START_TEST(the_lead_is_kept_across_a_restart_and_falls_with_the_clock)
{
    struct shop_clock clock;
    shop_clock_init(&clock, stage.env.store, &stage.env.now.time);
    shop_clock_hear(&clock, (struct clock_readings){500, 500}, true);
    shop_clock_init(&clock, stage.env.store, &stage.env.now.time);
    ck_assert(clock.lead == 500 && clock.guess == 500 && clock.is_doubted);
    ck_assert(shop_clock_note_leap(&clock, -200, false) && clock.lead == 300);
    ck_assert(!shop_clock_note_leap(&clock, -295, true) && clock.lead == 0);
}
END_TEST

/* Nothing lapses, and the first deadline hides the second. */
START_TEST(a_deadline_that_was_listened_through_behind_a_stale_tip_is_in_no_gap)
{
    config.mempool = true;
    open_shop(0);
    stage.network.fixed_difficulty = false;
    pass(2L * HOUR);
    bill(100);
    bill(LIFE);
    step();
    stage_run(1000L * (LIFE + 1));
    if (_i) {
        stage_set_time(true_time() + 100, 0);
        step();
    } else {
        store_rollback(stage.env.store);
        engine_destroy(engine);
        engine = NULL;
        start();
    }
    pay();
    expect("open", 1);
}
END_TEST

START_TEST(a_payment_that_is_read_first_after_a_pause_dates_from_it)
{
    config.mempool = true;
    open_shop(0);
    bill(LIFE);
    pass(100);
    stage.env.now.ms += 1000L * LIFE;
    stage.env.now.time += LIFE;
    engine_set_clock(engine, stage.env.now);
    pay();
    step();
    expect("processing", 0);
}
END_TEST

START_TEST(a_peer_that_lags_is_stuck_a_minute_after_the_clock_was_set_back)
{
    struct hearing hearing = {0};
    struct peer peer = {.env = &stage.env};
    hearing_note_peer(&hearing, &peer, true, false);
    stage.env.now.time -= HOUR;
    hearing_note_peer(&hearing, &peer, true, false);
    ck_assert(!hearing_is_stuck(&hearing, &peer));
    stage.env.now.time += 60;
    ck_assert(hearing_is_stuck(&hearing, &peer));
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "clock");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, an_invoice_lasts_as_long_whatever_the_clock_does, 0,
                        2 * COUNT_OF(ERRORS));
    tcase_add_loop_test(
        tests, a_payment_that_comes_before_the_peers_are_heard_is_judged_by_their_clock, 0, 4);
    tcase_add_test(tests, a_stop_before_the_peers_are_heard_leaves_a_payment_on_time);
    tcase_add_test(tests, a_clock_that_is_put_right_during_a_sleep_keeps_no_lead);
    tcase_add_loop_test(tests, peers_are_asked_anew_only_for_a_shop, 0, 2);
    tcase_add_loop_test(tests, a_peer_whose_clock_is_before_the_tip_is_no_evidence, 0, 2);
    tcase_add_test(tests, the_lead_is_kept_across_a_restart_and_falls_with_the_clock);
    tcase_add_test(tests, a_peer_that_lags_is_stuck_a_minute_after_the_clock_was_set_back);
    tcase_add_test(tests, the_lead_changes_only_as_far_as_all_peers_agree);
    tcase_add_loop_test(tests, a_deadline_that_was_listened_through_behind_a_stale_tip_is_in_no_gap,
                        0, 2);
    tcase_add_test(tests, a_payment_that_is_read_first_after_a_pause_dates_from_it);
}
