/* The watch set. Item ids count from 0 without gaps, and no item is ever deleted.
 * What a visitor is handed lasts until it returns. */
#pragma once

#include "spv/import/item.h"
#include "spv/store/headers.h"

/* The numbers are stored. An item with neither of the first two is off. */
enum item_flag {
    ITEM_CONFIGURED = 1, /* by an option or a watch file */
    ITEM_REQUESTED = 2,  /* by a command */
    ITEM_WHOLE_LIFE = 4, /* the user or its file says that nothing came before its start */
    ITEM_HALF_SEEN = 8,  /* it was scanned with a source that cannot see all its matches */
};

/* What scanning needs of an item. */
struct item_state {
    uint32_t flags;
    uint32_t start; /* its first block; NO_HEIGHT until its date has been looked up */
    uint32_t place; /* its cohort or, while it is off, the height at which it will resume */
};

struct item_dates {
    int64_t since; /* the earliest time that its scan was asked to start at, or 0 */
    int64_t until; /* when ITEM_REQUESTED ends, or 0 */
};

struct item_row {
    uint32_t id;
    struct item item;
    struct item_state state;
    struct item_dates dates;
};

/* `tip` is NO_HEIGHT if the chain's tip is not known yet. */
void store_add_item(struct store *store, const struct item_row *row, int64_t now, uint32_t tip);
void store_each_item(struct store *store, void (*visit)(void *, const struct item_row *),
                     void *context);
void store_save_item_state(struct store *store, uint32_t id, const struct item_state *state);
struct item_dates store_item_dates(struct store *store, uint32_t id);
void store_save_item_dates(struct store *store, uint32_t id, struct item_dates dates);
/* Without `replace_label`, a NULL label keeps the stored one. */
void store_rename_item(struct store *store, uint32_t id, const struct item *item,
                       bool replace_label);
/* Moves on to the next item in the order of `until`, from zeroes to the first. False at the end. */
bool store_next_until(struct store *store, int64_t *until, uint32_t *id);

/* Gives the items that were added before the tip was known their place in the chain. */
void store_note_tip(struct store *store, uint32_t tip, int64_t now);
/* Blocks that replace those after `fork` are mined after every item was added. */
void store_note_fork(struct store *store, uint32_t fork);

struct cohort_row {
    uint32_t id;
    uint32_t next;      /* the first block not yet scanned for its items */
    int64_t since_time; /* a date that is still to be looked up, or 0 */
};

void store_each_cohort(struct store *store, void (*visit)(void *, const struct cohort_row *),
                       void *context);
void store_save_cohort(struct store *store, const struct cohort_row *row);
void store_drop_cohort(struct store *store, uint32_t id);

struct branch_row {
    uint32_t used;    /* the last index used in a block, plus one */
    uint32_t watched; /* indexes below this match */
    /* What all of its scanned blocks were asked to cover. */
    uint32_t gap, min_count;
};

struct branch_row store_load_branch(struct store *store, uint32_t item, uint32_t branch);
void store_save_branch(struct store *store, uint32_t item, uint32_t branch, struct branch_row row);
/* Derived scripts are kept because deriving them again would slow every start. */
void store_add_derived(struct store *store, uint32_t item, uint32_t branch, uint32_t index,
                       struct span script);
void store_each_derived(struct store *store, uint32_t item,
                        void (*visit)(void *, uint32_t branch, uint32_t index, struct span script),
                        void *context);
