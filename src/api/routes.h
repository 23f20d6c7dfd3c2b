/* The API's paths, and who may use them. */
#pragma once

#include "http_server.h"
#include "spv/api/api.h"

enum { MAX_RPC_BYTES = 8 << 20, FEED_BYTES = 64 << 10 };

struct routes {
    const struct context *context;
    struct receivers *receivers;
    const struct api_config *config;
    const char *token; /* NULL on the Unix socket, which its file mode guards */
};

/* Borrows `routes`. */
struct http_handler routes_handler(struct routes *routes);
