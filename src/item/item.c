#include "seed_words.h"
#include "spv/address/address.h"
#include "spv/address/uri.h"
#include "spv/base/hash.h"
#include "spv/base/hex.h"
#include "spv/bitcoin/templates.h"
#include "spv/descriptor/descriptor.h"
#include "spv/item/item_list.h"
#include "spv/item/secret.h"
#include "spv/item/shape.h"

enum { MAX_PUSH_BYTES = 100000 };

struct parsed {
    enum item_kind kind;
    struct buf key;
    struct buf label; /* from a URI */
    uint32_t branches;
};

static bool read_hex(struct text hex, size_t most, struct buf *key, struct error *error)
{
    if (hex.size == 0)
        return FAIL(error, "hex digits must follow the colon");
    if (hex.size > 2 * most)
        return FAIL(error, "longer than the limit of %zu bytes", most);
    if (!text_is_hex(hex))
        return FAIL(error, "only hex digits (0-9, a-f) may follow the colon");
    return hex_read(hex.at, hex.size, key) || FAIL(error, "an odd number of hex digits");
}

static bool read_txid(struct text hex, struct buf *key, struct error *error)
{
    struct hash txid;
    if (!hash_parse(hex.at, hex.size, &txid))
        return FAIL(error, "a txid is 64 hex digits");
    buf_put(key, txid.b, HASH_SIZE);
    return true;
}

static bool read_outpoint(struct text text, struct buf *key, struct error *error)
{
    uint32_t index = 0;
    if (!read_txid(text_cut(&text, ':'), key, error))
        return false;
    if (!text_number(text, UINT32_MAX, &index))
        return FAIL(error, "an outpoint needs its output's number: outpoint:TXID:N");
    buf_put_u32(key, index);
    return true;
}

static bool read_text(struct text text, struct buf *key, struct error *error)
{
    if (text.size == 0)
        return FAIL(error, "some text must follow the colon");
    if (text.size > MAX_PUSH_BYTES)
        return FAIL(error, "longer than the limit of %d bytes", MAX_PUSH_BYTES);
    buf_put(key, text.at, text.size);
    return true;
}

static bool read_uri(struct uri uri, const struct network *network, struct parsed *parsed,
                     struct error *error)
{
    if (uri.address.size == 0)
        return FAIL(error, "the URI has no address");
    percent_decode(uri.label, &parsed->label);
    return address_read(uri.address, network, &parsed->key, error) &&
           (uri.required.size == 0 ||
            FAIL(error, "the URI requires '%s', which is unknown", text_echo(uri.required).text));
}

static bool read_prefixed(struct text text, const struct network *network, struct parsed *parsed,
                          struct error *error)
{
    struct text name = text_cut(&text, ':');
    if (text_is(name, "bitcoin"))
        return read_uri(uri_split(text), network, parsed, error);
    if (text_is(name, "script"))
        return read_hex(text, MAX_SCRIPT_BYTES, &parsed->key, error);
    if (text_is(name, "txid")) {
        parsed->kind = ITEM_TXID;
        return read_txid(text, &parsed->key, error);
    }
    if (text_is(name, "outpoint")) {
        parsed->kind = ITEM_OUTPOINT;
        return read_outpoint(text, &parsed->key, error);
    }
    parsed->kind = ITEM_DATA;
    if (text_is(name, "text"))
        return read_text(text, &parsed->key, error);
    if (text_is(name, "prefix"))
        parsed->kind = ITEM_PREFIX;
    else if (text_is(name, "sig"))
        parsed->kind = ITEM_SIG;
    else if (!text_is(name, "data"))
        return FAIL(error, "unknown kind of item: the kinds are bitcoin:, script:, txid:, "
                           "outpoint:, data:, text:, prefix: and sig:");
    return read_hex(text, MAX_PUSH_BYTES, &parsed->key, error);
}

/* A descriptor of just one script is the same item as that script's address. */
static bool read_descriptor(struct text text, const struct network *network, struct parsed *parsed,
                            struct error *error)
{
    struct descriptor *descriptor = descriptor_read(text, network, &parsed->key, error);
    if (!descriptor)
        return false;
    bool read = true;
    if (descriptor_is_ranged(descriptor) || descriptor_branch_count(descriptor) > 1) {
        parsed->kind = ITEM_DESCRIPTOR;
        parsed->branches = descriptor_branch_count(descriptor);
    } else {
        parsed->key.size = 0;
        read =
            descriptor_script(descriptor, 0, 0, &parsed->key) || FAIL(error, "its path has no key");
    }
    descriptor_destroy(descriptor);
    return read;
}

