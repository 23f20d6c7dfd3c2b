#include "spv/invoice/state.h"

#include "spv/address/address.h"
#include "spv/address/uri.h"
#include "spv/base/hex.h"
#include "spv/import/since.h"
#include "spv/store/accounts.h"
#include "spv/watch/journal.h"
#include "spv/watch/json_text.h"

#include <stdlib.h>

static const char *const state_names[] = {[INVOICE_OPEN] = "open",
                                          [INVOICE_PROCESSING] = "processing",
                                          [INVOICE_SETTLED] = "settled",
                                          [INVOICE_EXPIRED] = "expired",
                                          [INVOICE_CANCELLED] = "cancelled"};

/* A reward that is reorged away can never be mined again, so it settles only once it is mature. */
static enum tx_state payment_state(const struct payment *payment, uint32_t tip)
{
    bool waits =
        payment->state == TX_SETTLED && payment->coinbase && payment->height >= first_immature(tip);
    return waits ? TX_CONFIRMED : payment->state;
}

/* Times are whole seconds, so the transactions' order tells what came first within one. */
static bool arrived_in_time(const struct invoice_terms *terms, const struct payment *payment)
{
    return payment->arrived < terms->expires &&
           (!terms->cancelled || payment->arrived < terms->cancelled ||
            payment->tx <= terms->last_tx);
}

static int compare_tx(const void *tx, const void *payment)
{
    int64_t a = *(const int64_t *)tx;
    int64_t b = ((const struct payment *)payment)->tx;
    return (a > b) - (a < b);
}

/* One mark for each payment, which the caller frees. */
static bool *find_on_time(const struct invoice_terms *terms, const payment_list *payments)
{
    const struct payment *at = payments->at;
    bool *on_time = xcalloc(payments->count, sizeof *on_time);
    for (size_t i = 0; i < payments->count; i++) {
        on_time[i] |=
            arrived_in_time(terms, &at[i]) || (i > 0 && at[i - 1].tx == at[i].tx && on_time[i - 1]);
        const struct payment *heir =
            on_time[i] ? bsearch(&at[i].rival, at, payments->count, sizeof *at, compare_tx) : NULL;
        for (; heir && heir > at && heir[-1].tx == heir->tx; heir--)
            continue;
        if (heir)
            on_time[heir - at] = true;
    }
    return on_time;
}

struct invoice_standing invoice_judge(const struct invoice_terms *terms,
                                      const payment_list *payments, uint32_t tip)
{
    struct invoice_standing all = {0};
    struct invoice_standing timely = {0};
    bool *on_time = find_on_time(terms, payments);
    for (size_t i = 0; i < payments->count; i++) {
        enum tx_state state = payment_state(&payments->at[i], tip);
        int64_t paid = tx_state_counts(state) ? payments->at[i].sats : 0;
        int64_t settled = state == TX_SETTLED ? paid : 0;
        all.paid = sats_add(all.paid, paid);
        all.settled = sats_add(all.settled, settled);
        timely.paid = sats_add(timely.paid, on_time[i] ? paid : 0);
        timely.settled = sats_add(timely.settled, on_time[i] ? settled : 0);
        all.flags |= on_time[i] ? 0 : INVOICE_LATE;
    }
    free(on_time);
    all.flags |= all.paid > 0 && all.paid < terms->sats ? INVOICE_PARTIAL : 0;
    all.flags |= all.paid > terms->sats ? INVOICE_OVER : 0;
    if (timely.paid >= terms->sats)
        all.state = timely.settled >= terms->sats ? INVOICE_SETTLED : INVOICE_PROCESSING;
    else if (terms->cancelled)
        all.state = INVOICE_CANCELLED;
    else
        all.state = terms->lapsed ? INVOICE_EXPIRED : INVOICE_OPEN;
    return all;
}

static void put_flags(struct buf *out, unsigned flags)
{
    text_open(out, "flags", '[');
    text_string(out, NULL, flags & INVOICE_PARTIAL ? "partial" : NULL);
    text_string(out, NULL, flags & INVOICE_OVER ? "over" : NULL);
    text_string(out, NULL, flags & INVOICE_LATE ? "late" : NULL);
    buf_put_u8(out, ']');
}

static void put_payments(struct buf *out, const payment_list *payments, uint32_t tip)
{
    text_open(out, "payments", '[');
    for (size_t i = payments->count - MIN_OF(payments->count, MAX_LISTED_PAYMENTS);
         i < payments->count; i++) {
        const struct payment *payment = &payments->at[i];
        text_open(out, NULL, '{');
        text_string(out, "outpoint", outpoint_show(&payment->outpoint).text);
        text_integer(out, "sats", payment->sats);
        text_string(out, "state", tx_state_name(payment_state(payment, tip)));
        text_integer(out, "confirmations", confirmations(payment->state, payment->height, tip));
        buf_put_u8(out, '}');
    }
    buf_put_u8(out, ']');
}

void reservation_put(struct buf *out, const struct reservation *row, const payment_list *payments,
                     uint32_t tip, const struct network *network)
{
    const struct invoice_standing *standing = &row->standing;
    char address[ADDRESS_TEXT_SIZE] = "";
    char path[sizeof "/pay/" + 2 * sizeof row->id] = "/pay/";
    char *id = path + strlen(path);
    address_show(row->script, network, address);
    hex_write(span_of(row->id.b, INVOICE_ID_SIZE), id);
    text_string(out, "invoice", standing->state ? id : NULL);
    text_string(out, "order", row->order);
    text_string(out, "label", row->label);
    text_string(out, "address", address);
    text_integer(out, "index", row->index);
    if (!standing->state)
        return;
    text_string(out, "state", invoice_state_name(standing->state));
    put_flags(out, standing->flags);
    text_string(out, "uri", uri_show(address, row->terms.sats).text);
    text_string(out, "path", path);
    text_string(out, "return_url", row->return_url);
    text_integer(out, "sats", row->terms.sats);
    text_integer(out, "paid", standing->paid);
    text_integer(out, "settled", standing->settled);
    text_integer(out, "due", MAX_OF(row->terms.sats - standing->paid, 0));
    text_string(out, "created", date_show(row->created).text);
    text_string(out, "expires", date_show(row->terms.expires).text);
    put_payments(out, payments, tip);
}

const char *invoice_state_name(enum invoice_state state)
{
    return (size_t)state < COUNT_OF(state_names) ? state_names[state] : NULL;
}

enum invoice_state invoice_state_named(const char *name)
{
    for (size_t state = INVOICE_OPEN; state < COUNT_OF(state_names); state++)
        if (strcmp(name, state_names[state]) == 0)
            return (enum invoice_state)state;
    return NOT_AN_INVOICE;
}

bool invoice_id_parse(const char *text, struct invoice_id *id)
{
    struct buf bytes = {0};
    bool valid = strlen(text) == 2 * sizeof *id && hex_read(text, 2 * sizeof *id, &bytes);
    if (valid)
        memcpy(id->b, bytes.data, sizeof *id);
    buf_clear(&bytes);
    return valid;
}
