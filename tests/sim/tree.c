#include "sim/tree.h"

#include "sim/encode.h"
#include "support/forge.h"

#include <stdlib.h>

enum { PERIOD_SECONDS = 1209600, TIMES_IN_MEDIAN = 11 };

void tree_init(struct tree *tree, const struct tree *base)
{
    *tree = (struct tree){.base = base};
    map_init(&tree->block_by_hash, HASH_SIZE, sizeof(void *), (struct sip_key){0});
    map_init(&tree->payment_by_txid, HASH_SIZE, sizeof(void *), (struct sip_key){0});
}

void tree_clear(struct tree *tree)
{
    for (size_t i = 0; i < tree->blocks.count; i++) {
        free(tree->blocks.at[i]->payments.at);
        buf_clear(&tree->blocks.at[i]->filter);
        free(tree->blocks.at[i]);
    }
    for (size_t i = 0; i < tree->payments.count; i++) {
        payment_clear(tree->payments.at[i]);
        free(tree->payments.at[i]);
    }
    free(tree->blocks.at);
    free(tree->payments.at);
    map_clear(&tree->block_by_hash);
    map_clear(&tree->payment_by_txid);
}

static const struct payment *keep(struct tree *tree, const struct payment *draft,
                                  const struct hash *commitment, struct rng *rng)
{
    struct payment *payment = xmemdup(draft, sizeof *draft);
    payment->salt = rng_next(rng);
    payment_seal(payment, commitment);
    ARRAY_PUSH(&tree->payments, payment);
    *(struct payment **)map_put(&tree->payment_by_txid, &payment->txid) = payment;
    return payment;
}

const struct payment *tree_add_payment(struct tree *tree, const struct payment *draft,
                                       struct rng *rng)
{
    return keep(tree, draft, NULL, rng);
}

/* Every target here has the exponent 0x20, so its mantissa can stand for it. */
static uint32_t mantissa(uint32_t bits)
{
    return bits & 0xffffff;
}

static uint32_t retarget(const struct mined *last)
{
    const struct mined *first = last;
    while (first->height % RETARGET_INTERVAL != 0)
        first = first->parent;
    int64_t span = (int64_t)header_time(&last->header) - header_time(&first->header);
    span = MIN_OF(MAX_OF(span, PERIOD_SECONDS / 4), (int64_t)PERIOD_SECONDS * 4);
    int64_t target = mantissa(header_bits(&last->header)) * span / PERIOD_SECONDS;
    return 0x20000000 | (uint32_t)MIN_OF(target, mantissa(EASY_BITS));
}

static uint32_t bits_after(const struct mined *parent, uint32_t time)
{
    if (!parent)
        return USUAL_BITS;
    if ((parent->height + 1) % RETARGET_INTERVAL == 0)
        return retarget(parent);
    if (time > header_time(&parent->header) + EASY_AFTER_SECONDS)
        return EASY_BITS;
    while (header_bits(&parent->header) == EASY_BITS && parent->height % RETARGET_INTERVAL)
        parent = parent->parent;
    return header_bits(&parent->header);
}

/* 2^256 / (target + 1), where the target is the mantissa times 2^232. */
static uint64_t block_work(uint32_t bits)
{
    return 0xffffff / mantissa(bits);
}

static struct hash merkle_root(const payment_list *payments, bool of_witnesses)
{
    struct hash *leaves = xcalloc(payments->count, sizeof *leaves);
    for (size_t i = of_witnesses; i < payments->count; i++)
        leaves[i] = of_witnesses ? hash256(buf_span(&payments->at[i]->raw)) : payments->at[i]->txid;
    struct hash root = forge_merkle_root(leaves, (uint32_t)payments->count);
    free(leaves);
    return root;
}

static void fill(struct tree *tree, struct mined *block, const struct block_plan *plan,
                 struct rng *rng)
{
    static const struct hash reserved;
    ARRAY_PUSH(&block->payments, NULL);
    for (size_t i = 0; i < plan->payments.count; i++)
        ARRAY_PUSH(&block->payments, plan->payments.at[i]);
    struct hash witnesses = merkle_root(&block->payments, true);
    struct hash commitment = hash256_pair(&witnesses, &reserved);
    struct payment coinbase = plan->coinbase;
    coinbase.coinbase = true;
    if (coinbase.output_count == 0)
        payment_pay_stranger(&coinbase, rng);
    block->payments.at[0] = keep(tree, &coinbase, plan->payments.count ? &commitment : NULL, rng);
    for (size_t i = 0; i < block->payments.count; i++)
        block->concerns_cast |= payment_concerns_cast(block->payments.at[i]);
}

static void solve(struct mined *block, bool validly)
{
    uint32_t target = mantissa(header_bits(&block->header));
    for (uint32_t nonce = 0;; nonce++) {
        save_u32(block->header.b + 76, nonce);
        block->hash = header_hash(&block->header);
        uint32_t top = load_u32(block->hash.b + 28) >> 8;
        if (validly ? top < target : top > target)
            return;
    }
}

