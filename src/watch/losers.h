/* Waiting transactions that will not be mined: replaced, expired, or dead with a mining reward. */
#pragma once

#include "spv/watch/ledger.h"

/* Marks as replaced what `tx` conflicts with, and leaves its matches in `ledger->found`. `height`
 * is NO_HEIGHT while it is unconfirmed. True if there was a conflict. */
bool replace_and_match(struct ledger *ledger, const struct tx *tx, uint32_t height, bool at_tip);
/* Fills `ledger->found`, for the items that are watched and those in `ledger->replaced`. */
void match_with_heirs(struct ledger *ledger, const struct tx *tx, uint32_t height, bool at_tip);
/* Tells that it is no longer waited for, unless it was replaced. `orphan` is NULL, or the mining
 * reward that it died with. */
void give_up(struct ledger *ledger, const struct pending *pending, const char *reason,
             const struct hash *orphan);
/* Gives up on all that descends from a mining reward which has lost its block. */
void bury_orphans(struct ledger *ledger);
