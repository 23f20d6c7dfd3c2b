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

START_TEST(where_ranges_meet_only_those_count_that_both_have_heard)
{
    unchecked_add(&set, &(struct unchecked_range){5, 9, 3, false, {2, {7, 8}}});
    add(12, 13, 2, 9);
    set.grew = false;
    unchecked_add(&set, &(struct unchecked_range){8, 14, 1, true, {1, {8}}});
    ck_assert(spans(5, 14, 5) && set.grew);
    const struct unchecked_range *at = set.ranges.at;
    ck_assert(at[0].last == 7 && !at[0].disputed && at[0].heard.count == 2);
    ck_assert(at[1].last == 9 && at[1].disputed && at[1].wanted == 3 && at[1].heard.count == 1);
    ck_assert(at[2].last == 11 && at[2].wanted == 1 && groups_hold(&at[2].heard, 8));
    ck_assert(at[3].last == 13 && at[3].wanted == 2 && at[3].heard.count == 0);
    add(5, 5, 2, 7);
    ck_assert(spans(5, 14, 6) && set.ranges.at[1].first == 6 && set.ranges.at[1].heard.count == 2);
}
END_TEST

START_TEST(a_block_leaves_once_enough_have_answered_or_it_is_proven)
{
    add(5, 7, 3, 7);
    set.changed = set.grew = false;
    unchecked_hear(&set, 4, &(struct groups){2, {8, 9}}, true);
    unchecked_hear(&set, 8, &(struct groups){2, {8, 9}}, true);
    ck_assert(spans(5, 7, 1) && !set.changed);
    unchecked_hear(&set, 5, &(struct groups){2, {8, 9}}, false);
    ck_assert(spans(6, 7, 1) && set.changed);
    unchecked_hear(&set, 6, &(struct groups){0}, true);
    unchecked_hear(&set, 7, &(struct groups){2, {7, 8}}, false);
    ck_assert(spans(7, 7, 1) && set.ranges.at[0].heard.count == 2 && !set.grew);
}
END_TEST

START_TEST(a_check_moves_on_even_if_the_set_is_full)
{
    for (uint32_t i = 1; i <= 256; i++)
        add(10 * i, 10 * i + 5, 3, 7);
    for (uint32_t height = 10; height < 13; height++)
        unchecked_hear(&set, height, &(struct groups){1, {8}}, false);
    ck_assert(spans(10, 2565, 257) && set.ranges.at[1].first == 13);
}
END_TEST

START_TEST(a_liar_is_no_witness_and_its_dispute_is_over)
{
    add(5, 5, 2, 7);
    unchecked_add(&set, &(struct unchecked_range){5, 6, 1, true, {1, {7}}});
    set.changed = false;
    unchecked_discredit(&set, 8);
    ck_assert(!set.changed);
    unchecked_discredit(&set, 7);
    ck_assert(set.changed);
    unchecked_hear(&set, 5, &(struct groups){1, {8}}, false);
    unchecked_hear(&set, 6, &(struct groups){1, {8}}, false);
    ck_assert(spans(5, 5, 1));
}
END_TEST

START_TEST(a_third_liar_does_not_end_a_dispute_between_two_others)
{
    unchecked_add(&set, &(struct unchecked_range){5, 5, 1, true, {1, {7}}});
    unchecked_add(&set, &(struct unchecked_range){5, 5, 1, true, {1, {8}}});
    unchecked_hear(&set, 5, &(struct groups){1, {9}}, false);
    unchecked_discredit(&set, 9);
    unchecked_hear(&set, 5, &(struct groups){1, {7}}, false);
    ck_assert(spans(5, 5, 1));
}
END_TEST

START_TEST(a_fork_cuts_them)
{
    add(5, 9, 2, 7);
    add(11, 12, 2, 8);
    set.changed = false;
    unchecked_cut(&set, 7);
    ck_assert(spans(5, 7, 1) && set.changed);
}
END_TEST

START_TEST(they_are_stored_and_a_lower_quorum_settles_all_but_disputes)
{
    struct error error;
    struct store *store = store_open(":memory:", "regtest", &error);
    add(5, 9, 2, 7);
    unchecked_add(&set, &(struct unchecked_range){20, 30, 1, true, {1, {8}}});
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

START_TEST(stored_ranges_may_overlap_and_come_in_any_order)
{
    struct store *store = store_open(":memory:", "regtest", &(struct error){0});
    /* 8 to 12, disputed, with its suspect convicted; then 5 to 9, which group 7 has answered for.
     */
    struct buf saved = from_hex("080000000c000000010100"
                                "0500000009000000020001"
                                "0700000000000000");
    store_put_bytes(store, "unchecked", buf_span(&saved));
    unchecked_load(&set, store, 2);
    ck_assert(spans(5, 12, 3));
    for (uint32_t height = 5; height <= 12; height++)
        unchecked_hear(&set, height, &(struct groups){1, {8}}, false);
    ck_assert(spans(8, 9, 1));
    buf_clear(&saved);
    store_close(store);
}
END_TEST

void add_unchecked_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "unchecked");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, neighbours_that_heard_the_same_groups_are_joined);
    tcase_add_test(tests, too_many_ranges_are_joined_without_crediting_anyone);
    tcase_add_test(tests, where_ranges_meet_only_those_count_that_both_have_heard);
    tcase_add_test(tests, a_block_leaves_once_enough_have_answered_or_it_is_proven);
    tcase_add_test(tests, a_check_moves_on_even_if_the_set_is_full);
    tcase_add_test(tests, a_liar_is_no_witness_and_its_dispute_is_over);
    tcase_add_test(tests, a_third_liar_does_not_end_a_dispute_between_two_others);
    tcase_add_test(tests, a_fork_cuts_them);
    tcase_add_test(tests, stored_ranges_may_overlap_and_come_in_any_order);
    tcase_add_test(tests, they_are_stored_and_a_lower_quorum_settles_all_but_disputes);
}
