/* Moves the wallets' gap windows for the payments that are found. */
#pragma once

#include "spv/watch/ledger.h"

/* For an unconfirmed transaction. True if a window moved, so that it may match more. */
bool widen_unconfirmed(struct ledger *ledger, const struct tx *tx);
