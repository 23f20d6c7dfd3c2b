#include "batch.h"

#include "spv/store/events.h"

#include <stdlib.h>

enum { BATCH_BYTES = 2 << 20 };

struct batch batch_after(struct store *store, int64_t position, enum event_style style)
{
    struct batch batch = {0};
    store_begin_reads(store);
    for (int64_t id = position + 1; batch.text.size < BATCH_BYTES; id++) {
        char *json = store_event(store, id);
        if (!json)
            break;
        event_put(&batch.text, json, style);
        ARRAY_PUSH(&batch.ends, batch.text.size);
        free(json);
    }
    store_end_reads(store);
    return batch;
}

size_t batch_count_within(const struct batch *batch, size_t size)
{
    size_t count = batch->ends.count;
    while (count > 0 && batch->ends.at[count - 1] > size)
        count--;
    return count;
}

void batch_clear(struct batch *batch)
{
    buf_clear(&batch->text);
    free(batch->ends.at);
    *batch = (struct batch){0};
}
