/* Targets and proof of work. */
#pragma once

#include "spv/base/hash.h"

/* An unsigned 256-bit number, least significant limb first. Zeroed is 0. */
struct u256 {
    uint32_t limb[8];
};

int u256_compare(const struct u256 *a, const struct u256 *b);
void u256_add(struct u256 *sum, const struct u256 *term);
void u256_subtract(struct u256 *difference, const struct u256 *term);
/* From and to 32 little-endian bytes. */
struct u256 u256_load(const uint8_t *bytes);
void u256_save(const struct u256 *number, uint8_t *bytes);
/* Up to 64 hex digits, most significant first. */
bool u256_parse(const char *hex, struct u256 *out);

/* False if `bits` is zero, negative or overflows. */
bool target_decode(uint32_t bits, struct u256 *target);
uint32_t target_encode(const struct u256 *target);
/* target * numerator / denominator, rounded down, and at most the greatest 256-bit number. */
struct u256 target_scale(const struct u256 *target, uint32_t numerator, uint32_t denominator);
/* Expected hashes for one block, or 0 for invalid bits. A long division: cache it. */
struct u256 work_of(uint32_t bits);
