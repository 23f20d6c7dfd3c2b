/* A reported transaction and its matches, read once, changed in memory and written once. */
#pragma once

#include "spv/watch/ledger.h"

struct entry {
    struct match_row row;
    struct item_names item; /* empty until it is needed */
    bool is_derived;        /* its item is a descriptor */
    bool is_new, changed;
};

struct record {
    struct ledger *ledger;
    struct tx_row row;
    struct tx_row stored; /* its id is 0 if the store does not have it */
    /* As events list them: by kind and place, and an address before the wallet that derives it. */
    ARRAY_OF(struct entry) entries;
    struct buf raw, proof; /* empty unless they are being told or written */
    struct match_copies copies;
};

/* False, with nothing to close, if it was never reported. */
bool record_open(struct record *record, struct ledger *ledger, const struct hash *txid);
/* The same for a row that has just been read. */
void record_open_row(struct record *record, struct ledger *ledger, const struct tx_row *row);
/* The stored record, or a new one. Fills `raw`. */
void record_open_tx(struct record *record, struct ledger *ledger, const struct tx *tx);
/* Writes what has changed, and frees it. */
void record_close(struct record *record);

/* How many of the matches in `ledger->found` it lacks. */
size_t record_count_new(const struct record *record);
/* Adds those, and gives them their labels. */
void record_add_found(struct record *record);
/* None of its matches has arrived later than this. */
void record_arrived_by(struct record *record, int64_t time);
const struct item_names *entry_item(const struct record *record, struct entry *entry);

/* telling.c: an event of the present state, for the matches that have not been told of it or, with
 * `again`, for all. `extra` is further members as JSON text, or NULL. */
void record_tell(struct record *record, bool again, const char *extra);
