#include "spv/api/jsonrpc.h"

#include "spv/base/show.h"
#include "spv/import/secret.h"

#include <stdlib.h>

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

bool rpc_return(struct rpc_call *call, json_t *value)
{
    call->code = RPC_FAILED;
    json_put(call->result, value);
    json_decref(value);
    return value != NULL;
}

static void put_error(struct buf *reply, const json_t *id, enum rpc_code code, const char *message)
{
    char *harmless = text_harmless(message);
    json_t *answer = json_pack("{ss sO s{si ss}}", "jsonrpc", "2.0", "id", id ? id : json_null(),
                               "error", "code", (int)code, "message", harmless);
    json_put(reply, answer);
    json_decref(answer);
    free(harmless);
}

static size_t param_count(const struct rpc_method *method)
{
    size_t count = 0;
    while (count < MAX_PARAMS && method->params[count])
        count++;
    return count;
}

static bool bind_named(struct rpc_call *call, const struct rpc_method *method, json_t *params)
{
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        const char *name = json_object_iter_key(at);
        size_t i = 0;
        while (i < param_count(method) && strcmp(name, method->params[i]) != 0)
            i++;
        if (i == param_count(method))
            return FAIL(&call->error, "%s has no parameter \"%s\"", method->name,
                        echo_of(name).text);
        call->params[i] = json_object_iter_value(at);
    }
    return true;
}

static bool bind_params(struct rpc_call *call, const struct rpc_method *method, json_t *params)
{
    call->positional = json_is_array(params);
    if (json_array_size(params) > param_count(method))
        return FAIL(&call->error, "%s takes at most %zu parameters", method->name,
                    param_count(method));
    if (!bind_named(call, method, params))
        return false;
    for (size_t i = 0; i < param_count(method); i++) {
        json_t *param = call->positional ? json_array_get(params, i) : call->params[i];
        call->params[i] = json_is_null(param) ? NULL : param;
        if (!call->params[i] && i < method->required)
            return FAIL(&call->error, "%s needs the parameter \"%s\"", method->name,
                        method->params[i]);
    }
    return true;
}

void rpc_answer(const struct rpc_method *method, void *context, json_t *params, const json_t *id,
                struct buf *reply)
{
    const size_t start = reply->size;
    text_put(reply, "{\"jsonrpc\":\"2.0\",\"id\":");
    json_put(reply, id);
    text_put(reply, ",\"result\":");

    struct rpc_call call = {.context = context, .result = reply, .code = RPC_INVALID_PARAMS};
    if (bind_params(&call, method, params) && method->run(&call)) {
        buf_put_u8(reply, '}');
    } else {
        reply->size = start;
        put_error(reply, id, call.code, call.error.text);
    }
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

static void serve_one(const struct rpc_method *method, void *context, const json_t *request,
                      struct buf *reply)
{
    const json_t *id = json_object_get(request, "id");
    const char *flaw = flaw_of(request);
    if (flaw) {
        put_error(reply, is_id(id) ? id : NULL, RPC_INVALID_REQUEST, flaw);
        return;
    }
    const char *name = json_string_value(json_object_get(request, "method"));
    while (method->name && strcmp(method->name, name) != 0)
        method++;

    const size_t start = reply->size;
    if (!method->name) {
        struct error error;
        error_set(&error, "there is no method \"%s\"", echo_of(name).text);
        put_error(reply, id, RPC_METHOD_NOT_FOUND, error.text);
    } else if (id && start > MAX_BATCH_REPLY_BYTES) {
        put_error(reply, id, RPC_FAILED, "not run: the batch's reply is over its limit");
    } else {
        rpc_answer(method, context, json_object_get(request, "params"), id, reply);
    }
    if (!id)
        reply->size = start;
}

static void serve_batch(const struct rpc_method *methods, void *context, const json_t *batch,
                        struct buf *reply)
{
    if (json_array_size(batch) == 0 || json_array_size(batch) > MAX_BATCH_CALLS) {
        struct error error;
        error_set(&error, "a batch holds from 1 to %d calls", MAX_BATCH_CALLS);
        put_error(reply, NULL, RPC_INVALID_REQUEST, error.text);
        return;
    }
    const size_t start = reply->size;
    for (size_t i = 0; i < json_array_size(batch); i++) {
        const size_t before = reply->size;
        buf_put_u8(reply, before == start ? '[' : ',');
        serve_one(methods, context, json_array_get(batch, i), reply);
        if (reply->size == before + 1)
            reply->size = before;
    }
    if (reply->size > start)
        buf_put_u8(reply, ']');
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

void rpc_serve(const struct rpc_method *methods, void *context, struct span request,
               struct buf *reply)
{
    if (count_containers(request) > MAX_CONTAINERS) {
        put_error(reply, NULL, RPC_INVALID_REQUEST, "too many arrays and objects for one request");
        return;
    }
    json_error_t fault;
    json_t *parsed = json_loadb(request.size ? (const char *)request.data : "", request.size,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!parsed) {
        /* jansson ends its message with a quote from the input, which may be a secret. */
        char *quote = strstr(fault.text, " near ");
        struct error error;
        error_set(&error, "bad JSON at line %d, column %d: %.*s", fault.line, fault.column,
                  quote ? (int)(quote - fault.text) : JSON_ERROR_TEXT_LENGTH, fault.text);
        put_error(reply, NULL, RPC_PARSE_ERROR, error.text);
    } else if (json_is_array(parsed)) {
        serve_batch(methods, context, parsed, reply);
    } else {
        serve_one(methods, context, parsed, reply);
    }
    json_decref(parsed);
}
