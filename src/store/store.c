#include "sql.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct store *store_open(const char *path, const char *network, struct error *error)
{
    struct store *store = xcalloc(1, sizeof *store);
    map_init(&store->statements, sizeof(const char *), sizeof(sqlite3_stmt *), (struct sip_key){0});
    /* Counting its memory would cost SQLite a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool opened = sqlite3_open_v2(path, &store->db, flags, NULL) == SQLITE_OK ||
                  FAIL(error, "%s", sqlite3_errmsg(store->db));
    /* Or a statement that binds a partial index's column is compiled anew each time it runs. */
    if (!opened || sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL) ||
        sqlite3_busy_timeout(store->db, 5000) || !schema_prepare(store, network, error) ||
        !events_open(store, error)) {
        error_prefix(error, "cannot use the database %s", path);
        store_close(store);
        return NULL;
    }
    return store;
}

/* Closing folds a crashed run's log into the file, which a refused database must be spared. */
static void spare_inherited_log(struct store *store)
{
    const char *path = store->db ? sqlite3_db_filename(store->db, "main") : NULL;
    struct stat log;
    if (!store->has_committed && path && *path && stat(sqlite3_filename_wal(path), &log) == 0 &&
        log.st_size > 0)
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    spare_inherited_log(store);
    size_t cursor = 0;
    for (sqlite3_stmt **statement; (statement = map_next(&store->statements, &cursor));)
        sqlite3_finalize(*statement);
    map_clear(&store->statements);
    sqlite3_close(store->db);
    buf_clear(&store->line);
    free(store);
}

/* Headers pass through once, but each event touches indexes at random, and those grow with the log.
 */
static void fit_cache(struct store *store)
{
    enum { LEAST_KIB = 1000, MOST_KIB = 32000, EVENTS_PER_KIB = 4 };
    int64_t wanted = MIN_OF(LEAST_KIB + store->last_event / EVENTS_PER_KIB, (int64_t)MOST_KIB);
    if (wanted < store->cache_kib + LEAST_KIB)
        return;
    char pragma[48];
    snprintf(pragma, sizeof pragma, "PRAGMA cache_size = -%lld", (long long)wanted);
    sql_script(store, pragma);
    store->cache_kib = wanted;
}

bool store_commit(struct store *store)
{
    if (store_has_writes(store) && sql_script(store, "COMMIT")) {
        store->last_event = store->next_event - 1;
        store->has_committed = true;
        fit_cache(store);
    }
    return !store->failed;
}

void store_rollback(struct store *store)
{
    if (store_has_writes(store))
        sql_script(store, "ROLLBACK");
    store->next_event = store->last_event + 1;
}

bool store_has_writes(const struct store *store)
{
    return !sqlite3_get_autocommit(store->db);
}

const char *store_failure(const struct store *store)
{
    return store->failed ? store->failure.text : NULL;
}

static struct rows read_setting(struct store *store, const char *name)
{
    return SQL_READ(store, "SELECT value FROM settings WHERE name = ?", sql_text(name));
}

static void write_setting(struct store *store, const char *name, struct sql_value value)
{
    SQL_WRITE(store, "REPLACE INTO settings VALUES (?, ?)", sql_text(name), value);
}

bool store_get_number(struct store *store, const char *name, int64_t *out)
{
    struct rows rows = read_setting(store, name);
    bool found = rows_next(&rows);
    if (found)
        *out = take_int(&rows);
    rows_close(&rows);
    return found;
}

void store_put_number(struct store *store, const char *name, int64_t value)
{
    write_setting(store, name, sql_int(value));
}

bool store_get_bytes(struct store *store, const char *name, struct buf *out)
{
    struct rows rows = read_setting(store, name);
    bool found = rows_next(&rows);
    if (found) {
        struct span value = take_blob(&rows);
        buf_put(out, value.data, value.size);
    }
    rows_close(&rows);
    return found;
}

void store_put_bytes(struct store *store, const char *name, struct span value)
{
    write_setting(store, name, sql_blob(value));
}

void store_forget(struct store *store, const char *name)
{
    SQL_WRITE(store, "DELETE FROM settings WHERE name = ?", sql_text(name));
}
