/* Long work is done in steps, so that the loop goes round between them. */
#pragma once

/* About how much of a long answer is made at a time, and held for a client that is slow to read. */
enum { SLICE_BYTES = 64 << 10 };

/* How a step ended. */
enum flow {
    FLOW_MORE,
    FLOW_WAIT, /* there is nothing to do until something happens */
    FLOW_DONE,
    FLOW_FAILED,
};
