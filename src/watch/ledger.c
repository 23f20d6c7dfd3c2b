/* The ledger's confirmed half. */
#include "coins.h"
#include "losers.h"
#include "unconfirmed.h"

#include "spv/chain/rules.h"
#include "spv/store/accounts.h"
#include "spv/store/events.h"
#include "spv/watch/starts.h"

#include <stdlib.h>

enum { SLICE_MATCHES = 300 }; /* with their commit and delivery, 20 to 40 ms */

void ledger_init(struct ledger *ledger, struct watchlist *list, struct journal journal,
                 struct rng *rng)
{
    *ledger = (struct ledger){.list = list,
                              .journal = journal,
                              .forgiven_time = *journal.unix_now,
                              .slice_matches = SLICE_MATCHES};
    map_init(&ledger->coins, OUTPOINT_SIZE, sizeof(struct coin), rng_key(rng));
    map_init(&ledger->holdings, sizeof(uint32_t), sizeof(struct holding), ledger->coins.secret);
    coins_load(ledger);
    pending_set_init(&ledger->pending, list->store, rng);
}

void ledger_clear(struct ledger *ledger)
{
    map_clear(&ledger->coins);
    map_clear(&ledger->holdings);
    free(ledger->wallet_sats.at);
    pending_set_clear(&ledger->pending);
    match_list_clear(&ledger->found);
    match_list_clear(&ledger->replaced);
    buf_clear(&ledger->line);
}

/* So that a slow peer's copy of a beaten transaction is not taken for a payment. No mempool lags
 * so far as to need it for old blocks. */
static void note_inputs_spent(struct ledger *ledger, const struct tx *tx, uint32_t height)
{
    enum { MOST_LAG = 12 };
    if (height + MOST_LAG < ledger->settled_end)
        return;
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input input; !tx_is_coinbase(tx) && tx_next_input(&inputs, &input);)
        store_add_spent(ledger->list->store, input.outpoint, height);
}

static void place_in_block(struct record *record, const struct proven_block *block, size_t index)
{
    struct merkle_path path;
    if (block->paths)
        path = *block->paths[index];
    else
        merkle_tree_path(block->tree, (uint32_t)index, &path);
    merkle_put_single(&record->proof, &block->header, block->tx_count, &path);
    record->row.position = path.position;
    record->row.height = block->height;
    record->row.time = header_time(&block->header);
    record->row.block = block->hash;
    note_inputs_spent(record->ledger, &block->txs[index], block->height);
}

/* Goes by the stored matches, which include those of items that have been taken off since. */
static void move_coins(const struct record *record, const struct block_observer *observer)
{
    struct ledger *ledger = record->ledger;
    coins_recount(record);
    for (size_t i = 0; i < record->entries.count; i++) {
        const struct match_row *match = &record->entries.at[i].row;
        bool is_new = !tx_state_is_mined(match->told);
        if (match->kind == MATCH_RECEIVE && match->told != TX_SEEN && is_new)
            recheck_spenders(ledger, &match->outpoint);
        if (match->kind == MATCH_RECEIVE && !match->spent)
            observer->coin_found(observer->context, match->item,
                                 map_get(&ledger->coins, &match->outpoint), is_new);
        else if (match->kind == MATCH_SPEND && is_new)
            coins_spend(ledger, match, true);
    }
}

/* Whether the payment comes before the moment that its item was said to be unused until. */
static bool belies_its_start(const struct record *record, struct entry *entry)
{
    const struct ledger *ledger = record->ledger;
    const struct tx_row *tx = &record->row;
    unsigned flags = ledger->list->items.at[entry->row.item].state.flags;
    if (entry->row.kind != MATCH_RECEIVE || !(flags & ITEM_WHOLE_LIFE))
        return false;
    if (flags & ITEM_SAID_UNUSED)
        return mined_before_item(entry_item(record, entry), tx->height, tx->time,
                                 *ledger->journal.unix_now);
    return tx->time + MAX_FUTURE_SECONDS < watchlist_dates(ledger->list, entry->row.item).since;
}

static void check_starts(struct record *record)
{
    struct ledger *ledger = record->ledger;
    for (size_t i = 0; i < record->entries.count; i++) {
        struct entry *entry = &record->entries.at[i];
        if (!belies_its_start(record, entry))
            continue;
        watchlist_set_flags(ledger->list, entry->row.item, ITEM_WHOLE_LIFE | ITEM_SAID_UNUSED,
                            false);
        journal_warn(&ledger->journal, "earlier_coins_unknown",
                     "%.600s was said to be unused, but block %u had paid it: coins from before "
                     "the scan's start, and their spends, are not seen",
                     entry_item(record, entry)->text, record->row.height);
        store_note_warning_subject(ledger->list->store, entry->row.item);
    }
}

static void settle(struct record *record)
{
    record->row.state = TX_SETTLED;
    record_tell(record, false, NULL);
}

