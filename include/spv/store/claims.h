/* Blocks that were scanned with one network group's compact filters. */
#pragma once

#include "spv/base/hash.h"
#include "spv/store/store.h"

/* A claim outlives a reorg of fewer blocks than this. */
enum { CLAIM_TRAIL = 144 };

struct filter_claim {
    uint32_t first, last; /* `first` is 0 for no claim */
    uint64_t group;
    uint32_t known;                 /* how many of its last filter headers */
    struct hash trail[CLAIM_TRAIL]; /* are here, by height; each commits to all before it */
};

static inline const struct hash *claim_header(const struct filter_claim *claim)
{
    return &claim->trail[claim->last % CLAIM_TRAIL];
}

/* Does nothing with no claim, or if a longer one from the same block is stored. */
void store_save_claim(struct store *store, const struct filter_claim *claim);
void store_drop_claim(struct store *store, const struct filter_claim *claim);
/* The first claim that starts at `from` or later and is not this group's own. */
bool store_next_claim(struct store *store, uint32_t from, uint64_t other_than,
                      struct filter_claim *claim);
void store_cut_claims(struct store *store, uint32_t fork);
