/* Commands that change what an engine watches. Each is committed before it returns true, and
 * changes nothing if it returns false, unless the store failed. Given a `wallet` other than
 * NO_WALLET, a command takes the items outside it for unknown. */
#pragma once

#include "spv/base/hash.h"
#include "spv/engine/engine.h"
#include "spv/item/item.h"
#include "spv/item/since.h"

/* Makes `items` the configured part of the watch set: at start, and when the files are reread. */
bool engine_configure(struct engine *engine, const struct item_list *items, struct since since,
                      struct error *error);
/* After that, remembers a digest of all that the items were read from, until a command changes one
 * of them. While it holds, engine_configure() would change nothing, so they need not be read. */
bool engine_note_inputs(struct engine *engine, const struct hash *digest, struct error *error);
bool engine_has_inputs(const struct engine *engine, const struct hash *digest);
/* Adds items that stay across restarts, until the Unix time `until` if that is not 0. */
bool engine_watch(struct engine *engine, const struct item_list *items, struct since since,
                  int64_t until, struct error *error);
/* Gives an item that is watched a new label, or with NULL none. Its past matches keep theirs. */
bool engine_relabel(struct engine *engine, const struct item *item, uint32_t wallet,
                    const char *label, struct error *error);
bool engine_rename(struct engine *engine, uint32_t wallet, const char *name, struct error *error);
/* Scans again from `since`, for one item or, given NULL, for all. Known matches give no event. */
bool engine_rescan(struct engine *engine, const struct item *item, uint32_t wallet,
                   struct since since, struct error *error);

/* engine_configure() or engine_watch() in slices of some milliseconds, between which the engine
 * runs. The last slice turns all the items on; only new labels and wallets of known items come into
 * force earlier. `items` is borrowed until the end. */
struct watch_job;

enum job_state { WATCH_MORE, WATCH_DONE, WATCH_FAILED };

struct watch_job *engine_configure_begin(struct engine *engine, const struct item_list *items,
                                         struct since since);
struct watch_job *engine_watch_begin(struct engine *engine, const struct item_list *items,
                                     struct since since, int64_t until);
enum job_state engine_watch_step(struct watch_job *job, struct error *error);
/* Once it is done: how many of its items were BIP329 records that are not watched, since they stand
 * beside a wallet. Then `*note` says so, and lasts as long as the job. */
size_t engine_watch_left_out(const struct watch_job *job, const char **note);
/* At any point. Takes NULL. */
void engine_watch_end(struct watch_job *job);

/* Takes those items off or, given none, all of the wallet. A configured one comes back with the
 * next engine_configure() that lists it. With `forget` they also leave the books, which takes
 * slices, and need not be watched. NULL if one is not found. */
struct unwatch_job *engine_unwatch_begin(struct engine *engine, const struct item_list *items,
                                         uint32_t wallet, bool forget, struct error *error);
enum job_state engine_unwatch_step(struct unwatch_job *job, struct error *error);
size_t engine_unwatch_count(const struct unwatch_job *job);
/* At any point. Takes NULL. */
void engine_unwatch_end(struct unwatch_job *job);
