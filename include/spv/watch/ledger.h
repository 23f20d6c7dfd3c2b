/* Turns transactions into coins and events. Showing it a block twice changes nothing, and blocks
 * may come in any order. */
#pragma once

#include "spv/bitcoin/merkle.h"
#include "spv/watch/journal.h"
#include "spv/watch/matcher.h"
#include "spv/watch/pending.h"

struct match_names {
    const char *label, *order;
};

/* For what is built on the ledger. Any function may be NULL. */
struct ledger_listener {
    void *context;
    /* Whether a new payment to the script, mined at `height` or NO_HEIGHT, is for a reservation,
     * and under what names. They are copied at once. A label replaces a wallet's, not an address's.
     */
    bool (*reservation)(void *context, struct span script, uint32_t height,
                        struct match_names *names);
    /* Each match of each event. The store may not have it yet, and the event is not ended. */
    void (*told)(void *context, const struct tx_row *tx, const struct match_row *match);
    /* The blocks after `fork` have been undone. */
    void (*undone)(void *context, uint32_t fork);
};

/* One who waits for transactions that need not match any item. */
struct ledger_onlooker {
    void *context;
    /* Each transaction that the ledger is shown of a block. May be NULL. */
    void (*mined)(void *context, const struct tx *tx, uint32_t height);
    bool needs_whole_blocks; /* new ones, since no filter would show what it waits for */
};

/* An item's coins. */
struct holding {
    int64_t mined_sats;
    size_t coins; /* unconfirmed ones too */
};

struct ledger {
    struct watchlist *list;
    struct journal journal;
    struct ledger_listener listener;
    struct ledger_onlooker onlooker;
    struct map coins;              /* struct outpoint to struct coin */
    struct map holdings;           /* item to struct holding, for those that have coins */
    ARRAY_OF(int64_t) wallet_sats; /* by wallet, as far as any has had some */
    /* Of all items, on or off: each mined outpoint once, unless one of them knows it to be spent.
     */
    int64_t mined_sats;
    uint32_t settled_end; /* blocks below this are deep enough, as last heard */
    uint64_t expiries;    /* moves when a relayed transaction could be news a second time */
    struct pending_set pending;
    uint64_t pending_serial; /* a `growth.outpoints` that takes in every pending input */
    uint64_t reviewed;       /* the list's revision plus its window moves, at the last review */
    int64_t forgiven_time;   /* when sources were last let off their beaten transactions */
    bool change_is_tested;   /* no stray change is mined since test_starts_by_change() */
    size_t slice_matches;    /* so many are entered or settled before other work gets its turn */

    /* Scratch: the matches of the transaction in hand, those of what it replaces, and its event. */
    struct match_list found, replaced;
    struct buf line;
};

void ledger_init(struct ledger *ledger, struct watchlist *list, struct journal journal,
                 struct rng *rng);
void ledger_clear(struct ledger *ledger);

/* Whether any new block may decide an unconfirmed transaction, whatever is watched. */
static inline bool ledger_is_waiting(const struct ledger *ledger)
{
    return ledger->pending.by_txid.count > 0 || ledger->onlooker.needs_whole_blocks;
}

struct holding ledger_holding(const struct ledger *ledger, uint32_t item);
/* Each mined outpoint of the wallet's items once, unless one of them knows it to be spent. */
int64_t ledger_wallet_sats(const struct ledger *ledger, uint32_t wallet);
/* Whether some matches are still to follow their item into another wallet, or out of the books. */
static inline bool ledger_is_refiling(const struct ledger *ledger)
{
    return ledger->list->is_refiling;
}
/* Does some milliseconds of that. */
void ledger_refile(struct ledger *ledger);
void ledger_refile_all(struct ledger *ledger);
/* False if its spend would be no news, since its item is off. */
bool ledger_wants_coin(const struct ledger *ledger, const struct coin *coin);
/* Whether a block is known to have paid the script as an address of some wallet. */
bool ledger_knows_payment(const struct ledger *ledger, struct span script);
/* Appends the member `matches`, with that wallet's or all of them, as events have them. */
void ledger_put_matches(struct ledger *ledger, const struct tx_row *tx, uint32_t wallet,
                        struct buf *out);

/* Transactions that are proven to be in a block of the best chain. */
struct proven_block {
    uint32_t height;
    bool at_tip;       /* it is being scanned as a new block */
    bool corroborated; /* more than one peer's word is behind `tx_count`: it mends old proofs */
    struct hash hash;
    struct header header;
    uint32_t tx_count;
    const struct tx *txs; /* in block order */
    size_t count;
    const struct merkle_path *const *paths; /* one for each, or NULL if `tree` has them all */
    const struct merkle_tree *tree;
};

/* What a scan needs to hear of a block. `tx` is an index into its `txs`. */
struct block_observer {
    void *context;
    void (*matched)(void *context, size_t tx, const struct match *match);
    /* `is_new` unless this block was known to pay that item. */
    void (*coin_found)(void *context, uint32_t item, const struct coin *coin, bool is_new);
};

/* How the windows moved: the longest step, and the fewest spare addresses that are left. */
struct window_motion {
    uint32_t step, spares;
};

/* Moves the gap windows for the block's payments. This comes first, since it may show that the
 * question behind the block was too narrow. */
struct window_motion ledger_widen(struct ledger *ledger, const struct proven_block *block);
/* How far a block has been entered. Zeroed is not at all. */
struct block_progress {
    size_t next;     /* an index into its `txs` */
    size_t unwanted; /* of those before it: how many were of no interest */
};

/* Enters the next slice of the block's transactions. True once it has come to the end. */
bool ledger_take_block(struct ledger *ledger, const struct proven_block *block,
                       const struct block_observer *observer, struct block_progress *progress);
/* Settles a slice of what is confirmed at `height` or below. True once there is none left: from
 * then on those blocks' transactions settle at once, short of a reorg. */
bool ledger_settle(struct ledger *ledger, uint32_t height);
/* The blocks after `fork` have left the best chain. */
void ledger_undo(struct ledger *ledger, uint32_t fork);

enum relay_outcome {
    RELAY_IGNORED,
    RELAY_FOLLOWED, /* and not relayed before: its ancestors are of interest too */
    RELAY_OVER_CAP, /* this source has too much waiting; another may bring it */
};

/* An unconfirmed transaction from the network group `source`. `peers` have announced it. */
enum relay_outcome ledger_take_relayed(struct ledger *ledger, const struct tx *tx, uint64_t source,
                                       uint32_t peers);
/* An ancestor of one that is followed. `inputs` is outpoints, back to back. */
enum relay_outcome ledger_follow_ancestor(struct ledger *ledger, const struct hash *txid,
                                          struct span inputs, uint64_t source);
/* Tests the waiting transactions again, after items or coins were added. */
void ledger_review_pending(struct ledger *ledger);
/* Gives up on what has waited for 14 days. */
void ledger_expire(struct ledger *ledger);

/* Appends the transaction's outpoints, back to back. */
void put_outpoints(struct buf *out, const struct tx *tx);
