/* Opcodes, and the standard scripts made of them. Each function appends to `script`. */
#pragma once

#include "spv/base/hash.h"

enum { MAX_SCRIPT_BYTES = 10000 };

enum {
    OP_0 = 0x00,
    OP_1 = 0x51,
    OP_16 = 0x60,
    OP_IF = 0x63,
    OP_NOTIF = 0x64,
    OP_ELSE = 0x67,
    OP_ENDIF = 0x68,
    OP_VERIFY = 0x69,
    OP_TOALTSTACK = 0x6b,
    OP_FROMALTSTACK = 0x6c,
    OP_IFDUP = 0x73,
    OP_DUP = 0x76,
    OP_SWAP = 0x7c,
    OP_SIZE = 0x82,
    OP_EQUAL = 0x87,
    OP_EQUALVERIFY = 0x88,
    OP_0NOTEQUAL = 0x92,
    OP_ADD = 0x93,
    OP_BOOLAND = 0x9a,
    OP_BOOLOR = 0x9b,
    OP_NUMEQUAL = 0x9c,
    OP_RIPEMD160 = 0xa6,
    OP_SHA256 = 0xa8,
    OP_HASH160 = 0xa9,
    OP_HASH256 = 0xaa,
    OP_CHECKSIG = 0xac,
    OP_CHECKMULTISIG = 0xae,
    OP_CHECKLOCKTIMEVERIFY = 0xb1,
    OP_CHECKSEQUENCEVERIFY = 0xb2,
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
