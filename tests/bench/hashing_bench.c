/* The bare cost of the hashing that a whole block needs, beside the cost of checking the block. */
#include "spv/base/alloc.h"
#include "spv/base/rng.h"
#include "spv/bitcoin/block.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TX_COUNT = 4001, BLOCKS = 250, WITNESS_SCRIPT_SIZE = 11 };

/* A block, and each transaction in the two forms that are hashed. */
struct sample {
    struct buf payload;
    struct buf whole[TX_COUNT];
    struct buf stripped[TX_COUNT];
    struct hash leaves[TX_COUNT];
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void put_output(struct buf *out, uint64_t sats, uint8_t program_size, struct rng *rng)
{
    buf_put_u64(out, sats);
    buf_put(out, (uint8_t[]){(uint8_t)(program_size + 2), 0, program_size}, 3);
    rng_fill(rng, buf_extend(out, program_size), program_size);
}

/* One input with a witness of one item. `outputs` begins with their count. */
static void set_tx(struct sample *sample, size_t index, struct outpoint spent, struct span outputs,
                   size_t item_size)
{
    static const uint8_t item[HASH_SIZE];
    struct buf *out = &sample->whole[index];
    buf_put(out, "\2\0\0\0\0\1\1", 7);
    buf_put(out, spent.b, OUTPOINT_SIZE);
    buf_put(out, "\0\xff\xff\xff\xff", 5);
    buf_put(out, outputs.data, outputs.size);
    buf_put_u8(out, 1);
    buf_put_sized(out, span_of(item, item_size));
    buf_put_u32(out, 0);
    struct tx tx;
    if (!tx_parse(buf_span(out), &tx))
        abort();
    tx_put_stripped(&sample->stripped[index], &tx);
}

static struct hash root_of(struct sample *sample, bool witness)
{
    sample->leaves[0] = witness ? (struct hash){0} : hash256(buf_span(&sample->stripped[0]));
    for (size_t i = 1; i < TX_COUNT; i++)
        sample->leaves[i] = hash256(buf_span(witness ? &sample->whole[i] : &sample->stripped[i]));
    return merkle_fold(sample->leaves, TX_COUNT);
}

/* Each transaction spends a P2WSH coin to one P2WSH and two P2WPKH outputs. */
static void build(struct sample *sample)
{
    struct rng rng = {.key = {1, 2}};
    struct buf outputs = {0};
    for (size_t i = 1; i < TX_COUNT; i++) {
        struct outpoint spent;
        rng_fill(&rng, spent.b, OUTPOINT_SIZE);
        buf_put_u8(&outputs, 3);
        put_output(&outputs, 1000, HASH_SIZE, &rng);
        put_output(&outputs, 0, HASH160_SIZE, &rng);
        put_output(&outputs, 0, HASH160_SIZE, &rng);
        set_tx(sample, i, spent, buf_span(&outputs), WITNESS_SCRIPT_SIZE);
        outputs.size = 0;
    }
    const struct hash zero = {0};
    struct hash root = root_of(sample, true);
    struct hash commitment = hash256_pair(&root, &zero);
    buf_put_u8(&outputs, 1);
    buf_put_u64(&outputs, 0);
    buf_put(&outputs, "\x26\x6a\x24\xaa\x21\xa9\xed", 7);
    buf_put(&outputs, commitment.b, HASH_SIZE);
    set_tx(sample, 0, outpoint_of(&zero, UINT32_MAX), buf_span(&outputs), HASH_SIZE);
    buf_clear(&outputs);

    struct header header = {0};
    root = root_of(sample, false);
    memcpy(header.b + 36, root.b, HASH_SIZE);
    buf_put(&sample->payload, header.b, HEADER_SIZE);
    buf_put_compact(&sample->payload, TX_COUNT);
    for (size_t i = 0; i < TX_COUNT; i++)
        buf_put(&sample->payload, sample->whole[i].data, sample->whole[i].size);
}

static void print(const char *name, double seconds)
{
    printf("%-32s %6.3f ms a block, %5.3f s for %d\n", name, seconds * 1e3 / BLOCKS, seconds,
           BLOCKS);
}

int main(void)
{
    static struct sample sample;
    build(&sample);
    double checksums = 0;
    double trees = 0;
    double parsing = 0;
    /* In turns, so that a busy machine slows all three alike. */
    for (int i = 0; i < BLOCKS; i++) {
        double start = cpu_seconds();
        hash256(buf_span(&sample.payload));
        double summed = cpu_seconds();
        root_of(&sample, false);
        root_of(&sample, true);
        double hashed = cpu_seconds();
        struct block block;
        if (block_parse(buf_span(&sample.payload), true, &block))
            abort();
        block_clear(&block);
        parsing += cpu_seconds() - hashed;
        trees += hashed - summed;
        checksums += summed - start;
    }
    printf("blocks of %d transactions and %zu bytes, in processor time\n", TX_COUNT,
           sample.payload.size);
    print("frame checksum", checksums);
    print("txids, wtxids and both trees", trees);
    print("bare hashing (the two above)", checksums + trees);
    print("block_parse", parsing);
    printf("checksum and block_parse take %.2f times the bare hashing\n",
           (checksums + parsing) / (checksums + trees));
    return EXIT_SUCCESS;
}
