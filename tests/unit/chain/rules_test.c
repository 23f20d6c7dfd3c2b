#include "unit/unit.h"

#include "spv/base/alloc.h"
#include "spv/base/hex.h"
#include "spv/base/rng.h"
#include "spv/chain/rules.h"

#include <stdlib.h>

enum {
    EPOCH = 1700000000,
    FORTNIGHT = 1209600,
    EASIEST = 0x1d00ffff,
    HARD = 0x1c040000,
    LAST = 3 * RETARGET_INTERVAL - 1, /* the height before a retarget */
};

static struct header header_of(int32_t version, uint32_t time, uint32_t bits)
{
    struct header header = {0};
    save_u32(header.b, (uint32_t)version);
    save_u32(header.b + 68, time);
    save_u32(header.b + 72, bits);
    return header;
}

static struct rules start(const struct network *network, uint32_t height, uint32_t bits)
{
    struct rules rules;
    struct header header = header_of(4, EPOCH, bits);
    rules_start(&rules, network, height, &header);
    return rules;
}

static void advance(struct rules *rules, uint32_t time, uint32_t bits)
{
    struct header header = header_of(4, time, bits);
    rules_advance(rules, &header);
}

/* A hash of zero meets any target, so these headers need no mining. */
static enum header_verdict judge(const struct rules *rules, uint32_t time, uint32_t bits)
{
    struct header header = header_of(4, time, bits);
    return rules_check(rules, &header, &(struct hash){0}, UINT32_MAX);
}

/* A whole period at `bits`, but for its last header. */
static struct rules period(const struct network *network, uint32_t bits, int32_t seconds,
                           uint32_t last_bits)
{
    struct rules rules = start(network, LAST + 1 - RETARGET_INTERVAL, bits);
    while (rules.height < LAST - 1)
        advance(&rules, EPOCH + rules.known, bits);
    advance(&rules, (uint32_t)(EPOCH + seconds), last_bits);
    return rules;
}

static void assert_only_bits(const struct rules *rules, uint32_t time, uint32_t bits)
{
    ck_assert_uint_eq(rules_next_bits(rules, time), bits);
    ck_assert_int_eq(judge(rules, time, bits), HEADER_VALID);
    ck_assert_int_eq(judge(rules, time, bits - 1), HEADER_BAD_BITS);
    ck_assert_int_eq(judge(rules, time, bits + 1), HEADER_BAD_BITS);
}

START_TEST(the_hash_may_equal_the_target_but_not_pass_it)
{
    struct rules rules = start(network_named("main"), 100, HARD);
    struct header header = header_of(4, EPOCH + 1, HARD);
    struct hash hash = {{[27] = 4}};
    ck_assert_int_eq(rules_check(&rules, &header, &hash, EPOCH), HEADER_VALID);
    hash.b[0] = 1;
    ck_assert_int_eq(rules_check(&rules, &header, &hash, EPOCH), HEADER_BAD_WORK);
}
END_TEST

START_TEST(bits_repeat_within_a_period)
{
    struct rules rules = start(network_named("main"), 100, HARD);
    assert_only_bits(&rules, EPOCH + 5000, HARD);
    ck_assert_int_eq(judge(&rules, EPOCH + 5000, EASIEST), HEADER_BAD_BITS);
    ck_assert_int_eq(judge(&rules, EPOCH + 5000, 0x1d000400), HEADER_BAD_BITS);
    rules = start(network_named("regtest"), LAST, 0x207fffff);
    assert_only_bits(&rules, EPOCH + 1, 0x207fffff);
}
END_TEST

static const struct {
    const char *network;
    uint32_t bits, last_bits;
    int32_t seconds;
    uint32_t expected;
} retargets[] = {
    {"main", HARD, HARD, FORTNIGHT, HARD},
    {"main", HARD, HARD, FORTNIGHT / 2, 0x1c020000},
    {"main", HARD, HARD, FORTNIGHT - 1, 0x1c03ffff},
    {"main", HARD, HARD, 3000, 0x1c010000},
    {"main", HARD, HARD, -3000, 0x1c010000},
    {"main", HARD, HARD, FORTNIGHT * 9, 0x1c100000},
    {"main", 0x1c7fffff, 0x1c7fffff, FORTNIGHT * 3, EASIEST},
    {"signet", 0x1e0377ae, 0x1e0377ae, FORTNIGHT * 2, 0x1e0377ae},
    /* An easy last block resets testnet3's difficulty; BIP94 stops that. */
    {"testnet3", HARD, EASIEST, FORTNIGHT / 2, 0x1c7fff80},
    {"testnet4", HARD, EASIEST, FORTNIGHT / 2, 0x1c020000},
};

