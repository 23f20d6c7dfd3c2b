/* The methods that only answer. */
#include "methods.h"
#include "monitor.h"
#include "spv/base/hex.h"
#include "spv/engine/accounts.h"
#include "spv/store/events.h"

#include <stdlib.h>

enum { USUAL_EVENT_PAGE = 1000, MAX_EVENT_PAGE = 10000, MAX_EVENT_PAGE_BYTES = 4 << 20 };

bool method_status(struct rpc_call *call)
{
    const struct method_context *method = call->context;
    return call_engine(call) &&
           rpc_return(call, monitor_status(method->context, method->receivers));
}

static void separate_row(struct buf *array)
{
    if (array->data[array->size - 1] != '[')
        buf_put_u8(array, ',');
}

static void put_row(void *array, json_t *row)
{
    separate_row(array);
    json_put(array, row);
}

/* Rows go straight into the reply's text, since a million of them as objects would not fit. */
static struct row_sink open_rows(struct rpc_call *call)
{
    buf_put_u8(call->result, '[');
    return (struct row_sink){put_row, call->result};
}

/* A store that fails while it is read finds nothing, which must not pass for an answer. */
static bool is_whole(struct rpc_call *call)
{
    const char *failure = store_failure(call_context(call)->store);
    return !failure || FAIL(&call->error, "%s", failure);
}

static bool close_rows(struct rpc_call *call)
{
    buf_put_u8(call->result, ']');
    return is_whole(call);
}

static bool all_rows(struct rpc_call *call, void (*report)(struct engine *, struct row_sink))
{
    struct engine *engine = call_engine(call);
    if (engine)
        report(engine, open_rows(call));
    return engine && close_rows(call);
}

bool method_list(struct rpc_call *call)
{
    return all_rows(call, engine_list);
}

bool method_peers(struct rpc_call *call)
{
    return all_rows(call, engine_peers);
}

static bool item_rows(struct rpc_call *call, bool (*report)(struct engine *, const struct item *,
                                                            struct row_sink, struct error *))
{
    struct item_list item = {0};
    struct engine *engine = param_item(call, 0, &item) ? call_engine(call) : NULL;
    bool done =
        engine && report(engine, item.at, open_rows(call), &call->error) && close_rows(call);
    item_list_clear(&item);
    return done;
}

bool method_history(struct rpc_call *call)
{
    return item_rows(call, engine_history);
}

bool method_coins(struct rpc_call *call)
{
    return item_rows(call, engine_coins);
}

bool method_balance(struct rpc_call *call)
{
    struct item_list item = {0};
    struct engine *engine = param_item(call, 0, &item) ? call_engine(call) : NULL;
    bool done = engine && rpc_return(call, engine_balance(engine, item.at, &call->error));
    item_list_clear(&item);
    return done && is_whole(call);
}

bool method_events(struct rpc_call *call)
{
    struct store *store = call_context(call)->store;
    int64_t after = 0, limit = USUAL_EVENT_PAGE;
    if (!param_number(call, 0, "after", 0, INT64_MAX, &after) ||
        !param_number(call, 1, "limit", 1, MAX_EVENT_PAGE, &limit) || !call_engine(call))
        return false;

    const size_t most = call->result->size + MAX_EVENT_PAGE_BYTES;
    open_rows(call);
    for (; limit > 0 && after < store_last_event(store) && call->result->size < most; limit--) {
        char *json = store_event(store, ++after);
        if (!json)
            return FAIL(&call->error, "an event cannot be read from the database");
        separate_row(call->result);
        buf_put(call->result, json, strlen(json));
        free(json);
    }
    return close_rows(call);
}

bool method_proof(struct rpc_call *call)
{
    const char *text = "";
    struct hash txid;
    if (!param_text(call, 0, "txid", &text))
        return false;
    if (!hash_parse(text, strlen(text), &txid))
        return FAIL(&call->error, "a txid is 64 hex digits");
    struct engine *engine = call_engine(call);
    return engine && rpc_return(call, engine_proof(engine, &txid, &call->error));
}

bool method_verify(struct rpc_call *call)
{
    const char *text = "";
    struct buf proof = {0};
    if (!param_text(call, 0, "proof", &text))
        return false;
    if (!text[0] || !hex_read(text, strlen(text), &proof))
        return FAIL(&call->error, "a proof is an even number of hex digits");
    struct engine *engine = call_engine(call);
    bool done = engine && rpc_return(call, engine_verify(engine, buf_span(&proof), &call->error));
    buf_clear(&proof);
    return done;
}
