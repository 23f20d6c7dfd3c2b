/* Recognises private keys and seed words by their shape, so that mistyped ones count too. */
#pragma once

#include "spv/base/error.h"

/* False if the text holds a secret. The error says "private" or "seed" and repeats none of it.
 * Seed words are known only in company: join separate arguments with spaces to check them. */
bool secret_free(const char *text, struct error *error);

/* What a message may repeat of a user's text: one line of valid UTF-8 with no control characters,
 * cut if long, and with "[hidden]" for whatever could be part of a secret. */
struct echo {
    char text[400];
};
struct echo echo_of(const char *text);
