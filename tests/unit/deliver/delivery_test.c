/* What takes minutes in real time: the backoff and the alarm. Timers are read and fired by hand. */
#include "../../../src/api/monitor.h"
#include "spv/deliver/delivery.h"
#include "spv/store/events.h"
#include "unit/unit.h"

#include <stdlib.h>

struct bench {
    struct delivery delivery;
    struct context context;
    int64_t sent; /* the id of the last attempt */
};

static void record(struct delivery *delivery, int64_t id, const char *json)
{
    (void)json;
    ((struct bench *)delivery)->sent = id;
}

static void ignore_delivery(struct delivery *delivery)
{
    (void)delivery;
}

static void ignore(void *context)
{
    (void)context;
}

static void ignore_log(void *context, enum log_level level, const char *text)
{
    (void)context, (void)level, (void)text;
}

/* A delivery with two events before it, the first of them under way. */
static void bench_init(struct bench *bench)
{
    static const struct delivery_kind kind = {.name = "hook",
                                              .send_event = record,
                                              .cancel = ignore_delivery,
                                              .destroy = ignore_delivery};
    static struct engine_config config = {
        .quorum = 1, .fp_rate = 0.001, .confirmations = 1, .gap_limit = 1};
    config.network = network_named("regtest");
    struct error error;
    struct store *store = store_open(":memory:", "regtest", &error);
    struct engine *engine = engine_create(&config, store, &(struct host){.log = ignore_log},
                                          (struct moment){1, 1798740000}, &error);
    ck_assert_ptr_nonnull(engine);
    bench->context = (struct context){
        .config = {.network = config.network},
        .host = {.log = ignore_log, .set_clock = ignore, .schedule_step = ignore},
        .loop = event_base_new(),
        .engine = engine,
        .store = store,
    };
    delivery_init(&bench->delivery, &kind, &bench->context, "target");
    engine_warn(engine, "first", "one");
    engine_warn(engine, "second", "two");
    ck_assert(engine_commit(engine));
    delivery_pump(&bench->delivery);
    ck_assert_int_eq(bench->sent, 1);
}

static void bench_clear(struct bench *bench)
{
    delivery_destroy(&bench->delivery);
    engine_destroy(bench->context.engine);
    store_close(bench->context.store);
    event_base_free(bench->context.loop);
}

/* Runs a timer now. Gives the seconds that it still had to wait, or -1 if it was not set. */
static long fire(struct event *timer)
{
    struct timeval due, now, left;
    if (!evtimer_pending(timer, &due))
        return -1;
    gettimeofday(&now, NULL);
    timersub(&due, &now, &left);
    evtimer_del(timer);
    event_get_callback(timer)(-1, EV_TIMEOUT, event_get_callback_arg(timer));
    return left.tv_sec + (left.tv_usec > 500000);
}

START_TEST(retries_double_up_to_a_minute_and_start_over_after_a_success)
{
    struct bench bench;
    bench_init(&bench);
    for (int failures = 0; failures < 40; failures++) {
        delivery_fail(&bench.delivery, "down");
        bench.sent = 0;
        delivery_pump(&bench.delivery);
        ck_assert_int_eq(bench.sent, 0);
        ck_assert_int_eq(fire(bench.delivery.next_attempt), failures < 6 ? 1 << failures : 60);
        ck_assert_int_eq(bench.sent, 1);
    }
    delivery_succeed(&bench.delivery);
    ck_assert_int_eq(fire(bench.delivery.next_attempt), 0);
    ck_assert_int_eq(bench.sent, 2);
    delivery_fail(&bench.delivery, "down");
    ck_assert_int_eq(fire(bench.delivery.next_attempt), 1);
    bench_clear(&bench);
}
END_TEST

static bool shows_stuck(struct bench *bench)
{
    const struct deliveries all = {{&bench->delivery}};
    struct buf metrics = {0};
    monitor_put_metrics(&bench->context, &all, &metrics);
    buf_put_u8(&metrics, 0);
    bool stuck = strstr((char *)metrics.data, "spvd_delivery_stuck{delivery=\"hook\"} 1\n");
    buf_clear(&metrics);
    ck_assert_str_eq(monitor_trouble(&bench->context, &all),
                     stuck ? "a delivery is stuck" : "no peer is connected");
    return stuck;
}

START_TEST(five_minutes_without_progress_warn_once)
{
    struct bench bench;
    bench_init(&bench);
    delivery_fail(&bench.delivery, "exit status 7");
    ck_assert(!shows_stuck(&bench));
    ck_assert_int_eq(fire(bench.delivery.alarm), 300);
    ck_assert(shows_stuck(&bench) && engine_commit(bench.context.engine));
    char *warning = store_event(bench.context.store, 3);
    ck_assert(warning && strstr(warning, "\"delivery_stuck\"") && strstr(warning, "exit status 7"));
    free(warning);

    fire(bench.delivery.next_attempt);
    ck_assert_int_eq(fire(bench.delivery.alarm), -1);
    ck_assert(delivery_skip(&bench.delivery, 1) && !shows_stuck(&bench));
    ck_assert_int_eq(fire(bench.delivery.alarm), 300);
    bench_clear(&bench);
}
END_TEST

START_TEST(an_idle_delivery_has_no_timer)
{
    struct bench bench;
    bench_init(&bench);
    delivery_succeed(&bench.delivery);
    fire(bench.delivery.next_attempt);
    delivery_succeed(&bench.delivery);
    ck_assert_int_eq(delivery_backlog(&bench.delivery), 0);
    ck_assert_int_eq(event_base_get_num_events(bench.context.loop, EVENT_BASE_COUNT_ADDED), 0);
    bench_clear(&bench);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *delivery = new_case(suite, "delivery");
    tcase_add_test(delivery, retries_double_up_to_a_minute_and_start_over_after_a_success);
    tcase_add_test(delivery, five_minutes_without_progress_warn_once);
    tcase_add_test(delivery, an_idle_delivery_has_no_timer);
}
