/* The API's connections. libevent 2.1's own HTTP server reads a whole body before anyone can look
 * at the token, and cannot limit its clients, so this one stands on bufferevents. */
#pragma once

#include "http_reply.h"
#include "spv/deliver/context.h"

enum { MAX_CLIENTS = 256, CLIENT_TIMEOUT_SECONDS = 30 };

struct http_handler {
    void *argument;
    /* Sees the head. Gives the largest body to read, or false and a reply. */
    bool (*admit)(void *argument, const struct http_request *request, size_t *body_limit,
                  struct http_reply *reply);
    /* May free the body early. */
    void (*serve)(void *argument, struct http_request *request, struct http_reply *reply);
    /* Appends the next part of a stream, if there is one. Called only when the last has gone. */
    void (*feed)(void *argument, int64_t *cursor, struct buf *out);
};

struct http_server;

/* Takes a listening, non-blocking socket. */
struct http_server *http_server_create(const struct context *context, int fd,
                                       struct http_handler handler);
/* Takes NULL. */
void http_server_destroy(struct http_server *server);
/* Says that streams may have more to send. */
void http_server_feed(struct http_server *server);
bool http_server_is_writing(const struct http_server *server);
