#include "bitcoin_test.h"

#include "spv/bitcoin/work.h"

#include <openssl/bn.h>

static void assert_number(struct u256 got, const char *hex)
{
    struct u256 expected;
    ck_assert(u256_parse(hex, &expected));
    ck_assert_mem_eq(&got, &expected, sizeof got);
}

START_TEST(bits_decode_and_encode)
{
    static const struct {
        uint32_t bits, canonical;
        const char *target;
    } cases[] = {
        {0x01123456, 0x01120000, "12"},
        {0x02008000, 0x02008000, "80"},
        {0x02123456, 0x02123400, "1234"},
        {0x04123456, 0x04123456, "12345600"},
        {0x05009234, 0x05009234, "92340000"},
        {0x06000001, 0x04010000, "1000000"},
        {0x1d00ffff, 0x1d00ffff, "ffff0000000000000000000000000000000000000000000000000000"},
        {0x220000ff, 0x2100ff00,
         "ff00000000000000000000000000000000000000000000000000000000000000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct u256 target;
        ck_assert(target_decode(cases[i].bits, &target));
        assert_number(target, cases[i].target);
        ck_assert_uint_eq(target_encode(&target), cases[i].canonical);
    }
    ck_assert_uint_eq(target_encode(&(struct u256){0}), 0);
}
END_TEST

START_TEST(zero_negative_and_overflowing_bits_fail)
{
    const uint32_t cases[] = {0,          0x1d000000, 0x00123456, 0x01003456, 0x04923456,
                              0x1d800001, 0x21010000, 0x22000100, 0x23000001, 0xff123456};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct u256 target;
        ck_assert_msg(!target_decode(cases[i], &target), "%08x", cases[i]);
        assert_number(work_of(cases[i]), "0");
    }
}
END_TEST

START_TEST(only_hex_of_up_to_64_digits_parses)
{
    struct u256 number;
    ck_assert(!u256_parse("", &number));
    ck_assert(!u256_parse("12g", &number));
    ck_assert(
        !u256_parse("10000000000000000000000000000000000000000000000000000000000000000", &number));
    ck_assert(u256_parse("aB00000001", &number));
    ck_assert(number.limb[0] == 1 && number.limb[1] == 0xab);
}
END_TEST

static BIGNUM *to_bignum(struct u256 number)
{
    uint8_t bytes[32];
    u256_save(&number, bytes);
    return BN_lebin2bn(bytes, sizeof bytes, NULL);
}

/* Frees `expected`, which counts as the greatest number if it is too large. */
static void assert_bignum(struct u256 got, BIGNUM *expected)
{
    uint8_t bytes[32];
    if (BN_bn2lebinpad(expected, bytes, sizeof bytes) < 0)
        memset(bytes, 0xff, sizeof bytes);
    struct u256 number = u256_load(bytes);
    ck_assert_mem_eq(&got, &number, sizeof got);
    BN_free(expected);
}

START_TEST(arithmetic_agrees_with_openssl)
{
    struct rng rng = {.key = {1, 2}};
    BN_CTX *context = BN_CTX_new();
    for (uint32_t i = 0; i < 900; i++) {
        uint32_t bits = (3 + i % 30) << 24 | (1 + (uint32_t)rng_below(&rng, 0x7fffff));
        struct u256 target;
        ck_assert(target_decode(bits, &target));

        BIGNUM *divisor = to_bignum(target);
        BIGNUM *work = BN_new();
        ck_assert(BN_add_word(divisor, 1) && BN_set_bit(work, 256) &&
                  BN_div(work, NULL, work, divisor, context));
        BN_free(divisor);
        assert_bignum(work_of(bits), work);

        uint32_t seconds = (uint32_t)rng_below(&rng, 4838400);
        BIGNUM *scaled = to_bignum(target);
        BN_mul_word(scaled, seconds);
        BN_div_word(scaled, 1209600);
        assert_bignum(target_scale(&target, seconds, 1209600), scaled);
    }
    BN_CTX_free(context);
}
END_TEST

START_TEST(carries_and_borrows_cross_limbs)
{
    const struct u256 one = {{1}};
    struct u256 number = {{UINT32_MAX, UINT32_MAX, 5}};
    const struct u256 before = number;
    u256_add(&number, &one);
    assert_number(number, "60000000000000000");
    ck_assert(u256_compare(&number, &before) > 0 && u256_compare(&before, &number) < 0);
    u256_subtract(&number, &one);
    ck_assert_int_eq(u256_compare(&number, &before), 0);
}
END_TEST

void add_work_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "work");
    tcase_add_test(tests, bits_decode_and_encode);
    tcase_add_test(tests, zero_negative_and_overflowing_bits_fail);
    tcase_add_test(tests, only_hex_of_up_to_64_digits_parses);
    tcase_add_test(tests, arithmetic_agrees_with_openssl);
    tcase_add_test(tests, carries_and_borrows_cross_limbs);
}
