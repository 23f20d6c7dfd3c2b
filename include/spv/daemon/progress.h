/* The progress bar's text, from the engine's status. */
#pragma once

#include "spv/engine/status.h"

enum { PROGRESS_TEXT_SIZE = 128 };

enum progress_phase { PHASE_IDLE, PHASE_WAITING, PHASE_HEADERS, PHASE_BLOCKS };

/* Zeroed is idle. */
struct progress {
    enum progress_phase phase;
    uint64_t first_count;   /* headers or blocks that were done when this phase began */
    uint64_t blocks_before; /* those scanned before this run of the bar */
};

/* Follows the status, and writes a line shorter than `columns`. False if there is none to show. */
bool progress_update(struct progress *progress, const struct engine_status *status, size_t columns,
                     char text[PROGRESS_TEXT_SIZE]);
