#include "sim/encode.h"

#include "support/forge.h"

#include <stdlib.h>

typedef ARRAY_OF(struct span) script_list;

void encode_block(struct buf *out, const struct mined *block, bool with_witness)
{
    buf_put(out, block->header.b, HEADER_SIZE);
    buf_put_compact(out, block->payments.count);
    for (size_t i = 0; i < block->payments.count; i++) {
        const struct payment *payment = block->payments.at[i];
        const struct buf *bytes = with_witness ? &payment->raw : &payment->stripped;
        buf_put(out, bytes->data, bytes->size);
    }
}

void encode_merkleblock(struct buf *out, const struct mined *block, const bool *marked)
{
    struct hash *txids = xcalloc(block->payments.count, sizeof *txids);
    for (size_t i = 0; i < block->payments.count; i++)
        txids[i] = block->payments.at[i]->txid;
    forge_merkleblock(out, &block->header, txids, marked, (uint32_t)block->payments.count);
    free(txids);
}

static void add_script(script_list *scripts, const struct output *output, bool ours)
{
    if (output->script[0] != 0x6a && (ours || !output->owner.known))
        ARRAY_PUSH(scripts, output_script(output));
}

void encode_filter(struct buf *out, const struct mined *block, bool ours)
{
    script_list scripts = {0};
    for (size_t i = 0; i < block->payments.count; i++) {
        const struct payment *payment = block->payments.at[i];
        for (uint32_t vout = 0; vout < payment->output_count; vout++)
            add_script(&scripts, &payment->outputs[vout], ours);
        for (uint32_t vin = 0; vin < payment->input_count; vin++) {
            const struct input *input = &payment->inputs[vin];
            if (input->parent)
                add_script(&scripts, &input->parent->outputs[input->vout], ours);
        }
    }
    forge_filter(out, &block->hash, scripts.at, scripts.count);
    free(scripts.at);
}

struct hash next_filter_header(struct span filter, const struct hash *previous)
{
    struct hash filter_hash = hash256(filter);
    return hash256_pair(&filter_hash, previous);
}
