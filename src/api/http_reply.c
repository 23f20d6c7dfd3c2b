#include "http_reply.h"

#include "spv/base/error.h"
#include "spv/base/show.h"

#include <stdarg.h>
#include <stdio.h>

/* On every reply, so that no path can forget them. */
static const char SAFETY_HEADERS[] =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "X-Frame-Options: DENY\r\n";

void http_reply_clear(struct http_reply *reply)
{
    if (reply->stream.end)
        reply->stream.end(reply->stream.state);
    buf_clear(&reply->headers);
    buf_clear(&reply->body);
    *reply = (struct http_reply){0};
}

void http_reply_text(struct http_reply *reply, enum http_status status, const char *format, ...)
{
    struct error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    reply->status = status;
    reply->type = "text/plain; charset=utf-8";
    reply->body.size = reply->headers.size = 0;
    text_put_harmless(&reply->body, span_of_text(line.text));
    buf_put_u8(&reply->body, '\n');
}

static const char *phrase_of(enum http_status status)
{
    switch (status) {
    case STATUS_OK:
        return "OK";
    case STATUS_NO_CONTENT:
        return "No Content";
    case STATUS_SEE_OTHER:
        return "See Other";
    case STATUS_INCOMPLETE:
    case STATUS_BAD_REQUEST:
        break;
    case STATUS_UNAUTHORIZED:
        return "Unauthorized";
    case STATUS_FORBIDDEN:
        return "Forbidden";
    case STATUS_NOT_FOUND:
        return "Not Found";
    case STATUS_BAD_METHOD:
        return "Method Not Allowed";
    case STATUS_CONFLICT:
        return "Conflict";
    case STATUS_BODY_TOO_LARGE:
        return "Content Too Large";
    case STATUS_HEAD_TOO_LARGE:
        return "Request Header Fields Too Large";
    case STATUS_SERVER_ERROR:
        return "Internal Server Error";
    case STATUS_UNAVAILABLE:
        return "Service Unavailable";
    }
    return "Bad Request";
}

struct buf http_reply_head(const struct http_reply *reply, enum http_framing framing, bool closes)
{
    struct buf head = {0};
    text_put(&head, "HTTP/1.1 %d %s\r\n%s", (int)reply->status, phrase_of(reply->status),
             SAFETY_HEADERS);
    if (reply->status != STATUS_NO_CONTENT) {
        text_put(&head, "Content-Type: %s\r\n", reply->type);
        if (framing == FRAMED_BY_LENGTH)
            text_put(&head, "Content-Length: %zu\r\n", reply->body.size);
        else if (framing == FRAMED_IN_CHUNKS)
            text_put(&head, "Transfer-Encoding: chunked\r\n");
    }
    buf_put(&head, reply->headers.data, reply->headers.size);
    text_put(&head, "%s\r\n", closes ? "Connection: close\r\n" : "");
    return head;
}
