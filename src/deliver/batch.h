/* A run of events as lines, for the outputs that take many at a time. */
#pragma once

#include "spv/deliver/event_text.h"
#include "spv/store/store.h"

struct batch {
    struct buf text;
    ARRAY_OF(size_t) ends; /* of each event in `text` */
};

/* About a pipe's fill of the events after `position`. Empty if the store has failed. */
struct batch batch_after(struct store *store, int64_t position, enum event_style style);
/* How many events lie wholly in the first `size` bytes. */
size_t batch_count_within(const struct batch *batch, size_t size);
void batch_clear(struct batch *batch);
