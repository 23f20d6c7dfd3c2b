#include "bitcoin_test.h"

#include "spv/bitcoin/merkle.h"

static struct buf proof_of(const struct hash *txids, const bool *matched, uint32_t count)
{
    struct header header = header_with_root(forge_merkle_root(txids, count));
    struct buf bytes = {0};
    forge_merkleblock(&bytes, &header, txids, matched, count);
    return bytes;
}

/* Clears the bytes. */
static bool is_accepted(struct buf bytes)
{
    struct merkle_proof proof;
    bool accepted = merkle_proof_parse(buf_span(&bytes), &proof);
    if (accepted)
        merkle_proof_clear(&proof);
    buf_clear(&bytes);
    return accepted;
}

static void assert_single_proof(const struct merkle_proof *proof, const struct merkle_path *path,
                                const struct hash *txids)
{
    bool *only = xcalloc(proof->tx_count, sizeof *only);
    only[path->position] = true;
    struct buf expected = proof_of(txids, only, proof->tx_count);
    struct buf got = {0};
    merkle_put_single(&got, &proof->header, proof->tx_count, path);
    ck_assert(span_equal(buf_span(&got), buf_span(&expected)));
    buf_clear(&got);
    buf_clear(&expected);
    free(only);
}

static void assert_round_trip(struct rng *rng, uint32_t count, uint64_t rarity)
{
    struct hash *txids = xcalloc(count, sizeof *txids);
    bool *matched = xcalloc(count, sizeof *matched);
    rng_fill(rng, txids, count * sizeof *txids);
    for (uint32_t i = 0; i < count; i++)
        matched[i] = rng_below(rng, rarity) == 0;
    matched[count - 1] |= count == MERKLE_MAX_TXS;
    struct buf bytes = proof_of(txids, matched, count);
    struct merkle_proof proof;
    ck_assert(merkle_proof_parse(buf_span(&bytes), &proof));
    ck_assert(proof.tx_count == count && !proof.suspect);

    struct merkle_tree tree;
    merkle_tree_init(&tree, txids, count);
    size_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!matched[i])
            continue;
        struct merkle_path path;
        merkle_tree_path(&tree, i, &path);
        ck_assert_uint_lt(found, proof.match_count);
        ck_assert_mem_eq(&proof.matches[found], &path, sizeof path);
        assert_single_proof(&proof, &proof.matches[found++], txids);
    }
    ck_assert(found == proof.match_count && (found > 0 || !proof.matches));
    struct hash root = header_root(&proof.header);
    struct hash folded = merkle_fold(txids, count);
    ck_assert(!tree.repeats && hash_equal(&tree.root, &root) && hash_equal(&folded, &root));
    merkle_tree_clear(&tree);
    merkle_proof_clear(&proof);
    buf_clear(&bytes);
    free(matched);
    free(txids);
}

START_TEST(a_proof_built_is_a_proof_accepted)
{
    struct rng rng = {.key = {1, 2}};
    for (uint32_t count = 1; count <= 70; count++) {
        assert_round_trip(&rng, count, 1);
        assert_round_trip(&rng, count, 5);
        assert_round_trip(&rng, count, UINT32_MAX);
    }
    assert_round_trip(&rng, MERKLE_MAX_TXS, 4000);
}
END_TEST

/* Four leaves with the first one matched take three hashes and the flags 00111. */
static const struct {
    const char *fault;
    uint32_t count;
    const char *nodes; /* a-d: leaves; R: the right half; T: the root */
    const char *tail;
} shapes[] = {
    {NULL, 4, "abR", "0107"},
    {NULL, 4, "abR", "01e7"}, /* padding bits are free */
    {NULL, MERKLE_MAX_TXS, "T", "0100"},
    {"too many transactions", MERKLE_MAX_TXS + 1, "T", "0100"},
    {"no transactions", 0, "T", "0100"},
    {"no transactions or hashes", 0, "", "00"},
    {"more hashes than transactions", 1, "TT", "0100"},
    {"too few hashes", 4, "ab", "0107"},
    {"a hash left over", 4, "abRc", "0107"},
    {"no flags", 4, "T", "00"},
    {"too few flags", MERKLE_MAX_TXS, "T", "01ff"},
    {"a flag byte left over", 4, "abR", "020700"},
    {"a byte after the flags", 4, "abR", "010700"},
    {"flags cut off", 4, "abR", "0207"},
    {"a wrong root", 4, "baR", "0107"},
};

