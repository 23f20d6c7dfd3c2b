#include "spv/bitcoin/work.h"

enum { LIMBS = 8, BYTES = 32, SIGN_BIT = 0x800000 };

int u256_compare(const struct u256 *a, const struct u256 *b)
{
    for (size_t i = LIMBS; i-- > 0;) {
        if (a->limb[i] != b->limb[i])
            return a->limb[i] < b->limb[i] ? -1 : 1;
    }
    return 0;
}

void u256_add(struct u256 *sum, const struct u256 *term)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        carry += (uint64_t)sum->limb[i] + term->limb[i];
        sum->limb[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

void u256_subtract(struct u256 *difference, const struct u256 *term)
{
    uint64_t borrow = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        uint64_t limb = (uint64_t)difference->limb[i] - term->limb[i] - borrow;
        difference->limb[i] = (uint32_t)limb;
        borrow = limb >> 63;
    }
}

struct u256 u256_load(const uint8_t *bytes)
{
    struct u256 number;
    for (size_t i = 0; i < LIMBS; i++)
        number.limb[i] = load_u32(bytes + 4 * i);
    return number;
}

void u256_save(const struct u256 *number, uint8_t *bytes)
{
    for (size_t i = 0; i < LIMBS; i++)
        save_u32(bytes + 4 * i, number->limb[i]);
}

bool u256_parse(const char *hex, struct u256 *out)
{
    char padded[2 * BYTES];
    size_t length = strnlen(hex, sizeof padded + 1);
    if (length == 0 || length > sizeof padded)
        return false;
    memset(padded, '0', sizeof padded);
    memcpy(padded + sizeof padded - length, hex, length);
    struct hash bytes;
    if (!hash_parse(padded, sizeof padded, &bytes))
        return false;
    *out = u256_load(bytes.b);
    return true;
}

bool target_decode(uint32_t bits, struct u256 *target)
{
    uint32_t size = bits >> 24;
    uint64_t mantissa = bits & (SIGN_BIT - 1);
    uint32_t low_bytes = size > 3 ? size - 3 : 0;
    if (size < 3)
        mantissa >>= 8 * (3 - size);
    *target = (struct u256){0};
    if (mantissa == 0 || bits & SIGN_BIT)
        return false;
    mantissa <<= low_bytes % 4 * 8;
    for (size_t i = low_bytes / 4; mantissa; i++, mantissa >>= 32) {
        if (i >= LIMBS)
            return false;
        target->limb[i] = (uint32_t)mantissa;
    }
    return true;
}

uint32_t target_encode(const struct u256 *target)
{
    /* Three zeroes below the number, so that its top three bytes are always there to read. */
    uint8_t bytes[3 + BYTES + 1] = {0};
    u256_save(target, bytes + 3);
    uint32_t size = BYTES;
    while (size > 0 && bytes[size + 2] == 0)
        size--;
    if (bytes[size + 2] & 0x80)
        size++;
    return size << 24 | (uint32_t)bytes[size + 2] << 16 | (uint32_t)bytes[size + 1] << 8 |
           bytes[size];
}

struct u256 target_scale(const struct u256 *target, uint32_t numerator, uint32_t denominator)
{
    struct u256 result;
    uint64_t carry = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        carry += (uint64_t)target->limb[i] * numerator;
        result.limb[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry >= denominator) {
        memset(&result, 0xff, sizeof result);
        return result;
    }
    for (size_t i = LIMBS; i-- > 0;) {
        carry = carry << 32 | result.limb[i];
        result.limb[i] = (uint32_t)(carry / denominator);
        carry %= denominator;
    }
    return result;
}

/* 2^256 / (target + 1), by long division. A target is even or small, so the sum cannot wrap. */
struct u256 work_of(uint32_t bits)
{
    const struct u256 one = {{1}};
    struct u256 work = {0};
    struct u256 divisor;
    if (!target_decode(bits, &divisor))
        return work;
    u256_add(&divisor, &one);
    struct u256 remainder = one;
    for (size_t bit = 256; bit-- > 0;) {
        bool carry = remainder.limb[LIMBS - 1] >> 31;
        u256_add(&remainder, &remainder);
        if (carry || u256_compare(&remainder, &divisor) >= 0) {
            u256_subtract(&remainder, &divisor);
            work.limb[bit / 32] |= 1U << bit % 32;
        }
    }
    return work;
}