START_TEST(retargets_are_exact_and_clamped)
{
    struct rules rules = period(network_named(retargets[_i].network), retargets[_i].bits,
                                retargets[_i].seconds, retargets[_i].last_bits);
    assert_only_bits(&rules, EPOCH + 10 * FORTNIGHT, retargets[_i].expected);
}
END_TEST

START_TEST(a_retarget_near_the_greatest_number_does_not_wrap)
{
    struct network network = *network_named("regtest");
    network.fixed_difficulty = false;
    struct rules rules = period(&network, 0x207fffff, FORTNIGHT * 4, 0x207fffff);
    assert_only_bits(&rules, EPOCH + 10 * FORTNIGHT, 0x207fffff);
    rules = period(&network, 0x207fffff, FORTNIGHT / 2, 0x207fffff);
    assert_only_bits(&rules, EPOCH + 10 * FORTNIGHT, 0x203fffff);
}
END_TEST

START_TEST(without_ancestors_a_retarget_is_held_to_a_factor_of_four)
{
    struct rules rules = start(network_named("main"), LAST + 2 - RETARGET_INTERVAL, HARD);
    while (rules.height < LAST)
        advance(&rules, EPOCH, HARD);
    ck_assert_uint_eq(rules_next_bits(&rules, EPOCH + 1), 0);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1c00ffff), HEADER_BAD_BITS);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1c010000), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1c100000), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1c100001), HEADER_BAD_BITS);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1d000400), HEADER_BAD_BITS);
    advance(&rules, EPOCH + 1, 0x1c100000);
    assert_only_bits(&rules, EPOCH + 2, 0x1c100000);
}
END_TEST

START_TEST(twenty_minutes_require_the_easiest_bits)
{
    struct rules rules = start(network_named(_i ? "testnet4" : "testnet3"), 100, HARD);
    assert_only_bits(&rules, EPOCH + 1200, HARD);
    assert_only_bits(&rules, EPOCH + 1201, EASIEST);
    advance(&rules, EPOCH + 1201, EASIEST);
    advance(&rules, EPOCH + 2402, EASIEST);
    assert_only_bits(&rules, EPOCH + 2403, HARD);
}
END_TEST

START_TEST(an_easy_start_learns_the_real_bits)
{
    const struct network *network = network_named("testnet4");
    struct rules rules = start(network, 100, EASIEST);
    advance(&rules, EPOCH + 1201, EASIEST);
    ck_assert_int_eq(judge(&rules, EPOCH + 1202, HARD), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + 1202, EASIEST), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + 1202, 0x1d010000), HEADER_BAD_BITS);
    ck_assert_int_eq(judge(&rules, EPOCH + 1202, 0), HEADER_BAD_BITS);
    assert_only_bits(&rules, EPOCH + 2402, EASIEST);
    advance(&rules, EPOCH + 1202, _i ? HARD : EASIEST);
    assert_only_bits(&rules, EPOCH + 1203, _i ? HARD : EASIEST);

    rules = start(network, LAST + 1, EASIEST);
    assert_only_bits(&rules, EPOCH + 1, EASIEST);
}
END_TEST

START_TEST(bip94_retargets_from_the_real_bits_without_ancestors)
{
    struct rules rules = start(network_named("testnet4"), LAST, EASIEST);
    ck_assert_int_eq(judge(&rules, EPOCH + 1, 0x1a010000), HEADER_VALID);
    rules = start(rules.network, LAST - 1, HARD);
    advance(&rules, EPOCH + 1201, EASIEST);
    ck_assert_int_eq(judge(&rules, EPOCH + 5000, 0x1c010000), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + 5000, EASIEST), HEADER_BAD_BITS);
}
END_TEST

START_TEST(only_bip94_forbids_a_time_warp)
{
    struct rules rules = period(network_named(_i ? "testnet4" : "main"), HARD, FORTNIGHT, HARD);
    ck_assert_int_eq(judge(&rules, EPOCH + FORTNIGHT - 600, HARD), HEADER_VALID);
    ck_assert_int_eq(judge(&rules, EPOCH + FORTNIGHT - 601, HARD),
                     _i ? HEADER_TOO_EARLY : HEADER_VALID);
    advance(&rules, EPOCH + FORTNIGHT, HARD);
    ck_assert_int_eq(judge(&rules, EPOCH + FORTNIGHT - 601, HARD), HEADER_VALID);
}
END_TEST

