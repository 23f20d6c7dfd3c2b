/* A block that takes several steps to enter, while things happen in between. */
#include "scene.h"
#include "spv/base/hex.h"
#include "spv/store/events.h"

#include <stdlib.h>

enum { PAYMENTS = 4, HEIGHT = SCENE_TIP };

/* A payment that is hidden comes only with the late answer. */
static struct {
    struct buf raws[PAYMENTS];
    struct tx txs[PAYMENTS];
    struct merkle_tree tree;
    struct merkle_path paths[PAYMENTS];
    bool is_hidden[PAYMENTS];
    struct request *late;
    struct pass *pass;
    struct proven_block whole;
    unsigned judgments;
} made;

static bool read_answers(struct pass *pass, const struct tally *tally, struct proven_block *block)
{
    (void)pass, (void)tally;
    struct tx *txs = xcalloc(PAYMENTS, sizeof *txs);
    const struct merkle_path **paths = xcalloc(PAYMENTS, sizeof *paths);
    for (size_t i = 0; i < PAYMENTS; i++)
        if (!made.is_hidden[i] || made.late->state == STATE_ANSWERED) {
            txs[block->count] = made.txs[i];
            paths[block->count++] = &made.paths[i];
        }
    block->tx_count = PAYMENTS;
    block->txs = txs;
    block->paths = paths;
    return true;
}

/* The arrays of a whole block are its source's to free. */
static void judge_whole(struct pass *pass, const struct tally *tally,
                        const struct proven_block *whole)
{
    (void)pass, (void)tally;
    made.whole = *whole;
    made.judgments++;
}

static void clear_nothing(struct request *request)
{
    (void)request;
}

static const struct source_ops MADE_SOURCE = {SOURCE_BLOOM, .request_size = sizeof(struct request),
                                              .clear = clear_nothing, .read = read_answers,
                                              .judge_block = judge_whole};

static struct request *attach(enum request_state state)
{
    struct request *request = request_create(scene.scanner, &MADE_SOURCE, KIND_CONTENT, HEIGHT);
    request->state = state;
    request->vouched = true;
    pass_attach(made.pass, request);
    request_release(request);
    return request;
}

/* The scripts are those that scene_watch() takes in turn. */
static void make_payment(size_t index, uint8_t script)
{
    struct buf *raw = &made.raws[index];
    char *hex = xformat("0200000001%064zx0000000000ffffffff011027000000000000160014%040x00000000",
                        index + 1, script);
    ck_assert(hex_read(hex, strlen(hex), raw));
    ck_assert(tx_parse(buf_span(raw), &made.txs[index]));
    free(hex);
}

/* The first payment is to `first_script`, and the others to the watched one. */
static void open_block(uint8_t first_script)
{
    struct hash txids[PAYMENTS];
    scene_open(SOURCE_BLOOM, 2, true);
    scene_watch(HEIGHT);
    scene.ledger.slice_matches = 1;
    for (size_t i = 0; i < PAYMENTS; i++) {
        make_payment(i, i == 0 ? first_script : 0);
        txids[i] = made.txs[i].txid;
    }
    merkle_tree_init(&made.tree, txids, PAYMENTS);
    for (uint32_t i = 0; i < PAYMENTS; i++)
        merkle_tree_path(&made.tree, i, &made.paths[i]);
    made.pass = &scene.scanner->schedule->passes[ROLE_HISTORY];
    pass_assign(made.pass, &(struct task){.choice.source = SOURCE_BLOOM,
                                          .cohort = watchlist_cohort_of(&scene.list, 0),
                                          .head = HEIGHT,
                                          .limit = HEIGHT + 1});
    made.pass->source = &MADE_SOURCE;
    attach(STATE_ANSWERED);
}

static void close_block(void)
{
    scene_close();
    for (size_t i = 0; i < PAYMENTS; i++)
        buf_clear(&made.raws[i]);
    free((void *)made.whole.txs);
    free((void *)made.whole.paths);
    merkle_tree_clear(&made.tree);
    memset(&made, 0, sizeof made);
}

/* Takes one step, and checks how many payments have been told since the start. */
static void expect_step(int64_t told, bool is_done)
{
    stage.env.wake_ms = INT64_MAX;
    pass_take(made.pass, NO_HEIGHT);
    ck_assert_int_eq(store_next_event(stage.env.store) - 1, told);
    ck_assert_uint_eq(watchlist_next_block(&scene.list, 0), HEIGHT + is_done);
    ck_assert_int_eq(stage.env.wake_ms, stage.env.now.ms);
}