static void confirm(struct record *record, const struct proven_block *block, size_t index,
                    const struct block_observer *observer)
{
    struct ledger *ledger = record->ledger;
    bool was_mined = tx_state_is_mined(record->row.state);
    if (was_mined && record->row.height != block->height)
        return; /* two early coinbases repeat a txid (BIP30) */
    if (was_mined && record_count_new(record) == 0) {
        move_coins(record, observer);
        return;
    }
    if (was_mined)
        store_load_tx_bytes(ledger->list->store, record->row.id, NULL, &record->proof);
    else
        place_in_block(record, block, index);
    record_add_found(record);
    record_arrived_by(record, record->row.time);
    record->row.state = TX_CONFIRMED;
    move_coins(record, observer);
    check_starts(record);
    for (size_t i = 0; i < record->entries.count; i++)
        ledger->change_is_tested &= !record->entries.at[i].row.stray;
    record_tell(record, false, NULL);
    if (block->height < ledger->settled_end)
        settle(record);
}

/* Returns the work that it was, in matches. */
static size_t take_tx(struct ledger *ledger, const struct proven_block *block,
                      const struct block_observer *observer, struct block_progress *progress)
{
    const size_t index = progress->next++;
    const struct tx *tx = &block->txs[index];
    bool conflicted = replace_and_match(ledger, tx, block->height, block->at_tip);
    const size_t work = ledger->found.matches.count + ledger->replaced.matches.count;
    if (conflicted)
        note_inputs_spent(ledger, tx, block->height);
    for (size_t m = 0; m < ledger->found.matches.count; m++)
        observer->matched(observer->context, index, &ledger->found.matches.at[m]);
    struct pending *followed = pending_find(&ledger->pending, &tx->txid);
    if (ledger->found.matches.count > 0 || (followed && followed->row.reported)) {
        struct record record;
        record_open_tx(&record, ledger, tx);
        confirm(&record, block, index, observer);
        record_close(&record);
    } else {
        progress->unwanted += !conflicted && !followed;
    }
    test_starts_by_inputs(ledger, tx, block->height);
    if (ledger->onlooker.mined)
        ledger->onlooker.mined(ledger->onlooker.context, tx, block->height);
    if (followed)
        pending_drop(&ledger->pending, followed);
    return work;
}

bool ledger_take_block(struct ledger *ledger, const struct proven_block *block,
                       const struct block_observer *observer, struct block_progress *progress)
{
    size_t pending_before = ledger->pending.by_txid.count;
    int64_t sats_before = ledger->mined_sats;
    /* The read spares a write transaction for each block without a match. */
    if (progress->next == 0 && block->corroborated &&
        store_proven_count(ledger->list->store, block->height) > 0)
        store_mend_proofs(ledger->list->store, block->height, block->tx_count);
    for (size_t work = 0; work < ledger->slice_matches && progress->next < block->count;)
        work += take_tx(ledger, block, observer, progress);
    if (ledger->pending.by_txid.count < pending_before)
        pending_prune(&ledger->pending);
    store_add_move(ledger->list->store, (struct move){block->height, header_time(&block->header),
                                                      sats_add(ledger->mined_sats, -sats_before)});
    return progress->next == block->count;
}

bool ledger_settle(struct ledger *ledger, uint32_t height)
{
    enum { SPENT_BLOCKS = 144 }; /* far more than any mempool lags */
    struct store *store = ledger->list->store;
    size_t work = 0;
    for (struct tx_row row; store_lowest_tx(store, TX_CONFIRMED, height, &row);) {
        ledger->settled_end = MAX_OF(ledger->settled_end, row.height);
        if (work >= ledger->slice_matches)
            return false;
        struct record record;
        record_open_row(&record, ledger, &row);
        settle(&record);
        work += MAX_OF(record.entries.count, 1U);
        record_close(&record);
    }
    ledger->settled_end = height + 1;
    store_drop_spent_before(store, height - MIN_OF(height, SPENT_BLOCKS));
    return true;
}

static void unconfirm(struct record *record)
{
    record->row.state = TX_REORGED;
    record_tell(record, true, NULL);
    coins_recount(record);
    for (size_t i = 0; i < record->entries.count; i++)
        if (record->entries.at[i].row.kind == MATCH_SPEND)
            coins_spend(record->ledger, &record->entries.at[i].row, false);
}

void ledger_undo(struct ledger *ledger, uint32_t fork)
{
    tx_row_list undone = {0};
    ledger->settled_end = 0;
    store_txs_decided_from(ledger->list->store, fork + 1, &undone);
    for (size_t i = 0; i < undone.count; i++) {
        struct record record;
        record_open_row(&record, ledger, &undone.at[i]);
        if (record.row.state != TX_REPLACED)
            unconfirm(&record);
        record.row.height = NO_HEIGHT;
        record.row.position = 0;
        record_close(&record);
    }
    /* Parents first, which is the order in which they will be told of. */
    for (size_t i = undone.count; i-- > 0;)
        if (!undone.at[i].coinbase)
            follow_again(ledger, &undone.at[i].txid);
    free(undone.at);
    store_drop_spent_after(ledger->list->store, fork);
    store_drop_moves_after(ledger->list->store, fork);
    bury_orphans(ledger);
    if (ledger->listener.undone)
        ledger->listener.undone(ledger->listener.context, fork);
}
