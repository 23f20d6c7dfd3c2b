/* A BIP129 descriptor record: version, template, path restrictions and first address. */
#include "formats.h"
#include "spv/descriptor/descriptor.h"

enum { VERSION_LINE, TEMPLATE_LINE, PATHS_LINE, ADDRESS_LINE, RECORD_LINES };

bool is_bsms_file(struct text content)
{
    struct import probe = {0};
    struct text line;
    return import_next_line(&probe, &content, &line) && text_starts(line, "bsms");
}

/* Puts `path` wherever the template has a slash and two stars. */
static struct text fill_template(struct text template, struct text path, struct buf *out)
{
    out->size = 0;
    while (template.size && out->size <= MAX_ITEM_BYTES) {
        bool blank = text_starts(template, "/**");
        struct text piece = blank ? path : text_before(template, 1);
        buf_put(out, piece.at, piece.size);
        template = text_from(template, blank ? 3 : 1);
    }
    return (struct text){(const char *)out->data, out->size};
}

static bool add_paths(struct import *import, const struct text *lines, const size_t *numbers)
{
    struct text paths = lines[PATHS_LINE];
    if (text_is(paths, "/0/*,/1/*") || text_is(paths, "no path restrictions"))
        paths = text_of("/<0;1>/*");
    struct buf filled = {0};
    bool added = true;
    for (size_t count = 0; added && paths.size; count++) {
        struct text path = text_trim(text_cut(&paths, ','));
        struct entry entry = {.text = fill_template(lines[TEMPLATE_LINE], path, &filled)};
        import->line = numbers[PATHS_LINE];
        if (!text_starts(path, "/") || count == MAX_PATHS)
            added = FAIL(import->error,
                         "expected up to %d path restrictions, such as /0/*,/1/*, "
                         "or 'No path restrictions'",
                         MAX_PATHS);
        if (added) {
            import->line = numbers[TEMPLATE_LINE];
            added = import_add(import, entry);
        }
        if (added && count == 0) {
            import->line = numbers[ADDRESS_LINE];
            added = import_check_first_address(import, entry.text, lines[ADDRESS_LINE]);
        }
    }
    buf_clear(&filled);
    return added;
}

bool read_bsms_file(struct import *import)
{
    struct text rest = import->content;
    struct text lines[RECORD_LINES + 1];
    size_t numbers[RECORD_LINES];
    for (size_t i = 0; i < RECORD_LINES; i++) {
        if (!import_next_line(import, &rest, &lines[i]))
            return FAIL(import->error, "the BSMS record ends early: it needs a descriptor, path "
                                       "restrictions and a first address");
        numbers[i] = import->line;
        if (i == VERSION_LINE && !text_is(lines[i], "bsms 1.0"))
            return FAIL(import->error, "only BSMS 1.0 is supported");
        if (i == TEMPLATE_LINE && !text_has(lines[i], '('))
            return FAIL(import->error, "expected a descriptor: one signer's key record is not "
                                       "enough, so export the coordinator's descriptor record");
        if (i == TEMPLATE_LINE && !descriptor_cut_checksum(&lines[i], import->error))
            return false;
    }
    if (import_next_line(import, &rest, &lines[RECORD_LINES]))
        return FAIL(import->error, "unexpected text after the BSMS record's first address");
    return add_paths(import, lines, numbers);
}
