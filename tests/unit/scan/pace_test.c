#include "../../../src/scan/pace.h"
#include "scan_test.h"
#include "spv/base/alloc.h"

#include <math.h>

static struct pace pace;
static int64_t now;

static void start(int64_t ping_ms)
{
    pace = pace_start(ping_ms);
    now = 1000000;
}

static void answer(struct ticket ticket, int64_t took)
{
    ticket.asked_ms = now;
    pace_on_ask(&pace, &ticket);
    now += took;
    pace_on_answer(&pace, &ticket, now);
    pace_on_end(&pace, &ticket);
}

static enum health health_at(int64_t ms, const struct ticket *oldest, double best_ms)
{
    pace_review(&pace, oldest, (struct rivals){best_ms, INT64_MAX}, ms);
    return pace.health;
}

START_TEST(a_distant_peer_starts_with_more_and_top_ups_wait_for_half)
{
    start(50);
    ck_assert_uint_eq(pace_room(&pace), 32);
    start(49);
    struct ticket light = {.cost = 1};
    for (int i = 0; i < 9; i++)
        pace_on_ask(&pace, &light);
    ck_assert_uint_eq(pace_room(&pace), 0);
    pace_on_end(&pace, &light);
    ck_assert_uint_eq(pace_room(&pace), 8);
}
END_TEST

START_TEST(two_blocks_may_be_in_flight_whatever_they_cost)
{
    start(0);
    struct ticket block = {.cost = 100};
    pace_on_ask(&pace, &block);
    ck_assert_uint_eq(pace_room(&pace), 1);
    pace_on_ask(&pace, &block);
    ck_assert_uint_eq(pace_room(&pace), 0);
}
END_TEST

START_TEST(what_costs_nothing_takes_no_room_and_earns_none)
{
    start(0);
    pace.refusals = 1;
    answer((struct ticket){.at_limit = true}, 1);
    ck_assert(pace.window == 16 && pace.answers == 0 && pace.refusals == 0);
    pace_on_ask(&pace, &(struct ticket){0});
    ck_assert(pace_room(&pace) == 16 && pace.requests == 0);
}
END_TEST

START_TEST(the_window_follows_the_queue)
{
    start(10);
    answer((struct ticket){.cost = 1}, 120);
    ck_assert_uint_eq(pace.window, 16);
    answer((struct ticket){.cost = 1, .at_limit = true}, 120);
    ck_assert_uint_eq(pace.window, 17);
    answer((struct ticket){.cost = 1, .at_limit = true}, 121);
    ck_assert_uint_eq(pace.window, 16);
    answer((struct ticket){.cost = 1, .at_risk = true}, 18);
    ck_assert_uint_eq(pace.window, 16);
    answer((struct ticket){.cost = 1, .at_risk = true}, 19);
    ck_assert_uint_eq(pace.window, 15);
    answer((struct ticket){.cost = 4, .at_limit = true}, 120);
    ck_assert_uint_eq(pace.window, 19);
    answer((struct ticket){.cost = 100}, 121);
    ck_assert_uint_eq(pace.window, 10);
    for (int i = 0; i < 100; i++)
        answer((struct ticket){.cost = 100, .at_limit = true}, 0);
    ck_assert_uint_eq(pace.window, 4096);
}
END_TEST

START_TEST(a_jittery_line_is_not_taken_for_a_queue)
{
    start(10);
    for (int i = 0; i < 14; i++)
        answer((struct ticket){.cost = 1, .at_limit = true}, 400);
    answer((struct ticket){.cost = 4, .at_limit = true}, 400);
    ck_assert_uint_eq(pace.window, 2);
    answer((struct ticket){.cost = 1, .at_limit = true}, 400); /* from which it learns */
    for (int i = 0; i < 14; i++)
        answer((struct ticket){.cost = 1, .at_limit = true}, 400);
    ck_assert_uint_eq(pace.window, 16);
}
END_TEST

START_TEST(nor_the_end_of_a_queue_for_a_jittery_line)
{
    start(1);
    struct ticket batch[16];
    for (size_t i = 0; i < COUNT_OF(batch); i++) {
        batch[i] = (struct ticket){.asked_ms = now, .cost = 1, .at_risk = true};
        pace_on_ask(&pace, &batch[i]);
    }
    for (size_t i = 0; i < COUNT_OF(batch); i++) {
        pace_on_answer(&pace, &batch[i], now += 10);
        pace_on_end(&pace, &batch[i]);
    }
    answer((struct ticket){.cost = 1, .at_risk = true, .at_limit = true}, 50);
    ck_assert_uint_eq(pace.window, 2);
}
END_TEST

