/* A session's `getheaders` and its announcements of new blocks. */
#include "sim/session.h"

enum { MAX_LOCATOR = 101, MAX_HEADERS = 2000, MAX_ANNOUNCED = 8 };

static void send_headers(struct session *session, const struct mined *const *blocks, size_t count)
{
    buf_put_compact(&session->message, count);
    for (size_t i = 0; i < count; i++) {
        buf_put(&session->message, blocks[i]->header.b, HEADER_SIZE);
        buf_put_u8(&session->message, 0);
    }
    if (count > 0)
        TRACE(session->run, "  node %zu has headers %u to %u", session->node->number,
              blocks[0]->height, blocks[count - 1]->height);
    session_send(session, "headers");
    session->best_header_sent = count ? blocks[count - 1] : chain_tip(&session->node->chain);
}

void serve_getheaders(struct session *session, struct reader *request)
{
    const struct node *node = session->node;
    read_u32(request);
    size_t locator_size = read_count(request, MAX_LOCATOR, HASH_SIZE);
    const struct mined *shared = NULL;
    struct hash hash;
    for (size_t i = 0; i < locator_size; i++) {
        read_into(request, hash.b, HASH_SIZE);
        const struct mined *block = shared ? NULL : tree_block(&node->world->tree, &hash);
        if (chain_has(&node->chain, block))
            shared = block;
    }
    read_into(request, hash.b, HASH_SIZE);
    const struct mined *stop = node_block(node, &hash);
    if (locator_size == 0) {
        if (stop)
            send_headers(session, &stop, 1);
        return;
    }
    size_t first = shared ? shared->height + 1 : 1;
    size_t end = MIN_OF(node->chain.count, first + MAX_HEADERS);
    if (chain_has(&node->chain, stop) && stop->height >= first)
        end = MIN_OF(end, stop->height + 1);
    send_headers(session, node->chain.at + first, end - first);
}

static size_t first_height_after(const block_list *chain, const struct mined *block)
{
    while (!chain_has(chain, block))
        block = block->parent;
    return (size_t)block->height + 1;
}

void announce_tip(struct session *session)
{
    const block_list *chain = &session->node->chain;
    const struct mined *tip = chain_tip(chain);
    if (session->announced_tip == tip)
        return;
    size_t first_new = first_height_after(chain, session->announced_tip);
    size_t first_unsent =
        session->best_header_sent ? first_height_after(chain, session->best_header_sent) : 0;
    session->announced_tip = tip;
    if (first_unsent == chain->count)
        return;
    if (session->wants_headers && !session->node->announces_by_inv && first_unsent >= first_new &&
        chain->count - first_new <= MAX_ANNOUNCED) {
        send_headers(session, chain->at + first_unsent, chain->count - first_unsent);
        return;
    }
    buf_put_compact(&session->message, 1);
    session_put_inv(session, INV_BLOCK, &tip->hash);
    session_send(session, "inv");
}
