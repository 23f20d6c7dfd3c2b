/* The ledger's confirmed half. */
#include "ledger_parts.h"

#include "spv/watch/wallet.h"

#include <stdlib.h>

struct coin *watch_coin(struct ledger *ledger, const struct outpoint *outpoint, uint32_t height)
{
    size_t before = ledger->coins.count;
    struct coin *coin = map_put(&ledger->coins, outpoint);
    if (ledger->coins.count > before)
        coin->serial = ledger->list->coverage.outpoints++;
    coin->height = height;
    return coin;
}

static void load_coin(void *context, const struct outpoint *outpoint, uint32_t height)
{
    watch_coin(context, outpoint, height);
}

void ledger_init(struct ledger *ledger, struct watchlist *list, struct journal journal,
                 struct rng *rng)
{
    *ledger = (struct ledger){.list = list, .journal = journal, .forgiven_time = *journal.unix_now};
    map_init(&ledger->coins, OUTPOINT_SIZE, sizeof(struct coin), rng_key(rng));
    store_each_coin(list->store, load_coin, ledger);
    pending_set_init(&ledger->pending, list->store, rng);
}

void ledger_clear(struct ledger *ledger)
{
    map_clear(&ledger->coins);
    pending_set_clear(&ledger->pending);
    match_list_clear(&ledger->found);
}

static void collect_match(void *context, const struct match_row *match)
{
    stored_matches *matches = context;
    ARRAY_PUSH(matches, *match);
}

stored_matches load_matches(const struct ledger *ledger, const struct tx_row *tx)
{
    stored_matches matches = {0};
    store_each_match(ledger->list->store, tx, 0, collect_match, &matches);
    return matches;
}

struct tx_row row_for(struct ledger *ledger, const struct tx *tx)
{
    struct tx_row row = {.txid = tx->txid, .coinbase = tx_is_coinbase(tx), .height = NO_HEIGHT};
    if (!store_find_tx(ledger->list->store, &tx->txid, &row)) {
        struct buf raw = {0};
        tx_put_stripped(&raw, tx);
        store_add_tx(ledger->list->store, &row, buf_span(&raw));
        buf_clear(&raw);
    }
    return row;
}

bool store_found(struct ledger *ledger, const struct tx_row *row)
{
    bool any_new = false;
    for (size_t i = 0; i < ledger->found.matches.count; i++)
        any_new |= store_add_match(ledger->list->store, row->id, &ledger->found.matches.at[i].row);
    return any_new;
}

bool widen_for_found(struct ledger *ledger, bool mined, struct window_motion *motion)
{
    bool moved = false;
    for (size_t i = 0; i < ledger->found.matches.count; i++) {
        const struct match *match = &ledger->found.matches.at[i];
        if (match->row.kind != MATCH_RECEIVE || match->row.position == NOT_KNOWN)
            continue;
        struct wallet *wallet = watchlist_wallet(ledger->list, match->row.item);
        uint32_t step = wallet_note_use(ledger->list, wallet, match->branch,
                                        (uint32_t)match->row.position, mined);
        if (step == 0)
            continue;
        const struct wallet_branch *branch = &wallet->branches[match->branch];
        motion->step = MAX_OF(motion->step, step);
        motion->spares = MIN_OF(motion->spares, branch->derived - branch->row.watched);
        moved = true;
    }
    return moved;
}

static struct match_scope scope_of(const struct ledger *ledger, const struct proven_block *block)
{
    return (struct match_scope){ledger->list, &ledger->coins, block->height, block->at_tip};
}

struct window_motion ledger_widen(struct ledger *ledger, const struct proven_block *block)
{
    struct match_scope scope = scope_of(ledger, block);
    struct window_motion motion = {0, UINT32_MAX};
    for (bool moved = ledger->list->on_of_kind[ITEM_DESCRIPTOR] > 0; moved;) {
        moved = false;
        for (size_t i = 0; i < block->count; i++) {
            match_tx(&scope, &block->txs[i], &ledger->found);
            moved |= widen_for_found(ledger, true, &motion);
        }
    }
    return motion;
}

/* So that a slow peer's copy of a beaten transaction is not taken for a payment. */
static void note_inputs_spent(struct ledger *ledger, const struct tx *tx, uint32_t height)
{
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; !tx_is_coinbase(tx) && tx_next_input(&inputs, &input);)
        store_add_spent(ledger->list->store, input.outpoint, height);
}

/* Returns the transaction's position in the block. */
static uint32_t save_proof(struct ledger *ledger, const struct tx_row *row,
                           const struct proven_block *block, size_t index)
{
    struct merkle_path path;
    if (block->paths)
        path = *block->paths[index];
    else
        merkle_tree_path(block->tree, (uint32_t)index, &path);
    struct buf proof = {0};
    merkle_put_single(&proof, &block->header, block->tx_count, &path);
    store_save_proof(ledger->list->store, row->id, buf_span(&proof));
    buf_clear(&proof);
    return path.position;
}

static void place_in_block(struct ledger *ledger, struct tx_row *row,
                           const struct proven_block *block, size_t index)
{
    row->position = save_proof(ledger, row, block, index);
    row->height = block->height;
    row->time = header_time(&block->header);
    row->block = block->hash;
    note_inputs_spent(ledger, &block->txs[index], block->height);
}

static void note_presence(void *context, const struct match_row *match)
{
    (void)match;
    *(bool *)context = true;
}

static void spend_coin(struct ledger *ledger, const struct match_row *spend,
                       const struct block_observer *observer)
{
    struct store *store = ledger->list->store;
    const struct coin *coin = map_get(&ledger->coins, &spend->outpoint);
    store_set_coin_spent(store, &spend->outpoint, spend->item, true);
    bool others_hold_it = false;
    store_each_coin_at(store, &spend->outpoint, note_presence, &others_hold_it);
    if (coin && !others_hold_it) {
        observer->coin_spent(observer->context, coin);
        map_remove(&ledger->coins, &spend->outpoint);
    }
}

