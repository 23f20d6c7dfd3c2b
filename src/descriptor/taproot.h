/* The commitments of a taproot output: BIP341. */
#pragma once

#include "spv/base/hash.h"

#include <secp256k1.h>

enum { X_ONLY_KEY_SIZE = 32, TAPSCRIPT_VERSION = 0xc0, MAX_TAPROOT_DEPTH = 128 };

struct hash taproot_leaf(uint8_t version, struct span script);
struct hash taproot_branch(const struct hash *a, const struct hash *b);
/* Appends the output script. `root` is NULL where there is no tree. False, with nothing appended,
 * if the tweak gives no key. */
bool taproot_put_output(struct buf *script, const secp256k1_pubkey *internal_key,
                        const struct hash *root);
