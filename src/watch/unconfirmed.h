/* What the ledger's confirmed half needs of the other. */
#pragma once

#include "spv/watch/ledger.h"

/* Marks as replaced what `tx` conflicts with, and leaves its matches in `ledger->found`. `height`
 * is NO_HEIGHT while it is unconfirmed. True if there was a conflict. */
bool replace_and_match(struct ledger *ledger, const struct tx *tx, uint32_t height, bool at_tip);
/* Follows a stored transaction that has lost its block or its conflict. */
void follow_again(struct ledger *ledger, const struct hash *txid);
/* Gives up on all that descends from a mining reward which has lost its block. */
void bury_orphans(struct ledger *ledger);
