#include "record.h"

#include "spv/watch/roster.h"

#include <stdlib.h>

static struct entry entry_for(const struct record *record, const struct match_row *match)
{
    const struct watched *item = &record->ledger->list->items.at[match->item];
    return (struct entry){*match, .is_derived = item->kind == ITEM_DESCRIPTOR};
}

static void add_entry(struct record *record, struct entry entry)
{
    match_copies_take(&record->copies, &entry.row);
    ARRAY_PUSH(&record->entries, entry);
}

static void load_entry(void *context, const struct match_row *match)
{
    add_entry(context, entry_for(context, match));
}

static uint64_t rank_of(const struct entry *entry)
{
    return (uint64_t)entry->row.kind << 56 | (uint64_t)entry->row.n << 33 |
           (uint64_t)entry->is_derived << 32 | entry->row.item;
}

static int by_rank(const void *a, const void *b)
{
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

static void sort_entries(struct record *record)
{
    if (record->entries.count > 1)
        qsort(record->entries.at, record->entries.count, sizeof(struct entry), by_rank);
}

void record_open_row(struct record *record, struct ledger *ledger, const struct tx_row *row)
{
    *record = (struct record){ledger, *row, .stored = *row};
    store_each_match(ledger->list->store, row->id, load_entry, record);
    sort_entries(record);
}

bool record_open(struct record *record, struct ledger *ledger, const struct hash *txid)
{
    struct tx_row row;
    if (!store_find_tx(ledger->list->store, txid, &row))
        return false;
    record_open_row(record, ledger, &row);
    return true;
}

void record_open_tx(struct record *record, struct ledger *ledger, const struct tx *tx)
{
    if (!record_open(record, ledger, &tx->txid))
        *record = (struct record){
            ledger, .row = {.txid = tx->txid, .coinbase = tx_is_coinbase(tx), .height = NO_HEIGHT}};
    tx_put_stripped(&record->raw, tx);
}

static void move_in_wallets(const struct record *record)
{
    uint32_t last = NO_WALLET;
    for (size_t i = 0; i < record->entries.count; i++) {
        const uint32_t wallet = record->entries.at[i].row.wallet;
        if (wallet != NO_WALLET && wallet != last)
            store_move_in_wallet(record->ledger->list->store, wallet, &record->stored,
                                 &record->row);
        last = wallet;
    }
}

static void save_row(struct record *record)
{
    struct store *store = record->ledger->list->store;
    const struct tx_row *row = &record->row, *stored = &record->stored;
    if (!stored->id) {
        store_add_tx(store, &record->row, buf_span(&record->raw), buf_span(&record->proof));
        return;
    }
    const bool has_moved = row->height != stored->height || row->position != stored->position;
    if (has_moved)
        move_in_wallets(record);
    if (row->state != stored->state || has_moved || row->rival_mined != stored->rival_mined ||
        !hash_equal(&row->rival, &stored->rival))
        store_save_tx(store, row);
    if (tx_state_is_mined(row->state) && !tx_state_is_mined(stored->state))
        store_save_proof(store, row->id, buf_span(&record->proof));
}

void record_close(struct record *record)
{
    struct store *store = record->ledger->list->store;
    save_row(record);
    for (size_t i = 0; i < record->entries.count; i++) {
        struct entry *entry = &record->entries.at[i];
        if (entry->is_new)
            store_add_match(store, record->row.id, &entry->row);
        else if (entry->changed)
            store_save_match(store, record->row.id, &entry->row);
        item_names_clear(&entry->item);
    }
    match_copies_clear(&record->copies);
    free(record->entries.at);
    buf_clear(&record->raw);
    buf_clear(&record->proof);
}

const struct item_names *entry_item(const struct record *record, struct entry *entry)
{
    if (!entry->item.text)
        entry->item = store_item_names(record->ledger->list->store, entry->row.item);
    return &entry->item;
}

/* Among the first `count`, which are in order. */
static struct entry *find_entry(const struct record *record, size_t count,
                                const struct match_row *match)
{
    struct entry key = entry_for(record, match);
    return count ? bsearch(&key, record->entries.at, count, sizeof key, by_rank) : NULL;
}

size_t record_count_new(const struct record *record)
{
    const struct match_list *found = &record->ledger->found;
    size_t count = 0;
    for (size_t i = 0; i < found->matches.count; i++)
        count += !find_entry(record, record->entries.count, &found->matches.at[i].row);
    return count;
}

/* The earliest payment to the same script and item that the transaction replaces, or NULL. */
static const struct match_row *forebear_of(const struct ledger *ledger,
                                           const struct match_row *match)
{
    return match->kind == MATCH_RECEIVE ? match_list_earliest_like(&ledger->replaced, match) : NULL;
}

/* An address that a BIP329 file labels is no item of its own if its wallet reached it later. */
static void take_waiting_label(const struct watchlist *list, struct entry *entry)
{
    size_t cursor = 0;
    for (const struct target *target;
         (target = targets_find(&list->targets, ITEM_SCRIPT, entry->row.bytes, &cursor));) {
        const struct watched *item = &list->items.at[target->item];
        if (target->index != NOT_DERIVED || !(item->state.flags & ITEM_LABELS) ||
            item_is_watched(item))
            continue;
        struct item_names waiting = store_item_names(list->store, target->item);
        if (waiting.label) {
            free(entry->item.label);
            entry->item.label = xstrdup(waiting.label);
        }
        item_names_clear(&waiting);
    }
}

static struct match_names names_for(const struct record *record, struct entry *entry)
{
    const struct ledger_listener *listener = &record->ledger->listener;
    const struct match_row *row = &entry->row;
    struct match_names names = {0};
    if (row->kind == MATCH_RECEIVE && listener->reservation &&
        !listener->reservation(listener->context, row->bytes, record->row.height, &names))
        names = (struct match_names){0};
    entry_item(record, entry);
    if (row->kind == MATCH_RECEIVE && entry->is_derived)
        take_waiting_label(record->ledger->list, entry);
    const char *own = entry->item.label;
    if (!names.label || (own && row->position == NOT_KNOWN))
        names.label = own;
    return names;
}

static void add_match(struct record *record, const struct match *match,
                      const struct match_row *forebear)
{
    struct entry entry = entry_for(record, &match->row);
    struct match_names names = {match->row.label, match->row.order};
    if (forebear)
        names = (struct match_names){forebear->label, forebear->order};
    else if (!match->by_coin)
        names = names_for(record, &entry);
    entry.row.label = names.label;
    entry.row.order = names.order;
    entry.row.arrived = *record->ledger->journal.unix_now;
    entry.row.wallet = item_wallet(record->ledger->list, entry.row.item);
    entry.row.told = TX_UNTOLD;
    entry.is_new = true;
    add_entry(record, entry);
}

/* A script can hold the same push twice. */
static void drop_repeats(struct record *record)
{
    struct entry *entries = record->entries.at;
    size_t kept = 0;
    for (size_t i = 0; i < record->entries.count; i++)
        if (kept > 0 && rank_of(&entries[kept - 1]) == rank_of(&entries[i]))
            item_names_clear(&entries[i].item);
        else
            entries[kept++] = entries[i];
    record->entries.count = kept;
}

void record_add_found(struct record *record)
{
    const struct match_list *found = &record->ledger->found;
    size_t known = record->entries.count;
    for (size_t i = 0; i < found->matches.count; i++) {
        const struct match *match = &found->matches.at[i];
        if (!find_entry(record, known, &match->row))
            add_match(record, match, forebear_of(record->ledger, &match->row));
    }
    sort_entries(record);
    drop_repeats(record);
}

void record_arrived_by(struct record *record, int64_t time)
{
    for (size_t i = 0; i < record->entries.count; i++) {
        struct entry *entry = &record->entries.at[i];
        entry->changed |= time < entry->row.arrived;
        entry->row.arrived = MIN_OF(entry->row.arrived, time);
    }
}
