#include "spv/base/show.h"
#include "spv/deliver/signature.h"
#include "unit/unit.h"

START_TEST(the_signature_is_that_of_openssl_dgst)
{
    ck_assert_str_eq(
        signature_of(span_of_text("a shared key"), "f-7", 1798740000, "{\"id\":7}").text,
        "v1,BNQLGIjubs9QbwW13gR1i827azx9mSMZey0mCIT75E8=");
}
END_TEST

static const char *const SECRETS[][2] = {
    {"whsec_a2V5cw==", "keys"},
    {"whsec_a2V5cw", "keys"},
    {"whsec_a2V5cyE=\n", "keys!"},
    {"\xef\xbb\xbf whsec_a2V5\r\n\r\n", "key"},
    {"whsec_a2V5\na2V5\n", "keykey"},
    {"a2V5", NULL},
    {"whsec_", NULL},
    {"whsec_a2V5c", NULL},
    {"whsec_a2V5!a2V", NULL},
    {"whsec_a2V5\nwhsec_a2V5", NULL},
    {"whsec_a2V5cw==a2V5", NULL},
    {"", NULL},
};

START_TEST(a_secret_is_read_as_saved_or_refused_unquoted)
{
    struct buf key = {0};
    struct error error = {""};
    const char *wanted = SECRETS[_i][1];
    ck_assert_int_eq(secret_parse(span_of_text(SECRETS[_i][0]), &key, &error), wanted != NULL);
    ck_assert(span_equal(buf_span(&key), span_of_text(wanted ? wanted : "")));
    ck_assert_ptr_null(strstr(error.text, "a2V5"));
    buf_clear(&key);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *signing = new_case(suite, "signature");
    tcase_add_test(signing, the_signature_is_that_of_openssl_dgst);
    tcase_add_loop_test(signing, a_secret_is_read_as_saved_or_refused_unquoted, 0,
                        COUNT_OF(SECRETS));
}
