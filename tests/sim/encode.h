/* A block in the forms that a node sends. Each function appends to `out`. */
#pragma once

#include "sim/tree.h"

void encode_block(struct buf *out, const struct mined *block, bool with_witness);
/* `marked` has one flag for each transaction. */
void encode_merkleblock(struct buf *out, const struct mined *block, const bool *marked);
/* Without `ours` it is a liar's filter, which lacks every script of the cast. */
void encode_filter(struct buf *out, const struct mined *block, bool ours);
struct hash next_filter_header(struct span filter, const struct hash *previous);
