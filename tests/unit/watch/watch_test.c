#include "watch_test.h"

#include "spv/base/hex.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct store *store;
struct watchlist list;
struct ledger ledger;
int64_t now;

static ARRAY_OF(void *) kept;
static int64_t events_read;

static void *keep(void *memory)
{
    ARRAY_PUSH(&kept, memory);
    return memory;
}

static void load(uint32_t gap_limit)
{
    struct error error;
    struct rng rng = {{1, 2}, 0};
    const struct network *network = network_named("regtest");
    ck_assert_msg(watchlist_init(&list, store, network, gap_limit, &rng, NULL, &error), "%s",
                  error.text);
    ledger_init(&ledger, &list, (struct journal){store, network, &now}, &rng);
}

static void unload(void)
{
    watchlist_save(&list);
    ck_assert_msg(store_commit(store), "%s", store_failure(store));
    ledger_clear(&ledger);
    watchlist_clear(&list);
}

void restart(uint32_t gap_limit)
{
    unload();
    load(gap_limit);
}

static void open_store(const char *path, uint32_t gap_limit)
{
    struct error error;
    store = store_open(path, "regtest", &error);
    ck_assert_msg(store, "%s", error.text);
    events_read = 0;
    load(gap_limit);
}

void reopen(const char *path, uint32_t gap_limit)
{
    unload();
    store_close(store);
    open_store(path, gap_limit);
}

static void set_up(void)
{
    now = START_TIME;
    open_store(":memory:", GAP);
}

static void tear_down(void)
{
    unload();
    store_close(store);
    while (kept.count > 0)
        free(kept.at[--kept.count]);
}

