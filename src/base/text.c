#include "spv/base/text.h"

#include "spv/base/alloc.h"
#include "spv/base/hex.h"

static const uint64_t EACH_BYTE = 0x0101010101010101;

size_t text_find(struct text text, char c)
{
    const char *found = text.size ? memchr(text.at, c, text.size) : NULL;
    return found ? (size_t)(found - text.at) : text.size;
}

bool text_has(struct text text, char c)
{
    return text_find(text, c) < text.size;
}

struct text text_cut(struct text *rest, char separator)
{
    struct text piece = text_before(*rest, text_find(*rest, separator));
    *rest = text_from(*rest, piece.size + 1);
    return piece;
}

/* The top bit of each of eight bytes that lies from `low` to `high`, which are ASCII. */
static inline uint64_t bytes_within(uint64_t bytes, unsigned low, unsigned high)
{
    const uint64_t seven_bits = bytes & 0x7f * EACH_BYTE;
    return (seven_bits + (0x80 - low) * EACH_BYTE) & ~(seven_bits + (0x7f - high) * EACH_BYTE) &
           ~bytes & 0x80 * EACH_BYTE;
}

/* Leading bytes that are letters or lie from `low` to `high`, less the last few of the text. */
static inline size_t quick_run(struct text text, unsigned low, unsigned high)
{
    size_t size = 0;
    for (; size + 8 <= text.size; size += 8) {
        const uint64_t bytes = load_u64((const uint8_t *)text.at + size);
        const uint64_t others =
            0x80 * EACH_BYTE ^
            (bytes_within(bytes, low, high) | bytes_within(bytes | 0x20 * EACH_BYTE, 'a', 'z'));
        if (others)
            return size + (size_t)__builtin_ctzll(others) / 8;
    }
    return size;
}

struct text text_cut_line(struct text *rest)
{
    size_t size = quick_run(*rest, ' ', '~');
    while (size < rest->size && rest->at[size] != '\n' && rest->at[size] != '\r')
        size++;
    struct text line = text_before(*rest, size);
    *rest = text_from(*rest, size + (text_starts(text_from(*rest, size), "\r\n") ? 2 : 1));
    return line;
}

static bool is_visible_ascii(char c)
{
    return c > ' ' && c < 0x7f;
}

struct text text_cut_word(struct text *rest)
{
    struct text text = text_skip_spaces(*rest);
    size_t size = quick_run(text, '!', '~');
    while (size < text.size &&
           (is_visible_ascii(text.at[size]) || !text_space_size(text_from(text, size))))
        size++;
    *rest = text_skip_spaces(text_from(text, size));
    return text_before(text, size);
}

struct text text_alnum_run(struct text text)
{
    size_t size = quick_run(text, '0', '9');
    while (size < text.size && is_alnum(text.at[size]))
        size++;
    return text_before(text, size);
}

size_t text_line_at(struct text text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line +=
            text.at[i] == '\n' || (text.at[i] == '\r' && !text_starts(text_from(text, i), "\r\n"));
    return line;
}

bool text_starts(struct text text, const char *word)
{
    for (size_t i = 0; word[i]; i++)
        if (i == text.size || to_lower(text.at[i]) != word[i])
            return false;
    return true;
}

bool text_is(struct text text, const char *word)
{
    return text_starts(text, word) && text.size == strlen(word);
}

bool text_is_among(struct text text, const char *words)
{
    char wanted[32] = " ";
    if (text.size == 0 || text.size > sizeof wanted - 3 || text_has(text, ' '))
        return false;
    for (size_t i = 0; i < text.size; i++)
        wanted[i + 1] = to_lower(text.at[i]);
    wanted[text.size + 1] = ' ';
    return strstr(words, wanted) != NULL;
}

static bool is_space(uint32_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 || (c >= 0x2000 && c <= 0x200f) ||
           (c >= 0x2028 && c <= 0x202f) || c == 0x2060 || c == 0x3000 || c == 0xfeff;
}

size_t text_space_size(struct text text)
{
    struct text rest = text;
    return rest.size && !is_visible_ascii(text.at[0]) && is_space(text_cut_character(&rest))
               ? text.size - rest.size
               : 0;
}

struct text text_skip_spaces(struct text text)
{
    for (size_t size; (size = text_space_size(text)) > 0;)
        text = text_from(text, size);
    return text;
}

struct text text_trim(struct text text)
{
    text = text_skip_spaces(text);
    while (text.size) {
        size_t last = text.size - 1;
        while (last > 0 && (text.at[last] & 0xc0) == 0x80)
            last--;
        if (text_space_size(text_from(text, last)) != text.size - last)
            break;
        text.size = last;
    }
    return text;
}

bool text_is_hex(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (hex_digit_value(text.at[i]) < 0)
            return false;
    return text.size > 0;
}

bool text_number(struct text text, uint32_t most, uint32_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.at[i]))
            return false;
        value = value * 10 + (uint64_t)(text.at[i] - '0');
        if (value > most)
            return false;
    }
    *number = (uint32_t)value;
    return text.size > 0;
}

uint32_t text_cut_character(struct text *rest)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t c = (uint8_t)rest->at[0];
    *rest = text_from(*rest, 1);
    if (c < 0x80)
        return c;
    size_t more = (size_t)(c >= 0xc0) + (c >= 0xe0) + (c >= 0xf0);
    if (more == 0 || c >= 0xf8 || more > rest->size)
        return NOT_UNICODE;
    c &= 0x3fU >> more;
    for (size_t i = 0; i < more; i++) {
        if ((rest->at[i] & 0xc0) != 0x80)
            return NOT_UNICODE;
        c = c << 6 | ((uint8_t)rest->at[i] & 0x3fU);
    }
    if (c < least[more] || c >= NOT_UNICODE || (c >= 0xd800 && c <= 0xdfff))
        return NOT_UNICODE;
    *rest = text_from(*rest, more);
    return c;
}

bool is_harmless(uint32_t c)
{
    /* The joiners U+200C and U+200D stay: Persian and emoji are spelt with them. */
    static const uint32_t unsafe[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b},
        {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff},
    };
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        if (c >= unsafe[i][0] && c <= unsafe[i][1])
            return false;
    return c < NOT_UNICODE;
}

size_t text_valid_size(struct text text)
{
    size_t size = quick_run(text, 1, 0x7f);
    while (size < text.size && text.at[size] != '\0') {
        if ((uint8_t)text.at[size] < 0x80) {
            size++;
            continue;
        }
        struct text rest = text_from(text, size);
        if (text_cut_character(&rest) == NOT_UNICODE)
            break;
        size = text.size - rest.size;
    }
    return size;
}
