#include "spv/api/jsonrpc.h"
#include "spv/base/show.h"
#include "unit/unit.h"

#include <stdlib.h>

static bool pair(struct rpc_call *call)
{
    ++*(int *)call->context;
    return rpc_return(call, json_pack("[O O?]", call->params[0], call->params[1]));
}

static bool fail_midway(struct rpc_call *call)
{
    text_put(call->result, "[1,");
    call->code = RPC_FAILED;
    return FAIL(&call->error, "cut \xe5");
}

static bool huge(struct rpc_call *call)
{
    ++*(int *)call->context;
    memset(buf_extend(call->result, MAX_BATCH_REPLY_BYTES), ' ', MAX_BATCH_REPLY_BYTES);
    return rpc_return(call, json_true());
}

static const struct rpc_method METHODS[] = {
    {"pair", pair, {"a", "b"}, 1}, {"fail", fail_midway, {0}, 0}, {"huge", huge, {0}, 0}, {0}};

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
    rpc_serve(METHODS, &runs, span_of_text(text), &reply);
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
    {"[" CALL("'id':1,'method':'huge'") "," CALL("'id':2,'method':'huge'") "]",
     "[[1,true],[2,-32000]]", 1},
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

START_TEST(bad_json_is_not_quoted)
{
    struct buf reply = {0};
    rpc_serve(METHODS, NULL, span_of_text("[abandon ability]"), &reply);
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
    tcase_add_test(rpc, bad_json_is_not_quoted);
}
