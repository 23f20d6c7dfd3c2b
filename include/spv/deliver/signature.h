/* Signatures as Standard Webhooks (standardwebhooks.com) specifies them. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"

/* Appends the key of "whsec_" + base64, ignoring blank space. No error repeats
 * any of the text. */
bool secret_parse(struct span text, struct buf *key, struct error *error);
bool secret_load(const char *path, struct buf *key, struct error *error);

/* The value of the webhook-signature header. */
struct signature {
    char text[48];
};
struct signature signature_of(struct span key, const char *id, int64_t timestamp, const char *body);
