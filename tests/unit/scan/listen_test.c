#include "../../../src/relay/listen.h"
#include "scene.h"
#include "spv/relay/relay.h"
#include "spv/scan/bloom.h"

static struct listening listening;
static struct hearing hearing;
static struct fetcher fetcher;

static void open_listeners(void)
{
    scene_open(SOURCE_AUTO, 3, true);
    scene_watch(SCENE_TIP + 1);
    fetcher_init(&fetcher, &stage.pool);
    hearing = (struct hearing){.fetcher = &fetcher};
    listening = (struct listening){scene.scanner, &stage.pool, &scene.ledger, &stage.chain,
                                   .hearing = &hearing};
}

static struct scan_status status_by(enum source source)
{
    return (struct scan_status){
        .headers_known = true, .live_source = source, .sources_in_use = 1U << source};
}

/* True if a mempool was read. */
static bool step(enum source source)
{
    struct scan_status status = status_by(source);
    return listening_step(&listening, &status);
}

static int64_t ms_until_read(void)
{
    int64_t ms = 0;
    for (; !step(SOURCE_BLOOM); ms += 10)
        scene_wait(10);
    return ms;
}

START_TEST(as_many_listen_as_the_quorum_and_another_if_one_is_capped)
{
    ck_assert(step(SOURCE_BLOOM));
    for (size_t i = 0; i < 3; i++)
        ck_assert(scene_sent(i, "filterload") == (i < 2) && scene_sent(i, "mempool") == (i < 2));
    listening.listeners[0].capped_ms = stage.env.now.ms;
    ck_assert(step(SOURCE_BLOOM) && scene_sent(2, "mempool") == 1);
}
END_TEST

START_TEST(new_items_are_looked_for_soon_until_the_budget_is_spent)
{
    static const int64_t waits[] = {0, 300, 1000, 59700};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        scene_watch(SCENE_TIP + 1);
        ck_assert_int_eq(ms_until_read(), waits[i]);
    }
}
END_TEST

START_TEST(a_new_coin_leaves_the_last_read_of_the_budget_to_a_new_item)
{
    static const int64_t waits[] = {0, 1000, 5000};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        scene.list.growth.outpoints++;
        ck_assert_int_eq(ms_until_read(), waits[i]);
    }
}
END_TEST

START_TEST(a_flood_of_items_is_loaded_ten_times_a_second_and_read_only_when_loaded)
{
    for (int i = 0; i < 200; i++) {
        scene_watch(SCENE_TIP + 1);
        if (step(SOURCE_BLOOM))
            ck_assert(
                growth_holds(*scanner_filter_of(scene.scanner, scene.peers[0]), scene.list.growth));
        scene_wait(30);
    }
    ck_assert_uint_eq(scene_sent(0, "filterload"), 20 + 60);
    ck_assert_uint_eq(scene_sent(0, "mempool"), 2);
}
END_TEST

START_TEST(without_a_bloom_filter_only_as_many_reconnect_as_the_quorum_lacks)
{
    scene.peers[0]->relay = true;
    step(SOURCE_FILTERS);
    ck_assert_uint_eq(stage.pool.wants.relayers, 1);
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(scene.peers[i]->state, i == 1 ? PEER_CLOSED : PEER_READY);
}
END_TEST

START_TEST(without_a_bloom_filter_the_mempool_is_read_from_a_peer_that_relays)
{
    scene.peers[_i]->relay = true;
    listening.listeners[_i].reads_ms[0] = stage.env.now.ms; /* so it is not its turn */
    for (size_t i = 0; i < 3; i++)
        listening.listeners[i].capped_ms = stage.env.now.ms; /* so none is made to reconnect */
    hearing.earshot.listening = true;
    step(SOURCE_FILTERS);
    for (size_t i = 0; i < 3; i++)
        ck_assert_uint_eq(scene_sent(i, "mempool"), i == (size_t)_i);
}
END_TEST

START_TEST(without_a_bloom_filter_a_reorg_has_the_mempool_read_once_more)
{
    scene.peers[0]->relay = scene.peers[1]->relay = true;
    hearing.earshot.listening = true;
    for (size_t reads = 1; reads <= 2; reads++) {
        step(SOURCE_FILTERS);
        step(SOURCE_FILTERS);
        ck_assert_uint_eq(scene_sent(0, "mempool") + scene_sent(1, "mempool"), reads);
        listening_on_reorg(&listening);
    }
}
END_TEST

START_TEST(a_listener_that_falls_silent_or_behind_is_joined_by_another)
{
    scene.peers[0]->relay = scene.peers[1]->relay = true;
    listening_on_announced(&listening, scene.peers[0], _i == 1 ? 2 : 3);
    scene_wait(29999);
    step(SOURCE_FILTERS);
    ck_assert(stage.pool.wants.relayers == 0 && scene.peers[2]->state == PEER_READY);
    if (_i == 2)
        listening_on_announced(&listening, scene.peers[1], 0);
    scene.peers[0]->common -= _i == 3 ? 7 : 6;
    scene_wait(_i == 3 ? 0 : 1);
    step(SOURCE_FILTERS);
    ck_assert_int_eq(scene.peers[2]->state, _i == 1 || _i == 2 ? PEER_READY : PEER_CLOSED);
}
END_TEST

START_TEST(the_next_announcer_is_asked_at_once_if_the_first_leaves_or_lacks_it)
{
    struct relay *relay = relay_create(scene.scanner, &stage.headers, &scene.ledger);
    struct scan_status status = status_by(SOURCE_FILTERS);
    struct buf inventory = {0};
    buf_put_compact(&inventory, 1);
    inventory_put(&inventory, INVENTORY_TX, &(struct hash){{1}});
    for (size_t i = 0; i < 3; i++) {
        scene.peers[i]->relay = true;
        relay_on_message(relay, scene.peers[i],
                         &(struct message){MESSAGE_INV, buf_span(&inventory)});
    }
    relay_step(relay, &status);
    ck_assert(scene_sent(0, "getdata") == 1 && scene_sent(1, "getdata") == 0);
    if (_i)
        relay_on_closed(relay, scene.peers[0]);
    else
        relay_on_message(relay, scene.peers[0],
                         &(struct message){MESSAGE_NOTFOUND, buf_span(&inventory)});
    relay_step(relay, &status);
    ck_assert(scene_sent(1, "getdata") == 1 && scene_sent(2, "getdata") == 0);
    buf_clear(&inventory);
    relay_destroy(relay);
}
END_TEST

void add_listen_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "listening");
    tcase_add_checked_fixture(tests, open_listeners, scene_close);
    tcase_add_test(tests, as_many_listen_as_the_quorum_and_another_if_one_is_capped);
    tcase_add_test(tests, new_items_are_looked_for_soon_until_the_budget_is_spent);
    tcase_add_test(tests, a_new_coin_leaves_the_last_read_of_the_budget_to_a_new_item);
    tcase_add_test(tests, a_flood_of_items_is_loaded_ten_times_a_second_and_read_only_when_loaded);
    tcase_add_test(tests, without_a_bloom_filter_only_as_many_reconnect_as_the_quorum_lacks);
    tcase_add_loop_test(tests, without_a_bloom_filter_the_mempool_is_read_from_a_peer_that_relays,
                        0, 3);
    tcase_add_test(tests, without_a_bloom_filter_a_reorg_has_the_mempool_read_once_more);
    tcase_add_loop_test(tests, a_listener_that_falls_silent_or_behind_is_joined_by_another, 0, 4);
    tcase_add_loop_test(tests, the_next_announcer_is_asked_at_once_if_the_first_leaves_or_lacks_it,
                        0, 2);
}
