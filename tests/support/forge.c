#include "support/forge.h"

#include "spv/base/alloc.h"
#include "spv/base/siphash.h"
#include "spv/bitcoin/gcs.h"

#include <stdlib.h>

/* A subtree is known by its first leaf and the number of leaves that it has room for. */
static uint32_t room_for(uint32_t count)
{
    uint32_t room = 1;
    while (room < count)
        room *= 2;
    return room;
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct hash subtree_hash(const struct hash *txids, uint32_t count, uint32_t first,
                                uint32_t room)
{
    if (room == 1)
        return txids[first];
    uint32_t half = room / 2;
    struct hash left = subtree_hash(txids, count, first, half);
    struct hash right =
        first + half < count ? subtree_hash(txids, count, first + half, half) : left;
    return hash256_pair(&left, &right);
}

struct hash forge_merkle_root(const struct hash *txids, uint32_t count)
{
    return subtree_hash(txids, count, 0, room_for(count));
}

struct bit_writer {
    struct buf bytes;
    size_t count;
    bool high_first;
};

static void put_bit(struct bit_writer *writer, bool bit)
{
    size_t place = writer->count++ % 8;
    if (place == 0)
        buf_put_u8(&writer->bytes, 0);
    writer->bytes.data[writer->bytes.size - 1] |=
        (uint8_t)(bit << (writer->high_first ? 7 - place : place));
}

struct partial_tree {
    const struct hash *txids;
    const bool *matched;
    uint32_t count;
    struct buf hashes;
    struct bit_writer flags;
};

// NOLINTNEXTLINE(misc-no-recursion)
static void put_subtree(struct partial_tree *tree, uint32_t first, uint32_t room)
{
    bool has_match = false;
    for (uint32_t i = first; i < MIN_OF(first + room, tree->count); i++)
        has_match |= tree->matched[i];
    put_bit(&tree->flags, has_match);
    if (room == 1 || !has_match) {
        struct hash node = subtree_hash(tree->txids, tree->count, first, room);
        buf_put(&tree->hashes, node.b, HASH_SIZE);
        return;
    }
    put_subtree(tree, first, room / 2);
    if (first + room / 2 < tree->count)
        put_subtree(tree, first + room / 2, room / 2);
}

void forge_merkleblock(struct buf *out, const struct header *header, const struct hash *txids,
                       const bool *matched, uint32_t count)
{
    struct partial_tree tree = {.txids = txids, .matched = matched, .count = count};
    put_subtree(&tree, 0, room_for(count));
    buf_put(out, header->b, HEADER_SIZE);
    buf_put_u32(out, count);
    buf_put_compact(out, tree.hashes.size / HASH_SIZE);
    buf_put(out, tree.hashes.data, tree.hashes.size);
    buf_put_sized(out, buf_span(&tree.flags.bytes));
    buf_clear(&tree.hashes);
    buf_clear(&tree.flags.bytes);
}

uint64_t forge_filter_value(const struct hash *block, struct span script, size_t count)
{
    uint64_t hash = siphash((struct sip_key){load_u64(block->b), load_u64(block->b + 8)}, script);
    return gcs_value(hash, (uint64_t)count * GCS_M);
}

static int compare_values(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void forge_filter_of_values(struct buf *out, uint64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    struct bit_writer codes = {.high_first = true};
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = values[i] - (i ? values[i - 1] : 0);
        for (uint64_t ones = delta >> GCS_P; ones > 0; ones--)
            put_bit(&codes, true);
        put_bit(&codes, false);
        for (int bit = GCS_P; bit-- > 0;)
            put_bit(&codes, delta >> bit & 1);
    }
    buf_put_compact(out, count);
    buf_put(out, codes.bytes.data, codes.bytes.size);
    buf_clear(&codes.bytes);
}

static int compare_scripts(const void *a, const void *b)
{
    const struct span *left = a;
    const struct span *right = b;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return left->size ? memcmp(left->data, right->data, left->size) : 0;
}

void forge_filter(struct buf *out, const struct hash *block, const struct span *scripts,
                  size_t count)
{
    struct span *sorted = xcalloc(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = scripts[i];
    qsort(sorted, count, sizeof *sorted, compare_scripts);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (sorted[i].size > 0 && (distinct == 0 || !span_equal(sorted[i], sorted[distinct - 1])))
            sorted[distinct++] = sorted[i];
    }
    uint64_t *values = xcalloc(distinct + 1, sizeof *values);
    for (size_t i = 0; i < distinct; i++)
        values[i] = forge_filter_value(block, sorted[i], distinct);
    forge_filter_of_values(out, values, distinct);
    free(values);
    free(sorted);
}
