/* SipHash-2-4, for compact filters and for tables whose keys a peer can choose. */
#pragma once

#include "spv/base/bytes.h"

struct sip_key {
    uint64_t k0, k1;
};

uint64_t siphash(struct sip_key key, struct span bytes);
