#include "http_server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum { LINGER_MS = 2000, ACCEPT_PAUSE_MS = 1000, WRITE_BYTES = 256 << 10 };

enum client_state { READING_HEAD, READING_BODY, REPLYING, STREAMING, LINGERING };

struct client {
    struct http_server *server;
    struct bufferevent *link;
    struct event *deadline; /* not put off by traffic, unlike the link's own timeouts */
    enum client_state state;
    struct http_request request;
    size_t body_limit;
    bool closes;
    int64_t cursor;
    LIST_ENTRY(client) siblings;
};

struct http_server {
    const struct context *context;
    struct http_handler handler;
    struct evconnlistener *listener;
    struct event *resume;
    LIST_HEAD(, client) clients;
    size_t client_count;
};

static void release_bytes(const void *data, size_t size, void *memory)
{
    (void)data, (void)size;
    free(memory);
}

/* Takes the bytes. */
static void queue(struct client *client, struct buf bytes)
{
    if (!bytes.size || evbuffer_add_reference(bufferevent_get_output(client->link), bytes.data,
                                              bytes.size, release_bytes, bytes.data) != 0)
        buf_clear(&bytes);
}

static bool is_writing(const struct client *client)
{
    return evbuffer_get_length(bufferevent_get_output(client->link)) > 0;
}

static void drop(struct client *client)
{
    LIST_REMOVE(client, siblings);
    client->server->client_count--;
    bufferevent_free(client->link);
    event_free(client->deadline);
    http_request_clear(&client->request);
    free(client);
}

static void enter(struct client *client, enum client_state state)
{
    /* A long command leaves the loop's idea of the time behind. */
    event_base_update_cache_time(client->server->context->loop);
    client->state = state;
    if (state == READING_HEAD || state == LINGERING)
        timer_set(client->deadline,
                  state == LINGERING ? LINGER_MS : CLIENT_TIMEOUT_SECONDS * 1000L);
    else
        evtimer_del(client->deadline);

    /* A stream may be quiet, or its reader slow, for any time: it holds one batch at most. */
    const struct timeval patience = {CLIENT_TIMEOUT_SECONDS, 0};
    const struct timeval *timeout = state == STREAMING ? NULL : &patience;
    bufferevent_set_timeouts(client->link, timeout, timeout);
    if (state == REPLYING)
        bufferevent_disable(client->link, EV_READ);
    else
        bufferevent_enable(client->link, EV_READ);
}

static void send_reply(struct client *client, struct http_reply *reply, bool closes)
{
    const char *method = client->request.method;
    const bool head_only = method && strcmp(method, "HEAD") == 0;
    client->closes = closes || reply->streams;
    client->cursor = reply->cursor;
    enter(client, reply->streams && !head_only ? STREAMING : REPLYING);
    queue(client, http_reply_head(reply, client->closes));
    if (head_only)
        buf_clear(&reply->body);
    queue(client, reply->body);
    http_request_clear(&client->request);
}

static void refuse(struct client *client, enum http_status status)
{
    struct http_reply reply = {0};
    if (status == STATUS_BAD_REQUEST)
        http_reply_text(&reply, status, "this is not a well-formed HTTP/1.1 request");
    else if (status == STATUS_BODY_TOO_LARGE)
        http_reply_text(&reply, status, "the body is over the limit of %zu bytes",
                        client->body_limit);
    else
        http_reply_text(&reply, status, "the headers are over the limit of %d bytes",
                        MAX_HEAD_BYTES);
    send_reply(client, &reply, true);
}

static void read_body(struct client *client, bool invite)
{
    const struct http_handler *handler = &client->server->handler;
    enum http_status status =
        http_read_body(&client->request, bufferevent_get_input(client->link), client->body_limit);
    if (status == STATUS_OK) {
        struct http_reply reply = {0};
        handler->serve(handler->argument, &client->request, &reply);
        send_reply(client, &reply, client->request.closes);
    } else if (status != STATUS_INCOMPLETE) {
        refuse(client, status);
    } else if (invite) {
        evbuffer_add_printf(bufferevent_get_output(client->link), "HTTP/1.1 100 Continue\r\n\r\n");
    }
}

static void read_head(struct client *client)
{
    const struct http_handler *handler = &client->server->handler;
    enum http_status status = http_read_head(&client->request, bufferevent_get_input(client->link));
    if (status == STATUS_INCOMPLETE)
        return;
    struct http_reply reply = {0};
    if (status != STATUS_OK) {
        refuse(client, status);
    } else if (handler->admit(handler->argument, &client->request, &client->body_limit, &reply)) {
        enter(client, READING_BODY);
        read_body(client, client->request.expects_continue);
    } else {
        send_reply(client, &reply, true);
    }
}

