#include "spv/address/bech32.h"

#include <pthread.h>

enum { CHECKSUM_DIGITS = 6, BECH32_SUM = 1, BECH32M_SUM = 0x2bc830a3 };

const char BECH32_DIGITS[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

/* One more than each digit's value. */
static const uint8_t VALUES[UINT8_MAX + 1] = {
    ['q'] = 1,  ['p'] = 2,  ['z'] = 3,  ['r'] = 4,  ['y'] = 5,  ['9'] = 6,  ['x'] = 7,  ['8'] = 8,
    ['g'] = 9,  ['f'] = 10, ['2'] = 11, ['t'] = 12, ['v'] = 13, ['d'] = 14, ['w'] = 15, ['0'] = 16,
    ['s'] = 17, ['3'] = 18, ['j'] = 19, ['n'] = 20, ['5'] = 21, ['4'] = 22, ['k'] = 23, ['h'] = 24,
    ['c'] = 25, ['e'] = 26, ['6'] = 27, ['m'] = 28, ['u'] = 29, ['a'] = 30, ['7'] = 31, ['l'] = 32,
};

static inline uint32_t sum_step(uint32_t sum, uint32_t digit)
{
    uint32_t top = sum >> 25;
    return (sum & 0x1ffffff) << 5 ^ digit ^ (-(top & 1) & 0x3b6a57b2) ^
           (-(top >> 1 & 1) & 0x26508e6d) ^ (-(top >> 2 & 1) & 0x1ea119fa) ^
           (-(top >> 3 & 1) & 0x3d4233dd) ^ (-(top >> 4) & 0x2a1462b3);
}

/* The sum is linear, so six steps are one look-up for each of its digits, side by side. */
static uint32_t six_steps[CHECKSUM_DIGITS][32];

static void fill_six_steps(void)
{
    for (uint32_t place = 0; place < CHECKSUM_DIGITS; place++) {
        for (uint32_t digit = 0; digit < 32; digit++) {
            uint32_t sum = digit << 5 * place;
            for (int step = 0; step < CHECKSUM_DIGITS; step++)
                sum = sum_step(sum, 0);
            six_steps[place][digit] = sum;
        }
    }
}

static uint32_t sum_of(const char *prefix, const uint8_t *digits, size_t count)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_six_steps);
    /* A 1, the prefix's high bits, a 0, its low bits and the digits, after any number of zeroes. */
    uint8_t all[2 * BECH32_MAX_TEXT + 2 * CHECKSUM_DIGITS] = {[CHECKSUM_DIGITS - 1] = 1};
    const size_t length = strlen(prefix);
    for (size_t i = 0; i < length; i++) {
        all[CHECKSUM_DIGITS + i] = (uint8_t)prefix[i] >> 5;
        all[CHECKSUM_DIGITS + length + 1 + i] = prefix[i] & 31;
    }
    const size_t end = CHECKSUM_DIGITS + 2 * length + 1 + count;
    memcpy(all + end - count, digits, count);
    uint32_t sum = 0;
    for (size_t at = end % CHECKSUM_DIGITS; at < end; at += CHECKSUM_DIGITS) {
        uint32_t next = 0;
#pragma GCC unroll 6
        for (size_t place = 0; place < CHECKSUM_DIGITS; place++)
            next ^= six_steps[place][sum >> 5 * place & 31] ^
                    (uint32_t)all[at + CHECKSUM_DIGITS - 1 - place] << 5 * place;
        sum = next;
    }
    return sum;
}

static uint32_t sum_for_version(uint8_t version)
{
    return version == 0 ? BECH32_SUM : BECH32M_SUM;
}

bool witness_program_is_valid(const struct witness_program *program)
{
    if (program->version == 0)
        return program->size == 20 || program->size == 32;
    return program->version <= 16 && program->size >= 2 && program->size <= MAX_WITNESS_PROGRAM;
}

/* For letters and digits, a letter first. Bit 6 marks a letter, and bit 5 its case. */
static bool mixes_case(struct text text)
{
    unsigned differing = 0;
    for (size_t i = 0; i < text.size; i++)
        differing |= (unsigned)(text.at[i] ^ text.at[0]) & (unsigned)text.at[i] >> 1;
    return differing & 0x20;
}

/* False unless the digits are whole bytes and at most four zero bits. */
static bool unpack(const uint8_t *digits, size_t count, struct witness_program *program)
{
    if (count * 5 / 8 > MAX_WITNESS_PROGRAM)
        return false;
    uint32_t held = 0;
    unsigned bits = 0;
    program->size = 0;
    for (size_t i = 0; i < count; i++) {
        held = (held << 5 | digits[i]) & 0xfff;
        bits += 5;
        if (bits >= 8) {
            bits -= 8;
            program->b[program->size++] = (uint8_t)(held >> bits);
        }
    }
    return bits < 5 && (held & ((1U << bits) - 1)) == 0;
}

bool bech32_read(struct text text, const char *prefix, struct witness_program *program,
                 struct error *error)
{
    size_t start = strlen(prefix) + 1;
    struct text data = text_from(text, start);
    if (text.size > BECH32_MAX_TEXT || data.size <= CHECKSUM_DIGITS)
        return FAIL(error, "too %s for an address", text.size > BECH32_MAX_TEXT ? "long" : "short");
    uint8_t digits[BECH32_MAX_TEXT] = {0};
    for (size_t i = 0; i < data.size; i++) {
        uint8_t value = VALUES[(uint8_t)to_lower(data.at[i])];
        if (value == 0)
            return FAIL(error,
                        "character %zu cannot be part of an address: it is mistyped or masked",
                        start + i + 1);
        digits[i] = (uint8_t)(value - 1);
    }
    if (mixes_case(text))
        return FAIL(error, "this kind of address cannot mix upper and lower case");
    uint32_t sum = sum_of(prefix, digits, data.size);
    if (sum != BECH32_SUM && sum != BECH32M_SUM)
        return FAIL(error, "the address's checksum is wrong: it is mistyped or incomplete");
    program->version = digits[0];
    if (sum != sum_for_version(program->version))
        return FAIL(error, "a version %u address needs a %s checksum", program->version,
                    program->version ? "bech32m" : "bech32");
    if (!unpack(digits + 1, data.size - 1 - CHECKSUM_DIGITS, program) ||
        !witness_program_is_valid(program))
        return FAIL(error, "the address has an invalid witness version or length");
    return true;
}

void bech32_write(const struct witness_program *program, const char *prefix,
                  char out[BECH32_MAX_TEXT + 1])
{
    uint8_t digits[BECH32_MAX_TEXT] = {program->version};
    size_t count = 1;
    for (size_t bit = 0; bit < program->size * 8; bit += 5) {
        size_t byte = bit / 8;
        uint32_t next = byte + 1 < program->size ? program->b[byte + 1] : 0;
        digits[count++] =
            (uint8_t)(((uint32_t)program->b[byte] << 8 | next) >> (11 - bit % 8) & 31);
    }
    uint32_t sum =
        sum_of(prefix, digits, count + CHECKSUM_DIGITS) ^ sum_for_version(program->version);
    for (int shift = 25; shift >= 0; shift -= 5)
        digits[count++] = (uint8_t)(sum >> shift & 31);
    char *next = stpcpy(out, prefix);
    *next++ = '1';
    for (size_t i = 0; i < count; i++)
        *next++ = BECH32_DIGITS[digits[i]];
    *next = '\0';
}
