#include "index.h"

#include "spv/store/events.h"
#include "spv/store/served.h"
#include "spv/watch/json_text.h"

#include <stdlib.h>

enum {
    KEY_SIZE = 12,           /* of a script's hash: too much to forge another's */
    TARGETS_AT_ONCE = 16384, /* about 3 ms */
};

static size_t table_of(const struct hash *hash)
{
    return hash->b[KEY_SIZE] % SCRIPT_TABLES;
}

struct script index_script(const struct index *index, const struct hash *hash)
{
    const struct script *script = map_get(&index->scripts[table_of(hash)], hash);
    return script ? *script : (struct script){0};
}

static struct script *put_script(struct index *index, const struct hash *hash)
{
    return map_put(&index->scripts[table_of(hash)], hash);
}

bool index_has_all_targets(const struct index *index)
{
    return !targets_next(&index->parts.list->targets, &(uint32_t){index->mark});
}

static void take_targets(struct index *index)
{
    for (int i = 0; i < TARGETS_AT_ONCE; i++) {
        const uint32_t mark = index->mark;
        const struct target *target = targets_next(&index->parts.list->targets, &index->mark);
        if (!target)
            return;
        if (target->kind != ITEM_SCRIPT)
            continue;
        const struct hash hash = sha256(target_bytes(target));
        put_script(index, &hash)->mark = mark + 1;
    }
}

const struct indexed_tx *index_tx(const struct index *index, int64_t id)
{
    const bool stands = (size_t)id < index->txs.count && index->txs.at[id].height != HEIGHT_GONE;
    return stands ? &index->txs.at[id] : NULL;
}

struct found_touch {
    struct hash script;
    struct touch touch;
};

typedef ARRAY_OF(struct found_touch) found_touches;

static void find_touch(void *found, const struct touch_row *row)
{
    ARRAY_PUSH((found_touches *)found,
               (struct found_touch){
                   sha256(row->script),
                   {row->sats, .coin_tx = (uint32_t)row->coin_tx, row->coin_n, row->spends}});
}

static struct history *open_history(struct index *index, const struct hash *hash)
{
    struct script *script = put_script(index, hash);
    if (!script->history) {
        ARRAY_PUSH(&index->histories, (struct history){0});
        script->history = (uint32_t)index->histories.count;
    }
    struct history *history = &index->histories.at[script->history - 1];
    if (!history->is_news)
        ARRAY_PUSH(&index->news, *hash);
    history->is_news = true;
    history->is_tidy = false;
    return history;
}

/* The order of a transaction's matches is not that of their arrival, so all are added again when
 * there are more. tidy() drops the repeats. */
static void place(struct index *index, uint32_t id, int32_t height, uint32_t position)
{
    struct indexed_tx *tx = &index->txs.at[id];
    found_touches found = {0};
    store_each_touch(index->parts.store, id, find_touch, &found);
    const bool has_more = found.count > tx->touches;
    if (has_more || tx->height != height || tx->position != position) {
        for (size_t i = 0; i < found.count; i++) {
            struct history *history = open_history(index, &found.at[i].script);
            found.at[i].touch.tx = id;
            if (has_more)
                ARRAY_PUSH(&history->touches, found.at[i].touch);
        }
        *tx = (struct indexed_tx){tx->txid, height, position, (uint32_t)found.count};
    }
    free(found.at);
}

static int32_t unconfirmed_height(const struct index *index, const struct hash *txid)
{
    const struct pending *pending = pending_find(index->parts.pending, txid);
    for (size_t i = 0; pending && i < pending->input_count; i++) {
        const struct hash made_by = hash_load(pending->inputs[i].outpoint.b);
        const struct pending *parent = pending_find(index->parts.pending, &made_by);
        if (parent && (parent->row.reported || parent->announced))
            return HEIGHT_CHAINED;
    }
    return HEIGHT_WAITING;
}

static void take_tx(struct index *index, const struct tx_row *row)
{
    const uint32_t id = (uint32_t)row->id;
    while (index->txs.count <= id)
        ARRAY_PUSH(&index->txs, (struct indexed_tx){.height = HEIGHT_GONE});
    index->txs.at[id].txid = row->txid;
    if (row->state == TX_SEEN || (row->state == TX_REORGED && !row->coinbase)) {
        *(uint32_t *)map_put(&index->unconfirmed, &id) = id;
        place(index, id, unconfirmed_height(index, &row->txid), 0);
        return;
    }
    map_remove(&index->unconfirmed, &id);
    place(index, id, tx_state_is_mined(row->state) ? (int32_t)row->height : HEIGHT_GONE,
          row->position);
}

static void take_told(void *context, const struct hash *txid)
{
    struct index *index = context;
    struct tx_row row;
    if (store_find_tx(index->parts.store, txid, &row))
        take_tx(index, &row);
}

/* A stranger's parent is found, and mined, without an event. */
static void follow_parents(struct index *index)
{
    if (index->kin_changes == index->parts.pending->kin_changes)
        return;
    index->kin_changes = index->parts.pending->kin_changes;
    size_t cursor = 0;
    for (const uint32_t *id; (id = map_next(&index->unconfirmed, &cursor));) {
        const int32_t height = unconfirmed_height(index, &index->txs.at[*id].txid);
        if (height != index->txs.at[*id].height)
            place(index, *id, height, 0);
    }
}

