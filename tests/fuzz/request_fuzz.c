/* Any bytes, as an HTTP request and as a JSON-RPC body: the reply is nothing, or valid JSON. */
#include "fuzz/fuzz.h"
#include "spv/api/commands.h"
#include "spv/api/http_request.h"
#include "spv/api/jsonrpc.h"

#include <event2/buffer.h>

enum { BODY_LIMIT = 1000 };

static enum flow echo_params(struct rpc_call *call)
{
    const struct command *command = command_named(call->method);
    if (!command)
        return RPC_FAIL(call, RPC_METHOD_NOT_FOUND, "%s", call->method);
    return rpc_return(call, params_bind(command, call->given, &call->error));
}

static void check_rpc(struct span body)
{
    struct buf reply = {0};
    struct rpc_exchange *exchange = rpc_open(body, echo_params, NULL);
    enum flow flow = FLOW_MORE;
    while (flow == FLOW_MORE)
        flow = rpc_step(exchange, &reply);
    require(flow == FLOW_DONE);
    rpc_close(exchange);
    json_t *parsed = reply.size ? json_loadb((char *)reply.data, reply.size, 0, NULL) : NULL;
    require(parsed || !reply.size);
    json_decref(parsed);
    buf_clear(&reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct evbuffer *input = evbuffer_new();
    evbuffer_add(input, data, size);
    struct http_request request = {0};
    if (http_read_head(&request, input) == STATUS_OK &&
        http_read_body(&request, input, BODY_LIMIT) == STATUS_OK)
        check_rpc(buf_span(&request.body));
    require(request.body.size <= BODY_LIMIT);
    json_decref(http_query(&request));
    http_request_clear(&request);
    evbuffer_free(input);
    check_rpc(span_of(data, size));
    return 0;
}
