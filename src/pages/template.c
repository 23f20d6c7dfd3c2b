#include "template.h"

#include "files.h"
#include "spv/base/show.h"

#include <assert.h>
#include <stdlib.h>

static void put_escaped(struct buf *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("&<>\"'", *text))
            text_put(out, "&#%d;", *text);
        else
            buf_put_u8(out, (uint8_t)*text);
    }
}

/* `tag` is just past its opening braces. Returns where the template goes on. */
static const char *put_tag(struct buf *out, const char *tag, const json_t *view)
{
    const char *name = tag + strspn(tag, "#/&"), *next = strstr(name, "}}");
    assert(next);
    char *key = xformat("%.*s", (int)(next - name), name);
    const json_t *value = json_object_get(view, key);
    const char *text = json_string_value(value);
    next += strlen("}}");

    if (*tag == '#' && (!value || json_is_false(value))) {
        char *closing = xformat("{{/%s}}", key);
        next = strstr(next, closing);
        assert(next);
        free(closing);
    } else if (*tag == '&' && text) {
        buf_put(out, text, strlen(text));
    } else if (tag == name && text) {
        put_escaped(out, text);
    }
    free(key);
    return next;
}

void template_put(struct buf *out, const char *name, const json_t *view)
{
    const char *rest = (const char *)web_file("templates", name)->bytes.data;
    for (const char *tag; (tag = strstr(rest, "{{"));) {
        buf_put(out, rest, (size_t)(tag - rest));
        rest = put_tag(out, tag + strlen("{{"), view);
    }
    buf_put(out, rest, strlen(rest));
}
