#include "shape.h"

#include "spv/bitcoin/network.h"

const char *segwit_prefix_of(struct text text)
{
    for (size_t i = 0; network_at(i); i++) {
        const char *prefix = network_at(i)->bech32_prefix;
        if (text_starts(text, prefix) && text_starts(text_from(text, strlen(prefix)), "1"))
            return prefix;
    }
    return NULL;
}

static bool has_separator(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_alnum(text.at[i]) && is_one_of(text.at[i], " \t,;|"))
            return true;
    return false;
}

bool looks_like_address(struct text text)
{
    if (segwit_prefix_of(text))
        return text.size >= 12 && !has_separator(text);
    return text.size >= 25 && text.size <= 37 && is_one_of(text.at[0], "123mn") &&
           text_alnum_run(text).size == text.size && !text_is_hex(text);
}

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

bool looks_like_item(struct text text)
{
    struct text kind = text_before(text, text_find(text, ':'));
    if (kind.size + 1 < text.size && text.at[kind.size + 1] != ' ' &&
        text_is_among(kind, " bitcoin script txid outpoint data text prefix sig "))
        return true;
    /* A heading such as "Amount(BTC)" is too short to hold a key. */
    return looks_like_address(text) ||
           (looks_like_descriptor(text) && (text.size > 32 || text_starts(text, "raw(")));
}

bool mentions_item(struct text text)
{
    while (text.size) {
        struct text run = text_alnum_run(text);
        if (looks_like_address(run) || looks_like_extended_key(run))
            return true;
        text = text_from(text, run.size + 1);
    }
    return false;
}
