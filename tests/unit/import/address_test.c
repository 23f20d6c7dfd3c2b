#include "import_test.h"

#include "../../../src/descriptor/taproot.h"
#include "spv/address/address.h"
#include "spv/base/rng.h"
#include "spv/item/secret.h"

static struct buf random_script(struct rng *rng)
{
    static const struct example frames[] = {{"76a914", "88ac"}, {"a914", "87"}, {"0014", ""},
                                            {"0020", ""},       {"5120", ""},   {"5202", ""},
                                            {"6028", ""}};
    struct example frame = frames[rng_below(rng, COUNT_OF(frames))];
    struct buf script = from_hex(frame.given);
    size_t size = script.data[script.size - 1];
    uint8_t *hash = buf_extend(&script, size);
    rng_fill(rng, hash, size);
    memset(hash, 0, rng_below(rng, 3));
    ck_assert(hex_read(frame.wanted, strlen(frame.wanted), &script));
    return script;
}

START_TEST(an_address_pays_its_script_and_a_typo_is_named)
{
    struct rng rng = {.key = {1, 2}};
    for (int i = 0; i < 3000; i++) {
        const struct network *network = network_at(rng_below(&rng, 5));
        struct buf script = random_script(&rng);
        struct buf parsed = {0};
        char address[ADDRESS_TEXT_SIZE];
        struct error error;
        ck_assert(address_show(buf_span(&script), network, address));
        ck_assert(address_read(text_of(address), network, &parsed, &error));
        ck_assert(span_equal(buf_span(&parsed), buf_span(&script)));
        char *victim = &address[strlen(address) - 1 - rng_below(&rng, 10)];
        *victim = *victim == 'q' ? 'p' : 'q';
        struct item_list list = {0};
        ck_assert(!item_list_add(&list, address, NULL, network, &error));
        ck_assert_msg(strstr(error.text, address) && strstr(error.text, "checksum"), "%s",
                      error.text);
        buf_clear(&script);
        buf_clear(&parsed);
    }
}
END_TEST

START_TEST(valid_keys_and_addresses)
{
    json_t *vectors = data_json("key-io-valid.json");
    ck_assert_uint_gt(json_array_size(vectors), 50);
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const char *text = NULL;
        const char *hex = NULL;
        const char *chain = NULL;
        int is_secret = 0;
        ck_assert_int_eq(json_unpack(json_array_get(vectors, i), "[ss{sssb}]", &text, &hex, "chain",
                                     &chain, "isPrivkey", &is_secret),
                         0);
        const struct network *network =
            network_named(strcmp(chain, "test") == 0 ? "testnet3" : chain);
        struct buf script = {0};
        struct error error;
        char shown[ADDRESS_TEXT_SIZE];
        ck_assert(secret_free(text, &error) == !is_secret);
        ck_assert(address_read(text_of(text), network, &script, &error) == !is_secret);
        if (!is_secret) {
            assert_bytes(buf_span(&script), hex);
            ck_assert(address_show(buf_span(&script), network, shown));
            ck_assert_str_eq(shown, text);
        }
        buf_clear(&script);
    }
    json_decref(vectors);
}
END_TEST

START_TEST(invalid_addresses)
{
    json_t *vectors = data_json("key-io-invalid.json");
    ck_assert_uint_gt(json_array_size(vectors), 50);
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const char *text = json_string_value(json_array_get(json_array_get(vectors, i), 0));
        for (size_t n = 0; network_at(n); n++) {
            struct buf script = {0};
            struct error error;
            ck_assert_msg(!address_read(text_of(text), network_at(n), &script, &error), "took %s",
                          text);
            ck_assert_uint_eq(script.size, 0);
        }
    }
    json_decref(vectors);
}
END_TEST

// NOLINTNEXTLINE(misc-no-recursion): the vectors' trees are two deep
static struct hash tree_root(const json_t *tree)
{
    if (json_is_array(tree)) {
        struct hash left = tree_root(json_array_get(tree, 0));
        struct hash right = tree_root(json_array_get(tree, 1));
        return taproot_branch(&left, &right);
    }
    struct buf script = from_hex(json_string_value(json_object_get(tree, "script")));
    struct hash leaf = taproot_leaf(
        (uint8_t)json_integer_value(json_object_get(tree, "leafVersion")), buf_span(&script));
    buf_clear(&script);
    return leaf;
}

START_TEST(bip341_outputs)
{
    json_t *file = data_json("bip341-wallet-vectors.json");
    json_t *vectors = json_object_get(file, "scriptPubKey");
    ck_assert_uint_eq(json_array_size(vectors), 7);
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const char *key = "";
        const char *hex = "";
        const char *address = "";
        json_t *tree = NULL;
        ck_assert_int_eq(json_unpack(json_array_get(vectors, i), "{s{ssso}s{ssss}}", "given",
                                     "internalPubkey", &key, "scriptTree", &tree, "expected",
                                     "scriptPubKey", &hex, "bip350Address", &address),
                         0);
        struct buf bytes = from_hex(key);
        struct point point;
        ck_assert(point_read(buf_span(&bytes), &point));
        struct hash root = json_is_null(tree) ? (struct hash){0} : tree_root(tree);
        bytes.size = 0;
        struct tweak output = taproot_tweak(&point, json_is_null(tree) ? NULL : &root);
        tweaks_apply(&output, 1);
        taproot_put_output(&bytes, &output.point);
        assert_bytes(buf_span(&bytes), hex);
        char shown[ADDRESS_TEXT_SIZE];
        ck_assert(address_show(buf_span(&bytes), network_named("main"), shown));
        ck_assert_str_eq(shown, address);
        buf_clear(&bytes);
    }
    json_decref(file);
}
END_TEST

void add_address_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "address");
    tcase_add_test(tests, an_address_pays_its_script_and_a_typo_is_named);
    tests = new_data_case(suite, "address vectors");
    if (!tests)
        return;
    tcase_add_test(tests, valid_keys_and_addresses);
    tcase_add_test(tests, invalid_addresses);
    tcase_add_test(tests, bip341_outputs);
}
