/* Headers with no transactions behind them. */
#pragma once

#include "spv/bitcoin/header.h"

enum { EASY_BITS = 0x207fffff };

/* The next header, stamped `gap` seconds later. `bits` has the exponent of EASY_BITS. */
static inline struct header mine_on(const struct header *parent, uint32_t gap, uint32_t bits)
{
    struct header header = {{4}};
    struct hash hash = header_hash(parent);
    memcpy(header.b + 4, hash.b, HASH_SIZE);
    save_u32(header.b + 68, header_time(parent) + gap);
    save_u32(header.b + 72, bits);
    for (uint32_t nonce = 1; header_hash(&header).b[HASH_SIZE - 1] >= (bits >> 16 & 0xff); nonce++)
        save_u32(header.b + 76, nonce);
    return header;
}
