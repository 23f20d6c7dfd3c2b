/* Merkle trees, and the partial trees of `merkleblock` messages (BIP37). */
#pragma once

#include "spv/bitcoin/header.h"

enum { MERKLE_MAX_TXS = 16666, MERKLE_MAX_DEPTH = 15 };

/* The way from one transaction up to the root. */
struct merkle_path {
    struct hash txid;
    uint32_t position;
    struct hash siblings[MERKLE_MAX_DEPTH]; /* from the leaf up; unset where a node has none */
};

struct merkle_proof {
    struct header header;
    uint32_t tx_count;
    struct merkle_path *matches; /* in block order; NULL if there are none */
    size_t match_count;
    /* An inner node also reads as a 64-byte transaction, so the tree's depth may be forged.
     * Only the whole block can settle it. */
    bool suspect;
};

/* Checks every rule of the partial tree, and its root against its own header. On success the
 * caller calls merkle_proof_clear(). Allocates only for matches. */
bool merkle_proof_parse(struct span payload, struct merkle_proof *proof);
void merkle_proof_clear(struct merkle_proof *proof);
/* Appends the `merkleblock` that proves this one transaction, as `gettxoutproof` would. */
void merkle_put_single(struct buf *out, const struct header *header, uint32_t tx_count,
                       const struct merkle_path *path);

/* Every level of a whole tree. */
struct merkle_tree {
    struct hash *nodes; /* the leaves first, the root last */
    uint32_t leaf_count;
    struct hash root;
    bool repeats; /* two equal siblings: a shorter list has the same root (CVE-2012-2459) */
};

/* For 1 to MERKLE_MAX_TXS leaves, which it copies. */
void merkle_tree_init(struct merkle_tree *tree, const struct hash *leaves, uint32_t count);
void merkle_tree_clear(struct merkle_tree *tree);
void merkle_tree_path(const struct merkle_tree *tree, uint32_t position, struct merkle_path *path);
/* The root alone, for at least one leaf. Overwrites the leaves. */
struct hash merkle_fold(struct hash *leaves, uint32_t count);
