#include "spv/deliver/context.h"

#include "spv/base/hex.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void context_log(const struct context *context, enum log_level level, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    context->host.log(context->host.context, level, text);
}

struct engine *context_engine(const struct context *context)
{
    context->host.set_clock(context->host.context);
    context->host.schedule_step(context->host.context);
    return context->engine;
}

int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
}

void timer_set(struct event *timer, int64_t ms)
{
    const struct timeval delay = {ms / 1000, ms % 1000 * 1000};
    evtimer_add(timer, &delay);
}

bool thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

char *random_hex(size_t size)
{
    uint8_t *bytes = xmalloc(size);
    if (getentropy(bytes, size) != 0)
        abort();
    char *hex = hex_string(span_of(bytes, size));
    free(bytes);
    return hex;
}
