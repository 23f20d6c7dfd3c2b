#include "spv/address/address.h"

#include "spv/address/base58.h"
#include "spv/address/bech32.h"
#include "spv/bitcoin/templates.h"

enum { P2PKH_SIZE = 25, P2SH_SIZE = 23 };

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

static bool wrong_network(const char *owner, const struct network *network, struct error *error)
{
    return FAIL(error, "this is an address of %s, but the network is %s (see --network)", owner,
                network->name);
}

static bool read_segwit(struct text text, const char *prefix, const struct network *network,
                        struct buf *script, struct error *error)
{
    struct witness_program program;
    if (!bech32_read(text, prefix, &program, error))
        return false;
    if (strcmp(prefix, network->bech32_prefix) != 0) {
        if (strcmp(prefix, "tb") == 0)
            return wrong_network("testnet or signet", network, error);
        return wrong_network(strcmp(prefix, "bc") == 0 ? "mainnet" : "regtest", network, error);
    }
    put_witness(script, program.version, span_of(program.b, program.size));
    return true;
}

static bool explain_base58(struct text text, struct error *error)
{
    if (!looks_like_address(text))
        return FAIL(error, "not a Bitcoin address");
    for (size_t i = 0; i < text.size; i++)
        if (!is_base58(text.at[i]))
            return FAIL(error, "character %zu cannot be part of an address: it is mistyped", i + 1);
    return FAIL(error, "the address's checksum is wrong: it is mistyped or incomplete");
}

static bool read_base58(struct text text, const struct network *network, struct buf *script,
                        struct error *error)
{
    struct base58_payload payload;
    if (!base58_read(text, &payload) || payload.size != 1 + HASH160_SIZE)
        return explain_base58(text, error);
    uint8_t prefix = payload.b[0];
    if (prefix == network->p2pkh_prefix) {
        put_p2pkh(script, payload.b + 1);
        return true;
    }
    if (prefix == network->p2sh_prefix) {
        put_p2sh(script, payload.b + 1);
        return true;
    }
    for (size_t i = 0; network_at(i); i++) {
        const struct network *other = network_at(i);
        if (prefix == other->p2pkh_prefix || prefix == other->p2sh_prefix)
            return wrong_network(other->test_keys ? "a test network" : "mainnet", network, error);
    }
    return FAIL(error, "this is an address of another coin's network, not of Bitcoin");
}

bool address_read(struct text text, const struct network *network, struct buf *script,
                  struct error *error)
{
    const char *prefix = segwit_prefix_of(text);
    if (prefix)
        return read_segwit(text, prefix, network, script, error);
    return read_base58(text, network, script, error);
}

static bool show_base58(uint8_t prefix, const uint8_t *hash, char out[ADDRESS_TEXT_SIZE])
{
    uint8_t payload[1 + HASH160_SIZE] = {prefix};
    memcpy(payload + 1, hash, HASH160_SIZE);
    base58_write(span_of(payload, sizeof payload), out);
    return true;
}

bool address_show(struct span script, const struct network *network, char out[ADDRESS_TEXT_SIZE])
{
    const uint8_t *b = script.data;
    out[0] = '\0';
    if (script.size == P2PKH_SIZE && b[0] == OP_DUP && b[1] == OP_HASH160 && b[2] == HASH160_SIZE &&
        b[23] == OP_EQUALVERIFY && b[24] == OP_CHECKSIG)
        return show_base58(network->p2pkh_prefix, b + 3, out);
    if (script.size == P2SH_SIZE && b[0] == OP_HASH160 && b[1] == HASH160_SIZE && b[22] == OP_EQUAL)
        return show_base58(network->p2sh_prefix, b + 2, out);
    if (script.size < 2 || b[1] != script.size - 2 ||
        (b[0] != OP_0 && (b[0] < OP_1 || b[0] > OP_16)))
        return false;
    struct witness_program program = {.version = (uint8_t)(b[0] ? b[0] - OP_1 + 1 : 0),
                                      .size = b[1]};
    if (!witness_program_is_valid(&program))
        return false;
    memcpy(program.b, b + 2, program.size);
    bech32_write(&program, network->bech32_prefix, out);
    return true;
}
