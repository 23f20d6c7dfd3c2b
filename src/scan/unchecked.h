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
    bool disputed;   /* another peer contradicts them, so it takes two, whatever the quorum */
    struct groups heard;
};

struct unchecked {
    ARRAY_OF(struct unchecked_range) ranges; /* in order; no block is in two */
    bool changed;                            /* since the last save */
    bool grew;                               /* the caller clears it */
};

/* Forgets ranges that meet `quorum`, which the user may have lowered. */
void unchecked_load(struct unchecked *set, struct store *store, uint32_t quorum);
void unchecked_save(struct unchecked *set, struct store *store);
void unchecked_clear(struct unchecked *set);

/* Does nothing if enough groups were heard. Where it meets another, only those count that both
 * have heard. Each of these moves the ranges in memory. */
void unchecked_add(struct unchecked *set, const struct unchecked_range *range);
/* More groups have answered for the block, about every item; or it was `proven` whole. */
void unchecked_hear(struct unchecked *set, uint32_t height, const struct groups *more, bool proven);
void unchecked_cut(struct unchecked *set, uint32_t fork);
/* A group that was caught lying counts for nothing. */
void unchecked_discredit(struct unchecked *set, uint64_t group);
/* From the lowest block to the highest. `first` is NO_HEIGHT if there is none. */
struct unchecked_range unchecked_span(const struct unchecked *set);
