#include "recent.h"

enum { GENERATION_TXS = 20000, GENERATION_BYTES = 3 << 20 };

struct input_range {
    uint32_t offset, size;
};

void recent_init(struct recent *recent, struct rng *rng)
{
    *recent = (struct recent){0};
    map_init(&recent->newer.txs, HASH_SIZE, sizeof(struct input_range), rng_key(rng));
    recent->older = recent->newer;
}

static void age(struct recent *recent)
{
    struct generation oldest = recent->older;
    map_clear(&oldest.txs);
    buf_clear(&oldest.inputs);
    *recent = (struct recent){oldest, recent->newer};
}

void recent_clear(struct recent *recent)
{
    age(recent);
    age(recent);
}

void recent_add(struct recent *recent, const struct tx *tx, bool with_inputs)
{
    struct generation *newer = &recent->newer;
    if (newer->txs.count >= GENERATION_TXS || newer->inputs.size >= GENERATION_BYTES)
        age(recent);
    size_t offset = newer->inputs.size;
    if (with_inputs)
        put_outpoints(&newer->inputs, tx);
    *(struct input_range *)map_put(&newer->txs, &tx->txid) =
        (struct input_range){(uint32_t)offset, (uint32_t)(newer->inputs.size - offset)};
}

bool recent_find(const struct recent *recent, const struct hash *txid, struct span *inputs)
{
    const struct generation *in =
        map_get(&recent->newer.txs, txid) ? &recent->newer : &recent->older;
    const struct input_range *range = map_get(&in->txs, txid);
    *inputs = range && range->size ? span_of(in->inputs.data + range->offset, range->size)
                                   : span_of("", 0);
    return range;
}
