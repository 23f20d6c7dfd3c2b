/* Opcodes, and the standard scripts made of them. Each function appends to `script`. */
#pragma once

#include "spv/base/hash.h"

enum {
    OP_0 = 0x00,
    OP_1 = 0x51,
    OP_16 = 0x60,
    OP_DUP = 0x76,
    OP_EQUAL = 0x87,
    OP_EQUALVERIFY = 0x88,
    OP_NUMEQUAL = 0x9c,
    OP_HASH160 = 0xa9,
    OP_CHECKSIG = 0xac,
    OP_CHECKMULTISIG = 0xae,
    OP_CHECKSIGADD = 0xba,
};

static inline void put_p2pkh(struct buf *script, const uint8_t hash[HASH160_SIZE])
{
    buf_put(script, (uint8_t[]){OP_DUP, OP_HASH160, HASH160_SIZE}, 3);
    buf_put(script, hash, HASH160_SIZE);
    buf_put(script, (uint8_t[]){OP_EQUALVERIFY, OP_CHECKSIG}, 2);
}

static inline void put_p2sh(struct buf *script, const uint8_t hash[HASH160_SIZE])
{
    buf_put(script, (uint8_t[]){OP_HASH160, HASH160_SIZE}, 2);
    buf_put(script, hash, HASH160_SIZE);
    buf_put_u8(script, OP_EQUAL);
}

static inline void put_witness(struct buf *script, uint8_t version, struct span program)
{
    buf_put_u8(script, (uint8_t)(version ? OP_1 - 1 + version : OP_0));
    buf_put_sized(script, program);
}
