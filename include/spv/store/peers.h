/* What is remembered about peers: bans, and compact filters that rest on one peer's word. */
#pragma once

#include "spv/base/hash.h"
#include "spv/store/store.h"

void store_ban(struct store *store, uint64_t id, int64_t now, int64_t until);
bool store_is_banned(struct store *store, uint64_t id, int64_t now);

/* Blocks that were scanned with one network group's filters. */
struct filter_claim {
    uint32_t first, last;
    uint64_t group;
    struct hash header; /* its filter header at `last`, which commits to them all */
};

void store_save_claim(struct store *store, const struct filter_claim *claim);
void store_drop_claim(struct store *store, const struct filter_claim *claim);
/* The first claim that starts at `from` or later and is not this group's own. */
bool store_next_claim(struct store *store, uint32_t from, uint64_t other_than,
                      struct filter_claim *claim);
/* Cuts claims back to `fork`. Their header there is unknown, so they will match no one's. */
void store_cut_claims(struct store *store, uint32_t fork);
