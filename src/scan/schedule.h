/* Carries out the plan: gives cohorts their place, and passes their tasks. */
#pragma once

#include "notices.h"
#include "pass.h"

struct schedule {
    struct pass passes[ROLE_COUNT];
    struct plan plan;
    struct choice ideal;
    uint32_t claimed_tip;
    uint32_t resumed_at; /* where the live pass stood before it skipped ahead in this run */
    bool headers_known, live_placed;
    struct notices notices;
};

void schedule_step(struct scanner *scanner);
