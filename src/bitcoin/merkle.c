#include "spv/bitcoin/merkle.h"

#include "spv/base/alloc.h"
#include "spv/base/hash_batch.h"

#include <stdlib.h>

/* Levels count up from the leaves, which are at 0. */
static uint32_t width_at(uint32_t leaf_count, unsigned level)
{
    return (leaf_count + (1U << level) - 1) >> level;
}

static unsigned depth_of(uint32_t leaf_count)
{
    unsigned depth = 0;
    while (width_at(leaf_count, depth) > 1)
        depth++;
    return depth;
}

static bool has_sibling(uint32_t leaf_count, unsigned level, uint32_t index)
{
    return (index ^ 1) < width_at(leaf_count, level);
}

/* A depth-first walk of a partial tree. */
struct walk {
    uint32_t tx_count;
    struct reader hashes;
    struct span flags;
    size_t flags_used;
    ARRAY_OF(struct merkle_path) matches;
    bool suspect;
};

/* Sixty-four bytes hold just one input and one output, whose scripts share four bytes. */
static bool reads_as_tx(const uint8_t *node)
{
    enum { INPUT_COUNT = 4, INPUT_SCRIPT = 41, OUTPUT_COUNT = 46, OUTPUT_SCRIPT = 55, SPARE = 4 };
    unsigned used = node[INPUT_SCRIPT];
    return node[INPUT_COUNT] == 1 && used <= SPARE && node[OUTPUT_COUNT + used] == 1 &&
           node[OUTPUT_SCRIPT + used] == SPARE - used;
}

/* Gives the hash of one node. Recurses at most MERKLE_MAX_DEPTH deep. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool visit(struct walk *walk, unsigned level, uint32_t index, struct hash *node)
{
    if (walk->flags_used == walk->flags.size * 8)
        return false;
    bool marked = walk->flags.data[walk->flags_used / 8] >> walk->flags_used % 8 & 1;
    walk->flags_used++;
    if (!marked || level == 0) {
        struct span given = read_span(&walk->hashes, HASH_SIZE);
        if (given.size == 0)
            return false;
        *node = hash_load(given.data);
        if (marked)
            ARRAY_PUSH(&walk->matches, (struct merkle_path){.txid = *node, .position = index});
        return true;
    }

    struct hash pair[2];
    size_t first_match = walk->matches.count;
    if (!visit(walk, level - 1, 2 * index, &pair[0]))
        return false;
    pair[1] = pair[0];
    if (has_sibling(walk->tx_count, level - 1, 2 * index) &&
        (!visit(walk, level - 1, 2 * index + 1, &pair[1]) || hash_equal(&pair[0], &pair[1])))
        return false;
    for (size_t i = first_match; i < walk->matches.count; i++) {
        struct merkle_path *path = &walk->matches.at[i];
        path->siblings[level - 1] = pair[(path->position >> (level - 1) & 1) ^ 1];
    }
    walk->suspect |= reads_as_tx((const uint8_t *)pair);
    *node = hash256_pair(&pair[0], &pair[1]);
    return true;
}

bool merkle_proof_parse(struct span payload, struct merkle_proof *proof)
{
    *proof = (struct merkle_proof){0};
    struct reader r = reader_of(payload);
    read_into(&r, proof->header.b, HEADER_SIZE);
    struct walk walk = {.tx_count = read_u32(&r)};
    walk.hashes = reader_of(read_span(&r, read_count(&r, walk.tx_count, HASH_SIZE) * HASH_SIZE));
    walk.flags = read_sized(&r);
    if (!reader_finished(&r) || walk.tx_count == 0 || walk.tx_count > MERKLE_MAX_TXS)
        return false;

    struct hash root;
    struct hash committed = header_root(&proof->header);
    if (!visit(&walk, depth_of(walk.tx_count), 0, &root) || walk.hashes.left > 0 ||
        (walk.flags_used + 7) / 8 != walk.flags.size || !hash_equal(&root, &committed)) {
        free(walk.matches.at);
        return false;
    }
    proof->tx_count = walk.tx_count;
    proof->suspect = walk.suspect;
    proof->match_count = walk.matches.count;
    /* Proofs may queue by the thousand, so none keeps spare room. */
    if (walk.matches.at)
        proof->matches = xreallocarray(walk.matches.at, walk.matches.count, sizeof *proof->matches);
    return true;
}

