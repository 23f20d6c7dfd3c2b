#include "alert_text.h"

#include "fields.h"
#include "spv/base/show.h"

#include <stdlib.h>

enum {
    SHORTEST_ADDRESS = 26, /* in base58; keys and hashes are longer */
    SHORTEST_BECH32 = 14,
    MOST_LABELS = 3,
    LABEL_BYTES = 100,
    MESSAGE_BYTES = 400,
};

static bool has_match(const json_t *event, const char *kind)
{
    const json_t *matches = json_object_get(event, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++)
        if (field_is(json_array_get(matches, i), "kind", kind))
            return true;
    return false;
}

static bool is_late(const json_t *invoice)
{
    const json_t *flags = json_object_get(invoice, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++) {
        const char *flag = json_string_value(json_array_get(flags, i));
        if (flag && strcmp(flag, "late") == 0)
            return true;
    }
    return false;
}

static bool is_usual(const json_t *event)
{
    if (field_is(event, "event", "invoice"))
        return field_is(event, "state", "settled") || is_late(event);
    /* A spend may be a theft, and may come in a block without having been seen. */
    if (field_is(event, "event", "confirmed"))
        return has_match(event, "spend");
    return text_is_among(text_of(field_text(event, "event")), " seen settled warning ");
}

bool alert_is_usual(const char *json)
{
    json_t *event = json_loads(json, 0, NULL);
    const bool usual = is_usual(event);
    json_decref(event);
    return usual;
}

static bool could_identify(struct text word)
{
    for (size_t i = 0; i + SHORTEST_BECH32 <= word.size; i++) {
        const struct text rest = text_from(word, i);
        if (text_starts(rest, "bc1") || text_starts(rest, "tb1") || text_starts(rest, "bcrt1"))
            return true;
    }
    return word.size >= SHORTEST_ADDRESS;
}

/* Appends about `most` bytes of a user's text, less the words that could be an address or hash. */
static void put_discreetly(struct buf *out, const char *text, size_t most)
{
    const size_t end = out->size + most;
    struct text rest = text_of(text);
    while (rest.size && out->size < end) {
        const struct text word = text_alnum_run(rest);
        if (word.size)
            rest = text_from(rest, word.size);
        else
            text_cut_character(&rest);
        if (could_identify(word))
            text_put(out, "[hidden]");
        else
            text_put_harmless(out, span_of(word.at, (size_t)(rest.at - word.at)));
    }
    if (rest.size)
        text_put(out, "...");
}

/* What a match or an invoice is called, as new text. Empty if it has neither label nor order. */
static char *title_of(const json_t *object)
{
    const char *label = field_text(object, "label"), *order = field_text(object, "order");
    struct buf title = {0};
    put_discreetly(&title, label, LABEL_BYTES);
    if (*order) {
        text_put(&title, "%s", *label ? ", order " : "Order ");
        put_discreetly(&title, order, LABEL_BYTES);
    }
    buf_put_u8(&title, 0);
    return (char *)title.data;
}

struct sums {
    json_t *by_title; /* what each received, in the order of the matches */
    int64_t net;      /* with each coin counted once, however many items it matches */
    bool spends_unknown;
};

/* False if the set had that key already. Frees the key. */
static bool is_new(json_t *set, char *key)
{
    const bool fresh = !json_object_get(set, key);
    json_object_set_new(set, key, json_true());
    free(key);
    return fresh;
}

static struct sums add_up(const json_t *matches)
{
    struct sums sums = {.by_title = json_object()};
    json_t *counted = json_object();
    for (size_t i = 0; i < json_array_size(matches); i++) {
        const json_t *match = json_array_get(matches, i);
        const char *outpoint = field_text(match, "outpoint");
        const bool spend = field_is(match, "kind", "spend");
        const int64_t sats = field_number(match, "sats");
        char *title = title_of(match);
        if (is_new(counted, xformat("%s %s", outpoint, title)))
            json_object_set_new(
                sums.by_title, title,
                json_integer(field_number(sums.by_title, title) + (spend ? 0 : sats)));
        if (is_new(counted, xstrdup(outpoint)))
            sums.net += spend ? -sats : sats;
        sums.spends_unknown |= spend && !json_object_get(match, "sats");
        free(title);
    }
    json_decref(counted);
    if (json_object_size(sums.by_title) > 1 && sums.net == field_number(sums.by_title, ""))
        json_object_del(sums.by_title, ""); /* the others say it all */
    return sums;
}

/* "Till: " or, with amounts, "Till (0.1 BTC); Safe (0.2 BTC): ". */
static void put_titles(struct buf *out, json_t *by_title, bool with_amounts)
{
    size_t count = 0;
    for (void *at = json_object_iter(by_title); at; at = json_object_iter_next(by_title, at)) {
        const char *title = json_object_iter_key(at);
        if (!*title || count++ >= MOST_LABELS)
            continue;
        text_put(out, "%s%s", count > 1 ? "; " : "", title);
        if (with_amounts && json_object_size(by_title) > 1)
            text_put(out, " (%s BTC)",
                     amount_show(json_integer_value(json_object_iter_value(at))).text);
    }
    if (count > MOST_LABELS)
        text_put(out, " and %zu more", count - MOST_LABELS);
    if (count)
        text_put(out, ": ");
}

static void put_transaction(struct buf *out, const json_t *event)
{
    struct sums sums = add_up(json_object_get(event, "matches"));
    const bool spend = has_match(event, "spend"), payment = !spend && has_match(event, "receive");
    put_titles(out, sums.by_title, payment);
    json_decref(sums.by_title);
    text_put(out, "%s ", out->size ? "a" : "A");
    if (sums.spends_unknown)
        text_put(out, "spend");
    else if (spend || payment)
        text_put(out, "%s of %s BTC", spend && sums.net <= 0 ? "spend" : "payment",
                 amount_show(llabs(sums.net)).text);
    else
        text_put(out, "watched transaction");
    text_put(out, " is %s", field_text(event, "event"));
    if (field_is(event, "event", "seen"))
        text_put(out, ", but not yet in a block");
    if (field_is_true(event, "still_pays"))
        text_put(out, " by one that still pays");
}

static void put_invoice(struct buf *out, const json_t *invoice)
{
    char *title = title_of(invoice);
    text_put(out, "%s%s invoice for %s BTC is %s, with %s BTC paid%s", title,
             *title ? ": an" : "An", amount_show(field_number(invoice, "sats")).text,
             field_text(invoice, "state"), amount_show(field_number(invoice, "paid")).text,
             is_late(invoice) ? "; a payment came late" : "");
    free(title);
}

char *alert_text(const char *json)
{
    json_t *event = json_loads(json, 0, NULL);
    struct buf out = {0};
    if (field_is(event, "event", "warning")) {
        text_put(&out, "Warning, %s: ", field_text(event, "code"));
        put_discreetly(&out, field_text(event, "message"), MESSAGE_BYTES);
    } else if (field_is(event, "event", "invoice")) {
        put_invoice(&out, event);
    } else if (field_is(event, "event", "synced")) {
        text_put(&out, "The scan has caught up, at block %lld",
                 (long long)field_number(event, "height"));
    } else if (field_is(event, "event", "test")) {
        text_put(&out, "This is a test: alerts arrive here");
    } else {
        put_transaction(&out, event);
    }
    json_decref(event);
    buf_put(&out, ".", sizeof ".");
    return (char *)out.data;
}
