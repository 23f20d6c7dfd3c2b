#include "progress.h"

#include "spv/base/show.h"

#include <math.h>

enum {
    SAMPLE_MS = 250,
    MEMORY_SECONDS = 30,
    ASSUMED_BYTES_PER_SECOND = 2500000, /* a line of 20 Mbit/s */
    ASSUMED_BLOCKS_PER_SECOND = 200,    /* a node reads and filters each block */
    LONG_SECONDS = 60,
};

static enum source source_of(const struct scan_status *scan)
{
    return scan->source ? scan->source : scan->ideal_source;
}

struct scan_cost progress_cost(const struct progress *progress, const struct scanner *scanner,
                               const struct scan_status *scan, uint32_t first)
{
    if (first > scan->claimed_tip)
        return (struct scan_cost){0};
    uint32_t blocks = scan->claimed_tip + 1 - first;
    double bytes = (double)scanner_bytes(scanner, source_of(scan), first, scan->claimed_tip);
    double seconds =
        fmax(bytes / ASSUMED_BYTES_PER_SECOND,
             source_of(scan) == SOURCE_BLOOM ? (double)blocks / ASSUMED_BLOCKS_PER_SECOND : 0);
    if (progress->real_bytes > 0 && progress->expected_bytes > 0) {
        seconds = bytes / progress->expected_bytes * progress->seconds;
        bytes *= progress->real_bytes / progress->expected_bytes;
    }
    double rate = progress->seconds > 0 ? progress->real_bytes / progress->seconds : 0;
    return (struct scan_cost){blocks, (uint64_t)bytes, (uint64_t)rate, (uint64_t)ceil(seconds)};
}

static void announce(struct env *env, const struct scan_status *scan, struct scan_cost cost)
{
    bool hours = cost.seconds_left >= 2 * 3600UL;
    env_log(env, LEVEL_INFO,
            "scanning %u blocks from block %u by `%s` downloads about %s, and takes about %.0f %s; "
            "a later --since shortens it",
            cost.blocks_left, scan->scanned + 1, source_name(scan->source),
            size_show(cost.bytes_left).text, ceil((double)cost.seconds_left / (hours ? 3600 : 60)),
            hours ? "hours" : "min");
}

void progress_step(struct progress *progress, struct env *env, const struct scanner *scanner,
                   const struct scan_status *scan)
{
    if (!scan->backfilling || !scan->source || !scan->dated || scan->scanned < progress->scanned) {
        *progress = (struct progress){.announced = progress->announced && scan->backfilling};
        return;
    }
    if (progress->sampled_ms && env->now.ms < progress->sampled_ms + SAMPLE_MS)
        return;
    if (progress->sampled_ms) {
        double seconds = (double)(env->now.ms - progress->sampled_ms) / 1000;
        double kept = exp(-seconds / MEMORY_SECONDS);
        uint64_t expected =
            scanner_bytes(scanner, scan->source, progress->scanned + 1, scan->scanned);
        progress->seconds = progress->seconds * kept + seconds;
        progress->expected_bytes = progress->expected_bytes * kept + (double)expected;
        progress->real_bytes =
            progress->real_bytes * kept + (double)(scan->counts.bytes - progress->bytes);
    }
    progress->sampled_ms = env->now.ms;
    progress->scanned = scan->scanned;
    progress->bytes = scan->counts.bytes;
    struct scan_cost cost = progress_cost(&(struct progress){0}, scanner, scan, scan->scanned + 1);
    if (!progress->announced && cost.seconds_left >= LONG_SECONDS) {
        progress->announced = true;
        announce(env, scan, cost);
    }
}