void merkle_proof_clear(struct merkle_proof *proof)
{
    free(proof->matches);
    *proof = (struct merkle_proof){0};
}

/* Depth first, the siblings to the left of the path come on the way down, and those to its right
 * on the way back up. */
void merkle_put_single(struct buf *out, const struct header *header, uint32_t tx_count,
                       const struct merkle_path *path)
{
    struct hash hashes[MERKLE_MAX_DEPTH + 1];
    size_t hash_count = 0;
    unsigned depth = depth_of(tx_count);
    uint32_t flags = 1;
    unsigned flag_count = 1;
    for (unsigned level = depth; level-- > 0;) {
        if (path->position >> level & 1) {
            hashes[hash_count++] = path->siblings[level];
            flag_count++;
        }
        flags |= 1U << flag_count++;
    }
    hashes[hash_count++] = path->txid;
    for (unsigned level = 0; level < depth; level++) {
        uint32_t index = path->position >> level;
        if (index % 2 == 0 && has_sibling(tx_count, level, index)) {
            hashes[hash_count++] = path->siblings[level];
            flag_count++;
        }
    }
    uint8_t flag_bytes[4];
    save_u32(flag_bytes, flags);
    buf_put(out, header->b, HEADER_SIZE);
    buf_put_u32(out, tx_count);
    buf_put_compact(out, hash_count);
    buf_put(out, hashes, hash_count * HASH_SIZE);
    buf_put_sized(out, span_of(flag_bytes, (flag_count + 7) / 8));
}

/* Hashes one level into the next, which may overlay it. True if two siblings are equal. */
static bool hash_level(const struct hash *level, uint32_t width, struct hash *parents)
{
    bool repeats = false;
    struct hash_batch batch;
    hash_batch_init(&batch);
    for (uint32_t left = 0; left < width; left += 2) {
        uint32_t right = MIN_OF(left + 1, width - 1);
        repeats |= right != left && hash_equal(&level[left], &level[right]);
        hash_batch_add(&batch,
                       (struct hash_job){{{level[left].b, HASH_SIZE}, {level[right].b, HASH_SIZE}},
                                         &parents[left / 2]});
    }
    hash_batch_finish(&batch);
    return repeats;
}

void merkle_tree_init(struct merkle_tree *tree, const struct hash *leaves, uint32_t count)
{
    struct hash *level = xreallocarray(NULL, 2 * (size_t)count + MERKLE_MAX_DEPTH, sizeof *level);
    memcpy(level, leaves, count * sizeof *level);
    *tree = (struct merkle_tree){.nodes = level, .leaf_count = count};
    for (uint32_t width = count; width > 1; width = (width + 1) / 2) {
        tree->repeats |= hash_level(level, width, level + width);
        level += width;
    }
    tree->root = *level;
}

void merkle_tree_clear(struct merkle_tree *tree)
{
    free(tree->nodes);
    *tree = (struct merkle_tree){0};
}

void merkle_tree_path(const struct merkle_tree *tree, uint32_t position, struct merkle_path *path)
{
    *path = (struct merkle_path){.txid = tree->nodes[position], .position = position};
    const struct hash *level = tree->nodes;
    struct hash *sibling = path->siblings;
    for (uint32_t width = tree->leaf_count; width > 1; width = (width + 1) / 2) {
        *sibling++ = level[MIN_OF(position ^ 1, width - 1)];
        level += width;
        position /= 2;
    }
}

struct hash merkle_fold(struct hash *leaves, uint32_t count)
{
    for (uint32_t width = count; width > 1; width = (width + 1) / 2)
        hash_level(leaves, width, leaves);
    return leaves[0];
}