START_TEST(a_block_is_not_scanned_before_its_last_slice)
{
    open_block(0);
    for (int told = 1; told <= PAYMENTS; told++)
        expect_step(told, told == PAYMENTS);
}
END_TEST

START_TEST(a_late_answer_adds_what_lies_before_the_bookmark)
{
    open_block(0);
    made.is_hidden[0] = true;
    made.late = attach(STATE_CHECKING);
    expect_step(1, false);
    made.late->state = STATE_ANSWERED;
    expect_step(PAYMENTS, true);
}
END_TEST

START_TEST(an_answer_that_takes_the_place_of_another_is_read_whole)
{
    open_block(0);
    struct request asked = {.state = STATE_ASKED};
    made.is_hidden[0] = true;
    made.late = &asked;
    expect_step(1, false);
    (*pass_slot(made.pass, HEIGHT))->state = STATE_REFUSED;
    made.late = attach(STATE_ANSWERED);
    expect_step(PAYMENTS, true);
}
END_TEST

START_TEST(an_item_that_is_added_meanwhile_is_matched_against_all_of_it)
{
    open_block(1);
    expect_step(1, false);
    scene_watch(HEIGHT);
    expect_step(PAYMENTS, true);
}
END_TEST

START_TEST(an_item_that_joins_meanwhile_is_followed_with_its_coins)
{
    open_block(1);
    scene_watch(HEIGHT);
    expect_step(1, false);
    pass_join(made.pass, watchlist_cohort_of(&scene.list, 1));
    expect_step(PAYMENTS, true);
    ck_assert_uint_eq(made.pass->needs.found.count, PAYMENTS);
}
END_TEST

START_TEST(the_check_starts_over_when_more_is_left_to_it)
{
    scene_open(SOURCE_BLOOM, 2, true);
    scene_watch(1);
    scanner_step(scene.scanner);
    struct bookmark *bookmark = &scene.scanner->schedule->passes[ROLE_CHECK].bookmark;
    *bookmark = (struct bookmark){.progress.next = 1};
    scanner_step(scene.scanner);
    ck_assert(!bookmark->is_outdated);
    scene.scanner->unchecked.grew = true;
    scanner_step(scene.scanner);
    ck_assert(bookmark->is_outdated);
}
END_TEST

START_TEST(a_whole_block_that_comes_late_is_still_held_against_the_answers)
{
    open_block(0);
    made.is_hidden[0] = true;
    made.late = &(struct request){.state = STATE_ASKED};
    expect_step(1, false);
    scene.scanner->whole = &MADE_SOURCE;
    made.late = attach(STATE_ANSWERED);
    made.late->kind = KIND_WHOLE;
    expect_step(PAYMENTS, true);
    ck_assert_uint_eq(made.judgments, 1);
}
END_TEST

START_TEST(no_block_is_asked_for_or_taken_before_the_older_ones_are_settled)
{
    open_block(0);
    for (int told = 1; told <= PAYMENTS; told++)
        expect_step(told, told == PAYMENTS);
    scene.scanner->config.confirmations = 1;
    scene_watch(1);
    for (int settled = 1; settled <= PAYMENTS; settled++) {
        ck_assert_uint_eq(scene_sent(0, "getdata"), 0);
        ck_assert_int_eq(stage.env.wake_ms, stage.env.now.ms);
        stage.env.wake_ms = INT64_MAX;
        scanner_step(scene.scanner);
        ck_assert_int_eq(store_next_event(stage.env.store) - 1, PAYMENTS + settled);
    }
    ck_assert_uint_gt(scene_sent(0, "getdata"), 0);
    ck_assert_uint_eq(scene.ledger.settled_end, HEIGHT + 1);
}
END_TEST

void add_take_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "large blocks");
    tcase_add_checked_fixture(tests, NULL, close_block);
    tcase_add_test(tests, a_block_is_not_scanned_before_its_last_slice);
    tcase_add_test(tests, a_late_answer_adds_what_lies_before_the_bookmark);
    tcase_add_test(tests, an_answer_that_takes_the_place_of_another_is_read_whole);
    tcase_add_test(tests, an_item_that_is_added_meanwhile_is_matched_against_all_of_it);
    tcase_add_test(tests, an_item_that_joins_meanwhile_is_followed_with_its_coins);
    tcase_add_test(tests, the_check_starts_over_when_more_is_left_to_it);
    tcase_add_test(tests, a_whole_block_that_comes_late_is_still_held_against_the_answers);
    tcase_add_test(tests, no_block_is_asked_for_or_taken_before_the_older_ones_are_settled);
}
