/* A session's filtered and whole blocks, true and false. */
#include "sim/encode.h"
#include "sim/session.h"
#include "sim/trade.h"

#include <stdlib.h>

enum { PRUNED_DEPTH = 290, SCAN_DEPTH = 5 };

enum forgery {
    FORGE_NOTHING,
    FORGE_FLIPPED_BIT,
    FORGE_SWAPPED_LEAF,  /* a made-up payment in the tree, under the true header */
    FORGE_REPEATED_LEAF, /* the last transaction twice, which can give the true root */
    FORGE_TRANSACTIONS,  /* a true proof with made-up payments, or a block with no witnesses */
};

static bool holds_outpoint(const struct session *session, const struct outpoint *outpoint)
{
    return bloom_contains(&session->bloom, span_of(outpoint->b, OUTPOINT_SIZE));
}

bool session_matches(struct session *session, const struct payment *payment)
{
    struct tx tx;
    if (!session->bloom.bits)
        return true;
    if (!tx_parse(buf_span(&payment->raw), &tx) || !bloom_match_tx(&session->bloom, &tx))
        return false;
    for (uint32_t vout = 0; vout < payment->output_count; vout++) {
        struct outpoint coin = outpoint_of(&payment->txid, vout);
        if (holds_outpoint(session, &coin))
            ARRAY_PUSH(&session->load->learnt, coin);
    }
    return true;
}

static bool spends_from_watched_script(const struct session *session, const struct payment *payment)
{
    for (const struct input *in = payment->inputs; in < payment->inputs + payment->input_count;
         in++)
        if (in->parent && in->parent->outputs[in->vout].owner.known &&
            load_holds_script(session->load, output_script(&in->parent->outputs[in->vout])))
            return true;
    return false;
}

static void send_forged_or_true(struct session *session, const char *command, enum forgery forgery)
{
    struct buf *message = &session->message;
    /* Past the header and the count, in a hash or a transaction. */
    if (forgery == FORGE_FLIPPED_BIT)
        message->data[roll(&session->run->rng, HEADER_SIZE + 5, HEADER_SIZE + 36)] ^= 1;
    session_send(session, command);
}

/* `block` may be a forgery of `real`. */
static void send_filtered(struct session *session, const struct mined *block,
                          const struct mined *real, enum forgery forgery)
{
    struct node *node = session->node;
    const payment_list *payments = &block->payments;
    struct answer answer = {.kind = ANSWER_FILTERED,
                            .block = real,
                            .load = session->load,
                            .learnt = session->load->learnt.count,
                            .is_false = forgery == FORGE_REPEATED_LEAF};
    bool *marked = xcalloc(payments->count, sizeof *marked);
    for (size_t i = 0; i < payments->count; i++) {
        if (session_matches(session, payments->at[i]))
            marked[i] = !node_does(node, OMITS);
        else if (spends_from_watched_script(session, payments->at[i]))
            run_reach(session->run, RARE_SPEND_PASSED_BY);
    }
    encode_merkleblock(&session->message, block, marked);
    send_forged_or_true(session, "merkleblock", forgery);
    bool is_whole = forgery != FORGE_FLIPPED_BIT && forgery != FORGE_SWAPPED_LEAF;
    for (size_t i = 0; i < payments->count; i++) {
        if (!marked[i])
            continue;
        bool withholds = node_does(node, WITHHOLDS);
        is_whole &= !withholds && forgery != FORGE_TRANSACTIONS;
        if (withholds)
            continue;
        const struct payment *payment =
            forgery == FORGE_TRANSACTIONS ? trade_payment(node->world) : payments->at[i];
        TRACE(session->run, "  node %zu marks %.8s", node->number, hash_show(&payment->txid).text);
        buf_put(&session->message, payment->stripped.data, payment->stripped.size);
        session_send(session, "tx");
    }
    if (is_whole)
        session_answer(session, answer);
    free(marked);
}

static void send_block(struct session *session, const struct mined *block, const struct mined *real,
                       uint32_t type, enum forgery forgery)
{
    if (type == INV_FILTERED_BLOCK) {
        send_filtered(session, block, real, forgery);
        return;
    }
    encode_block(&session->message, block, type & INV_WITNESS && forgery != FORGE_TRANSACTIONS);
    send_forged_or_true(session, "block", forgery);
    /* No item here is matched in a witness, so a block without them is still whole. */
    if (forgery == FORGE_NOTHING || forgery == FORGE_TRANSACTIONS)
        session_answer(session, (struct answer){.kind = ANSWER_WHOLE, .block = real});
}

static void send_forgery(struct session *session, const struct mined *block, uint32_t type)
{
    struct rng *rng = &session->run->rng;
    enum forgery forgery = (enum forgery)roll(rng, FORGE_FLIPPED_BIT, FORGE_TRANSACTIONS);
    struct mined fake = {.header = block->header};
    for (size_t i = 0; i < block->payments.count; i++)
        ARRAY_PUSH(&fake.payments, block->payments.at[i]);
    size_t last = block->payments.count - 1;
    if (forgery == FORGE_SWAPPED_LEAF && fake.payments.at)
        fake.payments.at[last] = trade_payment(session->node->world);
    if (forgery == FORGE_REPEATED_LEAF)
        ARRAY_PUSH(&fake.payments, block->payments.at[last]);
    TRACE(session->run, "  node %zu uses forgery %d", session->node->number, (int)forgery);
    send_block(session, &fake, block, type, forgery);
    free(fake.payments.at);
}

static bool refuses(const struct node *node, const struct mined *block)
{
    struct rng *rng = &node->run->rng;
    return (node_does(node, WITHHOLDS) && chance(rng, 25)) ||
           (node_does(node, SKIPS) && chance(rng, block->concerns_cast ? 50 : 1));
}

static void note_progress(struct session *session, const struct mined *block, bool filtered)
{
    uint32_t left = chain_tip(&session->node->chain)->height - block->height;
    if (left >= SCAN_DEPTH && rng_below(&session->run->rng, left) < SCAN_DEPTH / 2)
        run_reach(session->run, RARE_SCAN_UNDER_WAY);
    if (filtered && session->refused_in_run)
        run_reach(session->run, RARE_REFUSAL_IN_RUN);
    session->refused_in_run &= !filtered;
    session->in_run |= filtered;
}

void serve_block(struct session *session, const struct hash *hash, uint32_t type)
{
    const struct node *node = session->node;
    bool filtered = type == INV_FILTERED_BLOCK;
    if (!session_require(session, filtered || (type & ~(uint32_t)INV_WITNESS) == INV_BLOCK,
                         "getdata of an unknown type") ||
        !session_require(session, !filtered || session->bloom.bits, "getdata before a filter"))
        return;
    const struct mined *block = node_block(node, hash);
    TRACE(session->run, "  node %zu is asked for block %d %.8s", node->number,
          block ? (int)block->height : -1, hash_show(hash).text);
    if (!block || refuses(node, block)) {
        session->refused_in_run |= filtered && session->in_run;
        return;
    }
    if (filtered && node->upload_spent) {
        run_reach(session->run, RARE_UPLOAD_SPENT);
        session_close(session, "its upload target is spent");
        return;
    }
    note_progress(session, block, filtered);
    if (!(node->services & SERVICE_NETWORK) &&
        block->height + PRUNED_DEPTH < chain_tip(&node->chain)->height)
        session_close(session, "that block is pruned");
    else if (node_does(node, FORGES) && chance(&session->run->rng, 30))
        send_forgery(session, block, type);
    else
        send_block(session, block, block, type, FORGE_NOTHING);
}
