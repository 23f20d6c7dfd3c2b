#include "routes.h"

#include "methods.h"
#include "monitor.h"
#include "spv/base/show.h"
#include "spv/import/watch_file.h"
#include "spv/store/events.h"

#include <event2/http.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <strings.h>

/* The query as an object of strings. NULL if a name is repeated or something is not text. */
static json_t *query_params(const struct http_request *request)
{
    json_t *params = json_object();
    char *query = xstrdup(request->query ? request->query : ""), *rest = NULL;
    bool valid = true;
    for (char *pair = strtok_r(query, "&", &rest); pair && valid;
         pair = strtok_r(NULL, "&", &rest)) {
        const char *name = strsep(&pair, "=");
        size_t size = 0;
        char *value = evhttp_uridecode(pair ? pair : "", 1, &size);
        valid = value && strlen(value) == size && !json_object_get(params, name) &&
                json_object_set_new(params, name, json_string(value)) == 0;
        free(value);
    }
    free(query);
    if (valid)
        return params;
    json_decref(params);
    return NULL;
}

static void finish_json(struct http_reply *reply)
{
    reply->status = reply->body.size ? STATUS_OK : STATUS_NO_CONTENT;
    reply->type = "application/json";
    if (reply->body.size)
        buf_put_u8(&reply->body, '\n');
}

static void serve_rpc(const struct routes *routes, struct http_request *request,
                      struct http_reply *reply)
{
    struct method_context context = {
        .context = routes->context, .receivers = routes->receivers, .since = routes->config->since};
    rpc_serve(RPC_METHODS, &context, buf_span(&request->body), &reply->body);
    finish_json(reply);
}

static void serve_watch_file(const struct routes *routes, struct http_request *request,
                             struct http_reply *reply)
{
    json_t *params = query_params(request);
    if (!params) {
        http_reply_text(reply, STATUS_BAD_REQUEST, "the query repeats a name or is not UTF-8 text");
        return;
    }
    struct method_context context = {routes->context, routes->receivers, &request->body,
                                     routes->config->since};
    rpc_answer(&WATCH_FILE_METHOD, &context, params, NULL, &reply->body);
    finish_json(reply);
    json_decref(params);
}

/* The header wins, since a client that reconnects keeps its first URL. */
static bool read_cursor(const struct http_request *request, int64_t *cursor)
{
    json_t *params = query_params(request);
    const char *after = json_string_value(json_object_get(params, "after"));
    bool valid = params && json_object_size(params) == (after ? 1 : 0);
    if (request->last_event_id && request->last_event_id[0])
        after = request->last_event_id;
    valid = valid && (!after || text_to_number(after, INT64_MAX, cursor));
    json_decref(params);
    return valid;
}

static void serve_events(const struct routes *routes, struct http_request *request,
                         struct http_reply *reply)
{
    (void)routes;
    if (!read_cursor(request, &reply->cursor)) {
        http_reply_text(reply, STATUS_BAD_REQUEST,
                        "give an event's id as Last-Event-ID or ?after=");
        return;
    }
    reply->status = STATUS_OK;
    reply->type = "text/event-stream";
    reply->header = "X-Accel-Buffering: no";
    reply->streams = true;
}

static void feed_events(void *argument, int64_t *cursor, struct buf *out)
{
    struct store *store = ((const struct routes *)argument)->context->store;
    while (*cursor < store_last_event(store) && out->size < FEED_BYTES) {
        char *json = store_event(store, *cursor + 1);
        if (!json)
            return;
        text_put(out, "id: %" PRId64 "\ndata: %s\n\n", ++*cursor, json);
        free(json);
    }
}

static void serve_metrics(const struct routes *routes, struct http_request *request,
                          struct http_reply *reply)
{
    (void)request;
    reply->status = STATUS_OK;
    reply->type = "text/plain; version=0.0.4; charset=utf-8";
    monitor_put_metrics(routes->context, routes->receivers, &reply->body);
}

static void serve_health(const struct routes *routes, struct http_request *request,
                         struct http_reply *reply)
{
    (void)request;
    const char *trouble = monitor_trouble(routes->context, routes->receivers);
    http_reply_text(reply, trouble ? STATUS_UNAVAILABLE : STATUS_OK, "%s",
                    trouble ? trouble : "ok");
}

struct route {
    const char *path;
    void (*serve)(const struct routes *, struct http_request *, struct http_reply *);
    size_t body_limit; /* above zero for POST */
    bool open;         /* needs no token */
};

static const struct route *route_of(const struct http_request *request)
{
    static const struct route all[] = {
        {"/rpc", serve_rpc, MAX_RPC_BYTES, false},
        {"/watch-file", serve_watch_file, MAX_WATCH_FILE_BYTES, false},
        {"/events", serve_events, 0, false},
        {"/metrics", serve_metrics, 0, true},
        {"/healthz", serve_health, 0, true},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (strcmp(request->path, all[i].path) == 0)
            return &all[i];
    return NULL;
}

static bool bears_token(const struct http_request *request, const char *token)
{
    const char *given = request->authorization;
    if (!given || strncasecmp(given, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    given += strlen("Bearer ");
    given += strspn(given, " ");
    /* Digests have one length, so the time taken tells nothing of the token. */
    const struct hash found = sha256(span_of_text(given)), wanted = sha256(span_of_text(token));
    return CRYPTO_memcmp(&found, &wanted, sizeof found) == 0;
}

static bool method_fits(const struct route *route, const char *method)
{
    if (route->body_limit)
        return strcmp(method, "POST") == 0;
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
}

static bool admit(void *argument, const struct http_request *request, size_t *body_limit,
                  struct http_reply *reply)
{
    const struct routes *routes = argument;
    const struct route *route = route_of(request);
    if (!route) {
        http_reply_text(reply, STATUS_NOT_FOUND,
                        "the paths are /rpc, /watch-file, /events, /metrics and /healthz");
    } else if (!route->open && routes->token && !bears_token(request, routes->token)) {
        http_reply_text(reply, STATUS_UNAUTHORIZED,
                        "send Authorization: Bearer and the content of the token file");
        reply->header = "WWW-Authenticate: Bearer";
    } else if (!method_fits(route, request->method)) {
        http_reply_text(reply, STATUS_BAD_METHOD, "use %s", route->body_limit ? "POST" : "GET");
        reply->header = route->body_limit ? "Allow: POST" : "Allow: GET, HEAD";
    } else {
        *body_limit = route->body_limit;
        return true;
    }
    return false;
}

static void serve(void *routes, struct http_request *request, struct http_reply *reply)
{
    route_of(request)->serve(routes, request, reply);
}

struct http_handler routes_handler(struct routes *routes)
{
    return (struct http_handler){routes, admit, serve, feed_events};
}
