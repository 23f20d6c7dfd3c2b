/* What the engine tells of its wallets, items and transactions. */
#include "books_test.h"

#include "spv/engine/control.h"
#include "spv/engine/report.h"
#include "spv/watch/json_text.h"
#include "support/unwatch.h"

#define ACCOUNT(branch) "pkh(" DESK_KEY "/" branch "/*)"

static uint32_t named(const char *name)
{
    return engine_wallet_named(desk.engine, name);
}

static json_t *closed(struct buf *text, uint8_t bracket)
{
    buf_put_u8(text, bracket);
    json_t *value = kept(json_loadb((const char *)text->data, text->size, 0, NULL));
    buf_clear(text);
    return value;
}

static json_t *details_of(const char *wallet)
{
    struct buf text = {0};
    text_open(&text, NULL, '{');
    engine_put_wallet_details(desk.engine, named(wallet), &text);
    return closed(&text, '}');
}

static json_t *listed(struct list_query query)
{
    struct buf text = {0};
    text_open(&text, NULL, '[');
    while (engine_list_some(desk.engine, &query, &text))
        continue;
    return closed(&text, ']');
}

static void unwatch(const char *text)
{
    struct item item = *desk_item(&desk, text, NULL);
    ck_assert(engine_unwatch(desk.engine, &(struct item_list){&item, 1, NULL}, &refusal.error));
}

static json_t *told_of(struct tx tx, uint32_t wallet)
{
    return kept(engine_transaction(desk.engine, &tx.txid, wallet, &refusal.error));
}

START_TEST(a_wallet_is_as_far_as_its_slowest_item)
{
    const char *const keys = "items unwatched configured scanned_to gap_limit can_invoice";
    skip(3);
    EXPECT(details_of("till"), keys, "1 false false 3 20 true");
    const json_t *addresses = json_object_get(details_of("till"), "addresses");
    EXPECT(addresses, "branch", "wpkh/0");
    EXPECT(addresses, "address", receive(0));
    desk_watch(&desk, ACCOUNT("2"), "till");
    EXPECT(details_of("till"), "items scanned_to up_to_date", "2 0 false");
    ck_assert_uint_eq(json_array_size(json_object_get(details_of("till"), "addresses")), 2);
    unwatch(DESK_WALLET);
    unwatch(ACCOUNT("2"));
    EXPECT(details_of("till"), keys, "0 true false 0 0 false");
    EXPECT(details_of("till"), "addresses", "[]");
}
END_TEST

START_TEST(wallets_are_gone_through_in_the_order_of_their_making)
{
    desk_watch(&desk, ACCOUNT("2"), "jar");
    desk_watch(&desk, ACCOUNT("3"), "jar");
    desk_watch(&desk, "script:51", NULL);
    ck_assert_uint_eq(engine_next_wallet(desk.engine, NO_WALLET), named("till"));
    ck_assert_str_eq(
        engine_wallet_name(desk.engine, engine_next_wallet(desk.engine, named("till"))), "jar");
    ck_assert_uint_eq(engine_next_wallet(desk.engine, named("jar")), NO_WALLET);
    ck_assert_uint_eq(engine_count_watches(desk.engine, named("jar")), 2);
    ck_assert_uint_eq(engine_count_watches(desk.engine, NO_WALLET), 4);
}
END_TEST

START_TEST(a_listing_has_the_items_that_are_asked_for)
{
    desk_watch_until(&desk, "script:51", DESK_START + 86400);
    desk_watch(&desk, ACCOUNT("2"), "jar");
    ADDRESS(.wallet = "till");
    ADDRESS(.wallet = "till");
    MINE(pay(receive(0), 500));
    EXPECT(listed((struct list_query){0}), "wallet label since until scanned can_invoice gap_limit",
           "till till 0 - 1 true 20; - - 0 2027-01-16T08:00:00Z 1 - -; jar jar 0 - 1 true 20");
    EXPECT(json_object_get(json_array_get(listed((struct list_query){0}), 0), "branches"),
           "name first last used handed_out gap_limit", "wpkh/0 0 6 0 1 20; wpkh/1 0 4 - - 20");
    EXPECT(listed((struct list_query){.wallets_only = true}), "label", "till; jar");
    EXPECT(listed((struct list_query){.loose_only = true}), "watch", "script:51");
    EXPECT(listed((struct list_query){.wallet = named("jar")}), "label", "jar");
    struct list_query page = {.limit = 1};
    const struct item *first = desk_item(&desk, DESK_WALLET, NULL);
    ck_assert(engine_list_after(desk.engine, first, &page, &refusal.error));
    EXPECT(listed(page), "watch", "script:51");
    page.wallet = named("jar");
    ck_assert(!engine_list_after(desk.engine, first, &page, &refusal.error));
    unwatch(DESK_WALLET);
    unwatch("script:51");
    EXPECT(listed((struct list_query){0}), "label", "jar");
    EXPECT(listed((struct list_query){.has_details = true}), "label unwatched scanned_to",
           "till true 0; jar false 1");
}
END_TEST

