/* Signatures as Standard Webhooks (standardwebhooks.com) specifies them. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"

/* Keys that each sign, so that one can be replaced while another still holds. Zeroed is none. */
struct secrets {
    struct buf *at;
    size_t count, capacity;
};

void secrets_clear(struct secrets *secrets);
/* Appends one or more of "whsec_" + base64. Blank space and # comments are ignored. No error
 * repeats any of the text. */
bool secrets_parse(struct secrets *secrets, struct span text, struct error *error);
bool secrets_load(struct secrets *secrets, const char *path, struct error *error);

/* The value of the webhook-signature header, which the caller frees. Takes one secret or more. */
char *signature_of(const struct secrets *secrets, const char *id, int64_t timestamp,
                   const char *body);
