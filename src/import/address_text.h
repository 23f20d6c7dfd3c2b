#pragma once

#include "spv/address/address.h"
#include "text.h"

/* address_parse() for a piece of text. */
bool address_read(struct text text, const struct network *network, struct buf *script,
                  struct error *error);
