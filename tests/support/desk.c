#include "desk.h"

#include "spv/address/address.h"
#include "spv/engine/control.h"

#include <stdio.h>
#include <stdlib.h>

enum { REGTEST_BITS = 0x207fffff };

static void insist(bool holds, const char *cause)
{
    if (holds)
        return;
    fprintf(stderr, "desk: %s\n", cause);
    abort();
}

static void *keep(struct desk *desk, void *memory)
{
    ARRAY_PUSH(&desk->kept, memory);
    return memory;
}

static struct header header_on(struct hash parent, struct hash root, int64_t stamp)
{
    struct header header = {{4}};
    memcpy(header.b + 4, parent.b, HASH_SIZE);
    memcpy(header.b + 36, root.b, HASH_SIZE);
    save_u32(header.b + 68, (uint32_t)stamp);
    save_u32(header.b + 72, REGTEST_BITS);
    for (uint32_t nonce = 1; header_hash(&header).b[HASH_SIZE - 1] >= 0x7f; nonce++)
        save_u32(header.b + 76, nonce);
    return header;
}

static void make_secret(void *context, void *out, size_t size)
{
    rng_fill(&((struct desk *)context)->secrets, out, size);
}

static void start(struct desk *desk)
{
    struct error error;
    struct header base = header_on((struct hash){0}, (struct hash){0}, DESK_START / 2);
    struct engine_config config = {.network = network_named("regtest"),
                                   .has_checkpoint = true,
                                   .checkpoint_hash = header_hash(&base),
                                   .quorum = 1,
                                   .fp_rate = 0.0001,
                                   .confirmations = DESK_CONFIRMATIONS,
                                   .gap_limit = DESK_GAP,
                                   .secret = {++desk->serial, 0}};
    desk->engine =
        engine_create(&config, desk->store, &(struct host){desk, .make_secret = make_secret},
                      (struct moment){1, desk->now}, &error);
    insist(desk->engine, error.text);
    if (!desk->is_deaf)
        desk_listen(desk, true);
    if (!desk->engine->chain.started)
        chain_add_root(&desk->engine->chain, &base);
}

void desk_open(struct desk *desk, const char *path)
{
    struct error error;
    *desk = (struct desk){store_open(path, "regtest", &error), .now = DESK_START};
    insist(desk->store, error.text);
    desk->wallet = descriptor_parse(DESK_WALLET, network_named("regtest"), &error);
    start(desk);
    desk_commit(desk);
}

void desk_close(struct desk *desk)
{
    engine_destroy(desk->engine);
    store_close(desk->store);
    descriptor_destroy(desk->wallet);
    while (desk->kept.count > 0)
        free(desk->kept.at[--desk->kept.count]);
    free(desk->kept.at);
}

void desk_crash(struct desk *desk)
{
    engine_destroy(desk->engine);
    store_rollback(desk->store);
    start(desk);
}

void desk_listen(struct desk *desk, bool listens)
{
    struct till *till = &desk->engine->till;
    desk->is_deaf = !listens;
    if (listens)
        gaps_close(&till->gaps, desk->now, till->has_reservations);
    else
        gaps_open(&till->gaps, desk->now);
}

void desk_commit(struct desk *desk)
{
    insist(engine_commit(desk->engine), engine_failure(desk->engine));
}

void desk_wait(struct desk *desk, int64_t seconds)
{
    desk->now += seconds;
    int64_t ms = desk->engine->env.now.ms + 1000 * MAX_OF(seconds, 0);
    engine_set_clock(desk->engine, (struct moment){ms, desk->now});
}

void desk_catch_up(struct desk *desk)
{
    struct engine *engine = desk->engine;
    size_t cursor = 0;
    for (struct cohort *cohort; (cohort = watchlist_next_cohort(&engine->list, &cursor));) {
        cohort->row.next = chain_height(&engine->chain) + 1;
        cohort->changed = true;
    }
    do {
        engine->env.wake_ms = INT64_MAX;
        invoices_step(engine, &(struct scan_status){.tip_scanned = true, .caught_up = true});
    } while (engine->env.wake_ms <= engine->env.now.ms);
    desk_commit(desk);
}

const struct item *desk_item(struct desk *desk, const char *text, const char *label)
{
    struct item_list items = {0};
    struct error error;
    insist(item_list_add(&items, text, label, desk->engine->env.network, &error), error.text);
    struct item *item = keep(desk, xmemdup(items.at, sizeof *item));
    item->text = text;
    item->label = label;
    item->key = keep(desk, xmemdup(item->key, item->key_size));
    item_list_clear(&items);
    return item;
}

static void watch(struct desk *desk, const char *text, const char *label, int64_t until)
{
    struct item_list items = {0};
    struct error error;
    insist(item_list_add(&items, text, label, desk->engine->env.network, &error) &&
               engine_watch(desk->engine, &items, (struct since){0}, until, &error),
           error.text);
    item_list_clear(&items);
}

