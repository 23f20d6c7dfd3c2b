#include "bitcoin_test.h"

#define INPUT                                                          \
    "1111111111111111111111111111111111111111111111111111111111111111" \
    "0000000000ffffffff"
#define NOTHING "000000000000000000"
#define ONE_SAT "010000000000000000"
#define ALL_COINS "0040075af075070000"

static const struct {
    const char *fault, *hex;
} bodies[] = {
    {NULL, "01" INPUT "02" ALL_COINS NOTHING},
    {NULL, "000102" INPUT INPUT "01" NOTHING "000100"},
    {"no inputs", "0000"},
    {"no inputs behind a marker", "00010001" NOTHING},
    {"no outputs", "01" INPUT "00"},
    {"an amount too large", "01" INPUT "010140075af075070000"},
    {"a negative amount", "01" INPUT "02" ONE_SAT "ffffffffffffffff00"},
    {"a sum too large", "01" INPUT "02" ALL_COINS ONE_SAT},
    {"empty witnesses", "000102" INPUT INPUT "01" NOTHING "0000"},
    {"an unknown flag", "000301" INPUT "01" NOTHING "0100"},
    {"a padded count", "fd0100" INPUT "01" NOTHING},
    {"a huge count", "feffffffff" INPUT "01" NOTHING},
    {"a huge stack", "000101" INPUT "01" NOTHING "ffffffffffffffffff"},
};

START_TEST(only_well_formed_transactions_are_read)
{
    char *hex = xformat("02000000%s00000000", bodies[_i].hex);
    struct buf bytes = from_hex(hex);
    struct reader r = reader_of(buf_span(&bytes));
    struct tx tx;
    bool sound = !bodies[_i].fault;
    ck_assert_msg(tx_read(&r, &tx) == sound, "misjudged: %s", sound ? hex : bodies[_i].fault);
    ck_assert(r.failed == !sound);
    buf_clear(&bytes);
    free(hex);
}
END_TEST

START_TEST(a_witness_changes_neither_txid_nor_fields)
{
    struct outpoint spent = outpoint_of(&(struct hash){{0xab}}, UINT32_MAX);
    struct buf plain = simple_tx(spent, "51", "0014", "");
    struct buf witnessed = simple_tx(spent, "51", "0014", "020001aa");
    struct tx tx = parsed_tx(_i ? &witnessed : &plain);
    struct hash txid = hash256(buf_span(&plain));
    ck_assert(hash_equal(&tx.txid, &txid) && !tx_is_coinbase(&tx));
    assert_hex(tx.witnesses, _i ? "020001aa" : "");
    struct buf stripped = {0};
    tx_put_stripped(&stripped, &tx);
    ck_assert(span_equal(buf_span(&stripped), buf_span(&plain)));
    ck_assert_uint_eq(tx_stripped_size(&tx), plain.size);

    struct reader r = reader_of(tx.inputs);
    struct tx_input input;
    ck_assert(tx_next_input(&r, &input) && reader_finished(&r));
    assert_hex(input.script, "51");
    struct outpoint_text shown = outpoint_show(input.outpoint);
    ck_assert_str_eq(shown.text,
                     "00000000000000000000000000000000000000000000000000000000000000ab:4294967295");
    r = reader_of(tx.outputs);
    struct tx_output output;
    ck_assert(tx_next_output(&r, &output) && reader_finished(&r) && output.sats == 1000);
    assert_hex(output.script, "0014");
    buf_clear(&stripped);
    buf_clear(&witnessed);
    buf_clear(&plain);
}
END_TEST

START_TEST(short_and_long_bytes_fail)
{
    struct buf bytes = simple_tx((struct outpoint){{1}}, "51", "0014", _i ? "020001aa" : "");
    size_t whole = bytes.size;
    buf_put_u8(&bytes, 0);
    struct tx tx;
    for (size_t size = 0; size <= bytes.size; size++)
        ck_assert(tx_parse(span_of(bytes.data, size), &tx) == (size == whole));
    ck_assert(!tx_parse((struct span){0}, &tx));
    buf_clear(&bytes);
}
END_TEST

void add_tx_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "transactions");
    tcase_add_loop_test(tests, only_well_formed_transactions_are_read, 0, COUNT_OF(bodies));
    tcase_add_loop_test(tests, a_witness_changes_neither_txid_nor_fields, 0, 2);
    tcase_add_loop_test(tests, short_and_long_bytes_fail, 0, 2);
}
