/* A session's unconfirmed transactions. */
#include "sim/session.h"

#include <stdlib.h>

void schedule_trickle(struct session *session)
{
    struct rng *rng = &session->run->rng;
    if (session->trickle_at == NEVER)
        session->trickle_at = session->run->ms + roll(rng, 0, chance(rng, 50) ? 200 : 8000);
}

/* A transaction that left the mempool gets another turn if it comes back. */
static void forget_departed(struct session *session)
{
    size_t kept = 0;
    for (size_t i = 0; i < session->offered.count; i++)
        if (list_has(&session->node->mempool, session->offered.at[i]))
            session->offered.at[kept++] = session->offered.at[i];
    session->offered.count = kept;
}

/* A node remembers its last 50,000 announcements, which is some hours' worth. */
static void forget_announced(struct session *session)
{
    int64_t day = run_now(session->run).time / 86400;
    if (day > session->announced_day + 1)
        session->announced.count = 0;
    session->announced_day = day;
}

/* What a reorg puts back into the mempool is not relayed. */
static bool is_news(const struct session *session, const struct payment *payment)
{
    const block_list *stale = &session->node->stale;
    for (size_t i = 0; i < stale->count; i++)
        if (list_has(&stale->at[i]->payments, payment))
            return false;
    return session->relays && !list_has(&session->announced, payment);
}

/* The filter is applied now and only now, whatever it was when the transaction came. */
void session_trickle(struct session *session)
{
    const payment_list *mempool = &session->node->mempool;
    payment_list announced = {0};
    forget_departed(session);
    forget_announced(session);
    for (size_t i = 0; i < mempool->count; i++) {
        const struct payment *payment = mempool->at[i];
        bool has_turn = !list_has(&session->offered, payment);
        if (has_turn)
            ARRAY_PUSH(&session->offered, payment);
        if ((session->mempool_is_wanted || (has_turn && is_news(session, payment))) &&
            session_matches(session, payment) && !node_does(session->node, OMITS))
            ARRAY_PUSH(&announced, payment);
    }
    session->trickle_at = NEVER;
    session->mempool_is_wanted = false;
    if (announced.count == 0)
        return;
    buf_put_compact(&session->message, announced.count);
    for (size_t i = 0; i < announced.count; i++) {
        TRACE(session->run, "  node %zu announces %.8s", session->node->number,
              hash_show(&announced.at[i]->txid).text);
        ARRAY_PUSH(&session->announced, announced.at[i]);
        session_put_inv(session, INV_TX, &announced.at[i]->txid);
    }
    session_send(session, "inv");
    free(announced.at);
}

bool serve_transaction(struct session *session, const struct hash *txid, bool with_witness)
{
    const struct node *node = session->node;
    const struct payment *payment = tree_payment(&node->world->tree, txid);
    bool waiting = list_has(&node->mempool, payment) && list_has(&session->offered, payment);
    TRACE(session->run, "  node %zu is asked for %.8s", node->number, hash_show(txid).text);
    if (!payment || !(waiting || list_has(&chain_tip(&node->chain)->payments, payment)))
        return false;
    if (node_does(node, WITHHOLDS) || node->conduct == HOARDS)
        return true;
    const struct buf *bytes = with_witness ? &payment->raw : &payment->stripped;
    buf_put(&session->message, bytes->data, bytes->size);
    session_send(session, "tx");
    return true;
}
