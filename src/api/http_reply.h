#pragma once

#include "spv/api/http_request.h"
#include "spv/base/alloc.h"

struct http_reply {
    enum http_status status;
    const char *type;
    const char *header; /* one more, without its line end, or NULL */
    struct buf body;    /* the server takes it */
    bool streams;       /* the body goes on for ever, through the handler's `feed` */
    int64_t cursor;     /* for `feed` */
};

/* A reply of one line of plain text. */
PRINTF_LIKE(3, 4)
void http_reply_text(struct http_reply *reply, enum http_status status, const char *format, ...);
/* The status line and headers, which the caller clears. */
struct buf http_reply_head(const struct http_reply *reply, bool closes);
