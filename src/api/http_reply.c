#include "http_reply.h"

#include "spv/base/show.h"

#include <stdarg.h>
#include <stdio.h>

void http_reply_text(struct http_reply *reply, enum http_status status, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    reply->status = status;
    reply->type = "text/plain; charset=utf-8";
    text_put(&reply->body, "%s\n", text);
}

static const char *phrase_of(enum http_status status)
{
    switch (status) {
    case STATUS_OK:
        return "OK";
    case STATUS_NO_CONTENT:
        return "No Content";
    case STATUS_INCOMPLETE:
    case STATUS_BAD_REQUEST:
        break;
    case STATUS_UNAUTHORIZED:
        return "Unauthorized";
    case STATUS_NOT_FOUND:
        return "Not Found";
    case STATUS_BAD_METHOD:
        return "Method Not Allowed";
    case STATUS_BODY_TOO_LARGE:
        return "Content Too Large";
    case STATUS_HEAD_TOO_LARGE:
        return "Request Header Fields Too Large";
    case STATUS_UNAVAILABLE:
        return "Service Unavailable";
    }
    return "Bad Request";
}

struct buf http_reply_head(const struct http_reply *reply, bool closes)
{
    struct buf head = {0};
    text_put(&head, "HTTP/1.1 %d %s\r\nCache-Control: no-store\r\n", (int)reply->status,
             phrase_of(reply->status));
    if (reply->status != STATUS_NO_CONTENT)
        text_put(&head, "Content-Type: %s\r\nX-Content-Type-Options: nosniff\r\n", reply->type);
    if (reply->status != STATUS_NO_CONTENT && !reply->streams)
        text_put(&head, "Content-Length: %zu\r\n", reply->body.size);
    if (reply->header)
        text_put(&head, "%s\r\n", reply->header);
    text_put(&head, "%s\r\n", closes ? "Connection: close\r\n" : "");
    return head;
}
