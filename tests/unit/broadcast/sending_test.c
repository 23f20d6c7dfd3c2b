#include "sending_test.h"

#include "spv/address/address.h"

struct desk desk;
struct error refusal;

static void put_input(struct buf *raw, const struct draft_input *input)
{
    struct buf script = from_hex(input->script ? input->script : "");
    buf_put(raw, &input->coin, OUTPOINT_SIZE);
    buf_put_sized(raw, buf_span(&script));
    buf_put_u32(raw, input->sequence);
    buf_clear(&script);
}

struct tx make(struct draft draft)
{
    const struct draft_input *inputs[] = {&draft.in, &draft.second};
    size_t count = memcmp(&draft.second.coin, &(struct outpoint){0}, OUTPOINT_SIZE) ? 2 : 1;
    bool has_witness = !draft.in.is_bare || (count > 1 && !draft.second.is_bare);
    struct buf raw = {0};
    struct buf script = {0};
    if (draft.pays_us)
        address_read(text_of(desk_address(&desk, 1, 0)), network_named("regtest"), &script,
                     &refusal);
    for (size_t i = 0; i < draft.padding; i++)
        buf_put_u8(&script, 0);
    buf_put_u32(&raw, draft.version ? draft.version : 2);
    buf_put(&raw, "\0\1", has_witness ? 2 : 0);
    buf_put_compact(&raw, count);
    for (size_t i = 0; i < count; i++)
        put_input(&raw, inputs[i]);
    buf_put_compact(&raw, 1);
    buf_put_u64(&raw, (uint64_t)(draft.sats ? draft.sats : USUAL_SATS));
    buf_put_sized(&raw, buf_span(&script));
    for (size_t i = 0; has_witness && i < count; i++)
        buf_put(&raw, inputs[i]->is_bare ? "\0" : "\1\1s", inputs[i]->is_bare ? 1 : 3);
    buf_put_u32(&raw, draft.lock_time);
    buf_clear(&script);
    ARRAY_PUSH(&desk.kept, raw.data);
    struct tx tx;
    ck_assert(tx_parse(buf_span(&raw), &tx));
    return tx;
}

struct outpoint output_of(struct tx tx)
{
    return outpoint_of(&tx.txid, 0);
}

void mine(struct tx tx)
{
    desk_wait(&desk, 600);
    desk_mine(&desk, &tx, 1, desk.now);
    desk_commit(&desk);
}

struct outpoint own_coin(void)
{
    struct tx tx = desk_pay(&desk, desk_coin(&desk), desk_address(&desk, 0, 0), COIN);
    mine(tx);
    return output_of(tx);
}

static void set_up(void)
{
    desk_open(&desk, ":memory:");
    desk_watch(&desk, DESK_WALLET, "till");
    desk_catch_up(&desk);
}

static void tear_down(void)
{
    desk_close(&desk);
}

TCase *new_sending_case(Suite *suite, const char *name)
{
    TCase *tests = new_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void add_cases(Suite *suite)
{
    add_outbox_cases(suite);
    add_reading_cases(suite);
    add_vet_cases(suite);
}
