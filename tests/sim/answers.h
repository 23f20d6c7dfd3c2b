/* What the nodes were really asked about each block, and which answers reached the engine. */
#pragma once

#include "sim/node.h"
#include "spv/bitcoin/bloom.h"

/* One `filterload`, and the coins that the node added to it afterwards. */
struct load {
    struct bloom bloom; /* as it was sent */
    ARRAY_OF(struct outpoint) learnt;
    uint32_t derived[BRANCHES]; /* it is known to hold the cast's addresses below this index */
};

enum answer_kind {
    ANSWER_WHOLE,
    ANSWER_FILTERED,      /* a `merkleblock` with all its transactions */
    ANSWER_FILTER,        /* a `cfilter` */
    ANSWER_FILTER_HEADER, /* of this block or a later one, which commits to this one's filter */
};

struct answer {
    enum answer_kind kind;
    const struct mined *block;
    const struct node *node;
    struct load *load; /* ANSWER_FILTERED */
    size_t learnt;     /* how much of `load->learnt` the node had by then */
    bool is_false;     /* a liar's compact filter, or a false number of transactions */

    /* Places in the order in which things happened. */
    uint64_t heard, convicted;
    struct answer *next; /* for the same block */
};

/* Zeroed is empty. */
struct answers {
    ARRAY_OF(struct answer *) by_block; /* indexed by the block's serial number */
    ARRAY_OF(struct load *) loads;
    uint64_t clock;
};

void answers_clear(struct answers *answers);
/* The result lasts as long as `answers`. */
struct load *answers_add_load(struct answers *answers, const struct bloom *bloom);
/* Whether the last load has the shape of the first, and their common bits still hide the items
 * among decoys. */
bool answers_keep_secrets(const struct answers *answers);
/* Whether the last load has about that rate of false positives, or more. */
bool answers_have_decoys(const struct answers *answers, double fp_rate);
/* The engine has read the whole answer. */
void answers_hear(struct answers *answers, struct answer answer);
/* From now on, nothing that the node has said counts towards a quorum. The answer that gave it
 * away, which is its last at that height, never did. */
void answers_convict(struct answers *answers, const struct node *node, uint32_t height);
/* The latest answer for the block, or NULL. */
const struct answer *answers_for(const struct answers *answers, const struct mined *block);

/* For ANSWER_FILTERED: whether an honest node was bound to report these. */
bool answer_holds_coin(const struct answer *answer, const struct outpoint *coin);
bool load_holds_script(const struct load *load, struct span script);
/* Tests each address once for each load. */
bool load_learn_window(struct load *load, const struct cast *cast, uint32_t branch, uint32_t end);
