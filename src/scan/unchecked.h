/* The ranges of blocks that fewer peers than the quorum have answered for. */
#pragma once

#include "spv/store/headers.h"

enum { MAX_GROUPS = 8 };

/* A set of network groups. */
struct groups {
    uint32_t count;
    uint64_t at[MAX_GROUPS];
};

bool groups_hold(const struct groups *groups, uint64_t group);
void groups_add(struct groups *groups, uint64_t group);
bool groups_remove(struct groups *groups, uint64_t group);

struct unchecked_range {
    uint32_t first, last;
    uint32_t wanted; /* groups */
    bool disputed;   /* another peer contradicts them, so no lower quorum can settle it */
    struct groups heard;
};

struct unchecked {
    ARRAY_OF(struct unchecked_range) ranges; /* in no order, and they may overlap */
    bool changed;
};

/* Forgets ranges that meet `quorum`, which the user may have lowered. */
void unchecked_load(struct unchecked *set, struct store *store, uint32_t quorum);
void unchecked_save(struct unchecked *set, struct store *store);
void unchecked_clear(struct unchecked *set);

/* Does nothing if enough groups were heard. Each of these moves the ranges in memory. */
void unchecked_add(struct unchecked *set, const struct unchecked_range *range);
/* More groups have answered for the first block of a range, or it was `proven` whole. `range` is
 * a copy of one in the set; both move on. */
void unchecked_advance(struct unchecked *set, struct unchecked_range *range,
                       const struct groups *more, bool proven);
void unchecked_cut(struct unchecked *set, uint32_t fork);
/* A group that was caught lying counts for nothing. */
void unchecked_discredit(struct unchecked *set, uint64_t group);
/* From the lowest block to the highest. `first` is NO_HEIGHT if there is none. */
struct unchecked_range unchecked_span(const struct unchecked *set);
