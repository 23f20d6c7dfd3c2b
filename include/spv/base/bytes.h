/* Borrowed bytes, a growing buffer, and a cursor for Bitcoin's little-endian encodings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that belong to someone else. */
struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_of(const void *data, size_t size)
{
    return (struct span){data, size};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint32_t load_u32(const uint8_t *p)
{
    return p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24;
}

static inline uint64_t load_u64(const uint8_t *p)
{
    return load_u32(p) | (uint64_t)load_u32(p + 4) << 32;
}

static inline void save_u32(uint8_t *p, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        p[i] = (uint8_t)(value >> 8 * i);
}

/* Zeroed is empty. buf_clear() frees the bytes; setting `size` to 0 keeps them for reuse. */
struct buf {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

static inline struct span buf_span(const struct buf *buf)
{
    return (struct span){buf->data, buf->size};
}

void buf_clear(struct buf *buf);
/* Appends `size` unset bytes and returns them. They stay in place until the next append. */
uint8_t *buf_extend(struct buf *buf, size_t size);
void buf_put(struct buf *buf, const void *data, size_t size);
void buf_put_u8(struct buf *buf, uint8_t value);
void buf_put_u32(struct buf *buf, uint32_t value);
void buf_put_u64(struct buf *buf, uint64_t value);
void buf_put_compact(struct buf *buf, uint64_t value);
/* A CompactSize length, then the bytes. */
void buf_put_sized(struct buf *buf, struct span bytes);

/* After a short or malformed read the cursor stays failed and yields zeroes and empty spans,
 * so a decoder checks once, at its end. */
struct reader {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct reader reader_of(struct span bytes)
{
    return (struct reader){bytes.data, bytes.size, false};
}

static inline void reader_fail(struct reader *r)
{
    r->failed = true;
    r->left = 0;
}

/* True if nothing failed and nothing is left over. */
static inline bool reader_finished(const struct reader *r)
{
    return !r->failed && r->left == 0;
}

static inline struct span read_span(struct reader *r, size_t size)
{
    if (size > r->left || size == 0) {
        if (size)
            reader_fail(r);
        return (struct span){r->next, 0};
    }
    struct span bytes = {r->next, size};
    r->next += size;
    r->left -= size;
    return bytes;
}

static inline uint8_t read_u8(struct reader *r)
{
    struct span bytes = read_span(r, 1);
    return bytes.size ? bytes.data[0] : 0;
}

static inline uint32_t read_u32(struct reader *r)
{
    struct span bytes = read_span(r, 4);
    return bytes.size ? load_u32(bytes.data) : 0;
}

static inline uint64_t read_u64(struct reader *r)
{
    struct span bytes = read_span(r, 8);
    return bytes.size ? load_u64(bytes.data) : 0;
}

void read_into(struct reader *r, void *out, size_t size);

/* A CompactSize. One that is longer than it need be fails. */
static inline uint64_t read_compact(struct reader *r)
{
    uint8_t first = read_u8(r);
    if (__builtin_expect(first < 0xfd, 1))
        return first;
    struct span bytes = read_span(r, first == 0xfd ? 2 : first == 0xfe ? 4 : 8);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint64_t)bytes.data[i] << 8 * i;
    if (value >= (first == 0xfd ? 0xfd : 1ULL << 4 * bytes.size) && !r->failed)
        return value;
    reader_fail(r);
    return 0;
}

/* A count of entries of at least `entry_size` bytes. Fails above `most`, or if they cannot fit. */
static inline size_t read_count(struct reader *r, size_t most, size_t entry_size)
{
    uint64_t count = read_compact(r);
    if (count > most || count > r->left / entry_size) {
        reader_fail(r);
        return 0;
    }
    return (size_t)count;
}

/* A CompactSize length, then that many bytes. */
static inline struct span read_sized(struct reader *r)
{
    return read_span(r, read_count(r, SIZE_MAX, 1));
}
