/* The yardstick: a plain walk over the best chain, and what it requires of the record. Each check
 * is false, with the first difference in `why`, if the record falls short. */
#pragma once

#include "sim/record.h"

/* Whether the match is real and, by what the record holds, must be found at that height. */
bool walk_wants(const struct record *record, const struct match *match, uint32_t height);
/* The record holds each of the item's matches in that block. */
bool walk_block(const struct record *record, const struct watch *watch, const struct mined *block,
                struct error *why);
/* The record holds every match of the walk, each in its block, and no block's match besides. */
bool walk_agrees(const struct record *record, struct error *why);
/* What was reported and then mined is confirmed, even if its item is off. */
bool walk_finds_followed(const struct record *record, struct error *why);
/* Whatever is deep enough has settled. */
bool walk_finds_settled(const struct record *record, struct error *why);
/* Each item's events came in chain order. */
bool walk_finds_order(const struct record *record, struct error *why);
/* The stored proof of each match is the true one, once an honest node has been asked too. */
bool proofs_agree(const struct record *record, struct engine *engine, struct error *why);
/* The engine's coins and balances are those of the record. */
bool coins_agree(const struct record *record, struct engine *engine, struct error *why);
