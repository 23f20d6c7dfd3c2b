/* Addresses: base58check, bech32 and bech32m. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"
#include "spv/bitcoin/network.h"

enum { ADDRESS_TEXT_SIZE = 91 };

/* Appends the script that the address pays. The error names the cause, not the address. */
bool address_parse(const char *text, const struct network *network, struct buf *script,
                   struct error *error);
/* False if the script has no address. */
bool address_show(struct span script, const struct network *network, char out[ADDRESS_TEXT_SIZE]);
