/* Walks JSON one record at a time: a whole document's tree would take many times its size. */
#include "json_record.h"
#include "spv/import/secret.h"

#include <stdlib.h>

enum { MAX_RECORD_BYTES = 1 << 20 };

static const char DESCRIPTORS[] = "\"descriptors\"";

struct walk {
    struct import *import;
    struct text rest;
    size_t line; /* of `rest` */
    size_t records, passed_over, first_passed_line;
};

bool is_json_file(struct text content)
{
    content = text_skip_spaces(content);
    struct text fingerprint = text_before(text_from(content, 1), 8);
    return text_starts(content, "{") || (text_starts(content, "[") && !text_is_hex(fingerprint));
}

/* Skips `size` bytes and any spaces after them. */
static void advance(struct walk *walk, size_t size)
{
    struct text rest = text_skip_spaces(text_from(walk->rest, size));
    walk->line += text_line_at(walk->rest, walk->rest.size - rest.size) - 1;
    walk->rest = rest;
}

static bool accept_mark(struct walk *walk, const char *mark)
{
    if (!text_starts(walk->rest, mark))
        return false;
    advance(walk, 1);
    return true;
}

static bool expect_mark(struct walk *walk, const char *mark)
{
    if (accept_mark(walk, mark))
        return true;
    walk->import->line = walk->line;
    return FAIL(walk->import->error, "broken JSON: expected '%s'%s", mark,
                walk->rest.size ? "" : " before the file ends");
}

/* Escapes hide a secret from a look at the file itself. */
static bool check_escapes(const json_t *value, struct error *error)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    if (!text)
        return FAIL(error, "out of memory");
    for (char *escape = text; (escape = strchr(escape, '\\')); escape += 2) {
        escape[0] = ' ';
        escape[1] = escape[1] == 'n' ? '\n' : ' ';
    }
    bool clean = secret_free(text, error);
    free(text);
    return clean;
}

static void explain(struct walk *walk, struct text window, json_error_t *problem)
{
    size_t position = MIN_OF((size_t)problem->position, window.size);
    if (position == MAX_RECORD_BYTES) {
        error_set(walk->import->error, "a JSON record is larger than the limit of %d MiB",
                  MAX_RECORD_BYTES >> 20);
        return;
    }
    char *quotation = strstr(problem->text, " near '");
    if (quotation)
        *quotation = '\0';
    walk->import->line += text_line_at(window, position ? position - 1 : 0) - 1;
    error_set(walk->import->error, "broken JSON: %s", echo_of(problem->text).text);
}

/* NULL on error. The import's line becomes the one where the value starts. */
static json_t *take_value(struct walk *walk)
{
    struct text window = text_before(walk->rest, MAX_RECORD_BYTES);
    json_error_t problem;
    walk->import->line = walk->line;
    if (++walk->records > (size_t)2 * MAX_ITEMS) {
        error_set(walk->import->error, "too many records: the limit is %d items", MAX_ITEMS);
        return NULL;
    }
    json_t *value =
        json_loadb(window.at, window.size,
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &problem);
    if (!value) {
        explain(walk, window, &problem);
        return NULL;
    }
    size_t size = (size_t)problem.position;
    if (text_has(text_before(window, size), '\\') && !check_escapes(value, walk->import->error)) {
        json_decref(value);
        return NULL;
    }
    advance(walk, size);
    return value;
}

static bool take_record(struct walk *walk)
{
    json_t *record = take_value(walk);
    bool passed_over = false;
    bool read = record && read_json_record(walk->import, record, &passed_over);
    json_decref(record);
    if (passed_over && walk->passed_over++ == 0)
        walk->first_passed_line = walk->import->line;
    return read;
}

static bool take_array(struct walk *walk)
{
    if (!expect_mark(walk, "["))
        return false;
    if (accept_mark(walk, "]"))
        return true;
    do {
        if (!take_record(walk))
            return false;
    } while (accept_mark(walk, ","));
    return expect_mark(walk, "]");
}

static bool skip_value(struct walk *walk)
{
    json_t *value = take_value(walk);
    json_decref(value);
    return value != NULL;
}

/* Core's listdescriptors, whose array can be too long for one record. */
static bool take_wallet(struct walk *walk)
{
    size_t line = walk->line;
    bool found = false;
    advance(walk, 1);
    do {
        bool wanted = text_starts(walk->rest, DESCRIPTORS);
        found |= wanted;
        if (!skip_value(walk) || !expect_mark(walk, ":") ||
            !(wanted ? take_array(walk) : skip_value(walk)))
            return false;
    } while (accept_mark(walk, ","));
    walk->import->line = line;
    return expect_mark(walk, "}") &&
           (found || FAIL(walk->import->error, "the wallet has no list of %s", DESCRIPTORS));
}

static bool is_wallet(const struct walk *walk)
{
    if (walk->records > 0 || !text_starts(walk->rest, "{"))
        return false;
    for (struct text head = text_before(walk->rest, 1024); head.size; head = text_from(head, 1))
        if (text_starts(head, DESCRIPTORS) &&
            text_starts(text_skip_spaces(text_from(head, sizeof DESCRIPTORS - 1)), ":"))
            return true;
    return false;
}

bool read_json_file(struct import *import)
{
    struct walk walk = {.import = import, .rest = import->content, .line = 1};
    advance(&walk, 0);
    while (walk.rest.size) {
        bool read;
        if (text_starts(walk.rest, "["))
            read = take_array(&walk);
        else
            read = is_wallet(&walk) ? take_wallet(&walk) : take_record(&walk);
        if (!read)
            return false;
    }
    if (walk.passed_over)
        item_list_put_note(
            import->list,
            xformat("%s: passed over %zu BIP329 record%s of a type that names nothing "
                    "to watch, from line %zu on",
                    import->name, walk.passed_over, walk.passed_over == 1 ? "" : "s",
                    walk.first_passed_line));
    return true;
}
