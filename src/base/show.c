#include "spv/base/show.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { SATS_PER_BITCOIN = 100000000 };

void text_put(struct buf *out, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        abort();
    buf_put(out, text, (size_t)size);
    free(text);
}

int32_t text_next_character(struct span *text)
{
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t first = *text->data++;
    text->size--;
    if (first < 0x80)
        return first;

    const size_t more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (first < 0xc0 || first > 0xf4 || more > text->size)
        return -1;
    int32_t character = first & (0x3f >> more);
    for (size_t i = 0; i < more; i++) {
        if ((text->data[i] & 0xc0) != 0x80)
            return -1;
        character = character << 6 | (text->data[i] & 0x3f);
    }
    if (character < least[more] || character > 0x10ffff || (character & ~0x7ff) == 0xd800)
        return -1;
    text->data += more;
    text->size -= more;
    return character;
}

static bool steers_terminal(int32_t character)
{
    /* The joiners U+200C and U+200D stay: Persian and emoji are spelt with them. */
    static const int32_t ranges[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b},
        {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    return false;
}

void text_put_harmless(struct buf *out, struct span text)
{
    while (text.size) {
        const uint8_t *start = text.data;
        int32_t character = text_next_character(&text);
        if (character >= 0 && !steers_terminal(character))
            buf_put(out, start, (size_t)(text.data - start));
        else if (character < 0x80)
            text_put(out, "\\x%02x", *start);
        else
            text_put(out, "\\u%04x", (unsigned)character);
    }
}

char *text_harmless(const char *text)
{
    struct buf out = {0};
    text_put_harmless(&out, span_of_text(text));
    buf_put_u8(&out, 0);
    return (char *)out.data;
}

bool text_to_number(const char *text, int64_t most, int64_t *out)
{
    if (!text[0] || text[strspn(text, "0123456789")])
        return false;
    errno = 0;
    *out = strtoll(text, NULL, 10);
    return errno == 0 && *out <= most;
}

struct amount_text amount_show(int64_t sats)
{
    struct amount_text shown;
    uint64_t size = sats < 0 ? 0 - (uint64_t)sats : (uint64_t)sats;
    snprintf(shown.text, sizeof shown.text, "%s%" PRIu64 ".%08" PRIu64, sats < 0 ? "-" : "",
             size / SATS_PER_BITCOIN, size % SATS_PER_BITCOIN);
    return shown;
}
