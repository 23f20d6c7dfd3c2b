#include "sim/node.h"

#include "sim/trade.h"

#include <stdlib.h>

const char *conduct_name(enum conduct conduct)
{
    static const char *const NAMES[CONDUCT_COUNT] = {
        [HONEST] = "is honest",
        [OMITS] = "omits",
        [FORGES] = "forges",
        [WITHHOLDS] = "withholds",
        [SKIPS] = "skips blocks",
        [SPENT] = "has spent its upload target",
        [HOARDS] = "hoards transactions",
        [STALLS] = "stalls",
        [TRICKLES] = "trickles",
        [STAYS_BEHIND] = "stays behind",
        [MINES_LOW_WORK] = "mines low work",
        [MINES_INVALID] = "mines invalid blocks",
        [INVENTS] = "invents",
    };
    return NAMES[conduct];
}

bool node_does(const struct node *node, enum conduct conduct)
{
    return node->conduct == conduct && chance(&node->run->rng, node->lie_percent);
}

bool node_falsifies(const struct node *node, const struct mined *block)
{
    return node->conduct == OMITS && block->concerns_cast &&
           load_u32(block->hash.b) % 100 < node->lie_percent;
}

static void move_to(struct node *node, const struct mined *tip)
{
    const struct mined *old = node->chain.count ? chain_tip(&node->chain) : NULL;
    size_t kept = chain_move(&node->chain, tip);
    for (const struct mined *block = old; block && block->height >= kept; block = block->parent)
        ARRAY_PUSH(&node->stale, block);
    if (tip == old)
        return;
    node->indexed = node->run->ms >= node->indexed_at ? kept : MIN_OF(node->indexed, kept);
    node->indexed_at = node->run->ms + roll(&node->run->rng, 0, node->index_lag);
    TRACE(node->run, "node %zu is at %u %.8s", node->number, tip->height,
          hash_show(&tip->hash).text);
}

static const struct mined *low_work_tip(struct node *node)
{
    struct rng *rng = &node->run->rng;
    uint32_t height = chain_tip(&node->world->chain)->height;
    uint32_t depth = roll(rng, 1, 6);
    const struct mined *parent = node->world->chain.at[height - MIN_OF(depth, height)];
    const struct mined *tip = trade_private_fork(node->world, parent, roll(rng, 1, 9), FLAW_NONE);
    run_admit_time(node->run, header_time(&tip->header));
    return tip;
}

static const struct mined *choose_tip(struct node *node)
{
    struct rng *rng = &node->run->rng;
    const struct mined *best = chain_tip(&node->world->chain);
    if (node_does(node, MINES_LOW_WORK))
        return low_work_tip(node);
    if (node_does(node, MINES_INVALID)) {
        enum flaw flaw = (enum flaw)roll(rng, FLAW_PROOF_OF_WORK, FLAW_VERSION);
        return trade_private_fork(node->world, best, roll(rng, 1, 3), flaw);
    }
    return best;
}

static void invent(struct node *node)
{
    struct rng *rng = &node->run->rng;
    const struct payment *invented;
    if (node->mempool.count > 0 && chance(rng, 40)) {
        const struct payment *victim = ANY_IN(rng, node->mempool);
        invented = trade_rival(node->world, victim, chance(rng, 50));
    } else {
        invented = trade_payment(node->world);
    }
    ARRAY_PUSH(&node->mempool, invented);
}

void node_catch_up(struct node *node)
{
    node->catch_up_at = NEVER;
    move_to(node, choose_tip(node));
    node->mempool.count = 0;
    for (size_t i = 0; i < node->world->mempool.count; i++)
        ARRAY_PUSH(&node->mempool, node->world->mempool.at[i]);
    if (node_does(node, INVENTS))
        invent(node);
}

void node_notice(struct node *node)
{
    int64_t at = node->run->ms + roll(&node->run->rng, 0, node->lag);
    if (node->conduct != STAYS_BEHIND)
        node->catch_up_at = MIN_OF(node->catch_up_at, at);
}

void node_settle_on(struct node *node, const struct mined *tip)
{
    node->conduct = STAYS_BEHIND;
    node->catch_up_at = NEVER;
    move_to(node, tip);
    node->stale.count = 0;
}

void node_start(struct node *node)
{
    map_init(&node->false_filter_headers, HASH_SIZE, HASH_SIZE, (struct sip_key){0});
    node_catch_up(node);
    node->indexed_at = 0;
}

void node_clear(struct node *node)
{
    free(node->chain.at);
    free(node->stale.at);
    free(node->mempool.at);
    map_clear(&node->false_filter_headers);
}

const struct mined *node_block(const struct node *node, const struct hash *hash)
{
    const struct mined *block = tree_block(&node->world->tree, hash);
    if (!block || chain_has(&node->chain, block))
        return block;
    for (size_t i = 0; i < node->stale.count; i++)
        if (node->stale.at[i] == block)
            return block;
    return NULL;
}
