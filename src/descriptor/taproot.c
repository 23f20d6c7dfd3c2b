#include "taproot.h"

#include "spv/base/alloc.h"
#include "spv/bitcoin/templates.h"

static struct hash tagged_hash(const char *tag, struct span message)
{
    struct hash name = sha256(span_of(tag, strlen(tag)));
    const struct span parts[] = {{name.b, HASH_SIZE}, {name.b, HASH_SIZE}, message};
    return sha256_parts(parts, COUNT_OF(parts));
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

struct tweak taproot_tweak(const struct point *internal_key, const struct hash *root)
{
    struct hash message[2];
    if (root)
        message[1] = *root;
    point_write(internal_key, X_ONLY_KEY_SIZE, message[0].b);
    return (struct tweak){
        .point = point_with_even_y(internal_key),
        .scalar = tagged_hash("TapTweak", span_of(message, root ? sizeof message : HASH_SIZE)),
    };
}

void taproot_put_output(struct buf *script, const struct point *output_key)
{
    uint8_t key[X_ONLY_KEY_SIZE];
    point_write(output_key, sizeof key, key);
    put_witness(script, 1, span_of(key, sizeof key));
}
