#include "print.h"
#include "spv/base/show.h"
#include "spv/import/since.h"

static void put_scalar(struct buf *out, const json_t *value, enum cell_kind kind)
{
    if (json_is_string(value))
        text_put_harmless(out, span_of_text(json_string_value(value)));
    else if (json_is_boolean(value))
        text_put(out, "%s", json_is_true(value) ? "yes" : "no");
    else if (json_is_number(value) && kind == CELL_PERCENT)
        text_put(out, "%.3g%%", json_number_value(value) * 100);
    else if (json_is_real(value))
        text_put(out, "%g", json_real_value(value));
    else if (json_is_integer(value) && kind == CELL_SATS)
        text_put(out, "%s", amount_show(json_integer_value(value)).text);
    else if (json_is_integer(value) && kind == CELL_TIME)
        text_put(out, "%s", date_show(json_integer_value(value)).text);
    else if (json_is_integer(value))
        text_put(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
}

char *cell_text(const json_t *value, enum cell_kind kind)
{
    struct buf out = {0};
    put_scalar(&out, value, kind);
    for (size_t i = 0; i < json_array_size(value); i++) {
        text_put(&out, "%s", i ? ", " : "");
        put_scalar(&out, json_array_get(value, i), kind);
    }
    buf_put_u8(&out, 0);
    char *text = xstrdup((const char *)out.data);
    buf_clear(&out);
    return text;
}