static bool read_item(struct text text, const struct network *network, struct parsed *parsed,
                      struct error *error)
{
    if (looks_like_descriptor(text))
        return read_descriptor(text, network, parsed, error);
    if (text_has(text, ':'))
        return read_prefixed(text, network, parsed, error);
    if (address_read(text, network, &parsed->key, error))
        return true;
    if (text.size >= 32 && text_is_hex(text))
        return FAIL(error,
                    "bare hex could be anything, even a private key: put txid:, script: or "
                    "data: in front, or write a public key as a descriptor such as wpkh(KEY)");
    return false;
}

static bool check_label(struct text label, const char *name, struct error *error)
{
    size_t offset;
    if (label.size > MAX_LABEL_BYTES)
        return FAIL(error, "%s is longer than the limit of %d bytes", name, MAX_LABEL_BYTES);
    if (!text_secret_free(label, &offset, error))
        return false;
    return text_valid_size(label) == label.size || FAIL(error, "%s is not UTF-8 text", name);
}

bool label_check_as(const char *text, const char *name, struct error *error)
{
    return check_label(text_of(text), name, error);
}

bool label_check(const char *label, struct error *error)
{
    return !label || label_check_as(label, "the label", error);
}

/* Escapes hide a secret from a look at the text itself. */
static bool check_escapes(struct text text, struct error *error)
{
    if (!text_has(text, '%'))
        return true;
    struct buf decoded = {0};
    size_t offset;
    bool clean = text_secret_free(percent_decode(text, &decoded), &offset, error);
    buf_clear(&decoded);
    return clean;
}

static bool explain(struct text text, struct error *error)
{
    if (could_be_seed_word(text))
        return FAIL(error, "a plain word or number is not an address or any other item (it is not "
                           "shown, in case it belongs to seed words, which must stay private)");
    struct echo echo = text_echo(text);
    if (strstr(echo.text, ECHO_HIDDEN) && !strstr(error->text, "private"))
        error_prefix(error, "%s (hidden where it could be a private key)", echo.text);
    else
        error_prefix(error, "%s", echo.text);
    return false;
}

static bool add_parsed(struct item_list *list, struct entry entry, const struct parsed *parsed,
                       struct error *error)
{
    if (entry.label.size == 0)
        entry.label = (struct text){(const char *)parsed->label.data, parsed->label.size};
    if (!item_list_knows_label(list, entry.label) && !check_label(entry.label, "the label", error))
        return explain(entry.text, error);
    return item_list_put(list, &entry, parsed->kind, buf_span(&parsed->key), parsed->branches,
                         error);
}

bool item_list_add_entry(struct item_list *list, struct entry entry, const struct network *network,
                         struct error *error)
{
    entry.text = text_skip_spaces(entry.text);
    if (!text_starts(entry.text, "text:"))
        entry.text = text_trim(entry.text);
    if (entry.text.size == 0)
        return FAIL(error, "an item is empty");
    if (entry.text.size > MAX_ITEM_BYTES)
        return FAIL(error, "an item is longer than the limit of %d bytes", MAX_ITEM_BYTES);
    if (!check_escapes(entry.text, error))
        return false;
    struct parsed parsed = {.kind = ITEM_SCRIPT};
    bool added = read_item(entry.text, network, &parsed, error)
                     ? add_parsed(list, entry, &parsed, error)
                     : explain(entry.text, error);
    buf_clear(&parsed.key);
    buf_clear(&parsed.label);
    return added;
}

bool item_list_add(struct item_list *list, const char *text, const char *label,
                   const struct network *network, struct error *error)
{
    struct entry entry = {.text = text_of(text), .label = text_of(label)};
    if (!secret_free(text, error))
        return false;
    if (text_valid_size(entry.text) != entry.text.size)
        return FAIL(error, "%s: not UTF-8 text", echo_of(text).text);
    return item_list_add_entry(list, entry, network, error);
}
