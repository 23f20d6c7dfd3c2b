#include "spv/watch/journal.h"

#include "spv/base/hex.h"
#include "spv/item/since.h"
#include "spv/store/events.h"
#include "spv/watch/json_text.h"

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

void journal_begin(const struct journal *journal, const char *name, struct buf *line)
{
    line->size = 0;
    text_open(line, NULL, '{');
    text_string(line, "event", name);
    text_string(line, "time", date_show(*journal->unix_now).text);
}

void journal_end(const struct journal *journal, struct buf *line)
{
    buf_put(line, "}", 2);
    store_add_event(journal->store, (const char *)line->data);
}

/* Takes `fields`, an object with at least one member. */
static void journal_event(const struct journal *journal, const char *name, json_t *fields)
{
    struct buf line = {0};
    char *members = json_dumps(fields, JSON_COMPACT | JSON_EMBED);
    journal_begin(journal, name, &line);
    text_raw(&line, NULL, members);
    journal_end(journal, &line);
    buf_clear(&line);
    free(members);
    json_decref(fields);
}

void journal_synced(const struct journal *journal, uint32_t height, const struct hash *block)
{
    journal_event(journal, "synced",
                  json_pack("{sI so}", "height", (json_int_t)height, "block", json_hash(block)));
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
    journal_event(journal, "warning",
                  json_pack("{ss so}", "code", code, "message", json_message(message)));
}
