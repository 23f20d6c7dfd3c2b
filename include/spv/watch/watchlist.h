/* The items, and how far each has been scanned.
 *
 * Items that stand at the same block form a cohort and move on together, so a scanned block costs
 * the same for one item or a million. */
#pragma once

#include "spv/import/since.h"
#include "spv/store/items.h"
#include "spv/watch/targets.h"

#define NO_ITEM UINT32_MAX

/* What a source cannot see of an item. */
enum blind_spot {
    BLIND_BLOOM = 1,
    BLIND_FILTERS = 2,
    HALF_BLIND_BLOOM = 4, /* it sees legacy inputs, but no witness */
};
enum { BLIND_SPOTS = 3 };

/* A moment in the growth of what is watched. A question put to a peer covers all that came before
 * its coverage. */
struct coverage {
    uint32_t targets;   /* a mark in `struct targets` */
    uint32_t revision;  /* also moves when an item goes on again */
    uint64_t outpoints; /* a serial number of the ledger's */
};

struct cohort {
    struct cohort_row row;
    size_t members;
    size_t blind[BLIND_SPOTS]; /* members with each blind spot */
    struct coverage needs;     /* covers its members and their coins, up to `row.next` */
    bool held;                 /* a scan is moving it on, so no item may join */
    bool changed;
};

struct watched {
    struct item_state state;
    uint32_t kind : 4;        /* enum item_kind */
    uint32_t blind_spots : 3; /* enum blind_spot */
    uint32_t wallet : 25;     /* for a descriptor, its place in `wallets` */
};

struct watchlist {
    struct store *store;
    const struct network *network;
    uint32_t gap_limit;
    struct targets targets;
    ARRAY_OF(struct watched) items; /* by id */
    ARRAY_OF(struct wallet *) wallets;
    ARRAY_OF(struct cohort *) cohorts; /* by id; NULL where there is none */
    ARRAY_OF(uint32_t) prefix_sizes;
    size_t on, on_of_kind[ITEM_SIG + 1];
    struct coverage coverage; /* of the present */
    struct coverage windows;  /* covers every address inside a gap limit */
    uint64_t window_moves;    /* also counts those that stay within the derived addresses */
};

/* Loads the items. False if a raised gap limit asks for too many addresses; clear it either way. */
bool watchlist_init(struct watchlist *list, struct store *store, const struct network *network,
                    uint32_t gap_limit, struct rng *rng, struct error *error);
void watchlist_clear(struct watchlist *list);
/* Stores the cohorts that have moved, and frees those that are empty and not held. */
void watchlist_save(struct watchlist *list);

static inline bool item_is_on(const struct watched *item)
{
    return item->state.flags & (ITEM_CONFIGURED | ITEM_REQUESTED);
}

/* NULL while the item is off. */
static inline struct cohort *watchlist_cohort_of(const struct watchlist *list, uint32_t id)
{
    const struct watched *item = &list->items.at[id];
    return item_is_on(item) ? list->cohorts.at[item->state.place] : NULL;
}

/* The first block that has not been scanned for the item, or NO_HEIGHT if that is unknown. */
uint32_t watchlist_next_block(const struct watchlist *list, uint32_t id);
uint32_t watchlist_find(const struct watchlist *list, const struct item *item);
unsigned item_blind_spots(const struct item *item, const struct network *network);
unsigned cohort_blind_spots(const struct cohort *cohort);
/* Each cohort that has members in turn, then NULL. `*cursor` starts at 0. */
struct cohort *watchlist_next_cohort(const struct watchlist *list, size_t *cursor);

struct watch_order {
    enum item_flag origin; /* ITEM_CONFIGURED or ITEM_REQUESTED */
    struct since since;
    int64_t until;
    int64_t now;
    uint32_t tip;          /* NO_HEIGHT if it is not known */
    uint32_t first_block;  /* of the chain */
    uint32_t refused_from; /* where a scan was last refused as too large, or 0 */
};

/* Whether the items would stay within the limits on items and addresses. */
bool watchlist_has_room(const struct watchlist *list, const struct item_list *items,
                        struct error *error);
/* Adds the item, or turns it on again, or moves its start back. Returns its id. */
uint32_t watchlist_add(struct watchlist *list, const struct item *item,
                       const struct watch_order *order);
/* Takes the given origins away. An item with none left is off. */
void watchlist_withdraw(struct watchlist *list, uint32_t id, unsigned origins);
/* Has an item, on or off, scanned again from `height`, or from its start if that is later. */
void watchlist_rewind(struct watchlist *list, uint32_t id, uint32_t height);
/* The same for one that is on, moving its start back to `height` and, unless it is 0, to the date
 * `time`. */
void watchlist_rescan(struct watchlist *list, uint32_t id, uint32_t height, int64_t time);

/* Gives a cohort's date its height. */
void watchlist_date_cohort(struct watchlist *list, struct cohort *cohort, uint32_t height);
/* Joins two cohorts that stand at one block, and returns the one that has the members. */
struct cohort *watchlist_merge(struct watchlist *list, struct cohort *a, struct cohort *b);
/* The items that are off miss a second look at the blocks from `height` on, so they will resume no
 * later than there. NO_HEIGHT changes nothing. */
void watchlist_doubt(struct watchlist *list, uint32_t height);
/* Everything after `fork` must be scanned again. */
void watchlist_undo(struct watchlist *list, uint32_t fork);
