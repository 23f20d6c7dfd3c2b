/* What a scan has yet to do. Sizes by height give a first estimate, which the scan's own bytes and
 * speed then correct. */
#pragma once

#include "spv/engine/status.h"
#include "spv/scan/scanner.h"

/* Zeroed is new. */
struct progress {
    bool announced;
    /* The last sample. */
    int64_t sampled_ms;
    uint32_t scanned;
    uint64_t bytes;
    /* Sums over the samples, in which older ones fade. */
    double seconds, expected_bytes, real_bytes;
};

/* Takes a sample if one is due, and logs the cost of a long scan as it begins. */
void progress_step(struct progress *progress, struct env *env, const struct scanner *scanner,
                   const struct scan_status *scan);
/* Of the blocks from `first` to the tip. */
struct scan_cost progress_cost(const struct progress *progress, const struct scanner *scanner,
                               const struct scan_status *scan, uint32_t first);
