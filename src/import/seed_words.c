/* A seed phrase is twelve or more short dictionary words in a row, all written and separated
 * alike. Prose differs: it has very short and long words, grammar words and inflections. */
#include "shape.h"

enum { PHRASE_WORDS = 12, SHORTEST_WORD = 3, LONGEST_WORD = 8, MOST_INFLECTED = 3 };

/* Common in labels and headings, and absent from the word lists of BIP39 and SLIP39. */
static const char PROSE_WORDS[] =
    " the and for from with was are were has had not but our your her his its who which been would"
    " could their them these those than per via out new got get sent some each how why she him did"
    " does here date status memo hash value txid btc usd eur sats bitcoin wallet invoice customer"
    " null der die das und les des pour los las por del con ";

enum word_style { NOT_A_WORD, NUMBERING, LOWER_CASE, UPPER_CASE, CAPITALISED };
/* A line end goes with either of the others. */
enum gap_style { GAP_LINE, GAP_SPACE, GAP_MARK, GAP_BREAK };

struct phrase {
    size_t start, words;
    uint32_t inflected; /* a bit for each word, the latest lowest */
    enum word_style style;
    enum gap_style gap;
};

/* Letters of the accented, Japanese and Chinese lists. */
static bool is_accented(uint32_t c)
{
    return c >= 0xe0 && c <= 0xff;
}

static bool is_combining(uint32_t c)
{
    return (c >= 0x300 && c <= 0x36f) || c == 0x3099 || c == 0x309a;
}

static bool is_hiragana(uint32_t c)
{
    return c >= 0x3041 && c <= 0x3096;
}

static bool is_han(uint32_t c)
{
    return c >= 0x4e00 && c <= 0x9fff;
}

static enum word_style style_of(struct text word)
{
    if (word.size > (size_t)4 * LONGEST_WORD)
        return NOT_A_WORD;
    for (int i = 0; i < 2 && word.size && is_digit(word.at[0]); i++)
        word = text_from(word, 1);
    if (word.size == 0)
        return NUMBERING;
    size_t letters = 0;
    size_t capitals = 0;
    for (struct text rest = word; rest.size;) {
        uint32_t c = text_cut_character(&rest);
        if (is_han(c) && word.size == 3)
            return LOWER_CASE;
        if (is_combining(c))
            continue;
        if (c < 0x80 ? !is_letter((char)c) : !is_accented(c) && !is_hiragana(c))
            return NOT_A_WORD;
        letters++;
        capitals += c < 0x80 && is_upper((char)c);
    }
    size_t longest = LONGEST_WORD + (size_t)is_one_of(word.at[word.size - 1], "aeio"); /* Italian */
    if (letters < SHORTEST_WORD || letters > longest)
        return NOT_A_WORD;
    if (capitals == 0 || capitals == letters)
        return capitals ? UPPER_CASE : LOWER_CASE;
    return capitals == 1 && is_upper(word.at[0]) ? CAPITALISED : NOT_A_WORD;
}

static bool is_inflected(struct text word)
{
    struct text end = text_from(word, word.size - 2);
    char before = to_lower(word.at[word.size - 3]);
    if (text_is(end, "ed"))
        return before != 'e';
    return to_lower(end.at[1]) == 's' && !is_one_of(to_lower(end.at[0]), "sui");
}

static enum gap_style gap_style_of(struct text gap)
{
    bool numbered = false;
    bool line = false;
    bool mark = false;
    bool stop = false;
    for (size_t i = 0; i < gap.size; i++) {
        numbered |= is_digit(gap.at[i]);
        line |= is_one_of(gap.at[i], "\r\n");
        mark |= is_one_of(gap.at[i], ",;|\t\"'-+/");
        stop |= is_one_of(gap.at[i], ".:!?=(){}");
    }
    if (stop && !numbered)
        return GAP_BREAK;
    if (line)
        return GAP_LINE;
    return mark ? GAP_MARK : GAP_SPACE;
}

static struct text leading_word(struct text text)
{
    size_t size = 0;
    while (size < text.size &&
           (is_alnum(text.at[size]) || text.at[size] == '_' ||
            ((uint8_t)text.at[size] >= 0x80 && !text_space_size(text_from(text, size)))))
        size++;
    return text_before(text, size);
}

static void phrase_add(struct phrase *phrase, size_t offset, enum word_style style,
                       enum gap_style gap)
{
    bool sentence_case = phrase->style == CAPITALISED && style == LOWER_CASE;
    if (phrase->words == 0 || gap == GAP_BREAK || (style != phrase->style && !sentence_case)) {
        *phrase = (struct phrase){.start = offset};
        gap = GAP_LINE;
    } else if (sentence_case ||
               (gap != GAP_LINE && phrase->gap != GAP_LINE && gap != phrase->gap)) {
        /* The word before may be the first of a phrase. */
        phrase->words = 1;
        phrase->gap = GAP_LINE;
    }
    if (gap != GAP_LINE)
        phrase->gap = gap;
    phrase->style = style;
    phrase->words++;
}

size_t find_seed_words(struct text text)
{
    struct phrase phrase = {0};
    size_t gap_start = 0;
    for (size_t offset = 0; offset < text.size;) {
        struct text word = leading_word(text_from(text, offset));
        if (word.size == 0) {
            size_t space = text_space_size(text_from(text, offset));
            offset += space ? space : 1;
            continue;
        }
        enum word_style style = style_of(word);
        if (style == NOT_A_WORD || text_is_among(word, PROSE_WORDS)) {
            phrase.words = 0;
        } else if (style != NUMBERING) {
            struct text gap = text_from(text_before(text, offset), gap_start);
            phrase_add(&phrase, offset, style, phrase.words ? gap_style_of(gap) : GAP_BREAK);
            phrase.inflected = (phrase.inflected << 1 | is_inflected(word)) & 0xfff;
            if (phrase.words >= PHRASE_WORDS &&
                __builtin_popcount(phrase.inflected) <= MOST_INFLECTED)
                return phrase.start;
            gap_start = offset + word.size;
        }
        offset += word.size;
    }
    return text.size;
}

bool could_be_seed_word(struct text text)
{
    bool any = false;
    while (text.size) {
        struct text word = leading_word(text);
        if (word.size ? style_of(word) == NOT_A_WORD : !is_one_of(text.at[0], " \t\r\n.,;)\"'[]#"))
            return false;
        any |= word.size > 0;
        text = text_from(text, word.size ? word.size : 1);
    }
    return any;
}
