#include "taproot.h"

#include "spv/bitcoin/templates.h"

#include <secp256k1_extrakeys.h>
#include <stdlib.h>

static struct hash tagged_hash(const char *tag, struct span message)
{
    struct hash hash;
    if (!secp256k1_tagged_sha256(secp256k1_context_static, hash.b, (const uint8_t *)tag,
                                 strlen(tag), message.data, message.size))
        abort();
    return hash;
}

struct hash taproot_leaf(uint8_t version, struct span script)
{
    struct buf message = {0};
    buf_put_u8(&message, version);
    buf_put_sized(&message, script);
    struct hash hash = tagged_hash("TapLeaf", buf_span(&message));
    buf_clear(&message);
    return hash;
}

struct hash taproot_branch(const struct hash *a, const struct hash *b)
{
    bool in_order = memcmp(a->b, b->b, HASH_SIZE) < 0;
    const struct hash pair[] = {in_order ? *a : *b, in_order ? *b : *a};
    return tagged_hash("TapBranch", span_of(pair, sizeof pair));
}

static bool take_x(const secp256k1_pubkey *point, secp256k1_xonly_pubkey *key, uint8_t *bytes)
{
    return secp256k1_xonly_pubkey_from_pubkey(secp256k1_context_static, key, NULL, point) &&
           secp256k1_xonly_pubkey_serialize(secp256k1_context_static, bytes, key);
}

bool taproot_put_output(struct buf *script, const secp256k1_pubkey *internal_key,
                        const struct hash *root)
{
    secp256k1_xonly_pubkey key;
    uint8_t bytes[X_ONLY_KEY_SIZE + HASH_SIZE];
    if (!take_x(internal_key, &key, bytes))
        return false;
    if (root)
        memcpy(bytes + X_ONLY_KEY_SIZE, root->b, HASH_SIZE);
    struct hash tweak =
        tagged_hash("TapTweak", span_of(bytes, root ? sizeof bytes : X_ONLY_KEY_SIZE));
    secp256k1_pubkey output;
    if (!secp256k1_xonly_pubkey_tweak_add(secp256k1_context_static, &output, &key, tweak.b) ||
        !take_x(&output, &key, bytes))
        return false;
    put_witness(script, 1, span_of(bytes, X_ONLY_KEY_SIZE));
    return true;
}
