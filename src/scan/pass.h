/* One pass over the chain: a window of blocks that are asked ahead and taken in order. */
#pragma once

#include "plan.h"
#include "supplier.h"

enum {
    PASS_SLOTS = 8192,
    URGENT_BLOCKS = 4, /* so many new blocks do not wait behind history */
};

/* How often something has been happening, in blocks. */
struct rhythm {
    uint32_t last, gap;
};

/* Where the entering of a large block has stopped, and what its result so far rests on. */
struct bookmark {
    struct block_progress progress;
    uint64_t answers, list_changes;
    bool is_outdated; /* the block has gained a request since, or the pass more to find */
};

struct pass {
    struct scanner *scanner;
    enum role role;
    unsigned serial;                 /* moves at each start */
    const struct source_ops *source; /* NULL while it is idle */
    struct task task;
    struct needs needs;
    uint32_t end;             /* no slot from here on has been used */
    struct request **slots;   /* a ring of lists */
    struct bookmark bookmark; /* in the head's block */

    /* A shortcut: at the last sweep, the slots below this lacked nothing. */
    uint32_t swept;
    int64_t swept_ms;

    struct rhythm coins, window_moves;
    struct window_motion motion; /* the last of those moves */
};

/* What a slot has from requests that cover the cohort. */
struct tally {
    struct groups answered, expected; /* the second includes the first */
    struct request *content, *whole;  /* answered */
    bool content_expected, whole_expected, vouched_expected;
    bool prompt;   /* a peer in good health has answered */
    bool disputed; /* two answers differ */
    bool needs_whole;
};

static inline struct request **pass_slot(const struct pass *pass, uint32_t height)
{
    return &pass->slots[height % PASS_SLOTS];
}

/* Whether the block is simply fetched whole, with no other request before. */
bool pass_skips(const struct pass *pass, uint32_t height);

/* The usual gap, or the present one if that is longer. */
static inline uint32_t rhythm_gap(struct rhythm rhythm, uint32_t height)
{
    return MAX_OF(rhythm.gap, height - rhythm.last);
}

/* Goes on with the task if it is the one in hand, and otherwise starts over. */
void pass_assign(struct pass *pass, const struct task *task);
void pass_clear(struct pass *pass);
/* Takes in a cohort that stands at its head. */
void pass_join(struct pass *pass, struct cohort *cohort);
/* Whether every request in the window held that much. */
bool pass_holds(const struct pass *pass, struct growth wanted);
bool pass_has_member(const struct pass *pass, uint32_t item);

void pass_attach(struct pass *pass, struct request *request);
void pass_empty_slot(struct pass *pass, uint32_t height);
/* Empties the head's slot and moves on. */
void pass_pop(struct pass *pass);
/* Leaves the blocks to the check. */
void pass_leave_unchecked(struct pass *pass, uint32_t first, uint32_t last,
                          const struct groups *heard);

/* Whether the request, once answered, says all that the pass needs to know of one peer. */
bool request_counts(const struct pass *pass, const struct request *request);
struct tally pass_tally(const struct pass *pass, uint32_t height);
/* Whether the supplier is one to ask in this pass, for the blocks that it has. */
bool pass_can_use(const struct pass *pass, const struct supplier *supplier);

/* ask.c: fills the window with requests. Only `reach` blocks of it are used. */
void pass_ask(struct pass *pass, uint32_t reach);
/* take.c: passes the answered blocks at its head to the ledger, up to `pause`. */
void pass_take(struct pass *pass, uint32_t pause);
