/* Addresses that were handed out, and the invoices among them. None is ever deleted. */
#pragma once

#include "spv/store/txs.h"

enum { INVOICE_ID_SIZE = 16 };

/* The numbers of both enums are stored. */
enum invoice_state {
    NOT_AN_INVOICE = 0,
    INVOICE_OPEN = 1,
    INVOICE_PROCESSING = 2,
    INVOICE_SETTLED = 3,
    INVOICE_EXPIRED = 4,
    INVOICE_CANCELLED = 5,
};

enum invoice_flag { INVOICE_PARTIAL = 1, INVOICE_OVER = 2, INVOICE_LATE = 4 };

struct invoice_id {
    uint8_t b[INVOICE_ID_SIZE];
};

struct invoice_terms {
    int64_t sats, expires;
    bool lapsed;       /* the time is up, and the blocks up to then are scanned */
    int64_t cancelled; /* when, or 0 */
    int64_t last_tx;   /* the newest stored transaction at that moment */
};

struct invoice_standing {
    enum invoice_state state;
    unsigned flags;
    int64_t paid, settled;
};

struct reservation {
    int64_t number; /* counts up from 1 */
    uint32_t item, index;
    uint32_t height; /* the blocks up to this one were mined before it was handed out */
    int64_t created;
    struct span script;
    const char *order, *label, *return_url; /* or NULL */

    /* Zeroes for a mere address. */
    struct invoice_id id;
    struct invoice_terms terms;
    struct invoice_standing standing; /* as last told */
};

/* Sets `row->number`. */
void store_add_reservation(struct store *store, struct reservation *row);
/* Writes the terms and the standing. */
void store_save_invoice(struct store *store, const struct reservation *row);
/* The blocks after `fork` have left the best chain. */
void store_lower_reservations(struct store *store, uint32_t fork);

/* Each of these gives a row, which the caller frees with all that it points to, or NULL. */
struct reservation *store_reservation(struct store *store, int64_t number);
struct reservation *store_reservation_after(struct store *store, int64_t number);
struct reservation *store_reservation_at(struct store *store, struct span script);
struct reservation *store_reservation_for(struct store *store, const char *order);
struct reservation *store_invoice(struct store *store, const struct invoice_id *id);
/* The newest below that number; NOT_AN_INVOICE stands for any state. */
struct reservation *store_invoice_before(struct store *store, int64_t number,
                                         enum invoice_state state);
/* Of those that have not lapsed, the one that expires first: of `item`, or else of the next wallet
 * that has one. */
struct reservation *store_invoice_due(struct store *store, uint32_t item);

struct payment {
    int64_t tx;
    struct outpoint outpoint;
    int64_t sats;
    enum tx_state state;
    uint32_t height;
    bool coinbase;
    int64_t arrived; /* see struct match_row */
    int64_t rival;   /* the stored transaction that replaced it, or 0 */
};

typedef ARRAY_OF(struct payment) payment_list;
typedef ARRAY_OF(int64_t) number_list;

/* Ignores one that it has. */
void store_add_payment(struct store *store, int64_t invoice, const struct outpoint *outpoint);
/* Appends them in the order in which they were first reported. */
void store_load_payments(struct store *store, int64_t invoice, payment_list *payments);
/* Appends the invoices that a coinbase pays, from the height `first` up to, but not at, `end`. */
void store_find_rewarded(struct store *store, int64_t first, int64_t end, number_list *invoices);
