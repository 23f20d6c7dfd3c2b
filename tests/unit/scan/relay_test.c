#include "../../../src/relay/recent.h"
#include "unit/unit.h"

static struct tx numbered(uint32_t number, struct buf *inputs)
{
    struct tx tx = {.input_count = 1};
    memcpy(tx.txid.b, &number, sizeof number);
    inputs->size = 0;
    buf_put(inputs, tx.txid.b, HASH_SIZE);
    buf_put_u32(inputs, 7);
    buf_put_u8(inputs, 0);
    buf_put_u32(inputs, 0);
    tx.inputs = buf_span(inputs);
    return tx;
}

START_TEST(the_last_transactions_are_remembered_and_older_ones_are_not)
{
    struct rng rng = {{1, 2}, 0};
    struct recent recent;
    struct buf bytes = {0};
    struct span inputs;
    recent_init(&recent, &rng);
    for (uint32_t number = 0; number <= 40000; number++) {
        struct tx tx = numbered(number, &bytes);
        recent_add(&recent, &tx, number % 2 == 0);
    }
    struct tx tx = numbered(19999, &bytes);
    ck_assert(!recent_find(&recent, &tx.txid, &inputs));
    for (uint32_t number = 20000; number <= 40000; number += 625) {
        tx = numbered(number, &bytes);
        ck_assert(recent_find(&recent, &tx.txid, &inputs));
        ck_assert(span_equal(inputs, span_of(bytes.data, number % 2 ? 0 : OUTPOINT_SIZE)));
    }
    recent_clear(&recent);
    ck_assert(!recent_find(&recent, &tx.txid, &inputs));
    tx = numbered(30000, &bytes);
    ck_assert(!recent_find(&recent, &tx.txid, &inputs));
    buf_clear(&bytes);
}
END_TEST

void add_cases(Suite *suite)
{
    tcase_add_test(new_case(suite, "recent"),
                   the_last_transactions_are_remembered_and_older_ones_are_not);
}