static int compare_times(const void *a, const void *b)
{
    return (int)(*(const uint32_t *)a - EPOCH) - (int)(*(const uint32_t *)b - EPOCH);
}

/* From genesis the median binds at once, and from elsewhere once eleven times are known. */
START_TEST(time_must_pass_the_median)
{
    struct rng rng = {.key = {1, 2}};
    struct rules rules = start(network_named("main"), (uint32_t)_i, HARD);
    uint32_t times[100] = {EPOCH};
    for (size_t known = 1; known < COUNT_OF(times); known++) {
        uint32_t last[MEDIAN_SPAN];
        size_t count = MIN_OF(known, MEDIAN_SPAN);
        memcpy(last, times + known - count, count * sizeof *last);
        qsort(last, count, sizeof *last, compare_times);
        bool binds = _i == 0 || count == MEDIAN_SPAN;
        ck_assert_int_eq(judge(&rules, last[count / 2], HARD),
                         binds ? HEADER_TOO_EARLY : HEADER_VALID);
        ck_assert_int_eq(judge(&rules, last[count / 2] + 1, HARD), HEADER_VALID);
        times[known] = last[count / 2] + 1 + (uint32_t)rng_below(&rng, 20);
        advance(&rules, times[known], HARD);
    }
}
END_TEST

START_TEST(the_future_is_only_for_otherwise_valid_headers)
{
    struct rules rules = start(network_named("main"), 400000, HARD);
    const struct hash hash = {0};
    struct header header = header_of(4, EPOCH + 7200, HARD);
    ck_assert_int_eq(rules_check(&rules, &header, &hash, EPOCH), HEADER_VALID);
    ck_assert_int_eq(rules_check(&rules, &header, &hash, EPOCH - 1), HEADER_FROM_FUTURE);
    header = header_of(3, EPOCH + 7200, HARD);
    ck_assert_int_eq(rules_check(&rules, &header, &hash, EPOCH - 1), HEADER_BAD_VERSION);
}
END_TEST

START_TEST(versions_retire_at_their_heights)
{
    const struct {
        int32_t version;
        uint32_t height;
    } cases[] = {{1, 227931}, {2, 363725}, {3, 388381}, {INT32_MIN + 4, 227931}};
    struct header header = header_of(cases[_i].version, EPOCH + 1, HARD);
    struct rules rules = start(network_named("main"), cases[_i].height - 2, HARD);
    ck_assert_int_eq(rules_check(&rules, &header, &(struct hash){0}, EPOCH), HEADER_VALID);
    rules_advance(&rules, &header);
    ck_assert_int_eq(rules_check(&rules, &header, &(struct hash){0}, EPOCH), HEADER_BAD_VERSION);
}
END_TEST

START_TEST(lookback_reaches_the_period_and_the_median)
{
    const struct network *mainnet = network_named("main");
    ck_assert_uint_eq(rules_lookback(mainnet, 5), 0);
    ck_assert_uint_eq(rules_lookback(mainnet, 2016), 2006);
    ck_assert_uint_eq(rules_lookback(mainnet, 4031), 2016);
    ck_assert_uint_eq(rules_lookback(network_named("regtest"), 4031), 4021);
}
END_TEST

static const struct {
    const char *file, *network;
    uint32_t first, count;
} chains[] = {
    {"main-headers-822528-830592.bin", "main", 822528, 8065},
    {"testnet3-headers-0-35141.bin", "testnet3", 0, 35142},
};

static void assert_valid(const struct rules *rules, const struct header *header)
{
    struct hash hash = header_hash(header);
    enum header_verdict verdict = rules_check(rules, header, &hash, header_time(header));
    if (verdict != HEADER_VALID)
        ck_abort_msg("height %u has %s", rules->height + 1, header_verdict_text(verdict));
}

START_TEST(real_chains_are_valid_from_any_start)
{
    struct buf file = data_read(chains[_i].file);
    const struct header *headers = (const struct header *)file.data;
    uint32_t count = chains[_i].count;
    ck_assert_uint_eq(file.size, count * sizeof *headers);
    for (uint32_t from = 0; from < count; from += 97) {
        struct rules rules;
        rules_start(&rules, network_named(chains[_i].network), chains[_i].first + from,
                    &headers[from]);
        for (uint32_t i = from + 1; i < count && (from == 0 || i < from + 2100); i++) {
            assert_valid(&rules, &headers[i]);
            if (from == 0 && rules_next_bits(&rules, header_time(&headers[i])) == 0)
                ck_abort_msg("the bits after height %u are not exact", rules.height);
            rules_advance(&rules, &headers[i]);
        }
    }
    buf_clear(&file);
}
END_TEST

