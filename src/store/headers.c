#include "spv/store/headers.h"

#include "sql.h"

void store_load_chunk(struct store *store, uint32_t index, struct header_chunk *chunk)
{
    chunk->index = index;
    chunk->first = chunk->next = 0;
    struct rows rows =
        SQL_READ(store, "SELECT first, bytes FROM headers WHERE chunk = ?", sql_int(index));
    if (!rows_next(&rows))
        return;
    uint32_t first = take_u32(&rows);
    struct span bytes = take_blob(&rows);
    uint32_t offset = first % CHUNK_HEADERS;
    if (bytes.size > 0 && bytes.size <= (CHUNK_HEADERS - offset) * sizeof(struct header)) {
        memcpy(&chunk->headers[offset], bytes.data, bytes.size);
        chunk->first = first;
        chunk->next = first + (uint32_t)(bytes.size / HEADER_SIZE);
    }
    rows_close(&rows);
}

void store_save_chunk(struct store *store, const struct header_chunk *chunk)
{
    const struct header *headers = &chunk->headers[chunk->first % CHUNK_HEADERS];
    size_t count = chunk->next - chunk->first;
    uint32_t newest = 0;
    for (size_t i = 0; i < count; i++)
        newest = MAX_OF(newest, header_time(&headers[i]));
    SQL_WRITE(store, "REPLACE INTO headers VALUES (?, ?, ?, ?)", sql_int(chunk->index),
              sql_int(chunk->first), sql_int(newest),
              sql_blob(span_of(headers, count * HEADER_SIZE)));
}

void store_drop_chunks_after(struct store *store, uint32_t index)
{
    SQL_WRITE(store, "DELETE FROM headers WHERE chunk > ?", sql_int(index));
}

uint32_t store_chunk_reaching(struct store *store, uint32_t index, int64_t time)
{
    return (uint32_t)SQL_NUMBER(store,
                                "SELECT min(chunk) FROM headers INDEXED BY headers_by_time"
                                " WHERE newest >= ? AND chunk >= ?",
                                sql_int(time), sql_int(index));
}

uint32_t store_load_stretch(struct store *store, uint32_t first)
{
    int64_t next = SQL_NUMBER(store, "SELECT next FROM stretches WHERE first = ?", sql_int(first));
    return next < 0 ? first : (uint32_t)next;
}

void store_save_stretch(struct store *store, uint32_t first, uint32_t next)
{
    SQL_WRITE(store, "REPLACE INTO stretches VALUES (?, ?)", sql_int(first), sql_int(next));
}
