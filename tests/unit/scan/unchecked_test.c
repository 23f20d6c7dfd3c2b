#include "../../../src/scan/unchecked.h"
#include "scan_test.h"

static struct unchecked set;

static void tear_down(void)
{
    unchecked_clear(&set);
    set = (struct unchecked){0};
}

static void add(uint32_t first, uint32_t last, uint32_t wanted, uint64_t heard)
{
    unchecked_add(&set, &(struct unchecked_range){first, last, wanted, false, {1, {heard}}});
}

static bool spans(uint32_t first, uint32_t last, size_t ranges)
{
    struct unchecked_range all = unchecked_span(&set);
    return all.first == first && all.last == last && set.ranges.count == ranges;
}

START_TEST(neighbours_that_heard_the_same_groups_are_joined)
{
    add(5, 5, 1, 7);
    ck_assert(spans(NO_HEIGHT, 0, 0) && !set.changed);
    add(5, 5, 2, 7);
    add(6, 9, 2, 7);
    ck_assert(spans(5, 9, 1) && set.changed);
    add(10, 10, 2, 8);
    add(11, 11, 2, 7);
    add(4, 4, 3, 7);
    ck_assert(spans(4, 11, 4));
}
END_TEST

START_TEST(too_many_ranges_are_joined_without_crediting_anyone)
{
    for (uint32_t i = 1; i <= 256; i++)
        add(10 * i, 10 * i, 2, 7);
    add(23, 23, 3, 8);
    ck_assert(spans(10, 2560, 256));
    const struct unchecked_range *joined = &set.ranges.at[1];
    ck_assert(joined->first == 20 && joined->last == 23 && joined->wanted == 3 &&
              !joined->heard.count);
}
END_TEST

START_TEST(a_block_leaves_once_enough_have_answered_or_it_is_proven)
{
    add(5, 7, 3, 7);
    struct unchecked_range range = set.ranges.at[0];
    set.changed = false;
    unchecked_advance(&set, &range, &(struct groups){2, {8, 9}}, false);
    ck_assert(spans(6, 7, 1) && set.changed);
    unchecked_advance(&set, &range, &(struct groups){0}, true);
    unchecked_advance(&set, &range, &(struct groups){2, {7, 8}}, false);
    ck_assert(spans(7, 7, 1) && set.ranges.at[0].heard.count == 2);
}
END_TEST

START_TEST(a_check_moves_on_even_if_the_set_is_full)
{
    for (uint32_t i = 1; i <= 256; i++)
        add(10 * i, 10 * i + 5, 3, 7);
    struct unchecked_range range = set.ranges.at[0];
    for (int i = 0; i < 3; i++)
        unchecked_advance(&set, &range, &(struct groups){1, {8}}, false);
    ck_assert(spans(10, 2565, 257) && set.ranges.at[0].first == 13);
}
END_TEST

START_TEST(a_liar_is_no_witness_even_in_a_check_under_way)
{
    add(5, 7, 2, 7);
    struct unchecked_range range = set.ranges.at[0];
    set.changed = false;
    unchecked_discredit(&set, 8);
    ck_assert(!set.changed);
    unchecked_discredit(&set, 7);
    ck_assert(set.changed && set.ranges.at[0].heard.count == 0 && set.ranges.at[0].wanted == 2);
    unchecked_advance(&set, &range, &(struct groups){1, {8}}, false);
    ck_assert(spans(5, 7, 1));
}
END_TEST

START_TEST(a_fork_cuts_them)
{
    add(5, 9, 2, 7);
    add(8, 9, 2, 8);
    add(7, 9, 2, 9);
    unchecked_cut(&set, 7);
    ck_assert(spans(5, 7, 2));
}
END_TEST

START_TEST(they_are_stored_and_a_lower_quorum_settles_all_but_disputes)
{
    struct error error;
    struct store *store = store_open(":memory:", "regtest", &error);
    add(5, 9, 2, 7);
    unchecked_add(&set, &(struct unchecked_range){20, 30, 2, true, {1, {8}}});
    unchecked_save(&set, store);
    ck_assert(!set.changed);
    tear_down();
    unchecked_load(&set, store, 2);
    ck_assert(spans(5, 30, 2) && !set.changed && groups_hold(&set.ranges.at[0].heard, 7));
    tear_down();
    unchecked_load(&set, store, 1);
    ck_assert(spans(20, 30, 1) && set.ranges.at[0].disputed);
    store_close(store);
}
END_TEST

void add_unchecked_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "unchecked");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, neighbours_that_heard_the_same_groups_are_joined);
    tcase_add_test(tests, too_many_ranges_are_joined_without_crediting_anyone);
    tcase_add_test(tests, a_block_leaves_once_enough_have_answered_or_it_is_proven);
    tcase_add_test(tests, a_check_moves_on_even_if_the_set_is_full);
    tcase_add_test(tests, a_liar_is_no_witness_even_in_a_check_under_way);
    tcase_add_test(tests, a_fork_cuts_them);
    tcase_add_test(tests, they_are_stored_and_a_lower_quorum_settles_all_but_disputes);
}
