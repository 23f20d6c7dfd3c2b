#include "watch_test.h"

static struct keychain_branch *branch(void)
{
    return &watchlist_keychain(&list, 0)->branches[0];
}

static struct tx to_index(uint32_t index)
{
    return pay(outside(index), derived(index), 1);
}

static bool reserve(uint32_t index)
{
    struct error error;
    return keychain_reserve(&list, watchlist_keychain(&list, 0), 0, index, &error);
}

START_TEST(an_address_that_is_handed_out_is_watched_without_a_rescan)
{
    watch_since(WALLET, "till", (struct since){0});
    struct cohort *cohort = watchlist_cohort_of(&list, 0);
    cohort->row.next = 90;
    uint32_t revision = list.windows.revision;
    ck_assert(reserve(300) && reserve(7) && !reserve(MAX_TARGETS));
    ck_assert_uint_gt(list.windows.revision, revision);
    restart(GAP);
    ck_assert_uint_eq(watchlist_next_block(&list, 0), 90);
    ck_assert_uint_eq(branch_needed_gap(&branch()->row), 301);
    relay(to_index(301 + GAP));
    relay(to_index(300));
    EXPECT_EVENTS("warning/0 seen/1");
    expect_in_event(1, "past_gap_limit','message':'address 300 (wpkh/0) of till ");
    expect_in_event(1, "gap limit to 301 ");
    MINE(90, to_index(300));
    EXPECT_EVENTS("confirmed/1");
    ck_assert_uint_eq(branch_needed_gap(&branch()->row), 301);
}
END_TEST

START_TEST(only_a_new_payment_past_twenty_unused_addresses_warns)
{
    restart(100);
    watch(WALLET);
    ck_assert_uint_eq(branch_needed_gap(&branch()->row), USUAL_GAP_LIMIT);
    relay(to_index(19));
    relay(to_index(39));
    relay(to_index(30));
    struct tx txs[] = {to_index(59), to_index(39), to_index(19)};
    struct proven_block block = block_of(1, txs, 3);
    block.at_tip = true;
    take(&block);
    EXPECT_EVENTS("seen/1 seen/1 seen/1 confirmed/1 confirmed/1 confirmed/1");
    relay(to_index(80));
    EXPECT_EVENTS("warning/0 seen/1");
    MINE(2, to_index(90));
    EXPECT_EVENTS("confirmed/1");
    ck_assert_uint_eq(branch_needed_gap(&branch()->row), 31);
    reserve(91);
    MINE(3, to_index(130));
    EXPECT_EVENTS("warning/0 confirmed/1");
}
END_TEST

START_TEST(a_scan_hears_how_the_window_moved_and_a_busy_branch_gets_more_spares)
{
    restart(100);
    watch(WALLET);
    struct tx txs[] = {to_index(9), to_index(99), to_index(199)};
    struct proven_block block = block_of(1, txs, 1);
    uint32_t revision = list.windows.revision;
    struct window_motion motion = ledger_widen(&ledger, &block);
    ck_assert(motion.step == 10 && motion.spares == SPARE_ADDRESSES - 10);
    ck_assert_uint_eq(ledger_widen(&ledger, &block).step, 0);
    ck_assert_uint_eq(list.windows.revision, revision);
    block = block_of(1, txs, 3);
    ledger_widen(&ledger, &block);
    ck_assert_uint_gt(list.windows.revision, revision);
    restart(100);
    ck_assert_uint_eq(branch()->derived, 300 + 2 * 200);
}
END_TEST

START_TEST(the_address_just_past_the_window_is_always_a_spare)
{
    watch(WALLET);
    for (uint32_t index = 0; index <= SPARE_ADDRESSES; index++) {
        relay(to_index(index));
        ck_assert_uint_eq(branch()->row.watched, index + 1 + GAP);
        struct tx early = to_index(index + 1 + GAP);
        ck_assert_msg(pays_spare_address(&list, &early), "after address %u", index);
    }
}
END_TEST

START_TEST(deriving_in_slices_gives_what_deriving_at_once_would)
{
    enum { COUNT = 2500 };
    watch(WALLET);
    struct keychain *wallet = watchlist_keychain(&list, 0);
    uint32_t revision = list.windows.revision;
    for (size_t count; (count = keychain_derive_ahead(&list, wallet, COUNT, 1600));)
        ck_assert_uint_le(count, 1600 + SPARE_ADDRESSES);
    ck_assert_uint_gt(list.windows.revision, revision);
    restart(GAP);
    ck_assert_uint_eq(branch()->derived, COUNT + SPARE_ADDRESSES);
    ck_assert_uint_eq(branch()->row.watched, GAP);
    ck_assert(keychain_fit(&list, watchlist_keychain(&list, 0), COUNT));
    ck_assert_uint_eq(list.targets.count, 1 + COUNT + SPARE_ADDRESSES);
    MINE(1, to_index(1700), to_index(COUNT - 1));
    expect_in_event(1, "'index':1700}");
    expect_in_event(0, "'index':2499}");
}
END_TEST

void add_wallet_cases(Suite *suite)
{
    TCase *tests = new_watch_case(suite, "wallets");
    tcase_add_test(tests, an_address_that_is_handed_out_is_watched_without_a_rescan);
    tcase_add_test(tests, only_a_new_payment_past_twenty_unused_addresses_warns);
    tcase_add_test(tests, a_scan_hears_how_the_window_moved_and_a_busy_branch_gets_more_spares);
    tcase_add_test(tests, the_address_just_past_the_window_is_always_a_spare);
    tcase_add_test(tests, deriving_in_slices_gives_what_deriving_at_once_would);
}
