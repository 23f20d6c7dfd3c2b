#include "spv/api/commands.h"
#include "spv/api/jsonrpc.h"
#include "spv/base/show.h"
#include "unit/unit.h"

#include <stdlib.h>

static const struct param PAIR_PARAMS[] = {
    {"a", .type = PARAM_ORDER, .traits = REQUIRED}, {"b", .type = PARAM_ORDER}, {0}};
static const struct command PAIR = {.name = "pair", .params = PAIR_PARAMS};

static enum flow finish(struct rpc_call *call)
{
    text_put(call->result, "2]");
    return FLOW_DONE;
}

static enum flow fail_midway(struct rpc_call *call)
{
    text_put(call->result, "[1,");
    return RPC_FAIL(call, RPC_FAILED, "cut \xe5");
}

static enum flow start(struct rpc_call *call)
{
    if (strcmp(call->method, "slow") == 0 || strcmp(call->method, "broken") == 0) {
        text_put(call->result, "[1,");
        call->step = call->method[0] == 's' ? finish : fail_midway;
        return FLOW_MORE;
    }
    if (strcmp(call->method, "fail") == 0) {
        call->step = fail_midway;
        return FLOW_WAIT;
    }
    if (strcmp(call->method, "pair") != 0)
        return RPC_FAIL(call, RPC_METHOD_NOT_FOUND, "no such method");
    call->params = params_bind(&PAIR, call->given, &call->error);
    if (!call->params)
        return FLOW_FAILED;
    ++*(int *)call->context;
    return rpc_return(call, json_pack("[O O?]", json_object_get(call->params, "a"),
                                      json_object_get(call->params, "b")));
}

/* Each step gets an empty buffer, as if the last one's text had been sent. */
static enum flow serve(const char *request, int *runs, struct buf *reply)
{
    struct rpc_exchange *exchange = rpc_open(span_of_text(request), start, runs);
    enum flow flow = FLOW_MORE;
    while (flow == FLOW_MORE || flow == FLOW_WAIT) {
        struct buf part = {0};
        flow = rpc_step(exchange, &part);
        buf_put(reply, part.data, part.size);
        buf_clear(&part);
    }
    rpc_close(exchange);
    return flow;
}

/* A response as [id, result] or [id, code]. */
static json_t *gist_of(json_t *response)
{
    json_t *id, *result;
    const char *version, *message;
    if (json_unpack(response, "{ss so so!}", "jsonrpc", &version, "id", &id, "result", &result) !=
        0)
        ck_assert_int_eq(json_unpack(response, "{ss so s{so ss!}!}", "jsonrpc", &version, "id", &id,
                                     "error", "code", &result, "message", &message),
                         0);
    ck_assert_str_eq(version, "2.0");
    return json_pack("[OO]", id, result);
}

