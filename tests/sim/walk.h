/* The yardstick: a plain walk over the best chain, and what it requires of the ledger. Each check
 * is false, with the first difference in `why`, if the ledger falls short. */
#pragma once

#include "sim/ledger.h"

/* The ledger holds every match of the walk, each in its block, and no block's match besides. */
bool walk_agrees(const struct ledger *ledger, struct error *why);
/* Whatever is deep enough has settled. */
bool walk_finds_settled(const struct ledger *ledger, struct error *why);
/* Each item's events came in chain order. */
bool walk_finds_order(const struct ledger *ledger, struct error *why);
/* The engine's coins and balances are those of the ledger. */
bool coins_agree(const struct ledger *ledger, struct engine *engine, struct error *why);
