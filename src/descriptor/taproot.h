/* The commitments of a taproot output: BIP341. */
#pragma once

#include "point.h"

enum { TAPSCRIPT_VERSION = 0xc0, MAX_TAPROOT_DEPTH = 128 };

struct hash taproot_leaf(uint8_t version, struct span script);
struct hash taproot_branch(const struct hash *a, const struct hash *b);
/* The step from the internal key to the output key. `root` is NULL where there is no tree. */
struct tweak taproot_tweak(const struct point *internal_key, const struct hash *root);
void taproot_put_output(struct buf *script, const struct point *output_key);
