/* Named peers: deadlines, pauses and the choice of transport. A round trip takes 100 ms. */
#include "unit/p2p/stage.h"
#include "unit/unit.h"

enum { HOUR_MS = 3600000 };

static struct node *node;

static void set_up(void)
{
    stage_set_up();
    node = stage_add(SERVES, FILTER_NODE | SERVICE_V2);
    node->speaks_v2 = true;
}

static bool is_ready(void)
{
    return peer_of(node);
}

static bool is_gone(void)
{
    return !peer_of(node);
}

static bool is_settled(void)
{
    return is_ready() && !pool_is_settling(&stage.pool);
}

/* Between each dial and the next, less the time that a visit takes. */
static void assert_pauses(int64_t visit, const int64_t *pauses, size_t count)
{
    ck_assert_uint_gt(node->dials, count);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(node->dialled_ms[i + 1] - node->dialled_ms[i] - visit, pauses[i]);
}

static void drop_and_return(void)
{
    node_hang_up(node);
    stage_run(1000);
    ck_assert(is_ready());
}

START_TEST(the_pause_doubles_up_to_half_a_minute_and_the_complaint_is_made_once)
{
    static const int64_t pauses[] = {250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000};
    node->conduct = REFUSES;
    stage_start(1, 0);
    stage_run(100000);
    assert_pauses(100, pauses, COUNT_OF(pauses));
    ck_assert_uint_eq(stage.warnings, 1);
}
END_TEST

START_TEST(five_visits_that_only_show_headers_keep_the_pause_short)
{
    static const int64_t pauses[] = {250, 250, 250, 250, 250, 500, 1000, 2000};
    stage_start(1, 0);
    for (size_t i = 0; i <= COUNT_OF(pauses); i++) {
        stage_run_until(is_ready);
        stage_run(600);
        node_hang_up(node);
    }
    assert_pauses(300 + 600 + 100, pauses, COUNT_OF(pauses));
}
END_TEST

START_TEST(the_pause_starts_over_after_a_visit_of_use_or_of_length)
{
    node->conduct = REFUSES;
    stage_start(1, 0);
    stage_run(100000);
    node->conduct = SERVES;
    node->ignores_getheaders = _i == 0;
    stage_run_until(is_ready);
    stage_run(_i == 0 ? 30000 : 1000);
    peer_of(node)->was_useful = _i == 1;
    node_hang_up(node);
    ck_assert_int_eq(stage_run_until(is_ready), 100 + 250 + 300);
}
END_TEST

START_TEST(a_planned_close_is_followed_by_a_dial_at_once)
{
    stage_start(1, 0);
    stage_run(1000);
    peer_close(peer_of(node), CLOSE_PLANNED, "reconnects");
    ck_assert_int_eq(stage_run_until(is_ready), 300);
    ck_assert_uint_eq(stage.warnings, 0);
}
END_TEST

START_TEST(each_stage_of_a_handshake_has_ten_seconds_or_thirty_through_a_proxy)
{
    static const int64_t reached[] = {0, 100, 200};
    int stuck = _i % 3;
    node->conduct = stuck == 0 ? IS_GONE : stuck == 1 ? IS_MUTE : SERVES;
    node->mute_from = "version";
    stage.config.proxied = _i >= 3;
    stage_start(1, 0);
    stage_run(31000);
    ck_assert_int_eq(node->dialled_ms[1], reached[stuck] + (_i >= 3 ? 30000 : 10000) + 250);
}
END_TEST

START_TEST(a_quiet_peer_stays_and_a_silent_one_goes)
{
    stage_start(1, 0);
    stage_run(HOUR_MS);
    ck_assert_uint_eq(node->dials, 1);
    node->muted = true;
    peer_send_barrier(peer_of(node));
    ck_assert_int_eq(stage_run_until(is_gone), 30000);
    ck_assert(strstr(stage.pool.peers[0].reason.text, "stopped answering"));
}
END_TEST

START_TEST(chatter_that_answers_nothing_counts_as_silence_after_two_minutes)
{
    stage_start(1, 0);
    stage_run(1000);
    node->muted = true;
    peer_send_barrier(peer_of(node));
    for (int i = 0; i < 5; i++) {
        stage_run(20000);
        node_gossip(node);
    }
    ck_assert_int_eq(stage_run_until(is_gone), 20000);
}
END_TEST

START_TEST(only_a_first_attempt_is_waited_for)
{
    stage_add(_i ? IS_GONE : REFUSES, FILTER_NODE);
    stage_start(2, 0);
    ck_assert_int_eq(stage_run_until(is_settled), _i ? 10000 : 300);
}
END_TEST

START_TEST(a_peer_that_hangs_up_early_is_waited_for_until_it_returns_or_fails)
{
    struct node *other = stage_add(SERVES, FILTER_NODE);
    stage_start(2, 0);
    stage_run(2000);
    other->conduct = _i ? REFUSES : SERVES;
    node_hang_up(other);
    stage_run(150);
    ck_assert(!peer_of(other) && pool_is_settling(&stage.pool));
    ck_assert_int_le(stage_run_until(is_settled), 500);
    ck_assert((peer_of(other) == NULL) == _i);
}
END_TEST

