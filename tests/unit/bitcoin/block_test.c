#include "bitcoin_test.h"

#include "spv/base/hex.h"
#include "spv/bitcoin/block.h"

#define ZEROES "0000000000000000000000000000000000000000000000000000000000000000"
#define TAG "6a24aa21a9ed"

enum { MOST_TXS = 4 };

/* The honest block is "CAb". Upper case has a witness and lower case has none.
 * C: the coinbase, which commits to the witnesses of "CAb"; n: one that commits to nothing;
 * X: A with another witness; Y, Z: C with a short reserved value, and with a second item. */
static struct buf tx_named(char name, const char *commitment)
{
    struct outpoint none = outpoint_of(&(struct hash){0}, UINT32_MAX);
    switch (name) {
    case 'C':
        return simple_tx(none, "5151", commitment, "0120" ZEROES);
    case 'c':
        return simple_tx(none, "5151", commitment, "");
    case 'Y':
        return simple_tx(none, "5151", commitment, "010100");
    case 'Z':
        return simple_tx(none, "5151", commitment, "0220" ZEROES "00");
    case 'n':
        return simple_tx(none, "5151", "51", "");
    case 'A':
        return simple_tx((struct outpoint){{'a'}}, "", "51", "0101aa");
    case 'X':
        return simple_tx((struct outpoint){{'a'}}, "", "51", "0101bb");
    default:
        return simple_tx((struct outpoint){{(uint8_t)name}}, "", "51", "");
    }
}

static char *commitment_script(void)
{
    struct hash wtxids[3] = {0};
    for (size_t i = 1; i < COUNT_OF(wtxids); i++) {
        struct buf tx = tx_named("CAb"[i], NULL);
        wtxids[i] = hash256(buf_span(&tx));
        buf_clear(&tx);
    }
    struct hash root = forge_merkle_root(wtxids, COUNT_OF(wtxids));
    struct hash commitment = hash256_pair(&root, &(struct hash){0});
    char hex[HASH_TEXT_SIZE];
    hex_write(span_of(commitment.b, HASH_SIZE), hex);
    return xformat(TAG "%sff", hex);
}

/* A block of the named transactions, under a header with their root. */
static struct buf block_named(const char *names)
{
    char *commitment = commitment_script();
    uint32_t count = (uint32_t)strlen(names);
    struct hash txids[MOST_TXS];
    struct buf bytes = {0};
    buf_extend(&bytes, HEADER_SIZE);
    buf_put_compact(&bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        struct buf tx = tx_named(names[i], commitment);
        txids[i] = parsed_tx(&tx).txid;
        buf_put(&bytes, tx.data, tx.size);
        buf_clear(&tx);
    }
    struct header header = header_with_root(forge_merkle_root(txids, count));
    memcpy(bytes.data, header.b, HEADER_SIZE);
    free(commitment);
    return bytes;
}

static void assert_fault(struct span bytes, bool segwit_active, const char *expected)
{
    struct block block;
    const char *fault = block_read(bytes, &block);
    if (!fault) {
        fault = block_witness_fault(&block, segwit_active);
        block_clear(&block);
    }
    ck_assert_pstr_eq(fault, expected);
}

static const struct {
    const char *txs;
    bool segwit_active;
    const char *fault;
} blocks[] = {
    {"CAb", true, NULL},
    {"nab", true, NULL},
    {"cab", false, NULL},
    {"cab", true, "a missing or malformed coinbase witness"},
    {"YAb", true, "a missing or malformed coinbase witness"},
    {"ZAb", true, "a missing or malformed coinbase witness"},
    {"Cab", true, "a wrong witness commitment"},
    {"CXb", true, "a wrong witness commitment"},
    {"nAb", true, "a witness that nothing commits to"},
    {"CAb", false, "a witness that nothing commits to"},
    {"CAbb", true, "repeated transactions"},
    {"ab", true, "no coinbase"},
    {"nac", true, "a second coinbase"},
};

