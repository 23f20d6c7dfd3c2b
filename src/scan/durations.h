/* Every duration that the scan goes by. Deadlines allow two round trips more. */
#pragma once

enum {
    QUEUE_MS = 100,           /* the work that may wait at a peer, and so what a new block waits */
    SHORT_QUEUE_MS = 6,       /* the same for work that a new coin would waste */
    FIRST_PAUSE_MS = 50,      /* after a refusal; it doubles */
    SLOW_ANSWER_MS = 200,     /* a peer with quicker answers is never too slow */
    LONGEST_SAMPLE_MS = 1000, /* one hiccup must not decide an average */
    LATE_MS = 3000,
    LATE_BLOCK_MS = 8000,
    GRACE_MS = 10000, /* for a slow peer to recover, or for one that is just behind to catch up */
    REST_MS = 30000,
    TIP_PATIENCE_MS = 2000, /* for a second peer to get a new block */
    SWEEP_MS = 20,          /* between looks at the whole window for what is missing */
};
