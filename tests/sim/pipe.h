/* One direction of a connection: bytes that arrive in order, each part at its own time. */
#pragma once

#include "sim/run.h"

struct pipe_part {
    int64_t due;
    size_t end;
};

/* Zeroed is empty. */
struct pipe {
    struct buf bytes;
    size_t taken;
    ARRAY_OF(struct pipe_part) parts;
    size_t next_part;
    int64_t last_due;
};

void pipe_clear(struct pipe *pipe);
/* They arrive at `due`, or with the bytes before them if that is later. */
void pipe_write(struct pipe *pipe, struct span bytes, int64_t due);
/* When the next byte arrives, or NEVER. */
int64_t pipe_due(const struct pipe *pipe);
/* How many bytes have arrived by `now`. */
size_t pipe_ready(const struct pipe *pipe, int64_t now);
/* Moves that many bytes to the end of `out`. */
void pipe_read(struct pipe *pipe, size_t size, struct buf *out);
/* Removes that many bytes from the front. */
void buf_drop_front(struct buf *buf, size_t size);
