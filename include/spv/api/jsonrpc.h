/* JSON-RPC 2.0: envelopes, batches and parameters. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"

#include <jansson.h>

enum {
    MAX_PARAMS = 4,
    MAX_BATCH_CALLS = 1000,
    MAX_BATCH_REPLY_BYTES = 64 << 20,
    MAX_CONTAINERS = 100000, /* arrays and objects in a request */
};

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_FAILED = -32000,
};

struct rpc_call {
    void *context;
    json_t *params[MAX_PARAMS]; /* in the method's order; NULL if absent or null */
    bool positional;
    struct buf *result; /* the method appends one JSON value */
    enum rpc_code code; /* of a failure; RPC_INVALID_PARAMS until it is changed */
    struct error error;
};

struct rpc_method {
    const char *name;
    bool (*run)(struct rpc_call *call);
    const char *params[MAX_PARAMS];
    size_t required; /* the first so many */
};

/* Appends the reply to a request or a batch, or nothing if it held only notifications.
 * `methods` ends with one that has no name. */
void rpc_serve(const struct rpc_method *methods, void *context, struct span request,
               struct buf *reply);
/* Appends the reply to one call. `params` and `id` may be NULL. */
void rpc_answer(const struct rpc_method *method, void *context, json_t *params, const json_t *id,
                struct buf *reply);

/* Appends a value on one line. */
void json_put(struct buf *out, const json_t *value);
/* Makes `value` the result and releases it. False, as RPC_FAILED, if it is NULL. */
bool rpc_return(struct rpc_call *call, json_t *value);
