#pragma once

#include "spv/api/flow.h"
#include "spv/api/http_request.h"
#include "spv/base/alloc.h"

struct http_reply;

/* The source of a body that is long, or slow to come. */
struct http_stream {
    /* Appends to the reply's body. Until SLICE_BYTES have gathered it may change the rest too. */
    enum flow (*next)(void *state, struct http_reply *reply);
    void (*end)(void *state);
    void *state;
};

struct http_reply {
    enum http_status status;
    const char *type;
    struct buf headers; /* further lines, with their ends */
    struct buf body;
    struct http_stream stream;
    bool endless; /* each part of the stream is sent at once, and only hanging up ends it */
};

enum http_framing { FRAMED_BY_LENGTH, FRAMED_IN_CHUNKS, FRAMED_BY_CLOSING };

void http_reply_clear(struct http_reply *reply);
/* Makes the body one line of plain text. */
PRINTF_LIKE(3, 4)
void http_reply_text(struct http_reply *reply, enum http_status status, const char *format, ...);
/* The status line and headers, which the caller clears. */
struct buf http_reply_head(const struct http_reply *reply, enum http_framing framing, bool closes);
