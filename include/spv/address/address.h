/* Addresses: base58check, bech32 and bech32m. */
#pragma once

#include "spv/base/error.h"
#include "spv/base/text.h"
#include "spv/bitcoin/network.h"

enum { ADDRESS_TEXT_SIZE = 91 };

/* Appends the script that the address pays. The error names the cause, not the address. */
bool address_read(struct text text, const struct network *network, struct buf *script,
                  struct error *error);
/* False if the script has no address. */
bool address_show(struct span script, const struct network *network, char out[ADDRESS_TEXT_SIZE]);

/* By shape, before any checksum is tried, so that a mistyped address counts too. */
bool looks_like_address(struct text text);
/* The network prefix, such as "bc", that the text starts with as a segwit address, or NULL. */
const char *segwit_prefix_of(struct text text);
