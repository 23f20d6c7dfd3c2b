/* A session's compact filters (BIP157). A node that omits has a filter-header chain to match. */
#include "sim/encode.h"
#include "sim/session.h"

#include <stdlib.h>

enum { MAX_FILTERS = 1000, MAX_FILTER_HEADERS = 2000 };

static void put_filter(struct buf *out, const struct node *node, const struct mined *block)
{
    if (node_falsifies(node, block))
        encode_filter(out, block, false);
    else
        buf_put(out, block->filter.data, block->filter.size);
}

static struct hash false_filter_header(struct node *node, const struct mined *block)
{
    block_list unknown = {0};
    const struct hash *known = NULL;
    for (; block && !(known = map_get(&node->false_filter_headers, &block->hash));
         block = block->parent)
        ARRAY_PUSH(&unknown, block);
    struct hash header = known ? *known : (struct hash){0};
    struct buf filter = {0};
    while (unknown.count > 0) {
        block = unknown.at[--unknown.count];
        filter.size = 0;
        put_filter(&filter, node, block);
        header = next_filter_header(buf_span(&filter), &header);
        *(struct hash *)map_put(&node->false_filter_headers, &block->hash) = header;
    }
    buf_clear(&filter);
    free(unknown.at);
    return header;
}

static void put_filter_header(struct session *session, const struct mined *block)
{
    struct hash header = {0};
    if (block)
        header = session->node->conduct == OMITS ? false_filter_header(session->node, block)
                                                 : block->filter_header;
    buf_put(&session->message, header.b, HASH_SIZE);
}

/* The block that a request ends at, or NULL if the request gets no answer. */
static const struct mined *read_stop(struct session *session, struct reader *request)
{
    const struct node *node = session->node;
    struct hash hash;
    read_into(request, hash.b, HASH_SIZE);
    const struct mined *stop = node_block(node, &hash);
    if (!stop) {
        session_close(session, "an unknown stop hash");
        return NULL;
    }
    if (session->run->ms < node->indexed_at && stop->height >= node->indexed) {
        TRACE(session->run, "  node %zu has not indexed block %u", node->number, stop->height);
        return NULL;
    }
    return stop;
}

/* The blocks asked for, the last first. The caller frees the list. */
static block_list read_range(struct session *session, struct reader *request, uint32_t most)
{
    block_list range = {0};
    session_require(session, read_u8(request) == 0, "an unknown filter type");
    uint32_t start = read_u32(request);
    const struct mined *stop = read_stop(session, request);
    if (!stop || !session_require(session, start <= stop->height && stop->height - start < most,
                                  "a bad range of filters"))
        return range;
    TRACE(session->run, "  node %zu is asked about %u to %u", session->node->number, start,
          stop->height);
    for (; stop && stop->height >= start; stop = stop->parent)
        ARRAY_PUSH(&range, stop);
    return range;
}

void serve_getcfilters(struct session *session, struct reader *request)
{
    const struct node *node = session->node;
    block_list range = read_range(session, request, MAX_FILTERS);
    struct buf filter = {0};
    while (range.count > 0) {
        const struct mined *block = range.at[--range.count];
        if (node_does(node, WITHHOLDS) && chance(&session->run->rng, 25))
            continue;
        filter.size = 0;
        bool forges = node_does(node, FORGES) && block->concerns_cast;
        if (forges)
            encode_filter(&filter, block, false);
        else
            put_filter(&filter, node, block);
        buf_put_u8(&session->message, 0);
        buf_put(&session->message, block->hash.b, HASH_SIZE);
        buf_put_sized(&session->message, buf_span(&filter));
        session_send(session, "cfilter");
        session->node->filters_served++;
        bool is_false = forges || node_falsifies(node, block);
        session_answer(
            session, (struct answer){.kind = ANSWER_FILTER, .block = block, .is_false = is_false});
        if (is_false)
            run_reach(session->run, RARE_FALSE_FILTER);
    }
    buf_clear(&filter);
    free(range.at);
}

void serve_getcfheaders(struct session *session, struct reader *request)
{
    block_list range = read_range(session, request, MAX_FILTER_HEADERS);
    if (range.count == 0)
        return;
    buf_put_u8(&session->message, 0);
    buf_put(&session->message, range.at[0]->hash.b, HASH_SIZE);
    put_filter_header(session, range.at[range.count - 1]->parent);
    buf_put_compact(&session->message, range.count);
    session->node->hashes_served += range.count;
    if (!session->gave_hashes)
        session->output.last_due =
            MAX_OF(session->output.last_due, session->run->ms + session->node->first_delay);
    session->gave_hashes = true;
    struct buf filter = {0};
    while (range.count > 0) {
        filter.size = 0;
        put_filter(&filter, session->node, range.at[--range.count]);
        buf_put(&session->message, hash256(buf_span(&filter)).b, HASH_SIZE);
    }
    session_send(session, "cfheaders");
    session_answer(session, (struct answer){.kind = ANSWER_FILTER_HEADER, .block = range.at[0]});
    buf_clear(&filter);
    free(range.at);
}

void serve_getcfcheckpt(struct session *session, struct reader *request)
{
    session_require(session, read_u8(request) == 0, "an unknown filter type");
    const struct mined *stop = read_stop(session, request);
    if (!stop)
        return;
    buf_put_u8(&session->message, 0);
    buf_put(&session->message, stop->hash.b, HASH_SIZE);
    buf_put_compact(&session->message, stop->height / FILTER_CHECKPOINT_INTERVAL);
    for (uint32_t at = FILTER_CHECKPOINT_INTERVAL; at <= stop->height;
         at += FILTER_CHECKPOINT_INTERVAL)
        put_filter_header(session, ancestor_at(stop, at));
    session_send(session, "cfcheckpt");
    if (stop->height >= FILTER_CHECKPOINT_INTERVAL)
        session_answer(
            session,
            (struct answer){.kind = ANSWER_FILTER_HEADER,
                            .block = ancestor_at(
                                stop, stop->height - stop->height % FILTER_CHECKPOINT_INTERVAL)});
}
