/* What the ledger's confirmed and unconfirmed halves share. */
#pragma once

#include "spv/watch/ledger.h"

/* The stored matches of one transaction, without their bytes and texts. Free `at`. */
typedef ARRAY_OF(struct match_row) stored_matches;
stored_matches load_matches(const struct ledger *ledger, const struct tx_row *tx);

/* Watches the outpoint, if it is not watched already, and sets its height. */
struct coin *watch_coin(struct ledger *ledger, const struct outpoint *outpoint, uint32_t height);
/* Has the waiting transactions that spend a newly found coin matched again. */
void recheck_spenders(struct ledger *ledger, const struct outpoint *outpoint);
/* Finds the transaction's row, or adds an untold one. */
struct tx_row row_for(struct ledger *ledger, const struct tx *tx);
/* Stores the matches in `ledger->found`. True if one is new. */
bool store_found(struct ledger *ledger, const struct tx_row *row);
/* Moves windows for the matches in `ledger->found`. True if one moved. */
bool widen_for_found(struct ledger *ledger, bool mined, struct window_motion *motion);

/* Follows a stored transaction that has lost its block or its conflict. */
void follow_again(struct ledger *ledger, const struct hash *txid);
/* Marks as replaced what `tx` conflicts with. `height` is NO_HEIGHT while it is unconfirmed.
 * True if there was any. */
bool replace_conflicts(struct ledger *ledger, const struct tx *tx, uint32_t height);