/* Goes by the stored matches, which include those of items that have been taken off since. */
static void move_coins(struct ledger *ledger, const struct tx_row *row,
                       const struct block_observer *observer)
{
    stored_matches matches = load_matches(ledger, row);
    for (size_t i = 0; i < matches.count; i++) {
        const struct match_row *match = &matches.at[i];
        bool is_new = !tx_state_is_mined(match->told);
        if (match->kind == MATCH_RECEIVE && match->told != TX_SEEN && is_new)
            recheck_spenders(ledger, &match->outpoint);
        if (match->kind == MATCH_RECEIVE && !match->spent)
            observer->coin_found(observer->context, match->item,
                                 watch_coin(ledger, &match->outpoint, row->height), is_new);
        else if (match->kind == MATCH_SPEND && is_new)
            spend_coin(ledger, match, observer);
    }
    free(matches.at);
}

static void confirm(struct ledger *ledger, const struct proven_block *block, size_t index,
                    const struct block_observer *observer)
{
    struct tx_row row = row_for(ledger, &block->txs[index]);
    bool was_mined = tx_state_is_mined(row.state);
    if (was_mined && row.height != block->height)
        return; /* two early coinbases repeat a txid (BIP30) */
    bool is_news = store_found(ledger, &row) || !was_mined;
    if (!was_mined)
        place_in_block(ledger, &row, block, index);
    else if (block->corroborated)
        save_proof(ledger, &row, block, index);
    move_coins(ledger, &row, observer);
    if (is_news) {
        row.state = TX_CONFIRMED;
        store_save_tx(ledger->list->store, &row);
        journal_tx(&ledger->journal, &row, false, NULL);
    }
}

size_t ledger_take_block(struct ledger *ledger, const struct proven_block *block,
                         const struct block_observer *observer)
{
    struct match_scope scope = scope_of(ledger, block);
    size_t pending_before = ledger->pending.by_txid.count;
    size_t unwanted = 0;
    for (size_t i = 0; i < block->count; i++) {
        const struct tx *tx = &block->txs[i];
        bool conflicted = replace_conflicts(ledger, tx, block->height);
        if (conflicted)
            note_inputs_spent(ledger, tx, block->height);
        match_tx(&scope, tx, &ledger->found);
        for (size_t m = 0; m < ledger->found.matches.count; m++)
            observer->matched(observer->context, i, &ledger->found.matches.at[m]);
        struct pending *followed = pending_find(&ledger->pending, &tx->txid);
        if (ledger->found.matches.count > 0 || (followed && followed->row.reported))
            confirm(ledger, block, i, observer);
        else
            unwanted += !conflicted && !followed;
        if (followed)
            pending_drop(&ledger->pending, followed);
    }
    if (ledger->pending.by_txid.count < pending_before)
        pending_prune(&ledger->pending);
    return unwanted;
}

void ledger_settle(struct ledger *ledger, uint32_t height)
{
    for (struct tx_row row; store_lowest_tx(ledger->list->store, TX_CONFIRMED, height, &row);) {
        row.state = TX_SETTLED;
        store_save_tx(ledger->list->store, &row);
        journal_tx(&ledger->journal, &row, false, NULL);
    }
}

static void unspend_coin(struct ledger *ledger, const struct match_row *spend)
{
    struct store *store = ledger->list->store;
    struct hash txid = hash_load(spend->outpoint.b);
    struct tx_row parent;
    if (store_set_coin_spent(store, &spend->outpoint, spend->item, false) &&
        store_find_tx(store, &txid, &parent))
        watch_coin(ledger, &spend->outpoint, parent.height);
}

static void unconfirm(struct ledger *ledger, struct tx_row *row)
{
    row->state = TX_REORGED;
    journal_tx(&ledger->journal, row, true, NULL);
    stored_matches matches = load_matches(ledger, row);
    for (size_t i = 0; i < matches.count; i++)
        if (matches.at[i].kind == MATCH_SPEND)
            unspend_coin(ledger, &matches.at[i]);
        else if (matches.at[i].kind == MATCH_RECEIVE)
            watch_coin(ledger, &matches.at[i].outpoint, NO_HEIGHT);
    free(matches.at);
}

/* The highest transaction above `fork` that is mined, or replaced by one that is. */
static bool highest_above(struct store *store, uint32_t fork, struct tx_row *highest)
{
    static const enum tx_state states[] = {TX_CONFIRMED, TX_SETTLED, TX_REPLACED};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        struct tx_row row;
        if (store_highest_tx(store, states[i], fork + 1, &row) &&
            (!found || row.height > highest->height ||
             (row.height == highest->height && row.position > highest->position))) {
            *highest = row;
            found = true;
        }
    }
    return found;
}

void ledger_undo(struct ledger *ledger, uint32_t fork)
{
    ARRAY_OF(struct hash) undone = {0};
    for (struct tx_row row; highest_above(ledger->list->store, fork, &row);) {
        if (row.state != TX_REPLACED)
            unconfirm(ledger, &row);
        row.height = NO_HEIGHT;
        row.position = 0;
        store_save_tx(ledger->list->store, &row);
        if (!row.coinbase)
            ARRAY_PUSH(&undone, row.txid);
    }
    /* Parents first, which is the order in which they will be told of. */
    while (undone.count > 0)
        follow_again(ledger, &undone.at[--undone.count]);
    free(undone.at);
    store_drop_spent_after(ledger->list->store, fork);
}
