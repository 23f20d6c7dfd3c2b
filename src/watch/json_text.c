#include "spv/watch/json_text.h"

#include "spv/address/address.h"
#include "spv/base/hex.h"

#include <stdio.h>

static void begin_value(struct buf *out, const char *key)
{
    if (out->size > 0 && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        buf_put_u8(out, ',');
    if (!key)
        return;
    size_t size = strlen(key);
    uint8_t *at = buf_extend(out, size + 3);
    *at = '"';
    at = mempcpy(at + 1, key, size);
    at[0] = '"';
    at[1] = ':';
}

void text_open(struct buf *out, const char *key, char bracket)
{
    begin_value(out, key);
    buf_put_u8(out, (uint8_t)bracket);
}

void text_raw(struct buf *out, const char *key, const char *json)
{
    begin_value(out, key);
    buf_put(out, json, strlen(json));
}

void text_integer(struct buf *out, const char *key, int64_t number)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + left % 10);
    while (left /= 10);
    if (number < 0)
        *--first = '-';
    text_raw(out, key, first);
}

void text_bool(struct buf *out, const char *key, bool value)
{
    text_raw(out, key, value ? "true" : "false");
}

static void put_escaped(struct buf *out, char character)
{
    static const char named[] = "\"\\\b\f\n\r\t";
    const char *found = strchr(named, character);
    char text[8];
    int size = found ? snprintf(text, sizeof text, "\\%c", "\"\\bfnrt"[found - named])
                     : snprintf(text, sizeof text, "\\u%04X", (uint8_t)character);
    buf_put(out, text, (size_t)size);
}

void text_string(struct buf *out, const char *key, const char *string)
{
    if (!string)
        return;
    text_open(out, key, '"');
    while (*string) {
        size_t plain = 0;
        while ((uint8_t)string[plain] >= ' ' && string[plain] != '"' && string[plain] != '\\')
            plain++;
        buf_put(out, string, plain);
        string += plain;
        if (*string)
            put_escaped(out, *string++);
    }
    buf_put_u8(out, '"');
}

void text_hex(struct buf *out, const char *key, struct span bytes)
{
    text_open(out, key, '"');
    hex_write(bytes, (char *)buf_extend(out, 2 * bytes.size + 1));
    out->data[out->size - 1] = '"';
}

void text_hash(struct buf *out, const char *key, const struct hash *hash)
{
    text_string(out, key, hash_show(hash).text);
}

void text_address(struct buf *out, const char *key, struct span script,
                  const struct network *network)
{
    char address[ADDRESS_TEXT_SIZE];
    if (address_show(script, network, address))
        text_string(out, key, address);
}
