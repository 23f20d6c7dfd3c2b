/* The cases that the simulator aims at. It counts the seeds that reach each one, as seen from
 * outside the engine, and a large run fails if none does. */
#pragma once

enum rare {
    /* A seed may lie in wait for one of these, and strike at that moment. */
    RARE_SCAN_UNDER_WAY,
    RARE_SPEND_PASSED_BY,
    RARE_COHORTS_MET,
    RARE_REFUSAL_IN_RUN,
    RARE_LIAR_DROPPED_IN_FLIGHT,
    RARE_SECOND_OPINION,
    RARE_FALSE_FILTER,
    RARE_AMBUSHES,

    /* In the same order. */
    RARE_REORG_DURING = RARE_AMBUSHES,

    RARE_ANSWER_LACKED_COIN = RARE_REORG_DURING + RARE_AMBUSHES,
    RARE_ANSWER_LACKED_ADDRESS,
    RARE_FILTER_JOB,
    RARE_UPLOAD_SPENT,
    RARE_CRASH_LOST_EVENTS,
    RARE_OMITTER_ACCUSED,
    RARE_SETTLED_REORGED,
    RARE_REPLACED,
    RARE_EXPIRED,
    RARE_ITEM_ENDED,
    RARE_INVOICE_PAID_LATE,
    RARE_SETTLED_INVOICE_CHANGED,
    RARE_COUNT,
};

struct rare_text {
    char text[96];
};

struct rare_text rare_show(enum rare rare);
