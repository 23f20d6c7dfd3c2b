/* Asking strangers for a transaction that was sent before a restart. */
#include "../../../src/engine/parts.h"
#include "spv/engine/sending.h"
#include "unit/p2p/whole.h"

static struct buf raws[2];
static struct tx sent, other;

static struct tx spend(uint8_t coin, struct buf *raw)
{
    char *hex = xformat("0200000001%064x000000000151fdffffff01301b0f0000000000015200000000", coin);
    struct tx tx;
    *raw = from_hex(hex);
    ck_assert(tx_parse(buf_span(raw), &tx));
    free(hex);
    return tx;
}

/* The scan dials nobody, so every connection is one for sending. */
static void step_sending(void)
{
    engine_set_clock(engine, stage.env.now);
    engine->env.wake_ms = INT64_MAX;
    broadcast_step(engine->broadcast, &(struct scan_status){.headers_known = true});
    stage.env.wake_ms = engine->env.wake_ms;
}

static void open_outbox(void)
{
    set_up();
    stage.client.step = step_sending;
    sent = spend(1, &raws[0]);
    other = spend(2, &raws[1]);
    const int64_t now = stage.env.now.time;
    store_add_outgoing(stage.env.store,
                       &(struct outbox_row){sent.txid, SEND_SENT, now, now, .height = NO_HEIGHT},
                       sent.raw);
    start();
}

static void close_outbox(void)
{
    tear_down();
    buf_clear(&raws[0]);
    buf_clear(&raws[1]);
}

static void add_strangers(int count, const struct tx *given)
{
    for (int i = 0; i < count; i++) {
        struct node *node = stage_add(SERVES, PLAIN_NODE);
        node->gives = given->raw;
        address_book_add(engine->pool.book, &node->endpoint, PLAIN_NODE, (uint64_t)i,
                         stage.env.now.time);
    }
}

static bool one_has_answered(void)
{
    for (size_t i = 0; i < stage.node_count; i++)
        if (stage.nodes[i].txs_given > 0)
            return true;
    return false;
}

START_TEST(listeners_leave_an_address_for_asking)
{
    add_strangers(_i, &sent);
    stage_run(5000);
    ck_assert_int_eq(engine_send_state(engine, &sent.txid), SEND_RELAYED);
}
END_TEST

START_TEST(a_peer_is_believed_only_about_what_it_was_asked_for)
{
    add_strangers(8, &other);
    broadcast_add(engine->broadcast, &other, NULL);
    stage_run_until(one_has_answered);
    stage_run(1000);
    ck_assert_int_eq(engine_send_state(engine, &other.txid), SEND_QUEUED);
    ck_assert_int_eq(engine_send_state(engine, &sent.txid), SEND_SENT);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "asking");
    tcase_add_checked_fixture(tests, open_outbox, close_outbox);
    tcase_add_loop_test(tests, listeners_leave_an_address_for_asking, 2, 5);
    tcase_add_test(tests, a_peer_is_believed_only_about_what_it_was_asked_for);
}
