#include "mark.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Counting its memory would cost SQLite a lock for each allocation. This must precede any use. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

struct store *store_open(const char *path, const char *network, struct error *error)
{
    struct store *store = xcalloc(1, sizeof *store);
    map_init(&store->statements, sizeof(const char *), sizeof(sqlite3_stmt *), (struct sip_key){0});
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool opened = sqlite3_open_v2(path, &store->db, flags, NULL) == SQLITE_OK ||
                  FAIL(error, "%s", sqlite3_errmsg(store->db));
    /* Or a statement that binds a partial index's column is compiled anew each time it runs. */
    if (!opened || sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL) ||
        sqlite3_busy_timeout(store->db, 5000) || !schema_prepare(store, network, error) ||
        !events_open(store, error) ||
        !(store_commit(store) || FAIL(error, "%s", store->failure.text))) {
        error_prefix(error, "cannot use the database %s", path);
        store_close(store);
        return NULL;
    }
    return store;
}

void remove_logs(const char *path)
{
    static const char *const endings[] = {"-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *log = xformat("%s%s", path, endings[i]);
        unlink(log);
        free(log);
    }
}

struct store *store_open_marked(const char *path, const char *mark_path, const char *network,
                                struct error *error)
{
    struct mark *mark = mark_open(mark_path, error);
    if (!mark)
        return NULL;
    if (mark_disowns_log(mark, path))
        remove_logs(path);
    struct store *store = store_open(path, network, error);
    if (store)
        mark_attach(mark, store);
    else
        mark_close(mark);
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
    mark_close(store->mark);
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
    if (!store_has_writes(store))
        return !store->failed;
    if (store->mark)
        mark_before_commit(store);
    if (!sql_script(store, "COMMIT"))
        return false;
    if (store->mark)
        mark_after_commit(store);
    store->last_event = store->next_event - 1;
    store->has_committed = true;
    fit_cache(store);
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

/* SQLite keeps its lock while a statement stands at a row, and there is always a setting. */
static struct rows any_setting(struct store *store)
{
    return SQL_READ(store, "SELECT 1 FROM settings");
}

void store_begin_reads(struct store *store)
{
    rows_next((struct rows[]){any_setting(store)});
}

void store_end_reads(struct store *store)
{
    rows_close((struct rows[]){any_setting(store)});
}

const char *store_failure(const struct store *store)
{
    return store->failed ? store->failure.text : NULL;
}
