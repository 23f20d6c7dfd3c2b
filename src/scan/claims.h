/* No proof of work commits to a compact filter. So where a scan rested on one peer's filters, its
 * filter header is stored and put to the next peer that comes. If they differ, those blocks are
 * scanned again. */
#pragma once

#include "filter_wire.h"
#include "spv/store/claims.h"
#include "spv/store/kept_filters.h"

/* Zeroed is empty. */
struct claims {
    struct filter_claim open[ROLE_COUNT]; /* being written; `first` is 0 if there is none */
    struct audit {
        bool done;
        uint32_t from;
        struct filter_claim claim;
        struct filter_request *asked;
    } audits[MAX_PEERS];
};

void claim_extend(struct filter_claim *claim, const struct filter_request *filter);
/* Stores the open claims, and ends those of every group but `unless`. */
void claims_save(struct claims *claims, struct store *store, const uint64_t *unless);
/* Puts the next claim to the supplier, or acts on its answer. */
void claims_audit(struct claims *claims, struct supplier *supplier);
