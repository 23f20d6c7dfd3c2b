/* A session's filtered and whole blocks, true and false. */
#include "sim/encode.h"
#include "sim/session.h"
#include "sim/trade.h"

#include <stdlib.h>

enum { PRUNED_DEPTH = 290 };

enum forgery {
    FORGE_NOTHING,
    FORGE_FLIPPED_BIT,
    FORGE_SWAPPED_LEAF,  /* a made-up payment in the tree, under the true header */
    FORGE_REPEATED_LEAF, /* the last transaction twice, which can give the true root */
    FORGE_TRANSACTIONS,  /* a true proof with made-up payments, or a block with no witnesses */
};

bool session_matches(struct session *session, const struct payment *payment)
{
    struct tx tx;
    return !session->bloom.bits ||
           (tx_parse(buf_span(&payment->raw), &tx) && bloom_match_tx(&session->bloom, &tx));
}

static void send_forged_or_true(struct session *session, const char *command, enum forgery forgery)
{
    struct buf *message = &session->message;
    /* Past the header and the count, in a hash or a transaction. */
    if (forgery == FORGE_FLIPPED_BIT)
        message->data[roll(&session->run->rng, HEADER_SIZE + 5, HEADER_SIZE + 36)] ^= 1;
    session_send(session, command);
}

static void send_filtered(struct session *session, const struct mined *block, enum forgery forgery)
{
    struct node *node = session->node;
    const payment_list *payments = &block->payments;
    bool *marked = xcalloc(payments->count, sizeof *marked);
    for (size_t i = 0; i < payments->count; i++)
        marked[i] = session_matches(session, payments->at[i]) && !node_does(node, OMITS);
    encode_merkleblock(&session->message, block, marked);
    send_forged_or_true(session, "merkleblock", forgery);
    for (size_t i = 0; i < payments->count; i++) {
        if (!marked[i] || node_does(node, WITHHOLDS))
            continue;
        const struct payment *payment =
            forgery == FORGE_TRANSACTIONS ? trade_payment(node->world) : payments->at[i];
        TRACE(session->run, "  node %zu marks %.8s", node->number, hash_show(&payment->txid).text);
        buf_put(&session->message, payment->stripped.data, payment->stripped.size);
        session_send(session, "tx");
    }
    free(marked);
}

static void send_block(struct session *session, const struct mined *block, uint32_t type,
                       enum forgery forgery)
{
    if (type == INV_FILTERED_BLOCK) {
        send_filtered(session, block, forgery);
        return;
    }
    encode_block(&session->message, block, type & INV_WITNESS && forgery != FORGE_TRANSACTIONS);
    send_forged_or_true(session, "block", forgery);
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
    send_block(session, &fake, type, forgery);
    free(fake.payments.at);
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
    if (!block || (node_does(node, WITHHOLDS) && chance(&session->run->rng, 25)))
        return;
    if (!(node->services & SERVICE_NETWORK) &&
        block->height + PRUNED_DEPTH < chain_tip(&node->chain)->height)
        session_close(session, "that block is pruned");
    else if (node_does(node, FORGES) && chance(&session->run->rng, 30))
        send_forgery(session, block, type);
    else
        send_block(session, block, type, FORGE_NOTHING);
}
