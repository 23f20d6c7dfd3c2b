#include "spv/base/hash_batch.h"

#include <endian.h>

enum { LENGTH_SIZE = 8 };

void hash_batch_init(struct hash_batch *batch)
{
    batch->kernel = hash_kernel_at(0);
    memset(batch->counts, 0, sizeof batch->counts);
}

static void hash_alone(const struct hash_job *job)
{
    *job->digest = hash256_parts(job->parts, HASH_PARTS);
}

/* `out` is zeroed. */
static void put_padded(const struct hash_job *job, uint8_t *out, size_t padded_size)
{
    size_t size = 0;
    for (const struct span *part = job->parts; part < job->parts + HASH_PARTS; part++) {
        if (part->size)
            memcpy(out + size, part->data, part->size);
        size += part->size;
    }
    out[size] = 0x80;
    memcpy(out + padded_size - LENGTH_SIZE, &(uint64_t){htobe64(size * 8)}, LENGTH_SIZE);
}

static void flush(struct hash_batch *batch, size_t blocks)
{
    const struct hash_job *jobs = batch->jobs[blocks - 1];
    const size_t count = batch->counts[blocks - 1];
    batch->counts[blocks - 1] = 0;
    if (count < batch->kernel->fewest) {
        for (size_t i = 0; i < count; i++)
            hash_alone(&jobs[i]);
        return;
    }
    _Alignas(HASH_BLOCK_SIZE) uint8_t messages[HASH_LANES * MOST_BATCHED_BLOCKS * HASH_BLOCK_SIZE];
    struct hash digests[HASH_LANES];
    const size_t size = blocks * HASH_BLOCK_SIZE;
    memset(messages, 0, HASH_LANES * size);
    for (size_t i = 0; i < count; i++)
        put_padded(&jobs[i], messages + i * size, size);
    batch->kernel->hash(messages, blocks, count, digests);
    for (size_t i = 0; i < count; i++)
        *jobs[i].digest = digests[i];
}

void hash_batch_add(struct hash_batch *batch, const struct hash_job *job)
{
    size_t size = LENGTH_SIZE;
    for (size_t i = 0; i < HASH_PARTS; i++)
        size += job->parts[i].size;
    const size_t blocks = size / HASH_BLOCK_SIZE + 1;
    if (!batch->kernel || blocks > MOST_BATCHED_BLOCKS) {
        hash_alone(job);
        return;
    }
    batch->jobs[blocks - 1][batch->counts[blocks - 1]++] = *job;
    if (batch->counts[blocks - 1] == HASH_LANES)
        flush(batch, blocks);
}

void hash_batch_finish(struct hash_batch *batch)
{
    for (size_t blocks = 1; blocks <= MOST_BATCHED_BLOCKS; blocks++)
        if (batch->counts[blocks - 1])
            flush(batch, blocks);
}
