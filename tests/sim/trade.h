/* What people do in the world: pay, sweep, replace and mine forks. */
#pragma once

#include "sim/world.h"

/* One of the cast's scripts. A derived one is mostly within the gap, and now and then past it. */
struct owner trade_recipient(struct world *world);
/* These make a transaction and do not relay it. */
const struct payment *trade_between_strangers(struct world *world);
const struct payment *trade_in_bulk(struct world *world);
const struct payment *trade_payment(struct world *world);
/* Spends one input of `victim`. */
const struct payment *trade_rival(struct world *world, const struct payment *victim, bool pays_us);

/* Relays one to a few transactions of a random kind. */
void trade_at_random(struct world *world);
/* Mines that many blocks, with trade in at most a few dozen of them. */
void trade_for_blocks(struct world *world, uint32_t count);
/* Replaces the end of the best chain, at times with fewer blocks or with a fork that lost before.
 */
void trade_reorg(struct world *world);
/* Mines a branch that only one node has, with a payment in each block, and returns its tip. Only
 * a branch with an invalid header may have as much work as the best chain. */
const struct mined *trade_private_fork(struct world *world, const struct mined *parent,
                                       uint32_t length, enum flaw flaw);
