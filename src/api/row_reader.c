#include "spv/api/row_reader.h"

static bool ends_row(struct row_reader *reader, uint8_t byte)
{
    const bool plain = !reader->quoted;
    reader->quoted ^= byte == '"' && !reader->escaped;
    reader->escaped = byte == '\\' && !reader->escaped;
    reader->depth += plain && byte == '{';
    return plain && byte == '}' && reader->depth && --reader->depth == 0;
}

void row_reader_feed(struct row_reader *reader, struct span text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!reader->depth)
            start = i;
        if (!ends_row(reader, text.data[i]))
            continue;
        buf_put(&reader->row, text.data + start, i + 1 - start);
        json_t *row = json_loadb((const char *)reader->row.data, reader->row.size, 0, NULL);
        reader->visit(reader->argument, row);
        json_decref(row);
        reader->row.size = 0;
    }
    if (reader->depth && text.size)
        buf_put(&reader->row, text.data + start, text.size - start);
}