static int by_item(const void *a, const void *b)
{
    return compare_numbers(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void find_strays(struct index *index)
{
    index->strays.count = 0;
    store_items_with_stray_change(index->parts.store, false, &index->strays);
    if (index->strays.count)
        qsort(index->strays.at, index->strays.count, sizeof *index->strays.at, by_item);
}

bool index_has_stray_change(const struct index *index, uint32_t item)
{
    return index->strays.count &&
           bsearch(&item, index->strays.at, index->strays.count, sizeof item, by_item);
}

bool index_follow(struct index *index)
{
    struct store *store = index->parts.store;
    while (index->news.count) {
        const struct script script = index_script(index, &index->news.at[--index->news.count]);
        index->histories.at[script.history - 1].is_news = false;
    }
    take_targets(index);
    if (store_next_event(store) - 1 != store_last_event(store))
        return false;
    if (index->event != store_last_event(store)) {
        store_begin_reads(store);
        store_each_told_after(store, index->event, take_told, index);
        find_strays(index);
        store_end_reads(store);
    }
    index->event = store_last_event(store);
    follow_parents(index);
    return true;
}

void index_init(struct index *index, struct engine_parts parts, struct sip_key secret)
{
    *index = (struct index){parts, .event = store_last_event(parts.store)};
    for (size_t i = 0; i < SCRIPT_TABLES; i++)
        map_init(&index->scripts[i], KEY_SIZE, sizeof(struct script), secret);
    map_init(&index->unconfirmed, sizeof(uint32_t), sizeof(uint32_t), secret);
    struct tx_row row;
    for (int64_t id = 1; store_load_tx(parts.store, id, &row); id++)
        take_tx(index, &row);
    find_strays(index);
}

void index_clear(struct index *index)
{
    for (size_t i = 0; i < SCRIPT_TABLES; i++)
        map_clear(&index->scripts[i]);
    for (size_t i = 0; i < index->histories.count; i++)
        free(index->histories.at[i].touches.at);
    map_clear(&index->unconfirmed);
    free(index->histories.at);
    free(index->txs.at);
    free(index->news.at);
    free(index->strays.at);
}

/* Mined ones by their place, then those that wait, then the chained, and last those that are gone.
 */
static uint64_t rank_of(const struct indexed_tx *tx)
{
    return tx->height > 0 ? (uint64_t)tx->height << 32 | tx->position
                          : UINT64_MAX - (uint64_t)(tx->height - HEIGHT_GONE);
}

static int by_protocol(const void *first, const void *second, void *context)
{
    const struct touch *a = first, *b = second;
    const struct indexed_tx *txs = context;
    int order = compare_numbers(rank_of(&txs[a->tx]), rank_of(&txs[b->tx]));
    for (size_t i = HASH_SIZE; !order && a->tx != b->tx && i-- > 0;)
        order = compare_numbers(txs[a->tx].txid.b[i], txs[b->tx].txid.b[i]);
    return order ? order : compare_numbers(touch_coin(a), touch_coin(b));
}

uint32_t history_next_tx(const struct history *history, size_t *cursor)
{
    const uint32_t tx = *cursor < history->standing ? history->touches.at[*cursor].tx : 0;
    while (*cursor < history->standing && history->touches.at[*cursor].tx == tx)
        ++*cursor;
    return tx;
}

static struct hash status_of(const struct index *index, const struct history *history)
{
    struct buf text = {0}, height = {0};
    size_t cursor = 0;
    for (uint32_t id; (id = history_next_tx(history, &cursor)); height.size = 0) {
        text_integer(&height, NULL, index->txs.at[id].height);
        buf_put(&text, hash_show(&index->txs.at[id].txid).text, HASH_TEXT_SIZE - 1);
        buf_put_u8(&text, ':');
        buf_put(&text, height.data, height.size);
        buf_put_u8(&text, ':');
    }
    const struct hash status = text.size ? sha256(buf_span(&text)) : (struct hash){0};
    buf_clear(&text);
    buf_clear(&height);
    return status;
}

static void tidy(const struct index *index, struct history *history)
{
    struct touch *touches = history->touches.at;
    qsort_r(touches, history->touches.count, sizeof *touches, by_protocol, index->txs.at);
    size_t kept = 0;
    history->standing = history->top = 0;
    for (size_t i = 0; i < history->touches.count; i++) {
        if (kept && !by_protocol(&touches[kept - 1], &touches[i], index->txs.at))
            continue;
        touches[kept++] = touches[i];
        const struct indexed_tx *tx = index_tx(index, touches[i].tx);
        history->standing += tx != NULL;
        if (tx && tx->height > 0)
            history->top = (uint32_t)tx->height;
    }
    history->touches.count = kept;
    history->status = status_of(index, history);
    history->is_tidy = true;
}

const struct history *index_history(struct index *index, struct script script)
{
    static const struct history none = {.is_tidy = true};
    if (!script.history)
        return &none;
    struct history *history = &index->histories.at[script.history - 1];
    if (!history->is_tidy)
        tidy(index, history);
    return history;
}
