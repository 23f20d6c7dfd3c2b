/* Signed POSTs, one at a time, over a connection that is kept for the next. */
#pragma once

#include "spv/deliver/signature.h"
#include "spv/p2p/endpoint.h"

struct event_base;
struct webhook;

struct post {
    const char *url;
    const struct endpoint *proxy; /* SOCKS5; absent if the port is 0 */
    const struct secrets *secrets;
    const char *id, *body;
};

/* `failure` is NULL after a 2xx reply. It never holds the URL. */
typedef void webhook_done(void *argument, const char *failure);

bool webhook_url_check(const char *url, struct error *error);

struct webhook *webhook_create(struct event_base *loop, webhook_done *done, void *argument);
/* Takes NULL. */
void webhook_destroy(struct webhook *webhook);
/* Copies the post. If it starts, it ends in `done`, from the loop, unless it is cancelled. */
bool webhook_start(struct webhook *webhook, const struct post *post, struct error *error);
void webhook_cancel(struct webhook *webhook);
