#include "spv/base/bytes.h"

#include "spv/base/alloc.h"

#include <stdlib.h>

void buf_clear(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

uint8_t *buf_extend(struct buf *buf, size_t size)
{
    if (!buf->data || size > buf->capacity - buf->size) {
        buf->capacity = MAX_OF(buf->size + size, buf->size + buf->size / 2 + 64);
        buf->data = xreallocarray(buf->data, buf->capacity, 1);
    }
    buf->size += size;
    return buf->data + buf->size - size;
}

void buf_put(struct buf *buf, const void *data, size_t size)
{
    if (size)
        memcpy(buf_extend(buf, size), data, size);
}

void buf_put_u8(struct buf *buf, uint8_t value)
{
    *buf_extend(buf, 1) = value;
}

void buf_put_u32(struct buf *buf, uint32_t value)
{
    save_u32(buf_extend(buf, 4), value);
}

void buf_put_u64(struct buf *buf, uint64_t value)
{
    buf_put_u32(buf, (uint32_t)value);
    buf_put_u32(buf, (uint32_t)(value >> 32));
}

void buf_put_compact(struct buf *buf, uint64_t value)
{
    if (value < 0xfd) {
        buf_put_u8(buf, (uint8_t)value);
    } else if (value <= UINT16_MAX) {
        buf_put(buf, (uint8_t[]){0xfd, (uint8_t)value, (uint8_t)(value >> 8)}, 3);
    } else if (value <= UINT32_MAX) {
        buf_put_u8(buf, 0xfe);
        buf_put_u32(buf, (uint32_t)value);
    } else {
        buf_put_u8(buf, 0xff);
        buf_put_u64(buf, value);
    }
}

void buf_put_sized(struct buf *buf, struct span bytes)
{
    buf_put_compact(buf, bytes.size);
    buf_put(buf, bytes.data, bytes.size);
}

void read_into(struct reader *r, void *out, size_t size)
{
    struct span bytes = read_span(r, size);
    if (bytes.size)
        memcpy(out, bytes.data, size);
    else
        memset(out, 0, size);
}
