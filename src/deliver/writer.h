/* Writes to a descriptor on a thread of its own. The descriptor may be shared with a shell, so it
 * cannot be made non-blocking, and a write to it may hang for ever. */
#pragma once

#include "spv/deliver/context.h"

#include <sys/types.h>

struct writer;

/* Hears, on the loop, how many more bytes were written, or a negated errno, which ends the job. */
typedef void writer_report(void *argument, ssize_t result);

struct writer *writer_create(struct event_base *loop, int fd, writer_report *report, void *argument,
                             struct error *error);
/* Does not wait for a write that hangs. */
void writer_destroy(struct writer *writer);
/* Takes the bytes of `lines` and leaves it empty. One job at a time. */
void writer_start(struct writer *writer, struct buf *lines);
