#include "client.h"

#include "locate.h"
#include "spv/api/http_request.h"
#include "spv/api/jsonrpc.h"
#include "spv/api/paths.h"
#include "spv/base/show.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct exchange {
    struct invocation *call;
    const char *target;
    const struct span *body; /* NULL for a GET */
    bool (*on_event)(struct invocation *, const char *json);
    int64_t events_left;

    CURL *easy;
    pid_t daemon;
    struct buf received;
};

/* Uses up the stream's whole lines, and says whether more are wanted. Only the last `fresh` bytes
 * can hold a line end. */
static bool take_events(struct exchange *exchange, size_t fresh)
{
    char *line = (char *)exchange->received.data, *limit = line + exchange->received.size;
    for (char *end = limit - fresh; (end = memchr(end, '\n', (size_t)(limit - end)));
         line = ++end) {
        *end = '\0';
        if (strncmp(line, "data: ", strlen("data: ")) == 0 &&
            (!exchange->on_event(exchange->call, line + strlen("data: ")) ||
             --exchange->events_left == 0))
            return false;
    }
    exchange->received.size = (size_t)(limit - line);
    memmove(exchange->received.data, line, exchange->received.size);
    return true;
}

static size_t on_received(const char *bytes, size_t size, size_t count, void *argument)
{
    struct exchange *exchange = argument;
    long status = 0;
    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    buf_put(&exchange->received, bytes, size * count);
    if (exchange->on_event && status == STATUS_OK && !take_events(exchange, size * count))
        return 0;
    return size * count;
}

static CURLcode perform(struct exchange *exchange, const char *socket_path, long *status)
{
    CURL *easy = exchange->easy = curl_easy_init();
    char *url = xformat("http://localhost%s", exchange->target);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, socket_path);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_received);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    if (exchange->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, exchange->body->data);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body->size);
        curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)exchange->call->timeout_seconds);
    }
    CURLcode result = curl_easy_perform(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, status);
    curl_easy_cleanup(easy);
    free(url);
    return result;
}

static bool exchange_run(struct exchange *exchange)
{
    struct error *error = &exchange->call->error;
    char *folder = locate_daemon(exchange->call, &exchange->daemon);
    if (!folder)
        return false;
    struct sockaddr_un address;
    int folder_fd = control_socket_address(folder, &address);
    free(folder);

    long status = 0;
    CURLcode result = perform(exchange, address.sun_path, &status);
    if (folder_fd >= 0)
        close(folder_fd);
    const struct buf *text = &exchange->received;
    if (status > STATUS_OK && text->size)
        return FAIL(error, "spvd refused the request: %.*s", (int)text->size - 1, text->data);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return FAIL(error, "spvd did not answer within %" PRId64 " s, and may still do as asked",
                    exchange->call->timeout_seconds);
    if (result != CURLE_OK || exchange->on_event)
        return FAIL(error, "spvd closed the connection: it has stopped, or has too many clients");
    return true;
}

/* Finds the result without parsing it, since a long one is mostly printed as it is. */
static enum outcome read_answer(struct answer *answer, struct error *error)
{
    static const char lead[] = "{\"jsonrpc\":\"2.0\",\"id\":null,\"result\":", tail[] = "}\n";
    const struct span reply = buf_span(&answer->reply);
    if (reply.size > strlen(lead) + strlen(tail) && memcmp(reply.data, lead, strlen(lead)) == 0) {
        answer->result =
            span_of(reply.data + strlen(lead), reply.size - strlen(lead) - strlen(tail));
        return EXIT_DONE;
    }
    json_t *parsed = json_loadb((const char *)reply.data, reply.size, 0, NULL);
    const char *message = "spvd's answer makes no sense";
    int code = RPC_FAILED;
    json_unpack(parsed, "{s{si ss}}", "error", "code", &code, "message", &message);
    error_set(error, "%s", message);
    json_decref(parsed);
    return code == RPC_INVALID_PARAMS ? EXIT_BAD_INPUT : EXIT_FAILED;
}

static enum outcome post(struct invocation *call, const char *target, struct span body,
                         struct answer *answer)
{
    struct exchange exchange = {.call = call, .target = target, .body = &body};
    bool answered = exchange_run(&exchange);
    *answer = (struct answer){.reply = exchange.received, .daemon = exchange.daemon};
    return answered ? read_answer(answer, &call->error) : EXIT_FAILED;
}

enum outcome client_call(struct invocation *call, const char *method, json_t *params,
                         struct answer *answer)
{
    json_t *request =
        json_pack("{ss sn ss so}", "jsonrpc", "2.0", "id", "method", method, "params", params);
    struct buf body = {0};
    json_put(&body, request);
    enum outcome outcome = post(call, "/rpc", buf_span(&body), answer);
    buf_clear(&body);
    json_decref(request);
    return outcome;
}

enum outcome client_send_watch_file(struct invocation *call, json_t *params, struct span content,
                                    struct answer *answer)
{
    struct buf target = {0};
    text_put(&target, "/watch-file?");
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        char *value = curl_easy_escape(NULL, json_string_value(json_object_iter_value(at)), 0);
        text_put(&target, "%s=%s&", json_object_iter_key(at), value);
        curl_free(value);
    }
    target.data[target.size - 1] = '\0';
    enum outcome outcome = post(call, (const char *)target.data, content, answer);
    buf_clear(&target);
    json_decref(params);
    return outcome;
}

enum outcome client_stream(struct invocation *call, int64_t after, int64_t last,
                           bool (*on_event)(struct invocation *call, const char *json))
{
    char *target = xformat("/events?after=%" PRId64, after);
    struct exchange exchange = {
        .call = call, .target = target, .on_event = on_event, .events_left = last - after};
    exchange_run(&exchange);
    buf_clear(&exchange.received);
    free(target);
    return exchange.events_left ? EXIT_FAILED : EXIT_DONE;
}

void answer_clear(struct answer *answer)
{
    buf_clear(&answer->reply);
}

json_t *answer_value(const struct answer *answer)
{
    return json_loadb((const char *)answer->result.data, answer->result.size, 0, NULL);
}
