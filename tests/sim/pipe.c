#include "sim/pipe.h"

#include <stdlib.h>

void pipe_clear(struct pipe *pipe)
{
    buf_clear(&pipe->bytes);
    free(pipe->parts.at);
    *pipe = (struct pipe){0};
}

void pipe_write(struct pipe *pipe, struct span bytes, int64_t due)
{
    if (bytes.size == 0)
        return;
    buf_put(&pipe->bytes, bytes.data, bytes.size);
    pipe->last_due = MAX_OF(pipe->last_due, due);
    ARRAY_PUSH(&pipe->parts, (struct pipe_part){pipe->last_due, pipe->bytes.size});
}

int64_t pipe_due(const struct pipe *pipe)
{
    return pipe->next_part < pipe->parts.count ? pipe->parts.at[pipe->next_part].due : NEVER;
}

size_t pipe_ready(const struct pipe *pipe, int64_t now)
{
    size_t end = pipe->taken;
    for (size_t i = pipe->next_part; i < pipe->parts.count && pipe->parts.at[i].due <= now; i++)
        end = pipe->parts.at[i].end;
    return end - pipe->taken;
}

void pipe_read(struct pipe *pipe, size_t size, struct buf *out)
{
    buf_put(out, pipe->bytes.data + pipe->taken, size);
    pipe->taken += size;
    while (pipe->next_part < pipe->parts.count &&
           pipe->parts.at[pipe->next_part].end <= pipe->taken)
        pipe->next_part++;
    if (pipe->taken == pipe->bytes.size)
        pipe->taken = pipe->bytes.size = pipe->next_part = pipe->parts.count = 0;
}

void buf_drop_front(struct buf *buf, size_t size)
{
    buf->size -= size;
    if (size > 0)
        memmove(buf->data, buf->data + size, buf->size);
}
