#include "spv/address/base58.h"

#include "spv/base/alloc.h"
#include "spv/base/hash.h"

enum { CHECKSUM_SIZE = 4, MAX_LIMBS = (BASE58_MAX_PAYLOAD + CHECKSUM_SIZE) / 4 };

static const char DIGITS[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/* Little-endian, with no zero limb on top. */
struct number {
    uint32_t limbs[MAX_LIMBS];
    size_t count;
};

static void multiply_add(struct number *number, uint32_t factor, uint32_t term)
{
    uint64_t carry = term;
    for (size_t i = 0; i < number->count; i++) {
        carry += (uint64_t)number->limbs[i] * factor;
        number->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        number->limbs[number->count++] = (uint32_t)carry;
}

static uint32_t divide_by_58(struct number *number)
{
    uint64_t rest = 0;
    for (size_t i = number->count; i-- > 0;) {
        rest = rest << 32 | number->limbs[i];
        number->limbs[i] = (uint32_t)(rest / 58);
        rest %= 58;
    }
    if (number->limbs[number->count - 1] == 0)
        number->count--;
    return (uint32_t)rest;
}

bool base58_read(struct text text, struct base58_payload *payload)
{
    if (text.size > BASE58_MAX_TEXT)
        return false;
    struct number number = {0};
    size_t zeroes = 0;
    while (zeroes < text.size && text.at[zeroes] == DIGITS[0])
        zeroes++;
    for (size_t i = 0; i < text.size;) {
        /* Five digits fit a limb. */
        uint32_t factor = 1;
        uint32_t term = 0;
        for (size_t end = MIN_OF(i + 5, text.size); i < end; i++) {
            const char *digit = memchr(DIGITS, text.at[i], sizeof DIGITS - 1);
            if (!digit)
                return false;
            factor *= 58;
            term = term * 58 + (uint32_t)(digit - DIGITS);
        }
        multiply_add(&number, factor, term);
    }
    size_t size = number.count * 4;
    while (size > 0 && number.limbs[(size - 1) / 4] >> 8 * ((size - 1) % 4) == 0)
        size--;
    if (zeroes + size <= CHECKSUM_SIZE || zeroes + size > sizeof payload->b)
        return false;
    memset(payload->b, 0, sizeof payload->b);
    for (size_t i = 0; i < size; i++)
        payload->b[zeroes + size - 1 - i] = (uint8_t)(number.limbs[i / 4] >> 8 * (i % 4));
    payload->size = zeroes + size - CHECKSUM_SIZE;
    struct hash sum = hash256(span_of(payload->b, payload->size));
    return memcmp(sum.b, payload->b + payload->size, CHECKSUM_SIZE) == 0;
}

void base58_write(struct span payload, char *out)
{
    struct hash sum = hash256(payload);
    struct number number = {0};
    for (size_t i = 0; i < payload.size + CHECKSUM_SIZE; i++) {
        multiply_add(&number, 256, i < payload.size ? payload.data[i] : sum.b[i - payload.size]);
        if (number.count == 0)
            *out++ = DIGITS[0];
    }
    char backwards[2 * BASE58_MAX_PAYLOAD];
    size_t count = 0;
    while (number.count)
        backwards[count++] = DIGITS[divide_by_58(&number)];
    while (count)
        *out++ = backwards[--count];
    *out = '\0';
}
