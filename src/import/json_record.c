#include "json_record.h"

#include "shape.h"
#include "spv/import/secret.h"

#include <stdlib.h>

static json_t *field(json_t *object, const char *name)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (text_is(text_trim(text_of(json_object_iter_key(at))), name))
            return json_object_iter_value(at);
    return NULL;
}

/* Empty unless the value is a string. */
static struct text string_of(const json_t *value)
{
    return (struct text){json_string_value(value), json_string_length(value)};
}

static bool add_labelled(struct import *import, json_t *record, struct entry entry)
{
    json_t *label = field(record, "label");
    if (label && !json_is_string(label) && !json_is_null(label))
        return FAIL(import->error, "\"label\" is not a string");
    entry.label = string_of(label);
    return import_add(import, entry);
}

static bool widen(struct import *import, const json_t *last_index, struct entry *entry)
{
    json_int_t last = json_integer_value(last_index);
    if (!json_is_integer(last_index) || last < 0)
        return FAIL(import->error, "\"range\" must be [FIRST, LAST], in whole numbers");
    if (last >= MAX_ITEMS)
        return FAIL(import->error, "the range is wider than the limit of %d addresses", MAX_ITEMS);
    entry->min_count = MAX_OF(entry->min_count, (uint32_t)last + 1);
    return true;
}

/* An element of Core's listdescriptors, or of a request to importdescriptors. */
static bool read_core_descriptor(struct import *import, json_t *record)
{
    struct entry entry = {.text = string_of(field(record, "desc"))};
    json_t *stamp = field(record, "timestamp");
    json_t *range = field(record, "range");
    /* The "now" of a request was some time ago, so it gives no birth. */
    if (stamp && !json_is_null(stamp) && !text_is(string_of(stamp), "now")) {
        json_int_t time = json_integer_value(stamp);
        if (!json_is_integer(stamp) || time < 0 || time > UINT32_MAX)
            return FAIL(import->error, "\"timestamp\" is not a Unix time in seconds");
        entry.born = (uint32_t)time;
    }
    if (range && !json_is_null(range) &&
        !widen(import, json_array_size(range) == 2 ? json_array_get(range, 1) : range, &entry))
        return false;
    return add_labelled(import, record, entry);
}

static bool read_bip329(struct import *import, json_t *record, bool *passed_over)
{
    struct text type = text_trim(string_of(field(record, "type")));
    struct text ref = text_trim(string_of(field(record, "ref")));
    if (type.size == 0 || ref.size == 0)
        return FAIL(import->error, "a BIP329 record needs a \"type\" and a \"ref\"");
    if (text_is(type, "addr") || text_is(type, "xpub"))
        return add_labelled(import, record, (struct entry){.text = ref});
    /* An input is named by its spender, not by the coin, and BIP329 allows types yet to come. */
    *passed_over = !text_is(type, "tx") && !text_is(type, "output");
    if (*passed_over)
        return !looks_like_address(ref) ||
               FAIL(import->error, "an address has the \"type\" '%s', not 'addr'",
                    text_echo(type).text);
    char *text =
        xformat("%s:%.*s", text_is(type, "tx") ? "txid" : "outpoint", (int)ref.size, ref.at);
    bool added = add_labelled(import, record, (struct entry){.text = text_of(text)});
    free(text);
    return added;
}

static const struct account {
    const char *name, *open, *close;
} ACCOUNTS[] = {
    {"bip44", "pkh(", ")"},
    {"bip49", "sh(wpkh(", "))"},
    {"bip84", "wpkh(", ")"},
    {"bip86", "tr(", ")"},
};

/* Older firmware writes no descriptor, or one without the change branch. */
static bool read_coldcard_account(struct import *import, json_t *section,
                                  const struct account *account)
{
    struct entry entry = {.text = string_of(field(section, "desc"))};
    const char *key = json_string_value(field(section, "xpub"));
    struct text first = text_trim(string_of(field(section, "first")));
    char *built = NULL;
    if (key && !text_has(entry.text, '<')) {
        built = xformat("%s%s/<0;1>/*%s", account->open, key, account->close);
        entry.text = text_of(built);
    }
    bool added =
        import_add(import, entry) &&
        (first.size == 0 || import_check_first_address(import, text_trim(entry.text), first));
    if (!added)
        error_prefix(import->error, "%s", account->name);
    free(built);
    return added;
}

static bool has_cosigner_key(json_t *record)
{
    return field(record, "bip48_1") || field(record, "bip48_2") || field(record, "bip45") ||
           field(record, "p2wsh");
}

static bool read_coldcard(struct import *import, json_t *record)
{
    size_t before = import->entries;
    for (size_t i = 0; i < COUNT_OF(ACCOUNTS); i++) {
        json_t *section = field(record, ACCOUNTS[i].name);
        if (section && !read_coldcard_account(import, section, &ACCOUNTS[i]))
            return false;
    }
    if (import->entries == before)
        return FAIL(
            import->error,
            "this holds no single-key account, and one key of a multisig wallet is not enough: "
            "export the wallet's setup file, or write a descriptor such as "
            "wsh(sortedmulti(2,KEY1/<0;1>/*,KEY2/<0;1>/*,KEY3/<0;1>/*))");
    if (has_cosigner_key(record))
        item_list_put_note(import->list,
                           xformat("%s: its multisig keys are not watched: that needs "
                                   "the multisig wallet's setup file",
                                   import->name));
    return true;
}

/* Electrum's listaddresses adds a balance and a quoted label if asked to. */
static bool read_electrum_row(struct import *import, const json_t *row)
{
    struct entry entry = {.text = string_of(json_array_get(row, 0))};
    for (size_t i = 1; i < json_array_size(row); i++) {
        struct text cell = string_of(json_array_get(row, i));
        bool quoted =
            cell.size >= 2 && is_one_of(cell.at[0], "'\"") && cell.at[cell.size - 1] == cell.at[0];
        if (quoted)
            entry.label = text_from(text_before(cell, cell.size - 1), 1);
        else if (cell.size == 0 || strspn(cell.at, "0123456789.") != cell.size)
            return FAIL(import->error, "expected an address, then a balance or a quoted label");
    }
    return import_add(import, entry);
}

static bool has_secret_field(json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (json_string_length(json_object_iter_value(at)) > 0 &&
            names_secret(text_of(json_object_iter_key(at))))
            return true;
    return false;
}

bool read_json_record(struct import *import, json_t *record, bool *passed_over)
{
    if (has_secret_field(record))
        return FAIL(import->error,
                    "a field for private keys or seed words is filled in, so the file is refused");
    if (json_is_string(record))
        return import_add(import, (struct entry){.text = string_of(record)});
    if (json_is_array(record))
        return read_electrum_row(import, record);
    if (field(record, "ref"))
        return read_bip329(import, record, passed_over);
    if (field(record, "desc"))
        return read_core_descriptor(import, record);
    if (field(record, "address"))
        return add_labelled(import, record,
                            (struct entry){.text = string_of(field(record, "address"))});
    if (field(record, "xfp") || field(record, "bip84"))
        return read_coldcard(import, record);
    return FAIL(
        import->error,
        "unknown JSON: expected Core's listdescriptors, Coldcard's generic export, a list of "
        "addresses, or BIP329 records with \"type\" and \"ref\"");
}
