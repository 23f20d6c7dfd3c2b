/* The progress bar's text, from samples of the engine's status. */
#pragma once

#include "spv/engine/report.h"

enum { PROGRESS_TEXT_SIZE = 128 };

enum progress_phase { PHASE_IDLE, PHASE_WAITING, PHASE_HEADERS, PHASE_BLOCKS };

/* Zeroed is idle. */
struct progress {
    enum progress_phase phase;
    uint64_t first_count, last_count; /* headers or blocks done */
    uint64_t blocks_before;           /* those scanned before this run of the bar */
    int64_t last_ms;
    double rate; /* per second, smoothed */
};

/* Takes a sample and writes a line shorter than `columns`. False if there is nothing to show. */
bool progress_update(struct progress *progress, const struct engine_status *status, int64_t ms,
                     size_t columns, char text[PROGRESS_TEXT_SIZE]);
