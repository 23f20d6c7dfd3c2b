/* Every block and transaction that a seed has made, on whichever fork. They never change. */
#pragma once

#include "sim/payment.h"
#include "spv/base/map.h"
#include "spv/bitcoin/header.h"

/* The limit is 0x207fffff. A usual block has eight times the work of one at the limit. */
enum { EASY_BITS = 0x207fffff, USUAL_BITS = 0x200fffff, EASY_AFTER_SECONDS = 1200 };

typedef ARRAY_OF(const struct payment *) payment_list;

/* What makes a block, or one of its ancestors, invalid. */
enum flaw {
    FLAW_NONE,
    FLAW_PROOF_OF_WORK,
    FLAW_BITS,
    FLAW_EARLY_TIME,
    FLAW_FUTURE_TIME,
    FLAW_VERSION,
};

struct mined {
    struct header header;
    struct hash hash;
    const struct mined *parent;
    uint32_t height;
    size_t serial; /* how many blocks were made before it */
    uint64_t work; /* of the chain up to here */
    enum flaw flaw;
    payment_list payments;
    bool concerns_cast; /* it pays or spends one of their scripts */
    struct buf filter;  /* BIP158 */
    struct hash filter_header;
};

typedef ARRAY_OF(const struct mined *) block_list;

struct tree {
    const struct tree *base; /* what it grew from, or NULL */
    ARRAY_OF(struct mined *) blocks;
    ARRAY_OF(struct payment *) payments;
    struct map block_by_hash, payment_by_txid;
};

struct block_plan {
    const struct mined *parent; /* NULL for the genesis block */
    uint32_t time;
    enum flaw flaw;
    struct payment coinbase; /* its outputs */
    payment_list payments;   /* borrowed */
};

void tree_init(struct tree *tree, const struct tree *base);
void tree_clear(struct tree *tree);
/* Seals and keeps a copy. */
const struct payment *tree_add_payment(struct tree *tree, const struct payment *draft,
                                       struct rng *rng);
const struct mined *tree_mine(struct tree *tree, const struct block_plan *plan, struct rng *rng);
const struct mined *tree_block(const struct tree *tree, const struct hash *hash);
const struct payment *tree_payment(const struct tree *tree, const struct hash *txid);
/* Whether a valid block on any fork holds the transaction or, with `a_rival`, a conflicting one. */
bool tree_has_mined(const struct tree *tree, const struct payment *payment, bool a_rival);

/* The block at that height on the way to `block`; NULL if `block` is lower. */
const struct mined *ancestor_at(const struct mined *block, uint32_t height);
uint32_t median_time(const struct mined *block);
/* Makes `chain`, which is indexed by height, end at `tip`. Returns how many blocks it kept. */
size_t chain_move(block_list *chain, const struct mined *tip);
bool chain_has(const block_list *chain, const struct mined *block);
/* Whether `rival` spends an input of the payment or of one of its ancestors. */
bool payment_undoes(const struct payment *rival, const struct payment *payment);
/* `list->count` if it is absent. */
size_t payment_position(const payment_list *list, const struct payment *payment);

static inline bool list_has(const payment_list *list, const struct payment *payment)
{
    return payment_position(list, payment) < list->count;
}

static inline const struct mined *chain_tip(const block_list *chain)
{
    return chain->at[chain->count - 1];
}
