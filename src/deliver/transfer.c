#include "transfer.h"

#include <stdlib.h>

struct transfer {
    struct event_base *loop;
    CURLM *multi;
    CURL *easy;
    struct event *timer;
    transfer_done *done;
    void *argument;
};

static void on_ready(evutil_socket_t fd, short what, void *argument)
{
    struct transfer *transfer = argument;
    int ready = (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
    int remaining;
    curl_multi_socket_action(transfer->multi, ready ? fd : CURL_SOCKET_TIMEOUT, ready, &remaining);

    const CURLMsg *message = curl_multi_info_read(transfer->multi, &remaining);
    if (message && message->msg == CURLMSG_DONE) {
        CURLcode result = message->data.result;
        transfer_cancel(transfer);
        transfer->done(transfer->argument, result);
    }
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *argument, void *watcher)
{
    (void)easy;
    struct transfer *transfer = argument;
    if (watcher)
        event_free(watcher);
    if (wanted == CURL_POLL_REMOVE)
        return 0;
    int what = (wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
    watcher = event_new(transfer->loop, fd, (short)(what | EV_PERSIST), on_ready, transfer);
    curl_multi_assign(transfer->multi, fd, watcher);
    return event_add(watcher, NULL);
}

static int set_timer(CURLM *multi, long ms, void *argument)
{
    (void)multi;
    struct transfer *transfer = argument;
    /* libcurl asks only once, and ignores a wake-up that the loop's coarser clock makes early. */
    if (ms < 0)
        evtimer_del(transfer->timer);
    else
        timer_set(transfer->timer, ms ? ms + 10 : 0);
    return 0;
}

struct transfer *transfer_create(struct event_base *loop, CURL *easy, transfer_done *done,
                                 void *argument)
{
    struct transfer *transfer = xmalloc(sizeof *transfer);
    *transfer = (struct transfer){
        .loop = loop,
        .multi = curl_multi_init(),
        .easy = easy,
        .timer = evtimer_new(loop, on_ready, transfer),
        .done = done,
        .argument = argument,
    };
    curl_multi_setopt(transfer->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfer->multi, CURLMOPT_SOCKETDATA, transfer);
    curl_multi_setopt(transfer->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(transfer->multi, CURLMOPT_TIMERDATA, transfer);
    return transfer;
}

void transfer_destroy(struct transfer *transfer)
{
    transfer_cancel(transfer);
    curl_multi_cleanup(transfer->multi);
    event_free(transfer->timer);
    free(transfer);
}

bool transfer_start(struct transfer *transfer)
{
    return curl_multi_add_handle(transfer->multi, transfer->easy) == CURLM_OK;
}

void transfer_cancel(struct transfer *transfer)
{
    curl_multi_remove_handle(transfer->multi, transfer->easy);
}
