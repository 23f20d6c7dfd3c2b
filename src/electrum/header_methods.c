/* Block headers, and the notification of a new tip. */
#include "methods.h"
#include "spv/engine/served.h"
#include "spv/watch/json_text.h"

enum {
    MAX_HEADERS_SERVED = RETARGET_INTERVAL,
    FETCH_PATIENCE_MS = 8000, /* Electrum gives up after ten seconds */
};

static bool has_tip(const struct counter *counter)
{
    struct chain *chain = counter->index.parts.chain;
    const struct block_ref *tip = &counter->sight.tip;
    return chain_known_until(chain, tip->height) > tip->height && chain_holds(chain, tip);
}

/* The fork of a reorg is not told while the blocks after it are being scanned. */
bool tip_is_news(const struct session *session)
{
    const struct counter *counter = session->counter;
    const struct block_ref *tip = &counter->sight.tip;
    return session->wants_tips && !hash_equal(&tip->hash, &session->told_tip.hash) &&
           (tip->height > session->told_tip.height ||
            tip->height == chain_height(counter->index.parts.chain)) &&
           has_tip(counter);
}

void tip_put(struct session *session, struct buf *out)
{
    session->told_tip = session->counter->sight.tip;
    subscriptions_resume(session);
    const struct header *header =
        chain_header(session->counter->index.parts.chain, session->told_tip.height);
    text_open(out, NULL, '{');
    text_hex(out, "hex", span_of(header->b, HEADER_SIZE));
    text_integer(out, "height", session->told_tip.height);
    buf_put_u8(out, '}');
}

enum outcome serve_tips(struct query *query)
{
    const struct sight *sight = &query->counter->sight;
    const bool is_known = has_tip(query->counter);
    if (!(is_known && sight->outlook.is_live) && query_has_patience(query, FOR_TIP))
        return QUERY_WAITS;
    if (!is_known)
        return query_fail(query, CODE_BUSY, "spvd is still fetching headers: %s",
                          sight->doubt.text);
    query->session->wants_tips = true;
    tip_put(query->session, query->result);
    return QUERY_DONE;
}

static enum outcome await_headers(struct query *query)
{
    if (!query_has_lasted(query, FETCH_PATIENCE_MS))
        return QUERY_WAITS;
    return query_fail(query, CODE_BUSY, "spvd is still fetching the headers that this needs");
}

/* Puts the headers from `first` to `last` in the counter's `bytes`. With a checkpoint, writes the
 * last one's branch as the start of an object. */
static enum outcome prepare(struct query *query, uint32_t first, uint32_t last, uint32_t checkpoint)
{
    struct counter *counter = query->counter;
    const uint32_t tip = counter->sight.tip.height;
    if (last > tip)
        return query_fail(query, CODE_REFUSED, "height %u is above the tip, %u", last, tip);
    if (checkpoint && (checkpoint < last || checkpoint > tip))
        return query_fail(query, CODE_REFUSED, "cp_height must be from %u to %u", last, tip);
    if (engine_headers(counter->engine, first, last - first + 1, &counter->bytes) != AVAILABLE)
        return await_headers(query);
    if (!checkpoint)
        return QUERY_DONE;
    struct header_branch branch;
    const enum proving proving =
        header_tree_prove(&counter->header_tree, counter->engine, last, checkpoint, &branch);
    if (proving != PROVEN)
        return proving == PROVING ? QUERY_MORE : await_headers(query);
    text_open(query->result, NULL, '{');
    put_branch(query->result, "branch", branch.siblings, branch.depth);
    text_hash(query->result, "root", &branch.root);
    return QUERY_DONE;
}

enum outcome serve_header(struct query *query)
{
    uint32_t height, checkpoint = 0;
    if (!query_number(query, 0, &height) || !query_optional_number(query, 1, &checkpoint))
        return QUERY_DONE;
    const enum outcome outcome = prepare(query, height, height, checkpoint);
    if (outcome != QUERY_DONE || query->code)
        return outcome;
    text_hex(query->result, checkpoint ? "header" : NULL, buf_span(&query->counter->bytes));
    if (checkpoint)
        buf_put_u8(query->result, '}');
    return QUERY_DONE;
}

static void put_headers(struct query *query)
{
    const struct buf *bytes = &query->counter->bytes;
    if (query->session->protocol < PROTOCOL(1, 6, 0)) {
        text_hex(query->result, "hex", buf_span(bytes));
        return;
    }
    text_open(query->result, "headers", '[');
    for (size_t at = 0; at < bytes->size; at += HEADER_SIZE)
        text_hex(query->result, NULL, span_of(bytes->data + at, HEADER_SIZE));
    buf_put_u8(query->result, ']');
}

enum outcome serve_headers(struct query *query)
{
    uint32_t first, count, checkpoint = 0;
    if (!query_number(query, 0, &first) || !query_number(query, 1, &count) ||
        !query_optional_number(query, 2, &checkpoint))
        return QUERY_DONE;
    const uint32_t end = query->counter->sight.tip.height + 1;
    count = MIN_OF(count, MAX_HEADERS_SERVED);
    count = first < end ? MIN_OF(count, end - first) : 0;
    const enum outcome outcome =
        count ? prepare(query, first, first + count - 1, checkpoint) : QUERY_DONE;
    if (outcome != QUERY_DONE || query->code)
        return outcome;
    if (!query->result->size)
        text_open(query->result, NULL, '{');
    put_headers(query);
    text_integer(query->result, "count", count);
    text_integer(query->result, "max", MAX_HEADERS_SERVED);
    buf_put_u8(query->result, '}');
    return QUERY_DONE;
}
