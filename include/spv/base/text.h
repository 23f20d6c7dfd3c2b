/* Pieces of text that need not end in a NUL. */
#pragma once

#include "spv/base/bytes.h"

struct text {
    const char *at;
    size_t size;
};

enum { NOT_UNICODE = 0x110000 };

static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline struct text text_before(struct text text, size_t offset)
{
    return (struct text){text.at, offset < text.size ? offset : text.size};
}

static inline struct text text_from(struct text text, size_t offset)
{
    size_t skipped = offset < text.size ? offset : text.size;
    return skipped ? (struct text){text.at + skipped, text.size - skipped} : text;
}

/* These are ASCII whatever the locale. */
static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static inline bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static inline bool is_letter(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26;
}

static inline bool is_alnum(char c)
{
    return (is_letter(c) + is_digit(c)) != 0;
}

static inline char to_lower(char c)
{
    return (char)(c + (is_upper(c) ? 'a' - 'A' : 0));
}

static inline bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

/* The offset of the first `c`, or the size. */
size_t text_find(struct text text, char c);
bool text_has(struct text text, char c);
/* Removes and returns what stands before the first `separator`, and removes that too. */
struct text text_cut(struct text *rest, char separator);
/* The same for a line end: LF, CRLF or CR. */
struct text text_cut_line(struct text *rest);
/* The same for spaces, after skipping any in front. */
struct text text_cut_word(struct text *rest);
/* The leading letters and digits. */
struct text text_alnum_run(struct text text);
/* The number, from 1, of the line that holds `offset`. */
size_t text_line_at(struct text text, size_t offset);

/* These three ignore the case of `text`; the words are lower case. */
bool text_is(struct text text, const char *word);
bool text_starts(struct text text, const char *word);
/* `words` has a space before and after each word. */
bool text_is_among(struct text text, const char *words);

/* The bytes of the first character if it is a space, or else 0. Spaces include the invisible
 * characters that copying from a page leaves behind. */
size_t text_space_size(struct text text);
struct text text_skip_spaces(struct text text);
struct text text_trim(struct text text);

bool text_is_hex(struct text text);
/* Takes decimal digits only. */
bool text_number(struct text text, uint32_t most, uint32_t *number);

/* Removes and returns the first character, or one byte and NOT_UNICODE. `rest` is not empty. */
uint32_t text_cut_character(struct text *rest);
/* False for control characters, marks that reorder or hide text, and NOT_UNICODE. */
bool is_harmless(uint32_t c);
/* How many leading bytes are UTF-8 with no NUL. */
size_t text_valid_size(struct text text);