START_TEST(each_rule_of_the_partial_tree_holds)
{
    struct hash nodes[6] = {{{1}}, {{2}}, {{3}}, {{4}}};
    nodes[4] = hash256_pair(&nodes[2], &nodes[3]);
    nodes[5] = forge_merkle_root(nodes, 4);
    struct header header = header_with_root(nodes[5]);
    struct buf bytes = {0};
    buf_put(&bytes, header.b, HEADER_SIZE);
    buf_put_u32(&bytes, shapes[_i].count);
    buf_put_compact(&bytes, strlen(shapes[_i].nodes));
    const char *names = "abcdRT";
    for (const char *name = shapes[_i].nodes; *name; name++)
        buf_put(&bytes, &nodes[strchr(names, *name) - names], HASH_SIZE);
    struct buf tail = from_hex(shapes[_i].tail);
    buf_put(&bytes, tail.data, tail.size);
    buf_clear(&tail);
    const char *fault = shapes[_i].fault;
    ck_assert_msg(is_accepted(bytes) == !fault, "misjudged: %s", fault ? fault : "a sound proof");
}
END_TEST

/* CVE-2012-2459, at the leaves and one level up. */
START_TEST(repeated_leaves_keep_the_root_but_fail)
{
    const struct hash txids[] = {{{1}}, {{2}}, {{3}}, {{4}}, {{5}}, {{_i ? 6 : 5}}, {{5}}, {{6}}};
    const bool matched[COUNT_OF(txids)] = {[4] = true};
    uint32_t honest = _i ? 6 : 5;
    uint32_t padded = _i ? 8 : 6;
    struct hash root = forge_merkle_root(txids, honest);
    struct merkle_tree tree;
    merkle_tree_init(&tree, txids, padded);
    ck_assert(hash_equal(&tree.root, &root) && tree.repeats);
    merkle_tree_clear(&tree);
    ck_assert(is_accepted(proof_of(txids, matched, honest)));
    ck_assert(!is_accepted(proof_of(txids, matched, padded)));
}
END_TEST

/* CVE-2017-12842: the halves of a mined 64-byte transaction pose as two leaves one level down.
 * It is noticed however its scripts share their four bytes. */
START_TEST(a_node_that_reads_as_a_transaction_is_suspect)
{
    const char *script = "51515151";
    struct buf mined =
        simple_tx((struct outpoint){{9}}, script + 2L * _i, script + 8 - 2L * _i, "");
    ck_assert_uint_eq(parsed_tx(&mined).raw.size, 64);
    const struct hash forged[] = {{{1}}, {{2}}, hash_load(mined.data), hash_load(mined.data + 32)};
    for (uint32_t marked = 0; marked < COUNT_OF(forged); marked++) {
        bool matched[COUNT_OF(forged)] = {0};
        matched[marked] = true;
        struct buf bytes = proof_of(forged, matched, COUNT_OF(forged));
        struct merkle_proof proof;
        ck_assert(merkle_proof_parse(buf_span(&bytes), &proof));
        ck_assert(proof.suspect == (marked >= 2));
        merkle_proof_clear(&proof);
        buf_clear(&bytes);
    }
    buf_clear(&mined);
}
END_TEST

START_TEST(real_proofs_are_accepted_and_rebuilt)
{
    json_t *cases = data_json("main-txoutproofs.json");
    ck_assert_uint_gt(json_array_size(cases), 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        const json_t *txids = json_object_get(entry, "txids");
        const json_t *positions = json_object_get(entry, "positions");
        const char *hex = json_string_value(json_object_get(entry, "proof"));
        struct buf bytes = from_hex(hex);
        struct merkle_proof proof;
        ck_assert(merkle_proof_parse(buf_span(&bytes), &proof) && !proof.suspect);
        ck_assert_uint_eq(proof.match_count, json_array_size(txids));
        for (size_t j = 0; j < proof.match_count; j++) {
            struct hash_text txid = hash_show(&proof.matches[j].txid);
            ck_assert_str_eq(txid.text, json_string_value(json_array_get(txids, j)));
            ck_assert_int_eq(proof.matches[j].position,
                             json_integer_value(json_array_get(positions, j)));
        }
        if (proof.match_count == 1) {
            bytes.size = 0;
            merkle_put_single(&bytes, &proof.header, proof.tx_count, proof.matches);
            assert_hex(buf_span(&bytes), hex);
        }
        merkle_proof_clear(&proof);
        buf_clear(&bytes);
    }
    json_decref(cases);
}
END_TEST

void add_merkle_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "merkle trees");
    tcase_add_test(tests, a_proof_built_is_a_proof_accepted);
    tcase_add_loop_test(tests, each_rule_of_the_partial_tree_holds, 0, COUNT_OF(shapes));
    tcase_add_loop_test(tests, repeated_leaves_keep_the_root_but_fail, 0, 2);
    tcase_add_loop_test(tests, a_node_that_reads_as_a_transaction_is_suspect, 0, 5);
    tests = new_data_case(suite, "mainnet proofs");
    if (tests)
        tcase_add_test(tests, real_proofs_are_accepted_and_rebuilt);
}