/* Both texts have ' for ". */
static void check(const char *request, const char *wanted, int wanted_runs)
{
    char *text = xstrdup(request);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    int runs = 0;
    struct buf reply = {0}, gists = {0};
    ck_assert_int_eq(serve(text, &runs, &reply), FLOW_DONE);
    json_t *parsed = reply.size ? json_loadb((char *)reply.data, reply.size, 0, NULL) : NULL;
    ck_assert(parsed || !reply.size);
    json_t *gist = json_is_object(parsed) ? gist_of(parsed) : json_array();
    for (size_t i = 0; i < json_array_size(parsed); i++)
        json_array_append_new(gist, gist_of(json_array_get(parsed, i)));
    if (parsed)
        json_put(&gists, gist);
    buf_put_u8(&gists, 0);
    for (char *quote = (char *)gists.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    ck_assert_str_eq((char *)gists.data, wanted);
    ck_assert_int_eq(runs, wanted_runs);
    json_decref(gist);
    json_decref(parsed);
    buf_clear(&gists);
    buf_clear(&reply);
    free(text);
}

#define CALL(members) "{'jsonrpc':'2.0'," members "}"
#define NOTIFICATION CALL("'method':'pair','params':[1]")

static const struct {
    const char *request, *gist;
    int runs;
} CASES[] = {
    {CALL("'id':1,'method':'pair','params':[4,5]"), "[1,[4,5]]", 1},
    {CALL("'id':'x','method':'pair','params':{'b':5,'a':4}"), "['x',[4,5]]", 1},
    {CALL("'id':null,'method':'pair','params':[4,null]"), "[null,[4,null]]", 1},
    {CALL("'id':1.5,'method':'pair','params':[4]"), "[1.5,[4,null]]", 1},
    {NOTIFICATION, "", 1},
    {CALL("'method':'absent'"), "", 0},
    {CALL("'id':1,'method':'absent'"), "[1,-32601]", 0},
    {CALL("'id':1,'method':'fail'"), "[1,-32000]", 0},
    {CALL("'id':1,'method':'pair'"), "[1,-32602]", 0},
    {CALL("'id':1,'method':'pair','params':[null,5]"), "[1,-32602]", 0},
    {CALL("'id':1,'method':'pair','params':[4,5,6]"), "[1,-32602]", 0},
    {CALL("'id':1,'method':'pair','params':{'a':4,'c':6}"), "[1,-32602]", 0},
    {CALL("'id':1,'method':'pair','params':4"), "[1,-32600]", 0},
    {CALL("'id':1,'method':'pair','parms':[4]"), "[1,-32600]", 0},
    {CALL("'id':[],'method':'pair','params':[4]"), "[null,-32600]", 0},
    {CALL("'method':1"), "[null,-32600]", 0},
    {"{'id':1,'method':'pair','params':[4]}", "[1,-32600]", 0},
    {"7", "[null,-32600]", 0},
    {"[]", "[null,-32600]", 0},
    {"", "[null,-32700]", 0},
    {"[" NOTIFICATION ",", "[null,-32700]", 0},
    {NOTIFICATION "x", "[null,-32700]", 0},
    {CALL("'id':1,'method':'pair','params':{'a':4,'a':5}"), "[null,-32700]", 0},
    {"[" NOTIFICATION "," NOTIFICATION "]", "", 2},
    {"[" NOTIFICATION ",1," NOTIFICATION "," CALL("'id':2,'method':'pair','params':[4]") "]",
     "[[null,-32600],[2,[4,null]]]", 3},
    {"[" CALL("'method':'slow'") "," CALL("'id':1,'method':'slow'") "," CALL(
         "'id':2,'method':'fail'") "]",
     "[[1,[1,2]],[2,-32000]]", 0},
    {CALL("'method':'broken'"), "", 0},
};

START_TEST(requests_get_what_the_specification_says)
{
    check(CASES[_i].request, CASES[_i].gist, CASES[_i].runs);
}
END_TEST

START_TEST(a_batch_over_the_limit_runs_nothing)
{
    struct buf batch = {0};
    for (int i = 0; i < MAX_BATCH_CALLS + _i; i++)
        text_put(&batch, "%c" NOTIFICATION, i ? ',' : '[');
    buf_put(&batch, "]", 2);
    check((char *)batch.data, _i ? "[null,-32600]" : "", _i ? 0 : MAX_BATCH_CALLS);
    buf_clear(&batch);
}
END_TEST

START_TEST(only_brackets_outside_strings_count_towards_the_limit)
{
    struct buf request = {0};
    text_put(&request, "{'jsonrpc':'2.0','method':'pair','params':[%s", _i ? "'\\'" : "[");
    for (int i = 0; i < MAX_CONTAINERS; i++)
        text_put(&request, "{},");
    buf_put(&request, _i ? "1']}" : "1]]}", 5);
    check((char *)request.data, _i ? "" : "[null,-32600]", _i);
    buf_clear(&request);
}
END_TEST

START_TEST(a_result_that_breaks_off_is_not_closed)
{
    struct buf reply = {0};
    ck_assert_int_eq(serve("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"broken\"}", NULL, &reply),
                     FLOW_FAILED);
    buf_put_u8(&reply, 0);
    ck_assert_str_eq((char *)reply.data, "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":[1,");
    buf_clear(&reply);
}
END_TEST

START_TEST(bad_json_is_not_quoted)
{
    struct buf reply = {0};
    serve("[abandon ability]", NULL, &reply);
    buf_put_u8(&reply, 0);
    ck_assert(strstr((char *)reply.data, "line 1") && !strstr((char *)reply.data, "abandon"));
    buf_clear(&reply);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *rpc = new_case(suite, "jsonrpc");
    tcase_add_loop_test(rpc, requests_get_what_the_specification_says, 0, COUNT_OF(CASES));
    tcase_add_loop_test(rpc, a_batch_over_the_limit_runs_nothing, 0, 2);
    tcase_add_loop_test(rpc, only_brackets_outside_strings_count_towards_the_limit, 0, 2);
    tcase_add_test(rpc, a_result_that_breaks_off_is_not_closed);
    tcase_add_test(rpc, bad_json_is_not_quoted);
}
