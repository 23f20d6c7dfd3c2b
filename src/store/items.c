#include "spv/store/items.h"

#include "sql.h"

/* `added_height` is the tip when an item was added, and then `added_time` is 0. If the tip only
 * became known much later, `added_time` stays, and block times tell the rest (see txs.c). */
void store_add_item(struct store *store, const struct item_row *row, int64_t now, uint32_t tip)
{
    const struct item *item = &row->item;
    SQL_WRITE(store, "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              sql_int(row->id), sql_int(item->kind), sql_blob(span_of(item->key, item->key_size)),
              sql_text(item->text), sql_text(item->label), sql_int(row->state.flags),
              sql_int(row->state.start), sql_int(row->state.place), sql_int(row->dates.since),
              sql_int(row->dates.until), sql_int(tip == NO_HEIGHT ? now : 0), sql_int(tip));
}

/* Items that wait for a tip are always the newest, so the search ends at the first other one. */
void store_note_tip(struct store *store, uint32_t tip, int64_t now)
{
    int64_t known = SQL_NUMBER(store,
                               "SELECT id FROM items WHERE added_height != ?"
                               " ORDER BY id DESC LIMIT 1",
                               sql_int(NO_HEIGHT));
    if (known < SQL_NUMBER(store, "SELECT max(id) FROM items"))
        SQL_WRITE(store,
                  "UPDATE items SET added_height = ?, added_time = iif(added_time >= ?, 0,"
                  " added_time) WHERE id > ?",
                  sql_int(tip), sql_int(now - TIP_GRACE_SECONDS), sql_int(known));
}

void store_note_fork(struct store *store, uint32_t fork)
{
    SQL_WRITE(store,
              "UPDATE items SET added_height = ?1 WHERE added_height > ?1 AND added_height != ?2",
              sql_int(fork), sql_int(NO_HEIGHT));
}

void store_each_item(struct store *store, void (*visit)(void *, const struct item_row *),
                     void *context)
{
    struct rows rows = SQL_READ(store, "SELECT id, kind, key, text, label, flags, start, place,"
                                       " since_time, until FROM items ORDER BY id");
    while (rows_next(&rows)) {
        struct item_row row = {.id = take_u32(&rows)};
        row.item.kind = (enum item_kind)take_int(&rows);
        struct span key = take_blob(&rows);
        row.item.key = key.data;
        row.item.key_size = (uint32_t)key.size;
        row.item.text = take_text(&rows);
        row.item.label = take_text(&rows);
        row.state.flags = take_u32(&rows);
        row.state.start = take_u32(&rows);
        row.state.place = take_u32(&rows);
        row.dates.since = take_int(&rows);
        row.dates.until = take_int(&rows);
        visit(context, &row);
    }
}

void store_save_item_state(struct store *store, uint32_t id, const struct item_state *state)
{
    SQL_WRITE(store, "UPDATE items SET flags = ?, start = ?, place = ? WHERE id = ?",
              sql_int(state->flags), sql_int(state->start), sql_int(state->place), sql_int(id));
}

struct item_dates store_item_dates(struct store *store, uint32_t id)
{
    struct item_dates dates = {0};
    struct rows rows =
        SQL_READ(store, "SELECT since_time, until FROM items WHERE id = ?", sql_int(id));
    while (rows_next(&rows)) {
        dates.since = take_int(&rows);
        dates.until = take_int(&rows);
    }
    return dates;
}

void store_save_item_dates(struct store *store, uint32_t id, struct item_dates dates)
{
    SQL_WRITE(store, "UPDATE items SET since_time = ?, until = ? WHERE id = ?",
              sql_int(dates.since), sql_int(dates.until), sql_int(id));
}

void store_rename_item(struct store *store, uint32_t id, const struct item *item,
                       bool replace_label)
{
    SQL_WRITE(store,
              "UPDATE items SET text = ?2, label = iif(?4, ?3, label)"
              " WHERE id = ?1 AND (text != ?2 OR ?4 AND label IS NOT ?3)",
              sql_int(id), sql_text(item->text), sql_text(item->label),
              sql_int(replace_label || item->label));
}

bool store_next_until(struct store *store, int64_t *until, uint32_t *id)
{
    struct rows rows =
        SQL_READ(store,
                 "SELECT until, id FROM items WHERE until > 0 AND (until, id) > (?, ?)"
                 " ORDER BY until, id LIMIT 1",
                 sql_int(*until), sql_int(*id));
    if (!rows_next(&rows))
        return false;
    *until = take_int(&rows);
    *id = take_u32(&rows);
    rows_close(&rows);
    return true;
}

void store_each_cohort(struct store *store, void (*visit)(void *, const struct cohort_row *),
                       void *context)
{
    struct rows rows = SQL_READ(store, "SELECT id, next, since_time FROM cohorts");
    while (rows_next(&rows)) {
        struct cohort_row row = {.id = take_u32(&rows)};
        row.next = take_u32(&rows);
        row.since_time = take_int(&rows);
        visit(context, &row);
    }
}

void store_save_cohort(struct store *store, const struct cohort_row *row)
{
    SQL_WRITE(store, "REPLACE INTO cohorts VALUES (?, ?, ?)", sql_int(row->id), sql_int(row->next),
              sql_int(row->since_time));
}

void store_drop_cohort(struct store *store, uint32_t id)
{
    SQL_WRITE(store, "DELETE FROM cohorts WHERE id = ?", sql_int(id));
}

struct branch_row store_load_branch(struct store *store, uint32_t item, uint32_t branch)
{
    struct branch_row row = {0};
    struct rows rows = SQL_READ(
        store, "SELECT used, watched, gap, min_count FROM branches WHERE item = ? AND branch = ?",
        sql_int(item), sql_int(branch));
    while (rows_next(&rows)) {
        row.used = take_u32(&rows);
        row.watched = take_u32(&rows);
        row.gap = take_u32(&rows);
        row.min_count = take_u32(&rows);
    }
    return row;
}

void store_save_branch(struct store *store, uint32_t item, uint32_t branch, struct branch_row row)
{
    SQL_WRITE(store, "REPLACE INTO branches VALUES (?, ?, ?, ?, ?, ?)", sql_int(item),
              sql_int(branch), sql_int(row.used), sql_int(row.watched), sql_int(row.gap),
              sql_int(row.min_count));
}

void store_add_derived(struct store *store, uint32_t item, uint32_t branch, uint32_t index,
                       struct span script)
{
    SQL_WRITE(store, "INSERT INTO derived VALUES (?, ?, ?, ?)", sql_int(item), sql_int(branch),
              sql_int(index), sql_blob(script));
}

void store_each_derived(struct store *store, uint32_t item,
                        void (*visit)(void *, uint32_t branch, uint32_t index, struct span script),
                        void *context)
{
    struct rows rows = SQL_READ(
        store,
        "SELECT branch, position, script FROM derived WHERE item = ? ORDER BY branch, position",
        sql_int(item));
    while (rows_next(&rows)) {
        uint32_t branch = take_u32(&rows);
        uint32_t index = take_u32(&rows);
        visit(context, branch, index, take_blob(&rows));
    }
}
