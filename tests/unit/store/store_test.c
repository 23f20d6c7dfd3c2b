#include "unit/unit.h"

#include "spv/store/events.h"
#include "spv/store/headers.h"
#include "spv/store/peers.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder, *path, *log_path;

static void make_folder(void)
{
    folder = xstrdup("store-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    path = xformat("%s/db", folder);
    log_path = xformat("%s-wal", path);
}

static void remove_folder(void)
{
    char *index_path = xformat("%s-shm", path);
    char *files[] = {path, log_path, index_path};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        unlink(files[i]);
        free(files[i]);
    }
    ck_assert_int_eq(rmdir(folder), 0);
    free(folder);
}

static struct store *open_store(void)
{
    struct error error;
    struct store *store = store_open(path, "regtest", &error);
    ck_assert_msg(store, "%s", error.text);
    return store;
}

static void assert_event(struct store *store, int64_t id, const char *expected)
{
    char *json = store_event(store, id);
    ck_assert_pstr_eq(json, expected);
    free(json);
}

/* The database, then its log if it has one. */
static struct buf files_now(void)
{
    struct buf bytes = {0};
    const char *names[] = {path, log_path};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        FILE *file = fopen(names[i], "rb");
        buf_put_u8(&bytes, file != NULL);
        for (int byte; file && (byte = getc(file)) != EOF;)
            buf_put_u8(&bytes, (uint8_t)byte);
        if (file)
            fclose(file);
    }
    return bytes;
}

static void assert_refused(const char *network, const char *cause)
{
    struct buf before = files_now();
    struct error error;
    ck_assert_ptr_null(store_open(path, network, &error));
    ck_assert_msg(strstr(error.text, cause) && strstr(error.text, path), "%s", error.text);
    struct buf after = files_now();
    ck_assert(span_equal(buf_span(&before), buf_span(&after)));
    buf_clear(&before);
    buf_clear(&after);
}

static const struct {
    bool ours;
    const char *script, *network, *cause;
} refusals[] = {
    {true, "PRAGMA user_version = 999", "regtest", "newer version"},
    {true, "INSERT INTO events VALUES (1, '{}')", "main", "network regtest, not main"},
    {false, "CREATE TABLE notes (text)", "regtest", "not an spvd database"},
    {false, "PRAGMA user_version = 7", "regtest", "not an spvd database"},
    {false, "PRAGMA application_id = 7", "regtest", "not an spvd database"},
    {false, "PRAGMA journal_mode = WAL; CREATE TABLE t (a)", "regtest", "not an spvd database"},
};

/* Each once as closed cleanly, and once with the log that a crash leaves. */
START_TEST(a_database_that_is_not_for_us_stays_untouched)
{
    if (refusals[_i / 2].ours)
        store_close(open_store());
    sqlite3 *db;
    ck_assert_int_eq(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, _i % 2, NULL);
    ck_assert_int_eq(sqlite3_exec(db, refusals[_i / 2].script, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    assert_refused(refusals[_i / 2].network, refusals[_i / 2].cause);
}
END_TEST

START_TEST(another_kind_of_file_stays_untouched)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%2000s", "notes");
    fclose(file);
    assert_refused("regtest", "not a database");
}
END_TEST

START_TEST(an_event_is_unreadable_until_committed_and_a_rollback_frees_its_id)
{
    struct store *store = open_store();
    store_add_event(store, "one");
    store_put_number(store, "n", 1);
    assert_event(store, 1, NULL);
    ck_assert_int_eq(store_last_event(store), 0);
    ck_assert(store_commit(store));
    store_add_event(store, "lost");
    store_put_number(store, "n", 2);
    ck_assert(store_has_writes(store));
    store_rollback(store);
    ck_assert(!store_has_writes(store));
    int64_t number = 0;
    ck_assert(store_get_number(store, "n", &number));
    ck_assert_int_eq(number, 1);
    store_add_event(store, "two");
    ck_assert(store_commit(store));
    store_add_event(store, "lost too");
    store_close(store);

    store = open_store();
    ck_assert_int_eq(store_next_event(store), 3);
    assert_event(store, 0, NULL);
    assert_event(store, 1, "one");
    assert_event(store, 2, "two");
    assert_event(store, 3, NULL);
    store_close(store);
    ck_assert_int_ne(access(log_path, F_OK), 0);
}
END_TEST

/* Megabytes of writes, so that SQLite has spilt some of them to its log. */
static void write_much(struct store *store)
{
    char *filler = xformat("%10000s", "filler");
    for (int i = 0; i < 500; i++)
        store_add_event(store, filler);
    free(filler);
}

START_TEST(a_kill_keeps_what_was_committed_and_nothing_else)
{
    pid_t child = fork();
    if (child == 0) {
        struct store *store = open_store();
        store_add_event(store, "one");
        store_commit(store);
        write_much(store);
        raise(SIGKILL);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status));
    struct store *store = open_store();
    ck_assert_int_eq(store_last_event(store), 1);
    assert_event(store, 1, "one");
    store_close(store);
}
END_TEST

