#include "bitcoin_test.h"

#include "spv/base/hex.h"

json_t *data_json(const char *name)
{
    char *path = data_path(name);
    json_t *json = json_load_file(path, 0, NULL);
    ck_assert_msg(json, "cannot read %s", path);
    free(path);
    return json;
}

void assert_hex(struct span bytes, const char *expected)
{
    char *hex = hex_string(bytes);
    ck_assert_str_eq(hex, expected);
    free(hex);
}

struct header header_with_root(struct hash root)
{
    struct header header = {0};
    memcpy(header.b + 36, root.b, HASH_SIZE);
    return header;
}

static void put_hex(struct buf *out, const char *hex)
{
    ck_assert(hex_read(hex, strlen(hex), out));
}

struct buf simple_tx(struct outpoint spent, const char *input_script, const char *output_script,
                     const char *stack)
{
    struct buf tx = from_hex(*stack ? "02000000000101" : "0200000001");
    buf_put(&tx, spent.b, OUTPOINT_SIZE);
    buf_put_compact(&tx, strlen(input_script) / 2);
    put_hex(&tx, input_script);
    put_hex(&tx, "ffffffff01e803000000000000");
    buf_put_compact(&tx, strlen(output_script) / 2);
    put_hex(&tx, output_script);
    put_hex(&tx, stack);
    buf_put_u32(&tx, 0);
    return tx;
}

struct tx parsed_tx(const struct buf *bytes)
{
    struct tx tx;
    ck_assert(tx_parse(buf_span(bytes), &tx));
    return tx;
}

void add_cases(Suite *suite)
{
    add_hash_cases(suite);
    add_work_cases(suite);
    add_network_cases(suite);
    add_script_cases(suite);
    add_tx_cases(suite);
    add_merkle_cases(suite);
    add_block_cases(suite);
    add_bloom_cases(suite);
    add_gcs_cases(suite);
}