void desk_watch(struct desk *desk, const char *text, const char *label)
{
    watch(desk, text, label, 0);
}

void desk_watch_until(struct desk *desk, const char *text, int64_t until)
{
    watch(desk, text, NULL, until);
}

const char *desk_address(struct desk *desk, uint32_t branch, uint32_t index)
{
    struct buf script = {0};
    char *address = keep(desk, xmalloc(ADDRESS_TEXT_SIZE));
    descriptor_script(desk->wallet, branch, index, &script);
    address_show(buf_span(&script), desk->engine->env.network, address);
    buf_clear(&script);
    return address;
}

struct tx desk_tx(struct desk *desk, const struct outpoint *inputs, size_t input_count,
                  const struct desk_output *outputs, size_t output_count)
{
    struct buf raw = {0};
    struct error error;
    buf_put_u32(&raw, 2);
    buf_put_compact(&raw, input_count);
    for (size_t i = 0; i < input_count; i++) {
        buf_put(&raw, inputs[i].b, OUTPOINT_SIZE);
        buf_put_compact(&raw, 0);
        buf_put_u32(&raw, 0);
    }
    buf_put_compact(&raw, output_count);
    for (size_t i = 0; i < output_count; i++) {
        struct buf script = {0};
        if (outputs[i].address)
            insist(address_read(text_of(outputs[i].address), desk->engine->env.network, &script,
                                &error),
                   error.text);
        buf_put_u64(&raw, (uint64_t)outputs[i].sats);
        buf_put_sized(&raw, buf_span(&script));
        buf_clear(&script);
    }
    buf_put_u32(&raw, (uint32_t)++desk->serial);
    struct tx tx;
    insist(tx_parse(span_of(keep(desk, raw.data), raw.size), &tx), "a malformed transaction");
    return tx;
}

struct tx desk_pay(struct desk *desk, struct outpoint from, const char *address, int64_t sats)
{
    return desk_tx(desk, &from, 1, &(struct desk_output){address, sats}, 1);
}

struct tx desk_reward(struct desk *desk, const char *address, int64_t sats)
{
    return desk_pay(desk, outpoint_of(&(struct hash){0}, UINT32_MAX), address, sats);
}

struct outpoint desk_coin(struct desk *desk)
{
    desk->serial++;
    struct hash txid = sha256(span_of(&desk->serial, sizeof desk->serial));
    return outpoint_of(&txid, 0);
}

void desk_relay(struct desk *desk, const struct tx *tx)
{
    ledger_take_relayed(&desk->engine->ledger, tx, 1, 1);
}

static void ignore_match(void *context, size_t tx, const struct match *match)
{
    (void)context, (void)tx, (void)match;
}

static void ignore_coin(void *context, uint32_t item, const struct coin *coin, bool is_new)
{
    (void)context, (void)item, (void)coin, (void)is_new;
}

int64_t desk_mine(struct desk *desk, const struct tx *txs, size_t count, int64_t stamp)
{
    struct engine *engine = desk->engine;
    struct hash *txids = xcalloc(count + 1, sizeof *txids);
    for (size_t i = 0; i < count; i++)
        txids[i] = txs[i].txid;
    struct merkle_tree tree;
    merkle_tree_init(&tree, txids, (uint32_t)MAX_OF(count, 1));
    struct proven_block block = {chain_height(&engine->chain) + 1,
                                 .at_tip = true,
                                 .tx_count = (uint32_t)count,
                                 .txs = txs,
                                 .count = count,
                                 .tree = &tree};
    for (;; stamp++) {
        block.header = header_on(engine->chain.tip.block.hash, tree.root, stamp);
        block.hash = header_hash(&block.header);
        if (chain_extend(&engine->chain, &block.header, &block.hash, stamp) == HEADER_VALID)
            break;
    }
    ledger_widen(&engine->ledger, &block);
    const struct block_observer observer = {.matched = ignore_match, .coin_found = ignore_coin};
    for (struct block_progress progress = {0};
         !ledger_take_block(&engine->ledger, &block, &observer, &progress);)
        ;
    while (!ledger_settle(&engine->ledger, block.height + 1 - DESK_CONFIRMATIONS))
        ;
    merkle_tree_clear(&tree);
    free(txids);
    return stamp;
}

void desk_rewind(struct desk *desk, uint32_t blocks)
{
    struct engine *engine = desk->engine;
    uint32_t fork = chain_height(&engine->chain) - blocks;
    struct chain_end end = chain_end_at(&engine->chain, fork);
    chain_switch(&engine->chain, fork, NULL, &end);
    watchlist_undo(&engine->list, fork);
    ledger_undo(&engine->ledger, fork);
}
