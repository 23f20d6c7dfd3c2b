/* OpenSSL's low-level digests need no provider, no look-up and no shared context. */
#define OPENSSL_API_COMPAT 10101

#include "spv/base/hash.h"

#include "spv/base/hex.h"

#include <endian.h>
#include <openssl/ripemd.h>
#include <openssl/sha.h>

enum { BLOCK_SIZE = SHA256_CBLOCK, MOST_GATHERED = 4 * BLOCK_SIZE };

/* Most of what Bitcoin hashes is a block or two long, where OpenSSL's buffering, padding and
 * wiping add much to the rounds. So it is given whole blocks, and the rest is done here. */

static void start(SHA256_CTX *context)
{
    static const SHA_LONG initial[] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                       0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    memcpy(context->h, initial, sizeof initial);
    context->Nl = context->Nh = context->num = 0;
}

/* Writes sixteen bytes at a time: a wide load cannot be forwarded from narrow stores. */
static void save_digest(const SHA256_CTX *context, uint8_t *out)
{
    for (size_t half = 0; half < 2; half++) {
        uint32_t words __attribute__((vector_size(16)));
        memcpy(&words, context->h + 4 * half, sizeof words);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
        words = words << 16 | words >> 16;
        words = (words & 0x00ff00ff) << 8 | (words >> 8 & 0x00ff00ff);
#endif
        memcpy(out + half * sizeof words, &words, sizeof words);
    }
}

/* The hash of the digest that `context` holds. */
static struct hash hash_again(SHA256_CTX *context)
{
    static const uint8_t padding[HASH_SIZE] = {0x80, [HASH_SIZE - 2] = 1};
    uint8_t block[BLOCK_SIZE];
    save_digest(context, block);
    memcpy(block + HASH_SIZE, padding, sizeof padding);
    start(context);
    SHA256_Transform(context, block);
    struct hash digest;
    save_digest(context, digest.b);
    return digest;
}

/* Short parts are gathered, to go in with their padding in one call. Long ones go in directly. */
static void absorb(SHA256_CTX *context, const struct span *parts, size_t count)
{
    static const uint8_t padding[BLOCK_SIZE] = {0x80};
    uint8_t held[MOST_GATHERED + BLOCK_SIZE];
    size_t size = 0;
    uint64_t bits = 0;
    start(context);
    for (size_t i = 0; i < count; i++) {
        struct reader part = reader_of(parts[i]);
        bits += (uint64_t)part.left * 8;
        if (part.left > MOST_GATHERED - size) {
            size_t to_boundary = -size % BLOCK_SIZE;
            read_into(&part, held + size, to_boundary);
            SHA256_Update(context, held, size + to_boundary);
            struct span blocks = read_span(&part, part.left - part.left % BLOCK_SIZE);
            SHA256_Update(context, blocks.data, blocks.size);
            size = 0;
        }
        if (part.left)
            memcpy(held + size, part.next, part.left);
        size += part.left;
    }
    size_t padded = ((size + sizeof bits) / BLOCK_SIZE + 1) * BLOCK_SIZE;
    bits = htobe64(bits);
    memcpy(held + size, padding, sizeof padding);
    memcpy(held + padded - sizeof bits, &bits, sizeof bits);
    SHA256_Update(context, held, padded);
}

struct hash sha256_parts(const struct span *parts, size_t count)
{
    SHA256_CTX context;
    absorb(&context, parts, count);
    struct hash digest;
    save_digest(&context, digest.b);
    return digest;
}

struct hash sha256(struct span bytes)
{
    return sha256_parts(&bytes, 1);
}

struct hash hash256_parts(const struct span *parts, size_t count)
{
    SHA256_CTX context;
    absorb(&context, parts, count);
    return hash_again(&context);
}

struct hash hash256(struct span bytes)
{
    return hash256_parts(&bytes, 1);
}

struct hash hash256_pair(const struct hash *left, const struct hash *right)
{
    static const uint8_t padding[BLOCK_SIZE] = {0x80, [BLOCK_SIZE - 2] = 2};
    const struct hash pair[] = {*left, *right};
    SHA256_CTX context;
    start(&context);
    SHA256_Transform(&context, (const uint8_t *)pair);
    SHA256_Transform(&context, padding);
    return hash_again(&context);
}

void hash160(struct span bytes, uint8_t out[HASH160_SIZE])
{
    struct hash first = sha256(bytes);
    RIPEMD160_CTX context;
    RIPEMD160_Init(&context);
    RIPEMD160_Update(&context, first.b, HASH_SIZE);
    RIPEMD160_Final(out, &context);
}

static struct hash reversed(const uint8_t *bytes)
{
    struct hash hash;
    for (size_t i = 0; i < HASH_SIZE; i++)
        hash.b[i] = bytes[HASH_SIZE - 1 - i];
    return hash;
}

struct hash_text hash_show(const struct hash *hash)
{
    struct hash display = reversed(hash->b);
    struct hash_text shown;
    hex_write(span_of(display.b, HASH_SIZE), shown.text);
    return shown;
}

bool hash_parse(const char *text, size_t length, struct hash *out)
{
    struct buf bytes = {0};
    bool parsed = length == HASH_TEXT_SIZE - 1 && hex_read(text, length, &bytes);
    if (parsed)
        *out = reversed(bytes.data);
    buf_clear(&bytes);
    return parsed;
}