START_TEST(a_late_peer_is_slow_then_rests_then_is_tried_again)
{
    start(100);
    struct ticket oldest = {.asked_ms = now, .cost = _i ? 4 : 1};
    pace_on_ask(&pace, &oldest);
    int64_t due = now + (_i ? 8200 : 3200);
    ck_assert_int_eq(pace_review(&pace, &oldest, NO_RIVALS, due - 1), due);
    ck_assert_int_eq(pace.health, HEALTH_GOOD);
    ck_assert_int_eq(pace_review(&pace, &oldest, NO_RIVALS, due), due + 10000);
    ck_assert_int_eq(health_at(due + 9999, &oldest, INFINITY), HEALTH_SLOW);
    ck_assert_int_eq(health_at(due + 10000, &oldest, INFINITY), HEALTH_RESTING);
    ck_assert_int_eq(health_at(due + 39999, NULL, INFINITY), HEALTH_RESTING);
    ck_assert_int_eq(health_at(due + 40000, NULL, INFINITY), HEALTH_GOOD);
}
END_TEST

START_TEST(no_peer_is_late_for_our_own_full_line)
{
    start(0);
    answer((struct ticket){.cost = 100}, 7000);
    struct ticket oldest = {.asked_ms = now, .cost = 100};
    pace_on_ask(&pace, &oldest);
    struct rivals rivals = NO_RIVALS;
    rivals_add(&rivals, &pace);
    ck_assert_int_eq(pace_review(&pace, &oldest, rivals, now + 9000), now + 22000);
    ck_assert_int_eq(pace.health, HEALTH_GOOD);
}
END_TEST

START_TEST(one_hiccup_is_forgiven)
{
    start(0);
    ck_assert_int_eq(health_at(now + 5000, &(struct ticket){.asked_ms = now, .cost = 1}, 1),
                     HEALTH_SLOW);
    answer((struct ticket){.cost = 1}, 5000);
    ck_assert_int_eq(health_at(now, NULL, 1), HEALTH_GOOD);
}
END_TEST

START_TEST(a_peer_is_slow_only_beside_a_far_quicker_one)
{
    start(0);
    for (int i = 0; i < 40; i++) {
        struct rivals rivals = NO_RIVALS;
        rivals_add(&rivals, &pace);
        ck_assert((rivals.answer_ms < INFINITY) == (i >= 8) && rivals.took_ms == INT64_MAX);
        answer((struct ticket){.cost = 1}, 400);
    }
    ck_assert_double_eq_tol(pace.answer_ms, 400, 5);
    ck_assert_int_eq(health_at(now, NULL, 50), HEALTH_GOOD);
    ck_assert_int_eq(health_at(now, NULL, 45), HEALTH_SLOW);
    ck_assert_int_eq(health_at(now + 10000, NULL, 45), HEALTH_RESTING);
    ck_assert_int_eq(health_at(now + 40000, NULL, 45), HEALTH_GOOD);
    for (int i = 0; i < 40; i++)
        answer((struct ticket){.cost = 1}, 190);
    ck_assert_int_eq(health_at(now, NULL, 0), HEALTH_GOOD);
}
END_TEST

START_TEST(refusals_bring_longer_pauses_and_then_a_rest)
{
    start(0);
    for (int64_t pause = 50; pause <= 1600; pause *= 2) {
        ck_assert(!pace_on_refusal(&pace, now));
        ck_assert(!pace_on_refusal(&pace, now + 1));
        ck_assert_int_eq(pace.pause_until, now + pause);
        now = pace.pause_until;
    }
    ck_assert_int_eq(pace.health, HEALTH_GOOD);
    answer((struct ticket){.cost = 1}, 1);
    ck_assert(pace_on_refusal(&pace, now));
    ck_assert_int_eq(pace.health, HEALTH_RESTING);
    ck_assert_int_eq(pace.pause_until, now + 50);
    ck_assert(!pace_on_refusal(&pace, now + 30051));
}
END_TEST

void add_pace_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "pace");
    tcase_add_test(tests, a_distant_peer_starts_with_more_and_top_ups_wait_for_half);
    tcase_add_test(tests, two_blocks_may_be_in_flight_whatever_they_cost);
    tcase_add_test(tests, what_costs_nothing_takes_no_room_and_earns_none);
    tcase_add_test(tests, the_window_follows_the_queue);
    tcase_add_test(tests, a_jittery_line_is_not_taken_for_a_queue);
    tcase_add_test(tests, nor_the_end_of_a_queue_for_a_jittery_line);
    tcase_add_loop_test(tests, a_late_peer_is_slow_then_rests_then_is_tried_again, 0, 2);
    tcase_add_test(tests, no_peer_is_late_for_our_own_full_line);
    tcase_add_test(tests, one_hiccup_is_forgiven);
    tcase_add_test(tests, a_peer_is_slow_only_beside_a_far_quicker_one);
    tcase_add_test(tests, refusals_bring_longer_pauses_and_then_a_rest);
}
