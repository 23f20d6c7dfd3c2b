/* The exact test of a transaction against the items. A filter's hit is only a reason to run it. */
#pragma once

#include "spv/base/map.h"
#include "spv/store/txs.h"
#include "spv/watch/watchlist.h"

/* An outpoint that pays an item, and that no block is known to spend. */
struct coin {
    uint64_t serial; /* when it began to be watched: see `struct coverage` */
    uint32_t height; /* NO_HEIGHT while unconfirmed */
};

struct match {
    struct match_row row; /* its bytes are the transaction's, or the match list's */
    uint32_t branch;      /* for a derived address */
    bool by_coin;         /* a spend of `coin`; otherwise a hit of the target at `mark` */
    struct coin coin;
    uint32_t mark;
    bool bloom_sees; /* every honest node reports it to a filter that holds the element */
};

/* Zeroed is empty. */
struct match_list {
    ARRAY_OF(struct match) matches;
    ARRAY_OF(void *) copies;
};

struct match_scope {
    const struct watchlist *list;
    const struct map *coins; /* struct outpoint to struct coin */
    uint32_t height;         /* items that start later do not match; NO_HEIGHT in the mempool */
    bool at_tip;             /* items whose date is not looked up yet match too */
};

/* Whether it pays an address that is derived, but still past its gap window. */
bool pays_spare_address(const struct watchlist *list, const struct tx *tx);

void match_list_clear(struct match_list *found);
/* Replaces the list with the transaction's matches. A witness counts only in a block. */
void match_tx(const struct match_scope *scope, const struct tx *tx, struct match_list *found);
