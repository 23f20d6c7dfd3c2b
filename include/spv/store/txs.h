/* Reported transactions and their matches. A coin is a `receive` match that is not spent.
 * What a visitor is handed lasts until it returns. */
#pragma once

#include "spv/bitcoin/tx.h"
#include "spv/store/headers.h"

/* The numbers of both enums are stored. */
enum tx_state {
    TX_UNTOLD = 0,
    TX_SEEN = 1,
    TX_CONFIRMED = 2,
    TX_SETTLED = 3,
    TX_REORGED = 4,
    TX_REPLACED = 5,
    TX_EXPIRED = 6,
};

enum match_kind {
    MATCH_RECEIVE = 1,
    MATCH_SPEND = 2,
    MATCH_TXID = 3,
    MATCH_DATA = 4,
    MATCH_SIG = 5,
};

static inline bool tx_state_is_mined(enum tx_state state)
{
    return state == TX_CONFIRMED || state == TX_SETTLED;
}

struct tx_row {
    int64_t id;
    struct hash txid;
    enum tx_state state;
    bool coinbase;
    /* Of its block or, once replaced, of the block with the conflict. Otherwise NO_HEIGHT. */
    uint32_t height;
    uint32_t position;
    int64_t time; /* its block's, or when it was seen */
    struct hash block;
    /* While it is replaced, what its last event said. One that has expired with an orphaned
     * reward names the reward's transaction. Otherwise zeroes. */
    struct hash rival;
    bool rival_mined;
};

bool store_find_tx(struct store *store, const struct hash *txid, struct tx_row *row);
bool store_load_tx(struct store *store, int64_t id, struct tx_row *row);
/* The lowest transaction in that state up to the height `last`. */
bool store_lowest_tx(struct store *store, enum tx_state state, uint32_t last, struct tx_row *row);
typedef ARRAY_OF(struct tx_row) tx_row_list;
/* Appends, highest first, those from `first` on that are mined, or replaced by one that is. */
void store_txs_decided_from(struct store *store, uint32_t first, tx_row_list *txs);
/* Sets `row->id`. */
void store_add_tx(struct store *store, struct tx_row *row, struct span raw, struct span proof);
void store_save_tx(struct store *store, const struct tx_row *row);
/* Due for each wallet that it has a match in, whenever its height or position is saved anew. */
void store_move_in_wallet(struct store *store, uint32_t wallet, const struct tx_row *from,
                          const struct tx_row *to);
void store_save_proof(struct store *store, int64_t tx, struct span proof);
/* The number of transactions that the stored proofs claim for the block, or 0 if it has none. */
uint32_t store_proven_count(struct store *store, uint32_t height);
/* Puts that number right. A false one changes nothing else in a proof that leads to the root. */
void store_mend_proofs(struct store *store, uint32_t height, uint32_t tx_count);

typedef void txid_visitor(void *context, const struct hash *txid);

/* Each coinbase that has lost its block. */
void store_each_orphan(struct store *store, txid_visitor *visit, void *context);
/* Only those of which store_tx_is_in() holds. */
void store_each_replaced_by(struct store *store, const struct hash *rival, uint32_t wallet,
                            txid_visitor *visit, void *context);
/* Appends to each buffer that is not NULL. */
void store_load_tx_bytes(struct store *store, int64_t tx, struct buf *raw, struct buf *proof);
/* Finds and parses it. `tx` borrows from `raw`, which is overwritten, and is the caller's to clear.
 */
bool store_read_tx(struct store *store, const struct hash *txid, struct tx_row *row,
                   struct buf *raw, struct tx *tx);

/* Outpoints spent in a block by a reported transaction, or by one that beat a followed one. */
void store_add_spent(struct store *store, const struct outpoint *outpoint, uint32_t height);
void store_drop_spent_after(struct store *store, uint32_t fork);
/* Writes nothing if there are none. */
void store_drop_spent_before(struct store *store, uint32_t height);
bool store_is_spent(struct store *store, const struct outpoint *outpoint);

enum { NOT_KNOWN = -1 };

struct match_row {
    enum match_kind kind;
    uint32_t n; /* of the output or input */
    uint32_t item;
    uint32_t wallet;          /* its item's of today, once ledger_refile() has come to it */
    int64_t sats;             /* or NOT_KNOWN */
    int64_t position, branch; /* a derived address's index and branch, or NOT_KNOWN */
    struct outpoint outpoint;
    struct span bytes; /* the script that was paid, or the data */

    /* Fixed when it is first reported, and NULL for none. A spend has those of its coin. */
    const char *label, *order;
    /* The earliest of its first report and its blocks' stamps. */
    int64_t arrived;
    enum tx_state told; /* the last event that listed it */
    bool spent;
    bool stray; /* a receipt that looked like change, when none of its inputs was known */
};

typedef void match_visitor(void *context, const struct match_row *match);

void store_add_match(struct store *store, int64_t tx, const struct match_row *match);
/* Writes `told` and `arrived`. */
void store_save_match(struct store *store, int64_t tx, const struct match_row *match);
void store_each_match(struct store *store, int64_t tx, match_visitor *visit, void *context);
/* Puts each into its item's wallet, and deletes those of the items that are being forgotten. */
void store_refile_matches(struct store *store, int64_t tx);
/* Whether the transaction has a match in that wallet, or given NO_WALLET any match. */
bool store_tx_is_in(struct store *store, int64_t tx, uint32_t wallet);

/* The `receive` matches at an outpoint, spent or not: one for each item that it pays. */
void store_each_receipt(struct store *store, const struct outpoint *outpoint, match_visitor *visit,
                        void *context);
/* Whether one of them is that item's. */
bool store_has_receipt(struct store *store, const struct outpoint *outpoint, uint32_t item,
                       bool spent_too);
/* Whether a mined transaction pays that address of a wallet. */
bool store_was_paid(struct store *store, uint32_t item, uint32_t branch, uint32_t index);
/* False if the item has no such coin, or it is that way already. */
bool store_set_coin_spent(struct store *store, const struct outpoint *outpoint, uint32_t item,
                          bool spent);

/* A `receive` match that is not spent. */
struct unspent_row {
    struct outpoint outpoint;
    uint32_t item;
    int64_t sats;
    bool spent_for_another; /* another item that it pays knows it to be spent */
    uint32_t wallet; /* NO_WALLET unless this is the one receipt that its wallet counts it by */
};

/* Of `tx`, only `state`, `coinbase` and `height` are filled. */
void store_each_unspent(struct store *store,
                        void (*visit)(void *, const struct tx_row *tx, const struct unspent_row *),
                        void *context);

/* An unconfirmed transaction whose inputs are watched for conflicts. */
struct pending_row {
    struct hash txid;
    uint64_t source; /* the network group that it is charged to, or 0 */
    int64_t since;
    uint32_t weight, elements; /* its cost in bytes and in filter elements */
    bool reported;             /* false for a mere ancestor */
    bool fallen;               /* a conflict was seen */
};

/* `inputs` is outpoints, back to back. */
void store_add_pending(struct store *store, const struct pending_row *row, struct span inputs);
void store_save_pending(struct store *store, const struct pending_row *row);
void store_drop_pending(struct store *store, const struct hash *txid);
void store_each_pending(struct store *store,
                        void (*visit)(void *, const struct pending_row *, struct span inputs),
                        void *context);
