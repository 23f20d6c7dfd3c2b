/* Coldcard's multisig setup text, which Sparrow, BlueWallet and other signers write too. */
#include "formats.h"
#include "shape.h"
#include "spv/import/secret.h"

#include <stdlib.h>

enum { HEAD_LINES = 20, MAX_SIGNERS = 20 };

enum script_format { FORMAT_UNSTATED, FORMAT_SH, FORMAT_SH_WSH, FORMAT_WSH };

struct setup {
    struct text name;
    enum script_format format;
    uint32_t threshold, signers;
    size_t policy_line;
    uint32_t key_count;
    bool segwit_keys;
    struct buf keys; /* as a descriptor lists them, each after a comma */
};

static bool is_fingerprint(struct text text)
{
    return text.size == 8 && text_is_hex(text);
}

bool is_multisig_setup_file(struct text content)
{
    struct import probe = {0};
    struct text line;
    for (int i = 0; i < HEAD_LINES && import_next_line(&probe, &content, &line); i++) {
        struct text field = text_trim(text_cut(&line, ':'));
        line = text_trim(line);
        if (line.size && text_is(field, "policy") && is_digit(line.at[0]))
            return true;
        if (is_fingerprint(field) && looks_like_extended_key(line))
            return true;
    }
    return false;
}

static bool read_policy(struct import *import, struct setup *setup, struct text value)
{
    size_t end = 0;
    while (end < value.size && is_digit(value.at[end]))
        end++;
    size_t start = end;
    while (start < value.size && !is_digit(value.at[start]))
        start++;
    if (setup->policy_line)
        return FAIL(import->error, "a second Policy: give each wallet a file of its own");
    setup->policy_line = import->line;
    return (text_number(text_before(value, end), MAX_SIGNERS, &setup->threshold) &&
            text_number(text_from(value, start), MAX_SIGNERS, &setup->signers)) ||
           FAIL(import->error, "expected a policy such as '2 of 3', with at most %d keys",
                MAX_SIGNERS);
}

static bool read_script_format(struct import *import, struct setup *setup, struct text value)
{
    if (setup->format != FORMAT_UNSTATED)
        return FAIL(import->error, "a second Format: give each wallet a file of its own");
    if (text_is(value, "p2sh"))
        setup->format = FORMAT_SH;
    else if (text_is(value, "p2wsh"))
        setup->format = FORMAT_WSH;
    else if (text_is_among(value, " p2sh-p2wsh p2wsh-p2sh p2sh_p2wsh p2wsh_p2sh "))
        setup->format = FORMAT_SH_WSH;
    else
        return FAIL(import->error, "the format '%s' is not P2SH, P2SH-P2WSH or P2WSH",
                    text_echo(value).text);
    return true;
}

static bool read_signer(struct import *import, struct setup *setup, struct text value)
{
    bool segwit;
    if (!extended_key_check(value, import->network, &segwit, import->error))
        return false;
    if (setup->keys.size && memmem(setup->keys.data, setup->keys.size, value.at, value.size))
        return FAIL(import->error, "this key is listed twice");
    if (++setup->key_count > MAX_SIGNERS)
        return FAIL(import->error, "more keys than the limit of %d", MAX_SIGNERS);
    setup->segwit_keys |= segwit;
    buf_put_u8(&setup->keys, ',');
    buf_put(&setup->keys, value.at, value.size);
    buf_put(&setup->keys, "/<0;1>/*", strlen("/<0;1>/*"));
    return true;
}

static bool read_line(struct import *import, struct setup *setup, struct text line)
{
    struct text field = text_trim(text_cut(&line, ':'));
    struct text value = text_trim(text_before(line, text_find(line, '#')));
    if (text_is(field, "name")) {
        setup->name = text_trim(line);
        return true;
    }
    if (text_is(field, "policy"))
        return read_policy(import, setup, value);
    if (text_is(field, "format"))
        return read_script_format(import, setup, value);
    if (is_fingerprint(field))
        return read_signer(import, setup, value);
    if (looks_like_extended_key(field) && value.size == 0)
        return read_signer(import, setup, field);
    return text_is(field, "derivation") ||
           FAIL(import->error, "expected Name:, Policy:, Format:, Derivation: or FINGERPRINT: KEY");
}

static bool add_wallet(struct import *import, const struct setup *setup)
{
    import->line = setup->policy_line;
    if (!setup->policy_line)
        return FAIL(import->error, "the multisig setup has no line such as 'Policy: 2 of 3'");
    if (setup->signers != setup->key_count || setup->key_count == 0)
        return FAIL(import->error, "the policy is for %u keys, but the file has %u", setup->signers,
                    setup->key_count);
    /* With no Format a Coldcard takes P2SH, which such keys contradict. */
    if (setup->format == FORMAT_UNSTATED && setup->segwit_keys)
        return FAIL(import->error, "the multisig setup needs a line such as 'Format: P2WSH'");
    bool nested = setup->format == FORMAT_SH_WSH;
    const char *outer = setup->format == FORMAT_WSH ? "wsh(" : "sh(";
    char *text =
        xformat("%s%ssortedmulti(%u%.*s))%s", outer, nested ? "wsh(" : "", setup->threshold,
                (int)setup->keys.size, (const char *)setup->keys.data, nested ? ")" : "");
    bool added = import_add(import, (struct entry){.text = text_of(text), .label = setup->name});
    free(text);
    return added;
}

bool read_multisig_setup_file(struct import *import)
{
    struct setup setup = {0};
    struct text rest = import->content;
    bool read = true;
    for (struct text line; read && import_next_line(import, &rest, &line);)
        read = read_line(import, &setup, line);
    read = read && add_wallet(import, &setup);
    buf_clear(&setup.keys);
    return read;
}
