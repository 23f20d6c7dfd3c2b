/* A listener and its clients, which share a small part of each turn of the loop. libevent 2.1's own
 * HTTP server reads a whole body before anyone can look at the token, and cannot limit its
 * clients, so this one stands on bufferevents. */
#pragma once

#include "http_client.h"
#include "spv/deliver/context.h"

enum { MAX_CLIENTS = 256 };

struct http_server;

/* Takes a listening, non-blocking socket. Borrows `limits`. */
struct http_server *http_server_create(const struct context *context, int fd,
                                       struct http_handler handler,
                                       const struct http_limits *limits);
/* These take NULL. */
void http_server_destroy(struct http_server *server);
/* Asks the streams that wait whether they have more. */
void http_server_wake(struct http_server *server);
/* Whether a reply is being made or sent. */
bool http_server_is_writing(const struct http_server *server);
