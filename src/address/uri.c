#include "spv/address/uri.h"

#include "spv/base/hex.h"
#include "spv/base/show.h"

#include <stdio.h>

struct text percent_decode(struct text text, struct buf *out)
{
    out->size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] == '%' && i + 2 < text.size && hex_read(text.at + i + 1, 2, out))
            i += 2;
        else
            buf_put_u8(out, (uint8_t)text.at[i]);
    }
    return (struct text){(const char *)out->data, out->size};
}

struct uri uri_split(struct text rest)
{
    if (text_starts(rest, "//"))
        rest = text_from(rest, 2);
    struct uri uri = {.address = text_cut(&rest, '?')};
    while (rest.size) {
        struct text value = text_cut(&rest, '&');
        struct text name = text_cut(&value, '=');
        if (text_starts(name, "req-") && uri.required.size == 0)
            uri.required = name;
        if (text_is(name, "label"))
            uri.label = value;
    }
    return uri;
}

struct shown_uri uri_show(const char *address, int64_t sats)
{
    struct amount_text amount = amount_show(sats);
    int size = (int)strlen(amount.text);
    while (amount.text[size - 1] == '0')
        size--;
    size -= amount.text[size - 1] == '.';
    struct shown_uri uri;
    snprintf(uri.text, sizeof uri.text, "bitcoin:%s?amount=%.*s", address, size, amount.text);
    return uri;
}
