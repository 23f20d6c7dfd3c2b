#include "methods.h"

#include <inttypes.h>

const struct rpc_method RPC_METHODS[] = {
    {"status", method_status, {0}, 0},
    {"watch", method_watch, {"items", "label", "since", "until"}, 1},
    {"unwatch", method_unwatch, {"items"}, 1},
    {"list", method_list, {0}, 0},
    {"events", method_events, {"after", "limit"}, 0},
    {"history", method_history, {"item"}, 0},
    {"balance", method_balance, {"item"}, 0},
    {"coins", method_coins, {"item"}, 0},
    {"proof", method_proof, {"txid"}, 1},
    {"verify", method_verify, {"proof"}, 1},
    {"peers", method_peers, {0}, 0},
    {"rescan", method_rescan, {"since", "item"}, 1},
    {"skip", method_skip, {"id"}, 1},
    {"stop", method_stop, {0}, 0},
    {0},
};

const struct rpc_method WATCH_FILE_METHOD = {
    "watch-file", method_watch_file, {"name", "label", "since", "until"}, 0};

const struct context *call_context(const struct rpc_call *call)
{
    return ((const struct method_context *)call->context)->context;
}

struct engine *call_engine(struct rpc_call *call)
{
    const struct context *context = call_context(call);
    struct engine *engine = context_engine(context);
    call->code = RPC_FAILED;
    if (engine_commit(engine))
        return engine;
    error_set(&call->error, "%s", store_failure(context->store));
    return NULL;
}

bool param_text(struct rpc_call *call, size_t index, const char *name, const char **out)
{
    if (!call->params[index])
        return true;
    *out = json_string_value(call->params[index]);
    return *out || FAIL(&call->error, "\"%s\" must be a string", name);
}

bool param_number(struct rpc_call *call, size_t index, const char *name, int64_t least,
                  int64_t most, int64_t *out)
{
    if (!call->params[index])
        return true;
    *out = json_integer_value(call->params[index]);
    if (json_is_integer(call->params[index]) && *out >= least && *out <= most)
        return true;
    return FAIL(&call->error, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, name,
                least, most);
}

bool param_item(struct rpc_call *call, size_t index, struct item_list *out)
{
    const char *text = NULL;
    return param_text(call, index, "item", &text) &&
           (!text || item_list_add(out, text, NULL, call_context(call)->network, &call->error));
}
