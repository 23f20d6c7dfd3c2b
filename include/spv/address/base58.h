/* Base58 with a four-byte checksum. */
#pragma once

#include "spv/base/text.h"

enum { BASE58_MAX_PAYLOAD = 92, BASE58_MAX_TEXT = 128 };

struct base58_payload {
    uint8_t b[BASE58_MAX_PAYLOAD + 4];
    size_t size;
};

static inline bool is_base58(char c)
{
    return is_alnum(c) && c != '0' && c != 'O' && c != 'I' && c != 'l';
}

/* False for another character, a wrong checksum or too much text. */
bool base58_read(struct text text, struct base58_payload *payload);
/* Writes a NUL too. `out` has room for 1.4 characters a byte, checksum included, and two more. */
void base58_write(struct span payload, char *out);
