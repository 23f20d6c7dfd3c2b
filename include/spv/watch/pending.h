/* Unconfirmed transactions whose inputs are watched, so that a conflict is noticed: those that
 * were reported, and their ancestors. Every change is written to the store. */
#pragma once

#include "spv/base/map.h"
#include "spv/base/rng.h"
#include "spv/store/txs.h"

/* What one network group may have waiting at once. All of it is unproven. */
enum { SOURCE_MAX_TXS = 1000, SOURCE_MAX_ELEMENTS = 3000, SOURCE_MAX_BYTES = 8 << 20 };

struct pending_input {
    struct outpoint outpoint;
    struct pending *spender;
    struct pending_input *rival; /* the next that spends the same outpoint */
};

struct pending {
    struct pending_row row;
    uint64_t order; /* of arrival */
    bool marked;    /* scratch for walks */
    size_t input_count;
    struct pending_input inputs[];
};

struct pending_set {
    struct store *store;
    struct map by_txid;  /* to struct pending * */
    struct map by_input; /* to struct pending_input * */
    struct map charges;  /* by source */
    uint64_t arrivals;
};

typedef ARRAY_OF(struct pending *) pending_list;

void pending_set_init(struct pending_set *set, struct store *store, struct rng *rng);
void pending_set_clear(struct pending_set *set);

struct pending *pending_find(const struct pending_set *set, const struct hash *txid);
/* Whether the row's source can be charged for it. */
bool pending_affordable(const struct pending_set *set, const struct pending_row *row);
/* `inputs` is outpoints, back to back. Replaces an entry with the same txid. */
void pending_add(struct pending_set *set, const struct pending_row *row, struct span inputs);
void pending_drop(struct pending_set *set, struct pending *pending);
/* Drops the ancestors that no reported transaction descends from. */
void pending_prune(struct pending_set *set);

/* Fills an empty list with the entries that `tx` conflicts with and their descendants, oldest
 * first. With `standing_only`, those that have fallen already are left out. */
void pending_conflicts(struct pending_set *set, const struct tx *tx, bool standing_only,
                       pending_list *losers);
/* Fills an empty list with every entry, oldest first. */
void pending_all(const struct pending_set *set, pending_list *all);
