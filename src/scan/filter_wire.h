/* BIP157's requests, and the checks that need only one peer's answers. */
#pragma once

#include "sources.h"

enum { SECTION_BLOCKS = 1000 }; /* the spacing of filter checkpoints */

struct filter_request {
    struct request request;
    struct hash previous, header; /* of the filter; for a vouched one, set before it is sent */
    bool has_header;
    bool hearsay;      /* that header rests on other peers' word */
    struct span bytes; /* owned */
    STAILQ_ENTRY(filter_request) to_match;

    uint32_t hashes_due; /* on the first of a batch, with the batch's last block */
    struct hash stop;
    ARRAY_OF(struct hash) headers; /* the answer to an aside */
    uint32_t wanted;               /* by an aside: headers up to its height, or 0 for checkpoints */
};

/* Asks for the `count` filter headers up to `height`, which come after the one before them; or,
 * with 0, for every SECTION_BLOCKS-th. The caller holds the request. */
struct filter_request *filter_ask_headers(struct supplier *supplier, uint32_t height,
                                          uint32_t count);
void filter_send(struct request *first, uint32_t count);
void filter_clear(struct request *request);
void filter_on_headers(struct supplier *supplier, struct span payload);
void filter_on_checkpoints(struct supplier *supplier, struct span payload);
/* The request, held for the caller: being checked if the filter is true to its header, or refused
 * if it contradicts hearsay. Otherwise NULL. */
struct filter_request *filter_on_filter(struct supplier *supplier, struct span payload);

/* Lets go of a held request, or of NULL. */
static inline void filter_drop(struct filter_request **held)
{
    request_release((struct request *)*held);
    *held = NULL;
}
