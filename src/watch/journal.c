#include "spv/watch/journal.h"

#include "spv/address/address.h"
#include "spv/base/hex.h"
#include "spv/import/since.h"
#include "spv/store/events.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_MESSAGE_BYTES = 4096 };

const char *tx_state_name(enum tx_state state)
{
    static const char *const names[] = {
        [TX_UNTOLD] = "unknown",  [TX_SEEN] = "seen",       [TX_CONFIRMED] = "confirmed",
        [TX_SETTLED] = "settled", [TX_REORGED] = "reorged", [TX_REPLACED] = "replaced",
        [TX_EXPIRED] = "expired"};
    return names[(size_t)state < COUNT_OF(names) ? state : TX_UNTOLD];
}

json_t *json_hash(const struct hash *hash)
{
    return json_string_nocheck(hash_show(hash).text);
}

json_t *json_hex(struct span bytes)
{
    char *text = hex_string(bytes);
    json_t *string = json_string_nocheck(text);
    free(text);
    return string;
}

json_t *json_address(struct span script, const struct network *network)
{
    char text[ADDRESS_TEXT_SIZE];
    return address_show(script, network, text) ? json_string(text) : NULL;
}

static void put(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new_nocheck(object, key, value);
}

static json_t *known_number(int64_t number)
{
    return number == NOT_KNOWN ? NULL : json_integer(number);
}

static json_t *begin_event(const struct journal *journal, const char *name)
{
    return json_pack("{ss ss}", "event", name, "time", date_show(*journal->unix_now).text);
}

static void end_event(const struct journal *journal, json_t *event)
{
    char *line = json_dumps(event, JSON_COMPACT);
    store_add_event(journal->store, line);
    free(line);
    json_decref(event);
}

static json_t *describe_match(const struct match_row *match, const struct network *network)
{
    static const char *const kinds[] = {[MATCH_RECEIVE] = "receive",
                                        [MATCH_SPEND] = "spend",
                                        [MATCH_TXID] = "txid",
                                        [MATCH_DATA] = "data",
                                        [MATCH_SIG] = "sig"};
    json_t *object = json_pack("{ss ss* ss}", "watch", match->watch, "label", match->label, "kind",
                               kinds[match->kind]);
    bool is_input = match->kind == MATCH_SPEND || match->kind == MATCH_SIG;
    if (match->kind != MATCH_TXID)
        put(object, is_input ? "vin" : "vout", json_integer(match->n));
    if (match->kind == MATCH_DATA)
        put(object, "data", json_hex(match->bytes));
    if (match->kind != MATCH_RECEIVE && match->kind != MATCH_SPEND)
        return object;
    put(object, "outpoint", json_string(outpoint_show(&match->outpoint).text));
    put(object, "sats", known_number(match->sats));
    if (match->kind == MATCH_RECEIVE)
        put(object, "script", json_hex(match->bytes));
    put(object, "address", json_address(match->bytes, network));
    put(object, "index", known_number(match->position));
    return object;
}

struct listing {
    const struct network *network;
    enum tx_state state;
    bool again;
    bool historical;
    json_t *matches;
};

static void list_match(void *context, const struct match_row *match)
{
    struct listing *listing = context;
    bool told = match->told == listing->state ||
                (match->told == TX_SETTLED && listing->state == TX_CONFIRMED);
    if (told && !listing->again)
        return;
    listing->historical &= match->historical;
    json_array_append_new(listing->matches, describe_match(match, listing->network));
}

static void put_evidence(const struct journal *journal, const struct tx_row *tx, json_t *event)
{
    struct buf raw = {0};
    struct buf proof = {0};
    store_load_tx_bytes(journal->store, tx->id, &raw, &proof);
    put(event, "raw", json_hex(buf_span(&raw)));
    if (tx->state == TX_CONFIRMED)
        put(event, "proof", json_hex(buf_span(&proof)));
    buf_clear(&raw);
    buf_clear(&proof);
}

void journal_tx(const struct journal *journal, const struct tx_row *tx, bool again, json_t *extra)
{
    struct listing listing = {journal->network, tx->state, again, true, json_array()};
    store_each_match(journal->store, tx, *journal->unix_now, list_match, &listing);
    store_mark_told(journal->store, tx->id, tx->state);
    if (json_array_size(listing.matches) == 0) {
        json_decref(listing.matches);
        json_decref(extra);
        return;
    }
    json_t *event = begin_event(journal, tx_state_name(tx->state));
    put(event, "txid", json_hash(&tx->txid));
    if (tx_state_is_mined(tx->state) || tx->state == TX_REORGED) {
        put(event, "height", json_integer(tx->height));
        put(event, "block", json_hash(&tx->block));
    }
    if (tx_state_is_mined(tx->state)) {
        put(event, "block_time", json_integer(tx->time));
        put(event, "coinbase", json_boolean(tx->coinbase));
        put(event, "historical", json_boolean(listing.historical));
    }
    if (extra)
        json_object_update_new(event, extra);
    put(event, "matches", listing.matches);
    if (tx->state == TX_SEEN || tx->state == TX_CONFIRMED)
        put_evidence(journal, tx, event);
    end_event(journal, event);
}

void journal_event(const struct journal *journal, const char *name, json_t *fields)
{
    json_t *event = begin_event(journal, name);
    json_object_update_new(event, fields);
    end_event(journal, event);
}

void journal_synced(const struct journal *journal, uint32_t height, const struct hash *block)
{
    json_t *event = begin_event(journal, "synced");
    put(event, "height", json_integer(height));
    put(event, "block", json_hash(block));
    end_event(journal, event);
}

/* A message that was cut to length may end inside a character. */
static json_t *json_message(char *text)
{
    json_t *string = json_string(text);
    for (char *at = text; !string && *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    return string ? string : json_string(text);
}

void journal_warn(const struct journal *journal, const char *code, const char *format, ...)
{
    char message[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_t *event = begin_event(journal, "warning");
    put(event, "code", json_string(code));
    put(event, "message", json_message(message));
    end_event(journal, event);
}
