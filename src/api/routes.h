/* The API's paths, and who may use them. */
#pragma once

#include "http_server.h"
#include "spv/deliver/delivery.h"

enum { MAX_RPC_BYTES = 8 << 20 };

struct routes {
    const struct context *context;
    const struct deliveries *deliveries;
    const char *token; /* NULL on the Unix socket, which its file mode guards */
};

/* Borrows `routes`. */
struct http_handler routes_handler(struct routes *routes);