START_TEST(after_a_full_disk_nothing_more_is_committed)
{
    struct store *store = open_store();
    store_add_event(store, "one");
    ck_assert(store_commit(store));
    struct rlimit room;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &room), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, room.rlim_max});
    write_much(store);
    setrlimit(RLIMIT_FSIZE, &room);
    store_put_number(store, "position", 9);
    ck_assert(!store_commit(store));
    ck_assert_ptr_nonnull(store_failure(store));
    ck_assert_int_eq(store_last_event(store), 1);
    store_close(store);

    store = open_store();
    int64_t position;
    ck_assert(!store_get_number(store, "position", &position));
    ck_assert_int_eq(store_last_event(store), 1);
    store_close(store);
}
END_TEST

START_TEST(a_chunk_keeps_its_heights_and_is_found_by_its_newest_stamp)
{
    struct store *store = open_store();
    static struct header_chunk chunk = {2, .first = 2 * CHUNK_HEADERS + 5,
                                        .next = 2 * CHUNK_HEADERS + 7};
    static struct header_chunk loaded;
    save_u32(chunk.headers[5].b + 68, 900);
    save_u32(chunk.headers[6].b + 68, 800);
    store_save_chunk(store, &chunk);
    store_load_chunk(store, 2, &loaded);
    ck_assert_mem_eq(&loaded, &chunk, sizeof chunk);
    ck_assert_uint_eq(store_chunk_reaching(store, 0, 900), 2);
    ck_assert_uint_eq(store_chunk_reaching(store, 0, 901), NO_HEIGHT);
    ck_assert_uint_eq(store_chunk_reaching(store, 3, 0), NO_HEIGHT);
    store_drop_chunks_after(store, 1);
    store_load_chunk(store, 2, &loaded);
    ck_assert_uint_eq(loaded.first, loaded.next);
    store_close(store);
}
END_TEST

START_TEST(bans_end_and_claims_are_cut_at_a_fork)
{
    struct store *store = open_store();
    store_ban(store, UINT64_MAX, 100, 200);
    ck_assert(store_is_banned(store, UINT64_MAX, 199));
    ck_assert(!store_is_banned(store, UINT64_MAX, 200) && !store_is_banned(store, 1, 199));

    store_save_claim(store, &(struct filter_claim){10, 20, 7, {{1}}});
    store_save_claim(store, &(struct filter_claim){10, 15, 7, {{2}}});
    store_save_claim(store, &(struct filter_claim){30, 40, 8, {{3}}});
    struct filter_claim claim;
    ck_assert(store_next_claim(store, 0, 8, &claim) && claim.last == 20 && claim.header.b[0] == 1);
    ck_assert(store_next_claim(store, 0, 7, &claim) && claim.first == 30);
    store_cut_claims(store, 12);
    ck_assert(!store_next_claim(store, 0, 7, &claim));
    ck_assert(store_next_claim(store, 0, 8, &claim) && claim.last == 12 && claim.header.b[0] == 0);
    store_close(store);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "store");
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_loop_test(tests, a_database_that_is_not_for_us_stays_untouched, 0,
                        2 * COUNT_OF(refusals));
    tcase_add_test(tests, another_kind_of_file_stays_untouched);
    tcase_add_test(tests, an_event_is_unreadable_until_committed_and_a_rollback_frees_its_id);
    tcase_add_test(tests, a_kill_keeps_what_was_committed_and_nothing_else);
    tcase_add_test(tests, after_a_full_disk_nothing_more_is_committed);
    tcase_add_test(tests, a_chunk_keeps_its_heights_and_is_found_by_its_newest_stamp);
    tcase_add_test(tests, bans_end_and_claims_are_cut_at_a_fork);
}
