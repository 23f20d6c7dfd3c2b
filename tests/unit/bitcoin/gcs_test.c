#include "bitcoin_test.h"

#include "spv/bitcoin/block.h"
#include "spv/bitcoin/gcs.h"

/* Asserts that every kernel gives these answers. */
static void assert_matches(const struct span *scripts, size_t count, const struct hash *block,
                           struct span filter, enum gcs_result any, enum gcs_result all)
{
    struct gcs_query *query = gcs_query_create();
    for (size_t i = 0; i < count; i++)
        gcs_query_add(query, scripts[i]);
    ck_assert_uint_eq(gcs_query_size(query), count);
    for (size_t k = 0; sip_kernel_at(k); k++) {
        gcs_query_set_kernel(query, sip_kernel_at(k));
        ck_assert_int_eq(gcs_match_any(query, block, filter), any);
        ck_assert_int_eq(gcs_match_all(query, block, filter), all);
    }
    gcs_query_destroy(query);
}

START_TEST(one_script_among_many_is_found)
{
    enum { SCRIPTS = 400, QUERIED = 200, LONGEST = 90 };
    static uint8_t bytes[SCRIPTS][LONGEST];
    struct rng rng = {.key = {1, 2}};
    for (size_t round = 0; round < 200; round++) {
        struct hash block;
        rng_fill(&rng, &block, sizeof block);
        rng_fill(&rng, bytes, sizeof bytes);
        struct span scripts[SCRIPTS];
        for (size_t i = 0; i < SCRIPTS; i++)
            scripts[i] = span_of(bytes[i], round % 2 ? 22 : 5 + rng_below(&rng, LONGEST - 4));
        const struct span *held = scripts + QUERIED;
        size_t held_count = 1 + rng_below(&rng, round % 3 ? SCRIPTS - QUERIED : 3);
        size_t asked = 2 + rng_below(&rng, QUERIED - 1);
        struct buf filter = {0};
        forge_filter(&filter, &block, held, held_count);
        assert_matches(held, held_count, &block, buf_span(&filter), GCS_HIT, GCS_HIT);
        assert_matches(scripts, asked, &block, buf_span(&filter), GCS_MISS, GCS_MISS);
        scripts[rng_below(&rng, asked)] = held[rng_below(&rng, held_count)];
        assert_matches(scripts, asked, &block, buf_span(&filter), GCS_HIT, GCS_MISS);
        buf_clear(&filter);
    }
}
END_TEST

/* Crowds of equal numbers leave gaps whose unary parts run to any length, over several words. */
START_TEST(neighbours_do_not_match_after_any_gap)
{
    const struct span script = {(const uint8_t *)"\x51", 1};
    for (size_t count = 3; count < 300; count++) {
        struct hash block = sha256(span_of(&count, sizeof count));
        uint64_t wanted = forge_filter_value(&block, script, count);
        for (int present = 0; present < 2; present++) {
            uint64_t values[300] = {wanted - 1, wanted + 1, present ? wanted : count * GCS_M - 1};
            struct buf filter = {0};
            forge_filter_of_values(&filter, values, count);
            enum gcs_result expected = present ? GCS_HIT : GCS_MISS;
            assert_matches(&script, 1, &block, buf_span(&filter), expected, expected);
            buf_clear(&filter);
        }
    }
}
END_TEST

static const struct {
    const char *hex;
    enum gcs_result result;
} filters[] = {
    {"00", GCS_MISS},
    {"01000000", GCS_MISS},
    {"01000003", GCS_MISS},      /* padding bits are free */
    {"019fd110", GCS_MISS},      /* the last number in range */
    {"019fd118", GCS_MALFORMED}, /* the first out of it */
    {"", GCS_MALFORMED},
    {"0000", GCS_MALFORMED},
    {"010000", GCS_MALFORMED},
    {"0100000000", GCS_MALFORMED},
    {"028000000000", GCS_MALFORMED}, /* one bit short */
    {"fd0100000000", GCS_MALFORMED},
    {"ffffffffffffffffff000000", GCS_MALFORMED},
    {"02ffffffffffffffffffffffffffffffffffffffff", GCS_MALFORMED},
};

START_TEST(malformed_filters_are_told_from_misses)
{
    struct buf filter = from_hex(filters[_i].hex);
    const struct span script = {(const uint8_t *)"\x51", 1};
    const struct hash block = {0};
    enum gcs_result result = filters[_i].result;
    assert_matches(&script, 1, &block, buf_span(&filter), result, result);
    assert_matches(NULL, 0, &block, buf_span(&filter), result,
                   result == GCS_MISS ? GCS_HIT : result);
    buf_clear(&filter);
}
END_TEST

/* A vector is a height, a hash, a block, its spent scripts, a filter header, and the filter. */
static void assert_vector(const json_t *vector)
{
    struct buf raw = from_hex(json_string_value(json_array_get(vector, 2)));
    struct block block;
    bool segwit_active = json_integer_value(json_array_get(vector, 0)) >= 834624;
    ck_assert_ptr_null(block_read(buf_span(&raw), &block));
    ck_assert_ptr_null(block_witness_fault(&block, segwit_active));
    ARRAY_OF(struct span) scripts = {0};
    for (uint32_t i = 0; i < block.tx_count; i++) {
        struct reader outputs = reader_of(block.txs[i].outputs);
        for (struct tx_output output; tx_next_output(&outputs, &output);) {
            if (gcs_covers(output.script))
                ARRAY_PUSH(&scripts, output.script);
        }
    }
    const json_t *spent = json_array_get(vector, 3);
    struct buf *spent_scripts = xcalloc(json_array_size(spent) + 1, sizeof *spent_scripts);
    for (size_t i = 0; i < json_array_size(spent); i++) {
        spent_scripts[i] = from_hex(json_string_value(json_array_get(spent, i)));
        if (spent_scripts[i].size)
            ARRAY_PUSH(&scripts, buf_span(&spent_scripts[i]));
    }
    struct hash hash = header_hash(&block.header);
    struct buf filter = {0};
    forge_filter(&filter, &hash, scripts.at, scripts.count);
    assert_hex(buf_span(&filter), json_string_value(json_array_get(vector, 5)));
    assert_matches(scripts.at, scripts.count, &hash, buf_span(&filter),
                   scripts.count ? GCS_HIT : GCS_MISS, GCS_HIT);
    assert_matches(&(struct span){hash.b, HASH_SIZE}, 1, &hash, buf_span(&filter), GCS_MISS,
                   GCS_MISS);
    buf_clear(&filter);
    for (size_t i = 0; i < json_array_size(spent); i++)
        buf_clear(&spent_scripts[i]);
    free(spent_scripts);
    free(scripts.at);
    block_clear(&block);
    buf_clear(&raw);
}

START_TEST(bip158_vectors_match)
{
    json_t *vectors = data_json("bip158-testnet-19.json");
    ck_assert_uint_gt(json_array_size(vectors), 1);
    for (size_t i = 1; i < json_array_size(vectors); i++)
        assert_vector(json_array_get(vectors, i));
    json_decref(vectors);
}
END_TEST

void add_gcs_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "compact filters");
    tcase_add_test(tests, one_script_among_many_is_found);
    tcase_add_test(tests, neighbours_do_not_match_after_any_gap);
    tcase_add_loop_test(tests, malformed_filters_are_told_from_misses, 0, COUNT_OF(filters));
    tests = new_data_case(suite, "BIP158 vectors");
    if (tests)
        tcase_add_test(tests, bip158_vectors_match);
}
