/* Runs one libcurl transfer at a time on the loop, keeping its connection for the next. */
#pragma once

#include "spv/deliver/context.h"

#include <curl/curl.h>

struct transfer;

typedef void transfer_done(void *argument, CURLcode result);

/* Borrows `easy`. */
struct transfer *transfer_create(struct event_base *loop, CURL *easy, transfer_done *done,
                                 void *argument);
void transfer_destroy(struct transfer *transfer);
/* If it starts, it ends in `done`, which may destroy the transfer, unless it is cancelled. */
bool transfer_start(struct transfer *transfer);
void transfer_cancel(struct transfer *transfer);