static void write_header(struct mined *block, const struct block_plan *plan)
{
    uint32_t time = plan->time;
    if (plan->flaw == FLAW_EARLY_TIME)
        time = median_time(plan->parent);
    if (plan->flaw == FLAW_FUTURE_TIME)
        time += 400 * 86400;
    uint32_t bits = bits_after(plan->parent, time) - (plan->flaw == FLAW_BITS);
    struct hash root = merkle_root(&block->payments, false);
    save_u32(block->header.b, plan->flaw == FLAW_VERSION ? 1 : 4);
    if (plan->parent)
        memcpy(block->header.b + 4, plan->parent->hash.b, HASH_SIZE);
    memcpy(block->header.b + 36, root.b, HASH_SIZE);
    save_u32(block->header.b + 68, time);
    save_u32(block->header.b + 72, bits);
    solve(block, plan->flaw != FLAW_PROOF_OF_WORK);
}

const struct mined *tree_mine(struct tree *tree, const struct block_plan *plan, struct rng *rng)
{
    static const struct mined nothing = {.height = UINT32_MAX};
    const struct mined *before = plan->parent ? plan->parent : &nothing;
    struct mined *block = xcalloc(1, sizeof *block);
    block->parent = plan->parent;
    block->serial = tree->blocks.count + (tree->base ? tree->base->blocks.count : 0);
    block->height = before->height + 1;
    block->flaw = plan->flaw != FLAW_NONE ? plan->flaw : before->flaw;
    fill(tree, block, plan, rng);
    write_header(block, plan);
    block->work = before->work + block_work(header_bits(&block->header));
    encode_filter(&block->filter, block, true);
    block->filter_header = next_filter_header(buf_span(&block->filter), &before->filter_header);
    ARRAY_PUSH(&tree->blocks, block);
    *(struct mined **)map_put(&tree->block_by_hash, &block->hash) = block;
    return block;
}

const struct mined *tree_block(const struct tree *tree, const struct hash *hash)
{
    for (; tree; tree = tree->base) {
        struct mined **found = map_get(&tree->block_by_hash, hash);
        if (found)
            return *found;
    }
    return NULL;
}

const struct payment *tree_payment(const struct tree *tree, const struct hash *txid)
{
    for (; tree; tree = tree->base) {
        struct payment **found = map_get(&tree->payment_by_txid, txid);
        if (found)
            return *found;
    }
    return NULL;
}

static bool holds(const struct mined *block, const struct payment *payment, bool a_rival)
{
    for (size_t i = 0; i < block->payments.count; i++)
        if (a_rival ? payments_conflict(payment, block->payments.at[i])
                    : payment == block->payments.at[i])
            return true;
    return false;
}

bool tree_has_mined(const struct tree *tree, const struct payment *payment, bool a_rival)
{
    for (; tree; tree = tree->base)
        for (size_t i = 0; i < tree->blocks.count; i++)
            if (tree->blocks.at[i]->flaw == FLAW_NONE &&
                holds(tree->blocks.at[i], payment, a_rival))
                return true;
    return false;
}

const struct mined *ancestor_at(const struct mined *block, uint32_t height)
{
    while (block->height > height)
        block = block->parent;
    return block->height == height ? block : NULL;
}

uint32_t median_time(const struct mined *block)
{
    uint32_t sorted[TIMES_IN_MEDIAN] = {0};
    size_t count = 0;
    for (; block && count < TIMES_IN_MEDIAN; block = block->parent) {
        uint32_t time = header_time(&block->header);
        size_t place = count++;
        for (; place > 0 && sorted[place - 1] > time; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = time;
    }
    return sorted[count / 2];
}

size_t chain_move(block_list *chain, const struct mined *tip)
{
    while (chain->count <= tip->height)
        ARRAY_PUSH(chain, NULL);
    chain->count = (size_t)tip->height + 1;
    for (; tip && chain->at[tip->height] != tip; tip = tip->parent)
        chain->at[tip->height] = tip;
    return tip ? (size_t)tip->height + 1 : 0;
}

bool chain_has(const block_list *chain, const struct mined *block)
{
    return block && block->height < chain->count && chain->at[block->height] == block;
}

size_t payment_position(const payment_list *list, const struct payment *payment)
{
    size_t position = 0;
    while (position < list->count && list->at[position] != payment)
        position++;
    return position;
}

bool payment_undoes(const struct payment *rival, const struct payment *payment)
{
    payment_list waiting = {0};
    ARRAY_PUSH(&waiting, payment);
    bool found = false;
    while (waiting.count > 0 && !found) {
        payment = waiting.at[--waiting.count];
        found = payments_conflict(rival, payment);
        for (uint32_t i = 0; i < payment->input_count; i++)
            if (payment->inputs[i].parent)
                ARRAY_PUSH(&waiting, payment->inputs[i].parent);
    }
    free(waiting.at);
    return found;
}
