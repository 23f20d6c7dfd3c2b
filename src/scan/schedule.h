/* Carries out the plan: gives cohorts their place, and passes their tasks. */
#pragma once

#include "pass.h"

struct schedule {
    struct pass passes[ROLE_COUNT];
    struct plan plan;
    struct choice ideal;
    uint32_t claimed_tip;
    uint32_t resumed_at; /* where the live pass stood before it skipped ahead in this run */
    bool headers_known, live_placed;

    struct error refusal; /* empty if there is none */
    bool refusal_is_final, refusal_told;
    int64_t costliest; /* the source that was last in use, in any run */
    int64_t warned_ms[SOURCE_COUNT];
    size_t tip_witnesses; /* the most peers that have told their tip at one time */
    struct error doubt;
};

void schedule_step(struct scanner *scanner);
