/* One pass over the chain: a window of blocks that are asked ahead and taken in order. */
#pragma once

#include "unchecked.h"
#include "worker.h"

enum { LANE_SLOTS = 8192, RUN_MISSES = 4 };

/* Filtered blocks asked of one connection in height order, under one loaded filter. The node adds
 * each coin that it finds to that filter, so a run also covers the coins found within it. */
struct run {
    unsigned holders;
    struct coverage coverage;
    unsigned load;
    uint32_t start, next;
    bool learnt; /* it relies on a coin that the node added */
    bool spoilt;
    /* Coins that it does not cover. Once they are spent, its later answers are good again. */
    uint64_t misses[RUN_MISSES];
    unsigned miss_count;
};

struct slot {
    struct ask *asks;
    bool whole;    /* only the whole block can settle it */
    bool disputed; /* peers differ on its compact filter */
};

struct lane {
    struct scanner *scanner;
    enum lane_role role;
    enum source source;    /* SOURCE_AUTO while it is idle */
    struct cohort *cohort; /* that it moves on, or NULL */
    uint32_t head;         /* the next block to be taken */
    uint32_t end;          /* no slot from here on has been used */
    uint32_t limit;        /* nothing from here on is asked */
    uint32_t pause;        /* nothing from here on is taken before the plan is made again */
    uint32_t needy;        /* every slot below has all the asks that it needs */
    struct coverage needs; /* of a new run */
    struct slot *slots;
    ARRAY_OF(struct run *) runs;

    uint32_t last_coin, coin_gap;     /* how busy the wallet is */
    uint32_t last_motion, motion_gap; /* and how fast its gap windows move */
    struct window_motion motion;

    struct filter_claim claim;    /* being written; `first` is 0 if there is none */
    struct unchecked_range range; /* what is left of the one that the check lane works on */
};

/* What a slot has, and what is on its way from peers that are not late. */
struct tally {
    struct groups answered, expected;
    bool prompt;      /* a peer that is not benched has answered */
    int64_t first_ms; /* when the first answer came */
    struct ask *filter, *block;
    bool filter_expected, block_expected;
};

static inline struct slot *lane_slot(const struct lane *lane, uint32_t height)
{
    return &lane->slots[height % LANE_SLOTS];
}

/* Starts at `head` with an empty window. */
void lane_start(struct lane *lane, enum source source, uint32_t head, struct coverage needs);
/* Forgets its window and lets its cohort go. */
void lane_stop(struct lane *lane);
void lane_clear(struct lane *lane);
void lane_hold(struct lane *lane, struct cohort *cohort);
/* Whether every run in the window covers that much. */
bool lane_covers(const struct lane *lane, struct coverage needs);
/* From now on it needs that much; runs that fall short are spoilt. */
void lane_require(struct lane *lane, struct coverage needs);

void lane_attach(struct lane *lane, struct ask *ask);
/* Takes the ask out of its slot, if it is in one. */
void lane_detach(struct ask *ask);
void lane_pop(struct lane *lane);
/* The slot at `height` may need another ask. */
void lane_reconsider(struct lane *lane, uint32_t height);
void lanes_reconsider(struct scanner *scanner);

/* Whether the ask, once answered, says all that the lane needs to know of one peer. */
bool ask_counts(const struct ask *ask);
struct tally lane_tally(struct lane *lane, uint32_t height);
/* Whether the block is simply read whole, with no question before. */
bool lane_reads_whole(const struct lane *lane, uint32_t height);
uint64_t source_services(enum source source);

struct run *lane_new_run(struct lane *lane, const struct worker *worker, uint32_t start);
bool run_is_good(const struct lane *lane, const struct run *run);
void run_release(struct run *run);
/* The node skipped a block of it, so it may not have learnt that block's coins. */
void run_break(struct run *run);
void worker_end_runs(struct worker *worker);
/* A coin of the lane's cohort turned up in its head block, or was spent there. */
void lane_on_coin(struct lane *lane, const struct coin *coin);
void lane_on_spend(struct lane *lane, const struct coin *coin);
