/* Bitcoin's hash functions. All are safe to call from any thread. */
#pragma once

#include "spv/base/bytes.h"

enum { HASH_SIZE = 32, HASH160_SIZE = 20, HASH_TEXT_SIZE = 65 };

/* A 256-bit digest in wire order. */
struct hash {
    uint8_t b[HASH_SIZE];
};

static inline bool hash_equal(const struct hash *a, const struct hash *b)
{
    return memcmp(a->b, b->b, HASH_SIZE) == 0;
}

static inline struct hash hash_load(const uint8_t *bytes)
{
    struct hash hash;
    memcpy(hash.b, bytes, HASH_SIZE);
    return hash;
}

struct hash sha256(struct span bytes);
/* sha256() of the parts joined. */
struct hash sha256_parts(const struct span *parts, size_t count);
/* SHA-256, twice. */
struct hash hash256(struct span bytes);
/* hash256() of the parts joined. */
struct hash hash256_parts(const struct span *parts, size_t count);
/* hash256() of two digests joined: a merkle node. */
struct hash hash256_pair(const struct hash *left, const struct hash *right);
void hash160(struct span bytes, uint8_t out[HASH160_SIZE]);

/* Display order, which is wire order reversed. Returned by value, to be used in an expression. */
struct hash_text {
    char text[HASH_TEXT_SIZE];
};
struct hash_text hash_show(const struct hash *hash);
/* Takes exactly 64 hex digits in display order. */
bool hash_parse(const char *text, size_t length, struct hash *out);
