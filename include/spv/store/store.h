/* The database: one SQLite file. Writes gather in one open transaction until store_commit().
 * After any error the store stays failed: reads find nothing, and nothing more is committed. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"

struct store;

/* In place of a wallet's id: in none or, where one is asked for, in any. */
enum { NO_WALLET = 0 };

/* Opens or creates the database; ":memory:" makes a temporary one. One from a newer version or
 * another network is refused untouched. NULL on error. */
struct store *store_open(const char *path, const char *network, struct error *error);
/* Also counts each commit in the file `mark_path`. A database that is found to be behind that count
 * gets, with its next commit, the number settings "restored" and, if it lacks any reservations,
 * "lost_reservations". Whoever acts on them forgets them. */
struct store *store_open_marked(const char *path, const char *mark_path, const char *network,
                                struct error *error);
/* Uncommitted writes are lost. */
void store_close(struct store *store);

/* Durable when it returns true. While an engine uses the store, call engine_commit() instead. */
bool store_commit(struct store *store);
/* Drops uncommitted writes, as a crash would. */
void store_rollback(struct store *store);
bool store_has_writes(const struct store *store);
/* Between these two, reads share one lock on the file, which otherwise takes a third of their time.
 * They do not nest. */
void store_begin_reads(struct store *store);
void store_end_reads(struct store *store);
/* NULL while all is well. */
const char *store_failure(const struct store *store);

/* Named values. A missing one leaves `out` as it is and gives false. */
bool store_get_number(struct store *store, const char *name, int64_t *out);
void store_put_number(struct store *store, const char *name, int64_t value);
/* Appends to `out`. */
bool store_get_bytes(struct store *store, const char *name, struct buf *out);
void store_put_bytes(struct store *store, const char *name, struct span value);
void store_forget(struct store *store, const char *name);
