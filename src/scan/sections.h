/* Filter headers that need no second opinion, a section of SECTION_BLOCKS at a time.
 *
 * A filter header commits to all before it. So one peer's headers for a section are true if they
 * lead to a built-in checkpoint, or to the one that a quorum gives for the section's end. */
#pragma once

#include "filter_wire.h"

enum verdict {
    VERDICT_OPEN,
    VERDICT_COMPARE, /* block by block, among the quorum */
    VERDICT_AGREED,
    VERDICT_ANCHORED, /* to a built-in checkpoint */
};

struct section {
    enum verdict verdict;
    const struct filter_checkpoint *anchor; /* the next built-in one, or NULL */
    struct filter_request *asked;
};

/* Zeroed is empty. */
struct sections {
    struct filter_request *checkpoints[MAX_PEERS];
    struct section_run {
        unsigned pass_serial;
        uint32_t first; /* the number of `list.at[0]` */
        ARRAY_OF(struct section) list;
    } runs[ROLE_COUNT];
};

/* Has the headers from `height` on looked into, and returns that block's section. */
const struct section *sections_want(struct sections *sections, const struct pass *pass,
                                    uint32_t height);
void sections_step(struct sections *sections, const struct pass *pass);
/* A peer has sent a filter that contradicts what a quorum agreed on. */
void sections_dispute(struct sections *sections, uint32_t height);
void sections_clear(struct sections *sections);
