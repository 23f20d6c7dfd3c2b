#include "spv/api/jsonrpc.h"

#include "spv/base/show.h"

#include <stdlib.h>

struct rpc_exchange {
    enum flow (*start)(struct rpc_call *);
    void *context;
    json_t *requests; /* an array; NULL if `call` holds why there is none */
    bool is_batch;
    size_t next;
    size_t responses; /* that have been begun */
    struct rpc_call call;
    bool has_begun; /* its response */
};

static int append_dumped(const char *text, size_t size, void *out)
{
    buf_put(out, text, size);
    return 0;
}

void json_put(struct buf *out, const json_t *value)
{
    json_dump_callback(value ? value : json_null(), append_dumped, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

enum flow rpc_return(struct rpc_call *call, json_t *value)
{
    if (!value)
        return FLOW_FAILED;
    json_put(call->result, value);
    json_decref(value);
    return FLOW_DONE;
}

void rpc_call_clear(struct rpc_call *call)
{
    if (call->end)
        call->end(call->state);
    json_decref(call->params);
    *call = (struct rpc_call){0};
}

static bool is_id(const json_t *id)
{
    return json_is_string(id) || json_is_number(id) || json_is_null(id);
}

/* What is wrong with a request's envelope, or NULL. */
static const char *flaw_of(const json_t *request)
{
    const char *version = json_string_value(json_object_get(request, "jsonrpc"));
    const json_t *id = json_object_get(request, "id"), *params = json_object_get(request, "params");
    if (!json_is_object(request))
        return "a request must be an object";
    if (!version || strcmp(version, "2.0") != 0)
        return "\"jsonrpc\" must be \"2.0\"";
    if (!json_is_string(json_object_get(request, "method")))
        return "\"method\" must be a string";
    if (params && !json_is_array(params) && !json_is_object(params))
        return "\"params\" must be an array or an object";
    if (id && !is_id(id))
        return "\"id\" must be a string, a number or null";
    /* With "params" mistyped, `rescan` or `balance` would go ahead, for every item. */
    if (json_object_size(request) != 2U + (id != NULL) + (params != NULL))
        return "a request has only \"jsonrpc\", \"method\", \"params\" and \"id\"";
    return NULL;
}

static void begin_call(struct rpc_exchange *exchange, const json_t *request)
{
    exchange->call = (struct rpc_call){
        .context = exchange->context,
        .method = json_string_value(json_object_get(request, "method")),
        .given = json_object_get(request, "params"),
        .code = RPC_INVALID_PARAMS,
        .step = exchange->start,
    };
    exchange->has_begun = false;
}

static void put_opening(const struct rpc_exchange *exchange, const json_t *id, struct buf *reply)
{
    if (exchange->is_batch)
        buf_put_u8(reply, exchange->responses ? ',' : '[');
    text_put(reply, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_put(reply, id);
}

static void put_error(struct rpc_exchange *exchange, const json_t *id, struct buf *reply)
{
    char *message = text_harmless(exchange->call.error.text);
    json_t *error = json_pack("{si ss}", "code", (int)exchange->call.code, "message", message);
    put_opening(exchange, id, reply);
    text_put(reply, ",\"error\":");
    json_put(reply, error);
    buf_put_u8(reply, '}');
    exchange->responses++;
    json_decref(error);
    free(message);
}

/* A response's opening stays only once some result follows it, so that an error can still take its
 * place. `id` is NULL for a notification. */
static enum flow step_call(struct rpc_exchange *exchange, const json_t *id, struct buf *reply)
{
    const size_t start = reply->size;
    if (!exchange->has_begun) {
        put_opening(exchange, id, reply);
        text_put(reply, ",\"result\":");
    }
    const size_t opened = reply->size;
    exchange->call.result = reply;
    const enum flow flow = exchange->call.step(&exchange->call);
    if (flow == FLOW_DONE)
        buf_put_u8(reply, '}');
    if (!id || flow == FLOW_FAILED || reply->size == opened) {
        reply->size = start;
    } else if (!exchange->has_begun) {
        exchange->has_begun = true;
        exchange->responses++;
    }
    if (flow != FLOW_FAILED || exchange->has_begun)
        return flow;
    if (id)
        put_error(exchange, id, reply);
    return FLOW_DONE;
}

static enum flow step_request(struct rpc_exchange *exchange, struct buf *reply)
{
    const json_t *request = json_array_get(exchange->requests, exchange->next);
    const json_t *id = json_object_get(request, "id");
    const char *flaw = flaw_of(request);
    if (flaw) {
        exchange->call.code = RPC_INVALID_REQUEST;
        error_set(&exchange->call.error, "%s", flaw);
        put_error(exchange, is_id(id) ? id : NULL, reply);
        return FLOW_DONE;
    }
    if (!exchange->call.step)
        begin_call(exchange, request);
    return step_call(exchange, id, reply);
}

enum flow rpc_step(struct rpc_exchange *exchange, struct buf *reply)
{
    if (!exchange->requests) {
        put_error(exchange, NULL, reply);
        return FLOW_DONE;
    }
    const enum flow flow = step_request(exchange, reply);
    if (flow != FLOW_DONE)
        return flow;
    rpc_call_clear(&exchange->call);
    if (++exchange->next < json_array_size(exchange->requests))
        return FLOW_MORE;
    if (exchange->is_batch && exchange->responses)
        buf_put_u8(reply, ']');
    return FLOW_DONE;
}

/* Parsed, each takes some eighty times the room of its text. */
static size_t count_containers(struct span json)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < json.size; i++) {
        quoted ^= json.data[i] == '"';
        count += !quoted && (json.data[i] == '[' || json.data[i] == '{');
        i += json.data[i] == '\\';
    }
    return count;
}

/* NULL, with the reason in `refusal`, if no call of it may run. */
static json_t *parse_request(struct span request, struct rpc_call *refusal)
{
    refusal->code = RPC_INVALID_REQUEST;
    if (count_containers(request) > MAX_CONTAINERS) {
        error_set(&refusal->error, "too many arrays and objects for one request");
        return NULL;
    }
    json_error_t fault;
    json_t *parsed = json_loadb(request.size ? (const char *)request.data : "", request.size,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!parsed) {
        /* jansson ends its message with a quote from the input, which may be a secret. */
        char *quote = strstr(fault.text, " near ");
        refusal->code = RPC_PARSE_ERROR;
        error_set(&refusal->error, "bad JSON at line %d, column %d: %.*s", fault.line, fault.column,
                  quote ? (int)(quote - fault.text) : JSON_ERROR_TEXT_LENGTH, fault.text);
    } else if (json_is_array(parsed) &&
               (json_array_size(parsed) == 0 || json_array_size(parsed) > MAX_BATCH_CALLS)) {
        error_set(&refusal->error, "a batch holds from 1 to %d calls", MAX_BATCH_CALLS);
        json_decref(parsed);
        return NULL;
    }
    return parsed;
}

struct rpc_exchange *rpc_open(struct span request, enum flow (*start)(struct rpc_call *),
                              void *context)
{
    struct rpc_exchange *exchange = xcalloc(1, sizeof *exchange);
    json_t *parsed = parse_request(request, &exchange->call);
    exchange->start = start;
    exchange->context = context;
    exchange->is_batch = json_is_array(parsed);
    exchange->requests = !parsed || exchange->is_batch ? parsed : json_pack("[o]", parsed);
    return exchange;
}

struct rpc_exchange *rpc_open_call(const char *method, json_t *params,
                                   enum flow (*start)(struct rpc_call *), void *context)
{
    json_t *requests =
        json_pack("[{ss sn ss so}]", "jsonrpc", "2.0", "id", "method", method, "params", params);
    const struct rpc_exchange exchange = {.start = start, .context = context, .requests = requests};
    return xmemdup(&exchange, sizeof exchange);
}

void rpc_close(struct rpc_exchange *exchange)
{
    if (!exchange)
        return;
    rpc_call_clear(&exchange->call);
    json_decref(exchange->requests);
    free(exchange);
}