TCase *new_watch_case(Suite *suite, const char *name)
{
    TCase *tests = new_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

uint32_t watch_since(const char *text, const char *label, struct since since)
{
    struct item_list items = {0};
    struct error error;
    ck_assert_msg(item_list_add(&items, text, label, list.network, &error), "%s", error.text);
    store_note_addition(store, (uint32_t)list.items.count, now, TIP);
    uint32_t id = watchlist_draft(&list, &items.at[0], NO_WALLET,
                                  &(struct watch_order){.origin = ITEM_REQUESTED});
    watchlist_turn_on(&list, id, &items.at[0],
                      &(struct watch_order){.origin = ITEM_REQUESTED, .since = since});
    item_list_clear(&items);
    return id;
}

uint32_t watch(const char *text)
{
    return watch_since(text, NULL, (struct since){0});
}

void unwatch(uint32_t id)
{
    watchlist_withdraw(&list, id, ITEM_REQUESTED);
}

static void put_script(struct buf *out, const char *hex)
{
    struct buf script = from_hex(hex ? hex : "");
    buf_put_sized(out, buf_span(&script));
    buf_clear(&script);
}

struct tx build(struct draft draft)
{
    struct buf raw = {0};
    buf_put_u32(&raw, 2);
    if (draft.witness)
        buf_put(&raw, "\0\1", 2);
    buf_put_compact(&raw, draft.more_inputs + 1);
    for (uint32_t i = 0; i <= draft.more_inputs; i++) {
        buf_put(&raw, draft.from.b, HASH_SIZE);
        buf_put_u32(&raw, load_u32(draft.from.b + HASH_SIZE) + i);
        put_script(&raw, draft.unlock);
        buf_put_u32(&raw, 0);
    }
    buf_put_compact(&raw, draft.padding ? 2 : 1);
    buf_put_u64(&raw, (uint64_t)draft.sats);
    put_script(&raw, draft.to);
    if (draft.padding) {
        buf_put_u64(&raw, 0);
        buf_put_compact(&raw, draft.padding);
        memset(buf_extend(&raw, draft.padding), 0x6a, draft.padding);
    }
    if (draft.witness) {
        buf_put_compact(&raw, 1);
        put_script(&raw, draft.witness);
    }
    buf_put_u32(&raw, 0);
    struct tx tx;
    ck_assert(tx_parse(span_of(keep(raw.data), raw.size), &tx));
    return tx;
}

struct tx pay(struct outpoint from, const char *to, int64_t sats)
{
    return build((struct draft){from, .to = to, .sats = sats});
}

struct tx reward(uint32_t number, const char *to, int64_t sats)
{
    char unlock[16];
    snprintf(unlock, sizeof unlock, "04%08x", number);
    return build((struct draft){outpoint_of(&(struct hash){{0}}, UINT32_MAX), .unlock = unlock,
                                .to = to, .sats = sats});
}

struct outpoint outside(uint32_t number)
{
    struct outpoint outpoint = {{0xee}};
    save_u32(outpoint.b + 1, number);
    return outpoint;
}

struct outpoint coin_of(struct tx tx)
{
    return outpoint_of(&tx.txid, 0);
}

const char *derived(uint32_t index)
{
    struct error error;
    struct buf script = {0};
    struct descriptor *descriptor = descriptor_parse(WALLET, list.network, &error);
    ck_assert(descriptor_script(descriptor, 0, index, &script));
    descriptor_destroy(descriptor);
    char *hex = keep(hex_string(buf_span(&script)));
    buf_clear(&script);
    return hex;
}

static void on_match(void *context, size_t tx, const struct match *match)
{
    (void)context, (void)tx, (void)match;
}

static void on_coin(void *context, uint32_t item, const struct coin *coin, bool is_new)
{
    (void)item, (void)is_new;
    ck_assert_uint_eq(coin->height, *(uint32_t *)context);
}

struct proven_block block_of(uint32_t height, const struct tx *txs, uint32_t count)
{
    struct hash *txids = keep(xcalloc(count, sizeof *txids));
    for (uint32_t i = 0; i < count; i++)
        txids[i] = txs[i].txid;
    struct merkle_tree *tree = keep(xmalloc(sizeof *tree));
    merkle_tree_init(tree, txids, count);
    keep(tree->nodes);
    struct proven_block block = {height, .tx_count = count, .txs = txs, .count = count,
                                 .tree = tree};
    save_u32(block.hash.b, height);
    memcpy(block.header.b + 36, tree->root.b, HASH_SIZE);
    save_u32(block.header.b + 68, START_TIME);
    return block;
}

void take(const struct proven_block *block)
{
    uint32_t height = block->height;
    ledger_widen(&ledger, block);
    const struct block_observer observer = {&height, .matched = on_match, .coin_found = on_coin};
    for (struct block_progress progress = {0};
         !ledger_take_block(&ledger, block, &observer, &progress);)
        ;
}

void mine(uint32_t height, const struct tx *txs, uint32_t count)
{
    struct proven_block block = block_of(height, txs, count);
    take(&block);
}

enum relay_outcome relay(struct tx tx)
{
    return ledger_take_relayed(&ledger, &tx, PEER, 1);
}

const char *next_events(void)
{
    ck_assert_msg(store_commit(store), "%s", store_failure(store));
    struct buf story = {0};
    while (events_read < store_last_event(store)) {
        json_t *event = json_loads(keep(store_event(store, ++events_read)), 0, NULL);
        ck_assert_int_eq(json_integer_value(json_object_get(event, "id")), events_read);
        char *word = keep(xformat("%s%s/%zu", story.size ? " " : "",
                                  json_string_value(json_object_get(event, "event")),
                                  json_array_size(json_object_get(event, "matches"))));
        buf_put(&story, word, strlen(word));
        json_decref(event);
    }
    buf_put_u8(&story, 0);
    return keep(story.data);
}

const char *event_without_uid(int64_t id)
{
    char *json = keep(store_event(store, id));
    char *uid = strstr(json, "\"uid\":");
    const char *rest = strchr(uid, ',') + 1;
    memmove(uid, rest, strlen(rest) + 1);
    return json;
}

static const char *with_quotes(char *text)
{
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

void expect_in_event(int back, const char *part)
{
    ck_assert(store_commit(store));
    const char *json = event_without_uid(store_last_event(store) - back);
    ck_assert_msg(strstr(json, with_quotes(keep(xstrdup(part)))), "no %s in %.900s", part, json);
}

void expect_last_event(const char *format, ...)
{
    char expected[2000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    ck_assert(store_commit(store));
    ck_assert_str_eq(event_without_uid(store_last_event(store)), with_quotes(expected));
}

int64_t balance(uint32_t item)
{
    return item == NO_ITEM ? ledger.mined_sats : ledger_holding(&ledger, item).mined_sats;
}

struct tally {
    uint32_t item;
    int64_t sats;
    uint64_t last; /* the kind and place of the last match that counted */
};

static void add_change(void *context, const struct match_row *match)
{
    struct tally *tally = context;
    uint64_t place = (uint64_t)match->kind << 32 | match->n;
    if (match->sats == NOT_KNOWN || place == tally->last ||
        (tally->item != NO_ITEM && tally->item != match->item))
        return;
    tally->last = place;
    tally->sats += match->kind == MATCH_RECEIVE ? match->sats : -match->sats;
}

int64_t pending_sats(uint32_t item)
{
    struct tally tally = {.item = item};
    struct tx_row row;
    for (int64_t id = 1; store_load_tx(store, id, &row); id++, tally.last = 0)
        if (row.state == TX_SEEN)
            store_each_match(store, id, add_change, &tally);
    return tally.sats;
}

void add_cases(Suite *suite)
{
    add_matcher_cases(suite);
    add_watchlist_cases(suite);
    add_reloading_cases(suite);
    add_ledger_cases(suite);
    add_mempool_cases(suite);
    add_coin_cases(suite);
    add_following_cases(suite);
    add_wallet_cases(suite);
    add_format_cases(suite);
}
