/* ElligatorSwift (BIP324): public keys written as 64 bytes that look random. It runs in variable
 * time, so it is never given a secret. All numbers are 32 big-endian bytes. */
#pragma once

#include "spv/base/rng.h"

#include <stdbool.h>

enum { COORDINATE_SIZE = 32, ELLSWIFT_SIZE = 2 * COORDINATE_SIZE, ELLSWIFT_BRANCHES = 8 };

/* Any bytes stand for the X coordinate of some point on the curve. */
void ellswift_decode(const uint8_t encoded[ELLSWIFT_SIZE], uint8_t x[COORDINATE_SIZE]);
/* One of the encodings of `x`, which is on the curve, drawn evenly. */
void ellswift_encode(const uint8_t x[COORDINATE_SIZE], struct rng *rng,
                     uint8_t encoded[ELLSWIFT_SIZE]);
/* The second half of an encoding of `x` that starts with `u`. False if that branch has none. */
bool ellswift_invert(const uint8_t x[COORDINATE_SIZE], const uint8_t u[COORDINATE_SIZE],
                     unsigned branch, uint8_t t[COORDINATE_SIZE]);