/* The next row of a table that begins with a height and a header. `*row` then points past them. */
static bool next_row(char **row, uint32_t *height, struct header *header)
{
    *row = strchr(*row, '\n');
    if (!*row || !(*row)[1])
        return false;
    *height = (uint32_t)strtoul(*row + 1, row, 10);
    struct buf bytes = {0};
    ck_assert(hex_read(*row + 1, 2 * sizeof *header, &bytes));
    memcpy(header, bytes.data, sizeof *header);
    buf_clear(&bytes);
    *row += 2 * sizeof *header + 1;
    return true;
}

/* The table has each period's first and last header, so the first stands in for those between. */
START_TEST(every_mainnet_retarget_and_its_work_is_exact)
{
    struct buf csv = data_read("main-retargets.csv");
    buf_put_u8(&csv, 0);
    char *row = (char *)csv.data;
    uint32_t height = 0;
    struct header first;
    ck_assert(next_row(&row, &height, &first) && height == 0);
    struct rules rules;
    rules_start(&rules, network_named("main"), 0, &first);
    struct u256 total = work_of(header_bits(&first));
    for (struct header header; next_row(&row, &height, &header);) {
        struct u256 work = work_of(header_bits(&header));
        for (; rules.height + 1 < height; u256_add(&total, &work))
            rules_advance(&rules, &first);
        ck_assert_uint_eq(rules_next_bits(&rules, header_time(&header)), header_bits(&header));
        assert_valid(&rules, &header);
        rules_advance(&rules, &header);
        first = header;
        u256_add(&total, &work);
        char *hex = xformat("%.*s", (int)strcspn(row + 1, "\r\n"), row + 1);
        ck_assert(u256_parse(hex, &work) && u256_compare(&work, &total) == 0);
        free(hex);
    }
    ck_assert_uint_eq(height, 832608);
    buf_clear(&csv);
}
END_TEST

START_TEST(real_stale_headers_are_valid)
{
    struct buf file = data_read(chains[0].file);
    const struct header *headers = (const struct header *)file.data;
    struct buf csv = data_read("main-stale-headers.csv");
    buf_put_u8(&csv, 0);
    char *row = (char *)csv.data;
    int count = 0;
    uint32_t height = 0;
    for (struct header stale; next_row(&row, &height, &stale); count++) {
        const struct network *network = network_named("main");
        uint32_t from = rules_lookback(network, height - 1);
        struct rules rules;
        rules_start(&rules, network, from, &headers[from - chains[0].first]);
        while (rules.height + 1 < height)
            rules_advance(&rules, &headers[rules.height + 1 - chains[0].first]);
        assert_valid(&rules, &stale);
        stale.b[76] ^= 1;
        struct hash hash = header_hash(&stale);
        ck_assert_int_eq(rules_check(&rules, &stale, &hash, UINT32_MAX), HEADER_BAD_WORK);
    }
    ck_assert_int_eq(count, 2);
    buf_clear(&csv);
    buf_clear(&file);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "header rules");
    tcase_add_test(tests, the_hash_may_equal_the_target_but_not_pass_it);
    tcase_add_test(tests, bits_repeat_within_a_period);
    tcase_add_loop_test(tests, retargets_are_exact_and_clamped, 0, COUNT_OF(retargets));
    tcase_add_test(tests, a_retarget_near_the_greatest_number_does_not_wrap);
    tcase_add_test(tests, without_ancestors_a_retarget_is_held_to_a_factor_of_four);
    tcase_add_loop_test(tests, twenty_minutes_require_the_easiest_bits, 0, 2);
    tcase_add_loop_test(tests, an_easy_start_learns_the_real_bits, 0, 2);
    tcase_add_test(tests, bip94_retargets_from_the_real_bits_without_ancestors);
    tcase_add_loop_test(tests, only_bip94_forbids_a_time_warp, 0, 2);
    tcase_add_loop_test(tests, time_must_pass_the_median, 0, 13);
    tcase_add_test(tests, the_future_is_only_for_otherwise_valid_headers);
    tcase_add_loop_test(tests, versions_retire_at_their_heights, 0, 4);
    tcase_add_test(tests, lookback_reaches_the_period_and_the_median);
    tests = new_data_case(suite, "real headers");
    if (tests) {
        tcase_add_loop_test(tests, real_chains_are_valid_from_any_start, 0, COUNT_OF(chains));
        tcase_add_test(tests, every_mainnet_retarget_and_its_work_is_exact);
        tcase_add_test(tests, real_stale_headers_are_valid);
    }
}
