/* The transactions that the engine is given to send: how nodes take them, and the rules that the
 * engine must keep on the wire. */
#pragma once

#include "sim/sim.h"

enum { RETURN_SECONDS = 600 };

enum { MAX_LETTERS = 24 };

enum defect {
    DEFECT_NONE,
    DEFECT_INVALID, /* no node takes it */
    DEFECT_CHEAP,   /* nodes take it only with its child */
};

struct letter {
    const struct payment *payment;
    const struct payment *parent; /* that was handed over with it, or NULL */
    enum defect defect;
    int64_t created, sent; /* Unix; `sent` is 0 until a node is first given it */
    uint32_t offers;
    int64_t unix_offset; /* the run's, when it was handed over */
    bool was_overtaken;  /* by a block that moved the clock past most of its time to come back */
    bool was_accepted;   /* by the world */
    bool is_abandoned;
    bool is_followed; /* the engine had the tip before a block decided it */
};

struct post {
    struct tap tap;
    struct sim *sim;
    struct letter letters[MAX_LETTERS];
    size_t count;
    struct {
        bool swallows, has_carried, has_listened;
        uint32_t swallowed;  /* a bit for each letter */
        int64_t scans_since; /* ms, or 0 */
        bool has_scanned;    /* even if a crash may have made the engine forget it */
    } nodes[MAX_NODES + SPARE_NODES];
    uint32_t crashes; /* the simulator's count when it was last looked at */
};

/* Taps every node, until post_end(). */
void post_begin(struct post *post, struct sim *sim);
void post_end(struct post *post);
/* Holds each letter's state against the world. */
void post_check(struct post *post);
