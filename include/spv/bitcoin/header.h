/* A block header, kept as its 80 wire bytes. */
#pragma once

#include "spv/base/hash.h"

enum { HEADER_SIZE = 80 };

struct header {
    uint8_t b[HEADER_SIZE];
};

static inline int32_t header_version(const struct header *header)
{
    return (int32_t)load_u32(header->b);
}

static inline struct hash header_parent(const struct header *header)
{
    return hash_load(header->b + 4);
}

static inline struct hash header_root(const struct header *header)
{
    return hash_load(header->b + 36);
}

static inline uint32_t header_time(const struct header *header)
{
    return load_u32(header->b + 68);
}

static inline uint32_t header_bits(const struct header *header)
{
    return load_u32(header->b + 72);
}

static inline struct hash header_hash(const struct header *header)
{
    return hash256(span_of(header->b, HEADER_SIZE));
}
