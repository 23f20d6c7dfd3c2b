/* What a full node serves to light clients, built by the plainest reading of the BIPs. */
#pragma once

#include "spv/bitcoin/header.h"

struct hash forge_merkle_root(const struct hash *txids, uint32_t count);
/* Appends a `merkleblock` payload. `txids` and `matched` have `count` entries, at least one. */
void forge_merkleblock(struct buf *out, const struct header *header, const struct hash *txids,
                       const bool *matched, uint32_t count);

/* The number that stands for a script in a block's filter of `count` elements. */
uint64_t forge_filter_value(const struct hash *block, struct span script, size_t count);
/* Appends a BIP158 filter of these numbers, which it sorts. */
void forge_filter_of_values(struct buf *out, uint64_t *values, size_t count);
/* Appends the BIP158 filter of the distinct, non-empty scripts. The caller leaves out the outputs
 * that gcs_covers() refuses. */
void forge_filter(struct buf *out, const struct hash *block, const struct span *scripts,
                  size_t count);
