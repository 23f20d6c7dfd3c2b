#include "writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* The two threads share nothing but a socket pair: jobs go one way and results the other. */
struct writer {
    pthread_t thread;
    int channel;
    struct event *results;
    size_t unwritten;
    writer_report *report;
    void *argument;
};

struct thread_ends {
    int channel, fd;
};

/* A pipe takes up to PIPE_BUF bytes whole or not at all, so a crash tears no line that fits. */
static size_t whole_lines(const uint8_t *text, size_t size)
{
    const uint8_t *end = size > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;
    if (!end && size > PIPE_BUF)
        end = memchr(text, '\n', size);
    return end ? (size_t)(end - text) + 1 : size;
}

static ssize_t write_some(int fd, const uint8_t *text, size_t size)
{
    for (;;) {
        ssize_t written = write(fd, text, size);
        if (written >= 0)
            return written;
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return -errno;
    }
}

static void write_job(struct thread_ends ends, struct span lines)
{
    while (lines.size) {
        ssize_t result = write_some(ends.fd, lines.data, whole_lines(lines.data, lines.size));
        if (send(ends.channel, &result, sizeof result, MSG_NOSIGNAL) < 0 || result < 0)
            return;
        lines.data += result;
        lines.size -= (size_t)result;
    }
}

static void *run_thread(void *argument)
{
    struct thread_ends *ends = argument;
    struct buf lines;
    while (recv(ends->channel, &lines, sizeof lines, 0) == sizeof lines) {
        write_job(*ends, buf_span(&lines));
        buf_clear(&lines);
    }
    close(ends->channel);
    free(ends);
    return NULL;
}

static void on_results(evutil_socket_t channel, short what, void *argument)
{
    (void)what;
    struct writer *writer = argument;
    ssize_t result;
    while (recv(channel, &result, sizeof result, MSG_DONTWAIT) == sizeof result) {
        writer->unwritten = result < 0 ? 0 : writer->unwritten - (size_t)result;
        writer->report(writer->argument, result);
    }
}

struct writer *writer_create(struct event_base *loop, int fd, writer_report *report, void *argument,
                             struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        error_set(error, "cannot make a socket pair: %s", strerror(errno));
        return NULL;
    }
    pthread_t thread;
    struct thread_ends *ends = xmemdup(&(struct thread_ends){pair[1], fd}, sizeof *ends);
    if (!thread_start(&thread, run_thread, ends)) {
        error_set(error, "cannot start a thread");
        close(pair[0]);
        close(pair[1]);
        free(ends);
        return NULL;
    }
    struct writer *writer = xmalloc(sizeof *writer);
    *writer = (struct writer){
        .thread = thread,
        .channel = pair[0],
        .results = event_new(loop, pair[0], EV_READ | EV_PERSIST, on_results, writer),
        .report = report,
        .argument = argument,
    };
    event_add(writer->results, NULL);
    return writer;
}

void writer_destroy(struct writer *writer)
{
    event_free(writer->results);
    close(writer->channel);
    if (writer->unwritten)
        pthread_detach(writer->thread);
    else
        pthread_join(writer->thread, NULL);
    free(writer);
}

void writer_start(struct writer *writer, struct buf *lines)
{
    if (send(writer->channel, lines, sizeof *lines, MSG_NOSIGNAL) < 0) {
        ssize_t result = -errno;
        buf_clear(lines);
        writer->report(writer->argument, result);
        return;
    }
    writer->unwritten = lines->size;
    *lines = (struct buf){0};
}
