/* The stream gives each event as it is stored, so a long log is printed without being parsed. */
#include "client.h"
#include "print.h"
#include "runs.h"

#include <stdio.h>

struct event_printer {
    enum event_style style;
    struct buf received, lines;
};

static bool take_events(void *argument, struct span bytes)
{
    struct event_printer *printer = argument;
    buf_put(&printer->received, bytes.data, bytes.size);
    char *line = (char *)printer->received.data, *limit = line + printer->received.size;
    for (char *end = limit - bytes.size; (end = memchr(end, '\n', (size_t)(limit - end)));
         line = ++end) {
        *end = '\0';
        if (strncmp(line, "data: ", strlen("data: ")) == 0)
            event_put(&printer->lines, line + strlen("data: "), printer->style);
    }
    printer->received.size = (size_t)(limit - line);
    memmove(printer->received.data, line, printer->received.size);

    const bool printed = !printer->lines.size || print_bytes(NULL, buf_span(&printer->lines));
    printer->lines.size = 0;
    return printed && fflush(stdout) == 0;
}

enum outcome run_events(struct invocation *call)
{
    struct event_printer printer = {.style = call->style};
    const bool follows = param_flag(call->params, "follow");
    const enum outcome outcome = client_get(
        call, follows ? "/events" : "/events?follow=false",
        &(struct request){.take = take_events, .argument = &printer, .is_endless = follows});
    buf_clear(&printer.received);
    buf_clear(&printer.lines);
    return outcome;
}