START_TEST(a_transaction_names_its_block_and_its_rivals)
{
    const char *const keys = "state height confirmations coinbase";
    desk_watch(&desk, ACCOUNT("2"), "jar");
    struct tx first = relay(pay(receive(0), 500));
    struct tx bump = desk_pay(&desk, first_input(first), receive(0), 400);
    EXPECT(told_of(first, NO_WALLET), keys, "seen - 0 false");
    EXPECT(told_of(first, NO_WALLET), "time block replaced_by replaces",
           "2027-01-15T08:00:00Z - - []");
    MINE(bump);
    struct hash block = desk.engine->chain.tip.block.hash;
    skip(2);
    const json_t *winner = told_of(bump, named("till"));
    EXPECT(winner, "height confirmations", "1 3");
    ck_assert_str_eq(text_in(winner, "txid"), hash_show(&bump.txid).text);
    ck_assert_str_eq(text_in(winner, "block"), hash_show(&block).text);
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(winner, "replaces"), 0)),
                     hash_show(&first.txid).text);
    EXPECT(json_object_get(winner, "matches"), "sats", "400");
    EXPECT(told_of(first, NO_WALLET), keys, "replaced - 0 false");
    ck_assert_str_eq(text_in(told_of(first, NO_WALLET), "replaced_by"), hash_show(&bump.txid).text);
    ck_assert(!told_of(bump, named("jar")) && strstr(refusal.error.text, "never been reported"));
    ck_assert(!engine_proof(desk.engine, &first.txid, NO_WALLET, &refusal.error) &&
              strstr(refusal.error.text, "not a confirmed match"));
}
END_TEST

START_TEST(a_proof_holds_while_its_block_is_in_the_chain)
{
    struct tx tx = pay(receive(0), 500);
    skip(1);
    MINE(pay(NULL, 1), tx, pay(NULL, 2));
    skip(2);
    const json_t *given = kept(engine_proof(desk.engine, &tx.txid, NO_WALLET, &refusal.error));
    struct buf proof = from_hex(text_in(given, "proof"));
    const json_t *verdict = kept(engine_verify(desk.engine, buf_span(&proof), &refusal.error));
    EXPECT(verdict, "height confirmations", "2 3");
    ck_assert_str_eq(text_in(verdict, "block"), text_in(given, "block"));
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(verdict, "txids"), 0)),
                     hash_show(&tx.txid).text);
    ck_assert(!engine_verify(desk.engine, span_of(proof.data, proof.size - 1), &refusal.error) &&
              strstr(refusal.error.text, "malformed"));
    desk_rewind(&desk, 3);
    ck_assert(!engine_verify(desk.engine, buf_span(&proof), &refusal.error) &&
              strstr(refusal.error.text, "not among the best chain"));
    buf_clear(&proof);
}
END_TEST

START_TEST(the_digest_of_the_inputs_holds_until_a_configured_item_changes)
{
    const struct hash digest = {{1}}, other = {{2}};
    struct item item = *desk_item(&desk, "script:51", NULL);
    ck_assert(engine_configure(desk.engine, &(struct item_list){&item, 1, NULL}, (struct since){0},
                               &refusal.error));
    ck_assert(!engine_has_inputs(desk.engine, &digest));
    ck_assert(engine_note_inputs(desk.engine, &digest, &refusal.error));
    desk_crash(&desk);
    ck_assert(engine_relabel(desk.engine, desk_item(&desk, DESK_WALLET, NULL), NO_WALLET, "a",
                             &refusal.error));
    ck_assert(engine_has_inputs(desk.engine, &digest) && !engine_has_inputs(desk.engine, &other));
    ck_assert(engine_relabel(desk.engine, &item, NO_WALLET, "b", &refusal.error));
    ck_assert(!engine_has_inputs(desk.engine, &digest));
}
END_TEST

void add_report_cases(Suite *suite)
{
    TCase *tests = new_shop_case(suite, "reports");
    tcase_add_test(tests, a_wallet_is_as_far_as_its_slowest_item);
    tcase_add_test(tests, wallets_are_gone_through_in_the_order_of_their_making);
    tcase_add_test(tests, a_listing_has_the_items_that_are_asked_for);
    tcase_add_test(tests, a_transaction_names_its_block_and_its_rivals);
    tcase_add_test(tests, a_proof_holds_while_its_block_is_in_the_chain);
    tcase_add_test(tests, the_digest_of_the_inputs_holds_until_a_configured_item_changes);
}