START_TEST(each_forgery_is_named)
{
    struct buf bytes = block_named(blocks[_i].txs);
    assert_fault(buf_span(&bytes), blocks[_i].segwit_active, blocks[_i].fault);
    buf_clear(&bytes);
}
END_TEST

START_TEST(damage_is_named)
{
    struct buf bytes = block_named("CAb");
    size_t size = bytes.size;
    buf_put_u8(&bytes, 0);
    assert_fault(buf_span(&bytes), true, "bytes after its last transaction");
    assert_fault(span_of(bytes.data, size - 1), true, "a malformed transaction");
    assert_fault(span_of(bytes.data, HEADER_SIZE + 100), true,
                 "an impossible number of transactions");
    assert_fault((struct span){0}, true, "an impossible number of transactions");
    bytes.data[size - 1] ^= 1;
    assert_fault(span_of(bytes.data, size), true, "a wrong merkle root");
    buf_clear(&bytes);
}
END_TEST

START_TEST(only_the_last_commitment_counts)
{
    const struct hash zero = {0};
    struct hash right = hash256_pair(&zero, &zero);
    struct buf coinbase = from_hex("02000000000101" ZEROES "ffffffff025151ffffffff02");
    for (int output = 0; output < 2; output++) {
        buf_put_u64(&coinbase, 0);
        buf_put(&coinbase, "\x26\x6a\x24\xaa\x21\xa9\xed", 7);
        buf_put(&coinbase, output == _i ? &right : &zero, HASH_SIZE);
    }
    buf_put_u8(&coinbase, 1);
    buf_put_sized(&coinbase, span_of(&zero, HASH_SIZE));
    buf_put_u32(&coinbase, 0);
    struct header header = header_with_root(parsed_tx(&coinbase).txid);
    struct buf bytes = {0};
    buf_put(&bytes, header.b, HEADER_SIZE);
    buf_put_u8(&bytes, 1);
    buf_put(&bytes, coinbase.data, coinbase.size);
    assert_fault(buf_span(&bytes), true, _i == 1 ? NULL : "a wrong witness commitment");
    buf_clear(&bytes);
    buf_clear(&coinbase);
}
END_TEST

static const struct {
    const char *name;
    size_t blocks;
    bool segwit_active;
} files[] = {
    {"main-blocks-1-255.bin", 255, false},
    {"main-block-830000.bin", 1, true},
    {"main-blocks-831328-831335.bin", 8, true},
};

START_TEST(real_blocks_pass_unless_stripped)
{
    struct buf file = data_read(files[_i].name);
    size_t count = 0;
    for (struct reader r = reader_of(buf_span(&file)); r.left > 0; count++) {
        const uint8_t *start = read_span(&r, HEADER_SIZE).data;
        uint64_t tx_count = read_compact(&r);
        struct buf stripped = {0};
        buf_put(&stripped, start, (size_t)(r.next - start));
        for (struct tx tx; tx_count > 0 && tx_read(&r, &tx); tx_count--)
            tx_put_stripped(&stripped, &tx);
        bool active = files[_i].segwit_active;
        assert_fault(span_of(start, (size_t)(r.next - start)), active, NULL);
        assert_fault(buf_span(&stripped), active,
                     active ? "a missing or malformed coinbase witness" : NULL);
        buf_clear(&stripped);
    }
    ck_assert_uint_eq(count, files[_i].blocks);
    buf_clear(&file);
}
END_TEST

void add_block_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "blocks");
    tcase_add_loop_test(tests, each_forgery_is_named, 0, COUNT_OF(blocks));
    tcase_add_test(tests, damage_is_named);
    tcase_add_loop_test(tests, only_the_last_commitment_counts, 0, 2);
    tests = new_data_case(suite, "mainnet blocks");
    if (tests)
        tcase_add_loop_test(tests, real_blocks_pass_unless_stripped, 0, COUNT_OF(files));
}
