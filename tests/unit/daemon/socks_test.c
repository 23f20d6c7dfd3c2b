#include "unit/unit.h"

#include "spv/daemon/socks.h"

#define GREETING "05020002"
#define REQUEST        \
    "05010003"         \
    "07312e322e332e34" \
    "208d"

static const struct endpoint TARGET = {ENDPOINT_IPV4, "1.2.3.4", 8333};

/* Feeds the answers one byte at a time, and returns how many bytes were left over. */
static size_t converse(struct socks *socks, const char *answers, struct buf *sent)
{
    struct buf bytes = from_hex(answers);
    size_t taken = 0;
    socks_start(socks, &TARGET, sent);
    for (size_t end = 1; end <= bytes.size; end++)
        taken += socks_advance(socks, span_of(bytes.data + taken, end - taken), sent);
    size_t left = bytes.size - taken;
    buf_clear(&bytes);
    return left;
}

static const char *const OPENINGS[] = {
    "0500"
    "05000001"
    "00000000"
    "0000"
    "f9be",
    "0500"
    "05000004"
    "00000000000000000000000000000000"
    "0000"
    "f9be",
    "0500"
    "05000003"
    "03616263"
    "0000"
    "f9be",
};

START_TEST(a_reply_ends_where_its_address_type_says)
{
    struct socks socks;
    struct buf sent = {0};
    struct buf expected = from_hex(GREETING REQUEST);
    ck_assert_uint_eq(converse(&socks, OPENINGS[_i], &sent), 2);
    ck_assert_int_eq(socks.stage, SOCKS_OPEN);
    ck_assert(span_equal(buf_span(&sent), buf_span(&expected)));
    buf_clear(&sent);
    buf_clear(&expected);
}
END_TEST

START_TEST(each_login_is_new)
{
    struct socks socks;
    struct buf first = {0};
    struct buf second = {0};
    converse(&socks, "05020100", &first);
    converse(&socks, "05020100", &second);
    ck_assert_int_eq(socks.stage, SOCKS_REPLY);
    ck_assert(first.size == second.size && !span_equal(buf_span(&first), buf_span(&second)));
    buf_clear(&first);
    buf_clear(&second);
}
END_TEST

static const char *const REFUSALS[][2] = {
    {"48545450", "SOCKS5"},  {"05ff", "kind of login"},      {"05020101", "password"},
    {"05000505", "refused"}, {"050005f0", "not be reached"}, {"050005000009", "SOCKS5"},
};

START_TEST(refusals_are_explained)
{
    struct socks socks;
    struct buf sent = {0};
    converse(&socks, REFUSALS[_i][0], &sent);
    ck_assert_int_eq(socks.stage, SOCKS_FAILED);
    ck_assert_msg(strstr(socks.failure, REFUSALS[_i][1]), "%s", socks.failure);
    buf_clear(&sent);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "socks");
    tcase_add_loop_test(tests, a_reply_ends_where_its_address_type_says, 0, COUNT_OF(OPENINGS));
    tcase_add_test(tests, each_login_is_new);
    tcase_add_loop_test(tests, refusals_are_explained, 0, COUNT_OF(REFUSALS));
}
