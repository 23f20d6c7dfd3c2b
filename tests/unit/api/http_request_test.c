#include "spv/api/http_request.h"
#include "spv/base/show.h"
#include "unit/unit.h"

#include <event2/buffer.h>

enum { BODY_LIMIT = 8 };

/* Offers the text `step` bytes at a time, and says how many were not used. */
static enum http_status read_all(struct http_request *request, struct span text, size_t step,
                                 size_t *unused)
{
    struct evbuffer *input = evbuffer_new();
    enum http_status status = STATUS_INCOMPLETE;
    bool has_head = false;
    struct reader rest = reader_of(text);
    while (rest.left && status == STATUS_INCOMPLETE) {
        struct span part = read_span(&rest, MIN_OF(step, rest.left));
        evbuffer_add(input, part.data, part.size);
        if (!has_head)
            has_head = (status = http_read_head(request, input)) == STATUS_OK;
        if (has_head)
            status = http_read_body(request, input, BODY_LIMIT);
    }
    *unused = rest.left + evbuffer_get_length(input);
    evbuffer_free(input);
    return status;
}

#define POST "POST /rpc HTTP/1.1\r\n"
#define CHUNKED POST "Transfer-Encoding: Chunked\r\n\r\n"

static const struct {
    const char *text;
    enum http_status status;
    const char *body;
} CASES[] = {
    {"\r\nGET / HTTP/1.0\n\nNEXT", STATUS_OK, ""},
    {POST "content-length:  8 \r\n\r\n12345678NEXT", STATUS_OK, "12345678"},
    {CHUNKED "3\r\n123\r\n5;x=y\r\n45678\r\n0\r\nTrailer: t\r\n\r\nNEXT", STATUS_OK, "12345678"},
    {POST "Content-Length: 2\r\n\r\n1", STATUS_INCOMPLETE, NULL},
    {POST "Content-Length: 9\r\n\r\n", STATUS_BODY_TOO_LARGE, NULL},
    {POST "Content-Length: 99999999999999999999999\r\n\r\n", STATUS_BODY_TOO_LARGE, NULL},
    {CHUNKED "5\r\n12345\r\n4\r\n", STATUS_BODY_TOO_LARGE, NULL},
    {CHUNKED "fffffffffffffffff\r\n", STATUS_BODY_TOO_LARGE, NULL},
    {CHUNKED "0x1\r\n", STATUS_BAD_REQUEST, NULL},
    {CHUNKED "-1\r\n", STATUS_BAD_REQUEST, NULL},
    {CHUNKED "1\r\n12\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "Content-Length: -1\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "Content-Length: 1\r\nContent-Length: 2\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "Transfer-Encoding: gzip\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "Content-Length : 1\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "A: b\rContent-Length: 1\r\n", STATUS_BAD_REQUEST, NULL},
    {POST "no colon\r\n", STATUS_BAD_REQUEST, NULL},
    {"GET /\r\n", STATUS_BAD_REQUEST, NULL},
    {"PRI * HTTP/2.0\r\n", STATUS_BAD_REQUEST, NULL},
};

START_TEST(a_request_reads_the_same_however_it_is_cut)
{
    const struct span text = span_of_text(CASES[_i].text);
    for (size_t step = 1; step <= text.size; step++) {
        struct http_request request = {0};
        size_t unused;
        ck_assert_int_eq(read_all(&request, text, step, &unused), CASES[_i].status);
        if (CASES[_i].body) {
            ck_assert(span_equal(buf_span(&request.body), span_of_text(CASES[_i].body)));
            ck_assert_uint_eq(unused, strlen("NEXT"));
        }
        http_request_clear(&request);
    }
}
END_TEST

START_TEST(the_head_gives_its_fields)
{
    const char *text = "GET http://host:1/events?after=3 HTTP/1.1\r\nAUTHORIZATION: Bearer t \r\n"
                       "Last-Event-Id:7\r\nConnection: TE, Close\r\nExpect: 100-continue\r\n\r\n";
    struct http_request request = {0};
    ck_assert_int_eq(read_all(&request, span_of_text(text), 1000, &(size_t){0}), STATUS_OK);
    ck_assert_str_eq(request.method, "GET");
    ck_assert_str_eq(request.path, "/events");
    ck_assert_str_eq(request.query, "after=3");
    ck_assert_str_eq(request.headers[HEADER_AUTHORIZATION], "Bearer t");
    ck_assert_str_eq(request.headers[HEADER_LAST_EVENT_ID], "7");
    ck_assert(request.closes && request.expects_continue);
    http_request_clear(&request);
}
END_TEST

static const char *const ENDLESS[][2] = {
    {"", "a"}, {"", "\r\n"}, {POST, "a: b\r\n"}, {CHUNKED, "0"}, {CHUNKED "0\r\n", "a: b\r\n"}};

START_TEST(lines_without_end_are_refused_early)
{
    struct buf text = {0};
    text_put(&text, "%s", ENDLESS[_i][0]);
    while (text.size < 4UL * MAX_HEAD_BYTES)
        text_put(&text, "%s", ENDLESS[_i][1]);
    struct http_request request = {0};
    ck_assert_int_eq(read_all(&request, buf_span(&text), 100, &(size_t){0}), STATUS_HEAD_TOO_LARGE);
    http_request_clear(&request);
    buf_clear(&text);
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *http = new_case(suite, "http request");
    tcase_add_loop_test(http, a_request_reads_the_same_however_it_is_cut, 0, COUNT_OF(CASES));
    tcase_add_test(http, the_head_gives_its_fields);
    tcase_add_loop_test(http, lines_without_end_are_refused_early, 0, COUNT_OF(ENDLESS));
}
