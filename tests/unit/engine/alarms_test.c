#include "shop_test.h"

/* `ms` after the desk's start. */
static void look_at(int64_t ms, struct scan_status status)
{
    engine_set_clock(desk.engine, (struct moment){1 + ms, desk.now});
    alarms_step(desk.engine, &status);
    desk_commit(&desk);
}

static void expect_warnings(const char *codes)
{
    EXPECT(events_named("warning"), "code", codes);
}

static void look_with_peer(int64_t ms, struct scan_status status)
{
    struct peer *peer = &desk.engine->pool.peers[0], absent = *peer;
    peer->state = PEER_READY;
    peer->greeting.services = UINT64_MAX;
    look_at(ms, status);
    *peer = absent;
}

START_TEST(an_outage_is_told_once_after_ten_seconds)
{
    look_at(9000, (struct scan_status){0});
    expect_warnings("");
    look_at(10000, (struct scan_status){0});
    expect_warnings("no_peers");
    look_at(600000, (struct scan_status){0});
    expect_warnings("no_peers");
}
END_TEST

START_TEST(only_a_peer_that_serves_ends_an_outage)
{
    struct scan_status status = {0};
    look_at(10000, status);
    look_with_peer(11000, status);
    look_at(12000, status);
    look_at(30000, status);
    expect_warnings("no_peers");
    status.counts.blocks++;
    look_with_peer(31000, status);
    look_at(32000, status);
    look_at(42000, status);
    expect_warnings("no_peers; no_peers");
}
END_TEST

START_TEST(each_standstill_is_told_once_after_two_minutes)
{
    struct scan_status behind = {0}, level = {.tip_scanned = true};
    look_with_peer(0, level);
    look_with_peer(119000, behind);
    expect_warnings("");
    look_with_peer(120000, behind);
    expect_warnings("scan_stalled");
    look_with_peer(500000, behind);
    look_with_peer(510000, level);
    look_with_peer(900000, level);
    expect_warnings("scan_stalled");
    look_with_peer(1020000, behind);
    expect_warnings("scan_stalled; scan_stalled");
}
END_TEST

void add_alarm_cases(Suite *suite)
{
    TCase *tests = new_shop_case(suite, "alarms");
    tcase_add_test(tests, an_outage_is_told_once_after_ten_seconds);
    tcase_add_test(tests, only_a_peer_that_serves_ends_an_outage);
    tcase_add_test(tests, each_standstill_is_told_once_after_two_minutes);
}
