/* Payment URIs: BIP21. */
#pragma once

#include "spv/address/address.h"

/* Pieces of the URI's own text, each empty if it is not there. */
struct uri {
    struct text address;
    struct text label;    /* still escaped */
    struct text required; /* the name of the first "req-" parameter */
};

/* Takes what follows "bitcoin:". */
struct uri uri_split(struct text rest);
/* Replaces the content of `out`, and returns it. A '%' that starts no escape stands for itself, as
 * it does in a browser. */
struct text percent_decode(struct text text, struct buf *out);

struct shown_uri {
    char text[ADDRESS_TEXT_SIZE + 48];
};
/* Asks for an amount, which has no trailing zeroes. */
struct shown_uri uri_show(const char *address, int64_t sats);
