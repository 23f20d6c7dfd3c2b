/* SipHash-2-4 of many short messages under one key, a vector of them at a time. */
#pragma once

#include "spv/base/siphash.h"

enum { SIP_LANES = 32 };

/* One 64-bit word from each of a batch of messages. A batch has a row for each word. */
struct sip_row {
    uint64_t lane[SIP_LANES];
};

/* The rows that a message takes, with SipHash's padding. */
static inline size_t sip_row_count(size_t message_size)
{
    return message_size / 8 + 1;
}

void sip_rows_put(struct sip_row *rows, size_t lane, struct span message);

struct sip_kernel {
    const char *name;
    /* Hashes the first `lanes` messages of a batch. It may read and write every lane. */
    void (*hash)(const struct sip_key *key, const struct sip_row *rows, size_t row_count,
                 size_t lanes, struct sip_row *out);
};

/* The kernels that this processor can run, from the quickest to the portable one, then NULL. */
const struct sip_kernel *sip_kernel_at(size_t index);
