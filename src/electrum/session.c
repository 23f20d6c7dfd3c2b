/* Lines, batches and notifications. Calls are answered in the order in which they came. */
#include "methods.h"
#include "spv/base/show.h"
#include "spv/store/served.h"
#include "spv/watch/json_text.h"

#include <stdlib.h>

enum {
    MOVES_AT_ONCE = 64,
    MARKS_AT_ONCE = 10000,  /* about 1 ms */
    KEPT_BYTES = 256 << 10, /* of a buffer that is empty */
    TLS_HANDSHAKE = 0x16,
};

struct counter *counter_create(struct engine *engine, struct sip_key secret)
{
    struct counter *counter = xcalloc(1, sizeof *counter);
    counter->engine = engine;
    counter->secret = secret;
    index_init(&counter->index, engine_parts(engine), secret);
    return counter;
}

void counter_destroy(struct counter *counter)
{
    index_clear(&counter->index);
    header_tree_clear(&counter->header_tree);
    buf_clear(&counter->result);
    buf_clear(&counter->bytes);
    free(counter);
}

/* Goes by the news or by the subscriptions, whichever are fewer. Returns how many. */
static size_t mark_news(struct session *session)
{
    const struct index *index = &session->counter->index;
    const struct map *subscriptions = &session->subscriptions;
    if (session->counter->has_new_tip)
        subscriptions_resume(session);
    if (!session->counter->has_shifted && index->news.count <= subscriptions->count) {
        for (size_t i = 0; i < index->news.count; i++)
            subscription_mark(session, &index->news.at[i]);
        return index->news.count;
    }
    size_t cursor = 0;
    for (const void *at; (at = map_next(subscriptions, &cursor));)
        subscription_mark(session, map_key(subscriptions, at));
    return subscriptions->count;
}

bool counter_follow(struct counter *counter, const char *doubt)
{
    struct index *index = &counter->index;
    const bool is_behind = counter->unmarked != NULL;
    if (!is_behind) {
        const struct hash tip = counter->sight.tip.hash;
        counter->has_shifted = index_follow(index) && sight_follow(&counter->sight, index, doubt);
        counter->has_new_tip = !hash_equal(&tip, &counter->sight.tip.hash);
        counter->unmarked = LIST_FIRST(&counter->sessions);
    }
    for (size_t marks = 0; counter->unmarked && marks < MARKS_AT_ONCE;
         counter->unmarked = LIST_NEXT(counter->unmarked, in_all))
        marks += mark_news(counter->unmarked);
    return is_behind || counter->unmarked || !index_has_all_targets(index);
}

struct session *session_create(struct counter *counter)
{
    struct session *session = xcalloc(1, sizeof *session);
    session->counter = counter;
    map_init(&session->subscriptions, HASH_SIZE, sizeof(struct subscription), counter->secret);
    LIST_INSERT_HEAD(&counter->sessions, session, in_all);
    return session;
}

void session_destroy(struct session *session)
{
    if (session->counter->unmarked == session)
        session->counter->unmarked = LIST_NEXT(session, in_all);
    LIST_REMOVE(session, in_all);
    buf_clear(&session->input);
    map_clear(&session->subscriptions);
    free(session->due.at);
    free(session->postponed.at);
    free(session->client);
    free(session);
}

struct session_facts session_facts(const struct session *session)
{
    return (struct session_facts){session->client,
                                  session->protocol ? session->protocol_text : NULL,
                                  session->subscriptions.count,
                                  !session->is_watched && session->unknown_count == UNKNOWN_AFTER};
}

void session_take(struct session *session, struct span bytes)
{
    struct buf *input = &session->input;
    if (session->taken)
        memmove(input->data, input->data + session->taken, input->size - session->taken);
    input->size -= session->taken;
    session->searched -= session->taken;
    session->taken = 0;
    buf_put(input, bytes.data, bytes.size);
}

static void empty(struct buf *buf)
{
    if (buf->capacity > KEPT_BYTES)
        buf_clear(buf);
    buf->size = 0;
}

static void put_text(struct buf *out, const char *text)
{
    buf_put(out, text, strlen(text));
}

