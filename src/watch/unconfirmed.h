/* What the ledger's confirmed half needs of the other. */
#pragma once

#include "spv/watch/ledger.h"

/* Follows a stored transaction that has lost its block or its conflict. */
void follow_again(struct ledger *ledger, const struct hash *txid);
