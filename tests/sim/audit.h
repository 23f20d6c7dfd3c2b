/* The invariant, checked at every commit: each block that the engine calls scanned for an item has
 * an answer that covers the item, and each that it calls checked has a quorum of them.
 *
 * A whole block covers everything. A compact filter covers every script, and needs no second
 * answer below the last built-in filter header. A filtered block covers
 * an item if the node's bloom filter then held the item, its addresses within the gap, and each
 * coin that the events give it at that height. */
#pragma once

#include "sim/record.h"

/* The blocks from `first` up to each of the others have passed. */
struct audited {
    uint32_t first, unscanned, unchecked;
};

struct audit {
    struct record *record;
    block_list chain; /* the engine's */
    struct audited items[MAX_WATCHES];
    uint32_t gap_limit;
    size_t confirmations_read; /* of `record->confirmations` */
};

void audit_clear(struct audit *audit);
/* Call it when all is committed, and the record has read it. */
void audit_commit(struct audit *audit, struct engine *engine);