START_TEST(a_banned_peer_is_left_alone_for_a_day)
{
    stage_start(1, 0);
    stage_run(1000);
    pool_ban(&stage.pool, peer_of(node)->ban_id, "lied");
    stage_start(1, 0);
    stage_run(24LL * HOUR_MS - 1);
    ck_assert_uint_eq(node->dials, 1);
    stage_run(31000);
    ck_assert(is_ready());
}
END_TEST

START_TEST(a_pruned_peer_has_its_last_288_blocks)
{
    node->services = SERVICE_LIMITED | SERVICE_WITNESS;
    node->headers = stage_headers(node->height = 1000);
    stage_start(1, 0);
    stage_run(1000);
    const struct peer *peer = peer_of(node);
    ck_assert(peer_has_block(peer, 1000) && peer_has_block(peer, 713));
    ck_assert(!peer_has_block(peer, 1001) && !peer_has_block(peer, 712));
}
END_TEST

START_TEST(a_v1_peer_costs_one_opening_until_it_offers_v2)
{
    node->speaks_v2 = false;
    node->services = FILTER_NODE;
    stage_start(1, 0);
    ck_assert_int_eq(stage_run_until(is_ready), 400);
    stage_run(2LL * HOUR_MS);
    drop_and_return();
    stage_start(1, 0);
    ck_assert_int_eq(stage_run_until(is_ready), 200);
    ck_assert(node->refused_openings == 1 && !node->encrypted && stage.warnings == 1);
    node->speaks_v2 = true;
    node->services |= SERVICE_V2;
    stage_run(1000);
    node_hang_up(node);
    stage_run(2000);
    ck_assert(is_ready() && node->encrypted);
}
END_TEST

START_TEST(one_dropped_opening_downgrades_for_an_hour)
{
    node->speaks_v2 = false;
    stage_start(1, 0);
    stage_run(1000);
    node->speaks_v2 = true;
    drop_and_return();
    stage_run(HOUR_MS - 5000);
    ck_assert(!node->encrypted);
    stage_run(40000);
    ck_assert(is_ready() && node->encrypted && node->dials == 4);
}
END_TEST

START_TEST(a_peer_that_hangs_up_on_both_is_not_taken_for_v1)
{
    node->speaks_v2 = false;
    node->quits_on = "version";
    stage_start(1, 0);
    stage_run(500);
    ck_assert_uint_eq(node->dials, 2);
    node->speaks_v2 = true;
    node->quits_on = NULL;
    stage_run_until(is_ready);
    ck_assert(node->encrypted);
}
END_TEST

START_TEST(a_loss_after_the_keys_are_known_is_no_downgrade)
{
    node->quits_on = "version";
    stage_start(1, 0);
    stage_run(500);
    node->quits_on = NULL;
    stage_run_until(is_ready);
    ck_assert(node->encrypted && node->dials == 2);
}
END_TEST

START_TEST(a_peer_that_ignores_the_opening_is_next_dialled_in_v1)
{
    node->conduct = IS_MUTE;
    stage_start(1, 0);
    stage_run(1000);
    node->conduct = SERVES;
    stage_run_until(is_ready);
    ck_assert(!node->encrypted && node->dials == 2);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "named peers");
    tcase_add_checked_fixture(tests, set_up, stage_tear_down);
    tcase_add_test(tests, the_pause_doubles_up_to_half_a_minute_and_the_complaint_is_made_once);
    tcase_add_loop_test(tests, a_peer_that_hangs_up_early_is_waited_for_until_it_returns_or_fails,
                        0, 2);
    tcase_add_test(tests, five_visits_that_only_show_headers_keep_the_pause_short);
    tcase_add_loop_test(tests, the_pause_starts_over_after_a_visit_of_use_or_of_length, 0, 2);
    tcase_add_test(tests, a_planned_close_is_followed_by_a_dial_at_once);
    tcase_add_loop_test(tests, each_stage_of_a_handshake_has_ten_seconds_or_thirty_through_a_proxy,
                        0, 6);
    tcase_add_test(tests, a_quiet_peer_stays_and_a_silent_one_goes);
    tcase_add_test(tests, chatter_that_answers_nothing_counts_as_silence_after_two_minutes);
    tcase_add_loop_test(tests, only_a_first_attempt_is_waited_for, 0, 2);
    tcase_add_test(tests, a_banned_peer_is_left_alone_for_a_day);
    tcase_add_test(tests, a_pruned_peer_has_its_last_288_blocks);
    tcase_add_test(tests, a_v1_peer_costs_one_opening_until_it_offers_v2);
    tcase_add_test(tests, one_dropped_opening_downgrades_for_an_hour);
    tcase_add_test(tests, a_peer_that_hangs_up_on_both_is_not_taken_for_v1);
    tcase_add_test(tests, a_loss_after_the_keys_are_known_is_no_downgrade);
    tcase_add_test(tests, a_peer_that_ignores_the_opening_is_next_dialled_in_v1);
}