static void put_answer(struct buf *out, struct text id, const struct query *query)
{
    put_text(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    buf_put(out, id.at, id.size);
    if (query->code) {
        text_open(out, "error", '{');
        text_integer(out, "code", query->code);
        text_string(out, "message", query->error->text);
        buf_put_u8(out, '}');
    } else {
        put_text(out, ",\"result\":");
        buf_put(out, query->result->data, query->result->size);
    }
    buf_put_u8(out, '}');
}

static void refuse_line(struct buf *out, enum error_code code, const char *format, int limit)
{
    struct error error;
    error_set(&error, limit ? "%s %d" : "%s", format, limit);
    put_answer(out, text_of("null"), &(struct query){.code = code, .error = &error});
    buf_put_u8(out, '\n');
}

static size_t count_elements(struct text rest)
{
    size_t count = 0;
    while (count <= MAX_BATCH_CALLS && syntax_next(&rest).size)
        count++;
    return count;
}

static void open_line(struct session *session, struct text line, struct buf *out)
{
    enum { LEAST_ELEMENT_BYTES = 2 };
    /* Any web page can have a browser post lines here, but not as the first. */
    if (!syntax_is_valid(line)) {
        refuse_line(out, CODE_NOT_JSON, "this is an Electrum server, and that is not JSON", 0);
        session->is_over = true;
        return;
    }
    line = text_trim(line);
    if (syntax_kind(line) != '[') {
        session->calls = line;
        return;
    }
    const struct text calls = text_trim(syntax_inside(line));
    if (!calls.size || (calls.size > (size_t)LEAST_ELEMENT_BYTES * MAX_BATCH_CALLS &&
                        count_elements(calls) > MAX_BATCH_CALLS)) {
        refuse_line(out, CODE_BAD_REQUEST, "a batch's calls must number from 1 to",
                    MAX_BATCH_CALLS);
        return;
    }
    session->calls = calls;
    session->in_batch = true;
}

/* False if no whole line is here. */
static bool take_line(struct session *session, struct buf *out)
{
    struct buf *input = &session->input;
    if (session->taken == input->size) {
        empty(input);
        session->taken = session->searched = 0;
        return false;
    }
    const struct text all = {(const char *)input->data, input->size};
    const size_t end = session->searched + text_find(text_from(all, session->searched), '\n');
    const struct text line = text_from(text_before(all, end), session->taken);
    session->searched = end;
    if (line.size > MAX_LINE_BYTES) {
        refuse_line(out, CODE_TOO_MUCH, "a line's bytes must number at most", MAX_LINE_BYTES);
        session->is_over = true;
        return true;
    }
    /* A wallet that takes this port for one with TLS would wait for ever. */
    if (end == all.size && line.at[0] != TLS_HANDSHAKE)
        return false;
    session->taken = session->searched = end + 1;
    open_line(session, line, out);
    return true;
}

static enum outcome serve_call(struct session *session, int64_t now_ms, struct buf *out)
{
    struct counter *counter = session->counter;
    struct error error;
    struct query query = {session,
                          counter,
                          .now_ms = now_ms,
                          .is_repeat = session->call_ms != 0,
                          .result = &counter->result,
                          .error = &error};
    struct text rest = session->calls, id;
    if (!query.is_repeat)
        session->call_ms = now_ms;
    empty(&counter->result);
    empty(&counter->bytes);
    const enum outcome outcome = query_dispatch(&query, syntax_next(&rest), &id);
    if (outcome != QUERY_DONE)
        return outcome;
    session->call_ms = 0;
    session->calls = session->is_over ? (struct text){0} : rest;
    if (id.size && session->in_batch)
        buf_put_u8(out, session->batch_has_answers ? ',' : '[');
    if (id.size)
        put_answer(out, id, &query);
    session->batch_has_answers |= id.size > 0;
    if (session->calls.size)
        return QUERY_DONE;
    if (session->batch_has_answers)
        put_text(out, session->in_batch ? "]\n" : "\n");
    session->in_batch = session->batch_has_answers = false;
    return QUERY_DONE;
}

bool session_has_news(const struct session *session)
{
    return !session->batch_has_answers && (session->due.count || tip_is_news(session));
}

/* The tip goes first, since a wallet cannot check a transaction above its own. */
static void put_news(struct session *session, struct buf *out)
{
    const size_t start = out->size;
    const bool is_tip = tip_is_news(session);
    put_text(out, "{\"jsonrpc\":\"2.0\"");
    text_string(out, "method",
                is_tip ? "blockchain.headers.subscribe" : "blockchain.scripthash.subscribe");
    text_open(out, "params", '[');
    if (is_tip)
        tip_put(session, out);
    if (is_tip || subscription_put_news(session, out))
        put_text(out, "]}\n");
    else
        out->size = start;
}

static enum session_state make_moves(struct session *session, int64_t now_ms, struct buf *out)
{
    const size_t full = out->size + SESSION_SLICE_BYTES;
    for (int i = 0; !session->is_over && i < MOVES_AT_ONCE && out->size < full; i++) {
        if (session_has_news(session)) {
            put_news(session, out);
        } else if (session->calls.size) {
            const enum outcome outcome = serve_call(session, now_ms, out);
            if (outcome != QUERY_DONE)
                return outcome == QUERY_MORE ? SESSION_BUSY : SESSION_WAITING;
        } else if (!take_line(session, out)) {
            return SESSION_IDLE;
        }
    }
    return session->is_over ? SESSION_OVER : SESSION_BUSY;
}

enum session_state session_step(struct session *session, int64_t now_ms, struct buf *out)
{
    struct store *store = session->counter->index.parts.store;
    store_begin_reads(store);
    const enum session_state state = make_moves(session, now_ms, out);
    store_end_reads(store);
    return state;
}
