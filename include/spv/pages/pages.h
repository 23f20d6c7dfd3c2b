/* What the listeners give a browser: the files of web/, and the checkout of one invoice.
 * An `invoice` is the JSON object that the command of that name returns. */
#pragma once

#include "spv/base/bytes.h"

#include <jansson.h>

enum pages_site { PAGES_DASHBOARD, PAGES_CHECKOUT };

struct page_file {
    const char *path; /* below web/ */
    const char *type; /* for Content-Type */
    struct span bytes;
};

/* By its bare name; "" is the site's index, if it has one. NULL for any other name. */
const struct page_file *pages_file(enum pages_site site, const char *name);

/* All that a customer may know of the invoice. It has `address` and `uri`, for what is still due,
 * only while a payment would be on time. The caller owns the result. */
json_t *checkout_public(const json_t *invoice, int64_t unix_now);
/* Appends the page that shows it. Its links are relative to /pay/. */
void checkout_put_html(struct buf *out, const json_t *invoice, int64_t unix_now);
/* Appends the page for an unknown invoice. */
void checkout_put_missing(struct buf *out);
