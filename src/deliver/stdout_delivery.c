#include "stdout_delivery.h"

#include "batch.h"
#include "spv/store/events.h"
#include "writer.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    struct delivery delivery;
    struct writer *writer;
    enum event_style style;
    bool terminal;
    int64_t floor; /* no earlier event lies unread in the pipe */

    struct batch batch;
    int64_t batch_base; /* the position before it */
    size_t written;     /* of the batch */
    size_t torn;        /* bytes written of the event after the position */
};

static size_t printed_size(const struct output *output, int64_t id)
{
    struct buf lines = {0};
    char *json = store_event(output->delivery.context->store, id);
    if (json)
        event_put(&lines, json, output->style);
    size_t size = lines.size;
    buf_clear(&lines);
    free(json);
    return size;
}

/* What a pipe still held when its reader left was never delivered. */
static bool take_back_unread(struct output *output)
{
    struct stat status;
    struct pollfd pipe_end = {.fd = STDOUT_FILENO};
    int held = 0;
    if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode) ||
        poll(&pipe_end, 1, 0) != 1 || ioctl(STDOUT_FILENO, FIONREAD, &held) != 0)
        return false;

    struct delivery *delivery = &output->delivery;
    const int64_t before = delivery->place.position;
    int64_t unread = held - (int64_t)output->torn;
    while (unread > 0 && delivery->place.position > output->floor)
        unread -= (int64_t)printed_size(output, delivery->place.position--);
    output->floor = delivery->place.position;
    delivery_save(delivery);
    return delivery->place.position < before;
}

static void fail(struct output *output, int cause)
{
    if (cause == EPIPE)
        take_back_unread(output);
    output->delivery.reader_gone = cause == EPIPE;
    batch_clear(&output->batch);
    delivery_save(&output->delivery);
    delivery_fail(&output->delivery, cause == EPIPE ? "its reader has gone" : strerror(cause));
}

static void on_written(void *argument, ssize_t result)
{
    struct output *output = argument;
    if (result < 0) {
        fail(output, (int)-result);
        return;
    }
    output->written += (size_t)result;
    const size_t whole = batch_count_within(&output->batch, output->written);
    output->torn = output->written - (whole ? output->batch.ends.at[whole - 1] : 0);
    delivery_advance(&output->delivery, output->batch_base + (int64_t)whole);
    if (whole == output->batch.ends.count) {
        batch_clear(&output->batch);
        delivery_save(&output->delivery);
        delivery_go_on(&output->delivery);
    }
}

static void send_batch(struct delivery *delivery)
{
    struct output *output = (struct output *)delivery;
    output->batch = batch_after(delivery->context->store, delivery->place.position, output->style);
    if (!output->batch.ends.count) {
        delivery_fail(delivery, "it cannot be read from the database");
        return;
    }
    /* After a full disk, the line that was cut off is finished rather than begun again. */
    struct buf *text = &output->batch.text;
    output->written = delivery->reader_gone ? 0 : output->torn;
    text->size -= output->written;
    memmove(text->data, text->data + output->written, text->size);
    output->batch_base = delivery->place.position;

    if (output->terminal)
        delivery->context->host.before_output(delivery->context->host.context);
    writer_start(output->writer, text);
}

static void settle(struct delivery *delivery)
{
    struct output *output = (struct output *)delivery;
    if (take_back_unread(output) && !delivery->busy)
        fail(output, EPIPE);
    delivery_save(delivery);
}

static void destroy(struct delivery *delivery)
{
    struct output *output = (struct output *)delivery;
    if (output->writer)
        writer_destroy(output->writer);
    batch_clear(&output->batch);
    free(output);
}

struct delivery *stdout_delivery_create(const struct context *context, enum output_format format,
                                        struct error *error)
{
    static const struct delivery_kind kind = {send_batch, settle, destroy};
    struct output *output = xcalloc(1, sizeof *output);
    delivery_init(&output->delivery, &kind, context, "stdout", "stdout", 0);
    output->floor = output->delivery.place.position;
    output->terminal = isatty(STDOUT_FILENO);
    output->style = event_style_for(format, output->terminal);
    output->writer = writer_create(context->loop, STDOUT_FILENO, on_written, output, error);
    if (output->writer)
        return &output->delivery;
    delivery_destroy(&output->delivery);
    return NULL;
}