static void on_readable(struct bufferevent *link, void *argument)
{
    struct client *client = argument;
    if (client->state == READING_HEAD)
        read_head(client);
    else if (client->state == READING_BODY)
        read_body(client, false);
    else
        evbuffer_drain(bufferevent_get_input(link), SIZE_MAX);
}

static void feed(struct client *client)
{
    const struct http_handler *handler = &client->server->handler;
    struct buf part = {0};
    handler->feed(handler->argument, &client->cursor, &part);
    queue(client, part);
}

static void on_written(struct bufferevent *link, void *argument)
{
    struct client *client = argument;
    if (client->state == STREAMING) {
        feed(client);
    } else if (client->state == REPLYING && client->closes) {
        /* Closing with input unread would reset the connection, and could lose the reply. */
        shutdown(bufferevent_getfd(link), SHUT_WR);
        enter(client, LINGERING);
    } else if (client->state == REPLYING) {
        enter(client, READING_HEAD);
        read_head(client);
    }
}

static void on_ended(struct bufferevent *link, short what, void *client)
{
    (void)link, (void)what;
    drop(client);
}

static void on_deadline(evutil_socket_t fd, short what, void *client)
{
    (void)fd, (void)what;
    drop(client);
}

static void turn_away(int fd)
{
    struct http_reply reply = {.header = "Retry-After: 1"};
    http_reply_text(&reply, STATUS_UNAVAILABLE, "too many clients: the limit is %d", MAX_CLIENTS);
    struct buf bytes = http_reply_head(&reply, true);
    buf_put(&bytes, reply.body.data, reply.body.size);
    send(fd, bytes.data, bytes.size, MSG_NOSIGNAL);
    close(fd);
    buf_clear(&bytes);
    buf_clear(&reply.body);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *from,
                        int from_size, void *argument)
{
    (void)from, (void)from_size;
    struct http_server *server = argument;
    if (server->client_count == MAX_CLIENTS) {
        turn_away(fd);
        return;
    }
    struct event_base *loop = evconnlistener_get_base(listener);
    struct client *client = xcalloc(1, sizeof *client);
    client->server = server;
    client->link = bufferevent_socket_new(loop, fd, BEV_OPT_CLOSE_ON_FREE);
    client->deadline = evtimer_new(loop, on_deadline, client);
    bufferevent_setcb(client->link, on_readable, on_written, on_ended, client);
    bufferevent_set_max_single_write(client->link, WRITE_BYTES);
    LIST_INSERT_HEAD(&server->clients, client, siblings);
    server->client_count++;
    enter(client, READING_HEAD);
}

/* With no descriptor to spare, the waiting connection would wake the loop without end. */
static void on_accept_failed(struct evconnlistener *listener, void *argument)
{
    struct http_server *server = argument;
    context_log(server->context, LEVEL_WARNING, "cannot accept a client: %s", strerror(errno));
    evconnlistener_disable(listener);
    timer_set(server->resume, ACCEPT_PAUSE_MS);
}

static void on_resume(evutil_socket_t fd, short what, void *listener)
{
    (void)fd, (void)what;
    evconnlistener_enable(listener);
}

struct http_server *http_server_create(const struct context *context, int fd,
                                       struct http_handler handler)
{
    struct http_server *server = xcalloc(1, sizeof *server);
    server->context = context;
    server->handler = handler;
    server->listener = evconnlistener_new(context->loop, on_accepted, server,
                                          LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    server->resume = evtimer_new(context->loop, on_resume, server->listener);
    evconnlistener_set_error_cb(server->listener, on_accept_failed);
    return server;
}

void http_server_destroy(struct http_server *server)
{
    if (!server)
        return;
    for (struct client *client = LIST_FIRST(&server->clients), *next; client; client = next) {
        next = LIST_NEXT(client, siblings);
        drop(client);
    }
    evconnlistener_free(server->listener);
    event_free(server->resume);
    free(server);
}

void http_server_feed(struct http_server *server)
{
    for (struct client *at = LIST_FIRST(&server->clients); at; at = LIST_NEXT(at, siblings))
        if (at->state == STREAMING && !is_writing(at))
            feed(at);
}

bool http_server_is_writing(const struct http_server *server)
{
    for (const struct client *at = LIST_FIRST(&server->clients); at; at = LIST_NEXT(at, siblings))
        if (is_writing(at))
            return true;
    return false;
}
