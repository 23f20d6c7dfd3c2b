#include "spv/descriptor/descriptor.h"

bool looks_like_extended_key(struct text text)
{
    return text_starts(text_from(text, 1), "pub") && is_one_of(to_lower(text.at[0]), "xyztuv") &&
           text_alnum_run(text).size > 8;
}

bool looks_like_descriptor(struct text text)
{
    if (text_starts(text, "["))
        return looks_like_extended_key(text_from(text, text_find(text, ']') + 1));
    struct text name = text_before(text, text_find(text, '('));
    if (name.size == text.size || looks_like_extended_key(text))
        return looks_like_extended_key(text);
    for (size_t i = 0; i < name.size; i++)
        if (!is_alnum(name.at[i]) && name.at[i] != '_')
            return false;
    return name.size > 0;
}
