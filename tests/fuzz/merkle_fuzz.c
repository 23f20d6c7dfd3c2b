/* No fuzzer finds a matching root, so each input is read twice: as a message, and as edits to a
 * sound proof. Whatever is accepted under that proof's root may name only its real leaves. */
#include "fuzz/fuzz.h"

#include "spv/bitcoin/merkle.h"
#include "support/forge.c" // NOLINT(bugprone-suspicious-include): a target is one file

#include <assert.h>

enum { MOST_LEAVES = 32 };

static void parse_as_is(struct span payload)
{
    struct merkle_proof proof;
    if (merkle_proof_parse(payload, &proof)) {
        assert(proof.match_count <= payload.size / HASH_SIZE);
        merkle_proof_clear(&proof);
    }
}

static void check_matches(const struct merkle_proof *proof, const struct hash *txids,
                          uint32_t count)
{
    for (size_t i = 0; i < proof->match_count; i++) {
        const struct merkle_path *path = &proof->matches[i];
        assert(i == 0 || path->position > proof->matches[i - 1].position);
        /* A lower count can pass an inner node off as a leaf, but no transaction hashes to one. */
        bool is_leaf = load_u32(path->txid.b + 4) == 0;
        assert(!is_leaf ||
               (path->position < count && hash_equal(&path->txid, &txids[path->position])));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_as_is(span_of(data, size));

    struct reader r = reader_of(span_of(data, size));
    uint32_t count = 1 + read_u8(&r) % (uint32_t)MOST_LEAVES;
    uint32_t marks = read_u32(&r);
    struct hash txids[MOST_LEAVES];
    bool matched[MOST_LEAVES];
    for (uint32_t i = 0; i < MOST_LEAVES; i++) {
        txids[i] = (struct hash){{(uint8_t)i}};
        matched[i] = marks >> i & 1;
    }
    struct header header = {0};
    struct hash root = forge_merkle_root(txids, count);
    memcpy(header.b + 36, root.b, HASH_SIZE);
    struct buf bytes = {0};
    forge_merkleblock(&bytes, &header, txids, matched, count);
    bool edited = r.left > 0;
    while (r.left > 0) {
        size_t at = HEADER_SIZE + read_u32(&r) % (bytes.size - HEADER_SIZE);
        bytes.data[at] = read_u8(&r);
    }
    struct merkle_proof proof;
    bool accepted = merkle_proof_parse(buf_span(&bytes), &proof);
    assert(accepted || edited);
    if (accepted) {
        check_matches(&proof, txids, count);
        merkle_proof_clear(&proof);
    }
    buf_clear(&bytes);
    return 0;
}
