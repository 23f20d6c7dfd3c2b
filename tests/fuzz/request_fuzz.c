/* Any bytes, as an HTTP request and as a JSON-RPC body: the reply is nothing, or valid JSON. */
#include "fuzz/fuzz.h"
#include "spv/api/http_request.h"
#include "spv/api/jsonrpc.h"

#include <event2/buffer.h>
#include <stdlib.h>

enum { BODY_LIMIT = 1000 };

static bool count_params(struct rpc_call *call)
{
    return rpc_return(call, json_integer((call->params[0] != NULL) + (call->params[1] != NULL)));
}

static void check_rpc(struct span body)
{
    static const struct rpc_method methods[] = {{"count", count_params, {"a", "b"}, 1}, {0}};
    struct buf reply = {0};
    rpc_serve(methods, NULL, body, &reply);
    json_t *parsed = reply.size ? json_loadb((char *)reply.data, reply.size, 0, NULL) : NULL;
    if (reply.size && !parsed)
        abort();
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
    if (request.body.size > BODY_LIMIT)
        abort();
    http_request_clear(&request);
    evbuffer_free(input);
    check_rpc(span_of(data, size));
    return 0;
}
