#include "sim/payment.h"

#include "sim/dice.h"

static enum signature place_for(const struct output *coin)
{
    bool legacy =
        coin->owner.known && coin->owner.branch == BRANCHES && coin->owner.index >= PLAIN_P2PKH;
    return legacy ? SIGNED_IN_SCRIPT : SIGNED_IN_WITNESS;
}

void payment_spend(struct payment *payment, const struct payment *parent, uint32_t vout)
{
    struct input input = {.outpoint = outpoint_of(&parent->txid, vout),
                          .parent = parent,
                          .vout = vout,
                          .place = place_for(&parent->outputs[vout])};
    if (payment->input_count < MAX_INPUTS && !payment_spends(payment, &input.outpoint))
        payment->inputs[payment->input_count++] = input;
}

void payment_spend_outside(struct payment *payment, struct rng *rng)
{
    struct input input = {.place = chance(rng, 80) ? SIGNED_IN_WITNESS : SIGNED_IN_SCRIPT};
    rng_fill(rng, input.outpoint.b, HASH_SIZE);
    if (payment->input_count < MAX_INPUTS)
        payment->inputs[payment->input_count++] = input;
}

static void add_output(struct payment *payment, const struct output *output)
{
    if (payment->output_count < MAX_OUTPUTS)
        payment->outputs[payment->output_count++] = *output;
}

void payment_pay(struct payment *payment, const struct cast *cast, struct owner to, int64_t sats)
{
    struct span script = cast_script(cast, to);
    struct output output = {.sats = sats, .script_size = script.size, .owner = to};
    memcpy(output.script, script.data, script.size);
    add_output(payment, &output);
}

void payment_pay_stranger(struct payment *payment, struct rng *rng)
{
    struct output output = {.sats = roll(rng, 1, 1000000),
                            .script = {0, HASH160_SIZE},
                            .script_size = 2 + HASH160_SIZE};
    rng_fill(rng, output.script + 2, HASH160_SIZE);
    add_output(payment, &output);
}

void payment_note(struct payment *payment, const char *note)
{
    struct span payload = span_of_text(note);
    struct output output = {
        .script = {0x6a, (uint8_t)payload.size}, .script_size = 2 + payload.size, .note = note};
    memcpy(output.script + 2, payload.data, payload.size);
    add_output(payment, &output);
}

static struct span signature_of(const struct payment *payment, const struct input *input)
{
    return input->watched_signature ? span_of_text(CAST_SIGNATURE)
                                    : span_of(&payment->salt, sizeof payment->salt);
}

static void put_inputs(struct buf *out, const struct payment *payment)
{
    buf_put_compact(out, payment->input_count);
    for (uint32_t i = 0; i < payment->input_count; i++) {
        const struct input *input = &payment->inputs[i];
        buf_put(out, input->outpoint.b, OUTPOINT_SIZE);
        struct span signature = signature_of(payment, input);
        buf_put_compact(out, input->place == SIGNED_IN_SCRIPT ? 1 + signature.size : 0);
        if (input->place == SIGNED_IN_SCRIPT)
            buf_put_sized(out, signature);
        buf_put_u32(out, (uint32_t)payment->salt);
    }
}

static void put_outputs(struct buf *out, const struct payment *payment)
{
    buf_put_compact(out, payment->output_count);
    for (uint32_t i = 0; i < payment->output_count; i++) {
        buf_put_u64(out, (uint64_t)payment->outputs[i].sats);
        buf_put_sized(out, output_script(&payment->outputs[i]));
    }
}

static void put_witnesses(struct buf *out, const struct payment *payment)
{
    static const struct hash reserved;
    static const uint8_t bulk[60000];
    for (uint32_t i = 0; i < payment->input_count; i++) {
        const struct input *input = &payment->inputs[i];
        bool has_witness = payment->coinbase || input->place == SIGNED_IN_WITNESS;
        buf_put_compact(out, has_witness ? 1U + payment->bulky : 0);
        if (has_witness && payment->bulky)
            buf_put_sized(out, span_of(bulk, sizeof bulk));
        if (has_witness)
            buf_put_sized(out, payment->coinbase ? span_of(reserved.b, HASH_SIZE)
                                                 : signature_of(payment, input));
    }
}

static void encode(struct buf *out, const struct payment *payment, bool with_witness)
{
    buf_put_u32(out, 2);
    if (with_witness)
        buf_put(out, "\0\1", 2);
    put_inputs(out, payment);
    put_outputs(out, payment);
    if (with_witness)
        put_witnesses(out, payment);
    buf_put_u32(out, 0);
}

static void finish_coinbase(struct payment *payment, const struct hash *commitment)
{
    static const struct hash none;
    payment->inputs[0] =
        (struct input){.outpoint = outpoint_of(&none, UINT32_MAX), .place = SIGNED_IN_SCRIPT};
    payment->input_count = 1;
    if (!commitment)
        return;
    struct output output = {.script = {0x6a, 0x24, 0xaa, 0x21, 0xa9, 0xed}, .script_size = 38};
    memcpy(output.script + 6, commitment->b, HASH_SIZE);
    add_output(payment, &output);
}

void payment_seal(struct payment *payment, const struct hash *commitment)
{
    if (payment->coinbase)
        finish_coinbase(payment, commitment);
    bool has_witness = commitment != NULL;
    for (uint32_t i = 0; i < payment->input_count; i++)
        has_witness |= payment->inputs[i].place == SIGNED_IN_WITNESS;
    encode(&payment->stripped, payment, false);
    encode(&payment->raw, payment, has_witness);
    payment->txid = hash256(buf_span(&payment->stripped));
}

void payment_clear(struct payment *payment)
{
    buf_clear(&payment->raw);
    buf_clear(&payment->stripped);
}

bool payment_concerns_cast(const struct payment *payment)
{
    for (uint32_t i = 0; i < payment->output_count; i++)
        if (payment->outputs[i].owner.known)
            return true;
    for (const struct input *in = payment->inputs; in < payment->inputs + payment->input_count;
         in++)
        if (in->parent && in->parent->outputs[in->vout].owner.known)
            return true;
    return false;
}

bool payment_spends(const struct payment *payment, const struct outpoint *outpoint)
{
    for (uint32_t i = 0; i < payment->input_count; i++)
        if (memcmp(payment->inputs[i].outpoint.b, outpoint->b, OUTPOINT_SIZE) == 0)
            return true;
    return false;
}

bool payments_conflict(const struct payment *a, const struct payment *b)
{
    if (a == b || a->coinbase)
        return false;
    for (uint32_t i = 0; i < a->input_count; i++)
        if (payment_spends(b, &a->inputs[i].outpoint))
            return true;
    return false;
}
