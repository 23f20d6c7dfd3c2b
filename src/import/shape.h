/* What a text looks like, before any checksum is tried: a mistyped address has its shape too. */
#pragma once

#include "spv/import/secret.h"
#include "text.h"

#define ECHO_HIDDEN "[hidden]"

/* The network prefix, such as "bc", that the text starts with as a segwit address, or NULL. */
const char *segwit_prefix_of(struct text text);
bool looks_like_address(struct text text);
bool looks_like_extended_key(struct text text);
/* A descriptor, or an extended key with or without its origin. */
bool looks_like_descriptor(struct text text);
/* Any of the above, a URI, or a kind such as "txid:". */
bool looks_like_item(struct text text);
/* True if an address or an extended key stands anywhere in the text. */
bool mentions_item(struct text text);

/* secret_free(), which also tells where the secret starts. */
bool text_secret_free(struct text text, size_t *offset, struct error *error);
/* True for a column or field whose name, such as "private_key", gives away that its value is one.
 */
bool names_secret(struct text name);
/* The offset of the first seed phrase, or the size. */
size_t find_seed_words(struct text text);
/* A word or its number, as one argument or line of a seed phrase would be. */
bool could_be_seed_word(struct text text);
struct echo text_echo(struct text text);
