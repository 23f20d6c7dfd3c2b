/* Tests compact filters against the watched scripts, a batch at a time and on every core. */
#pragma once

#include "filter_wire.h"
#include "spv/store/kept_filters.h"

/* Zeroed but for the first two is ready. */
struct filter_matcher {
    struct scanner *scanner;
    struct kept_filters *kept; /* NULL if none are */
    struct script_query *query;
    struct match_job *batch;
};

/* Takes over one hold on the request, and ends its check. One without a supplier is first read from
 * the kept filters, and refused if it is not there. */
void matcher_add(struct filter_matcher *matcher, struct filter_request *asked);
void matcher_flush(struct filter_matcher *matcher);
void matcher_clear(struct filter_matcher *matcher);
