/* JSON-RPC 2.0: envelopes and batches, answered a step at a time. */
#pragma once

#include "spv/api/flow.h"
#include "spv/base/bytes.h"
#include "spv/base/error.h"

#include <jansson.h>

enum {
    MAX_BATCH_CALLS = 1000,
    MAX_CONTAINERS = 100000, /* arrays and objects in a request */
};

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_FAILED = -32000,
    RPC_OUT_OF_SCOPE = -32001,
};

struct rpc_call {
    void *context;
    const char *method;
    json_t *given;      /* the parameters as they came: an array, an object or NULL */
    json_t *params;     /* the method's own reading of them; released with the call */
    struct buf *result; /* the steps append one JSON value between them */
    enum rpc_code code; /* of a failure; RPC_INVALID_PARAMS until it is changed */
    struct error error;

    /* A step may name another to follow it, and leave a state for `end` to free. */
    enum flow (*step)(struct rpc_call *call);
    void (*end)(void *state);
    void *state;
};

/* A request or a batch, and how far it is answered. */
struct rpc_exchange;

/* Only parses, so any thread may do it. Each call begins with the step `start`. */
struct rpc_exchange *rpc_open(struct span request, enum flow (*start)(struct rpc_call *),
                              void *context);
/* The same for one call with a null id. Takes `params`. */
struct rpc_exchange *rpc_open_call(const char *method, json_t *params,
                                   enum flow (*start)(struct rpc_call *), void *context);
/* Appends more of the reply, which is empty if there were only notifications. A failed call gets an
 * error response, unless an earlier step gave part of its result: that is FLOW_FAILED. */
enum flow rpc_step(struct rpc_exchange *exchange, struct buf *reply);
/* Takes NULL. */
void rpc_close(struct rpc_exchange *exchange);

/* Ends a call that was not made by an exchange. */
void rpc_call_clear(struct rpc_call *call);
/* Appends a value on one line. */
void json_put(struct buf *out, const json_t *value);
/* Makes `value` the result and releases it. FLOW_FAILED if it is NULL. */
enum flow rpc_return(struct rpc_call *call, json_t *value);
/* Sets the code and the message, and is FLOW_FAILED. */
#define RPC_FAIL(call, failure, ...) \
    ((call)->code = (failure), error_set(&(call)->error, __VA_ARGS__), FLOW_FAILED)
