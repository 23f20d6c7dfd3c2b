#include "sim/answers.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_DIRECT_PUSH = 75, SAMPLED_BYTES = 2000 };

/* Allows for the sample, and for the bits of coins and waiting inputs, which may go. */
#define LEAST_SHARE 0.6

void answers_clear(struct answers *answers)
{
    for (size_t i = 0; i < answers->by_block.count; i++)
        for (struct answer *answer = answers->by_block.at[i], *next; answer; answer = next) {
            next = answer->next;
            free(answer);
        }
    for (size_t i = 0; i < answers->loads.count; i++) {
        bloom_clear(&answers->loads.at[i]->bloom);
        free(answers->loads.at[i]->learnt.at);
        free(answers->loads.at[i]);
    }
    free(answers->by_block.at);
    free(answers->loads.at);
}

struct load *answers_add_load(struct answers *answers, const struct bloom *bloom)
{
    struct load *load = xcalloc(1, sizeof *load);
    bloom_init_copy(&load->bloom, bloom);
    ARRAY_PUSH(&answers->loads, load);
    return load;
}

/* The share of bits that are set in both, judged by a sample. */
static double common_fill(const struct bloom *a, const struct bloom *b)
{
    size_t size = MIN_OF(a->size, SAMPLED_BYTES);
    unsigned set = 0;
    for (size_t i = 0; i < size; i++)
        set += (unsigned)__builtin_popcount(a->bits[i] & b->bits[i]);
    return set / (8.0 * (double)size);
}

static const struct bloom *last_load(const struct answers *answers)
{
    return &answers->loads.at[answers->loads.count - 1]->bloom;
}

bool answers_have_decoys(const struct answers *answers, double fp_rate)
{
    const struct bloom *last = last_load(answers);
    return common_fill(last, last) >= LEAST_SHARE * pow(fp_rate, 1.0 / last->functions);
}

bool answers_keep_secrets(const struct answers *answers)
{
    const struct bloom *first = &answers->loads.at[0]->bloom;
    const struct bloom *last = last_load(answers);
    return first->size == last->size && first->functions == last->functions &&
           first->tweak == last->tweak &&
           common_fill(first, last) >= LEAST_SHARE * common_fill(first, first);
}

const struct answer *answers_for(const struct answers *answers, const struct mined *block)
{
    return block->serial < answers->by_block.count ? answers->by_block.at[block->serial] : NULL;
}

static void add(struct answers *answers, struct answer answer)
{
    while (answers->by_block.count <= answer.block->serial)
        ARRAY_PUSH(&answers->by_block, NULL);
    struct answer **latest = &answers->by_block.at[answer.block->serial];
    answer.next = *latest;
    *latest = xmemdup(&answer, sizeof answer);
}

static bool has_vouched(const struct answers *answers, const struct answer *header)
{
    for (const struct answer *old = answers_for(answers, header->block); old; old = old->next)
        if (old->kind == header->kind && old->node == header->node && old->convicted == UINT64_MAX)
            return true;
    return false;
}

void answers_hear(struct answers *answers, struct answer answer)
{
    answer.heard = ++answers->clock;
    answer.convicted = UINT64_MAX;
    if (answer.kind != ANSWER_FILTER_HEADER) {
        add(answers, answer);
        return;
    }
    for (; answer.block && !has_vouched(answers, &answer); answer.block = answer.block->parent)
        add(answers, answer);
}

void answers_convict(struct answers *answers, const struct node *node, uint32_t height)
{
    answers->clock++;
    for (size_t i = 0; i < answers->by_block.count; i++) {
        bool is_the_lie =
            answers->by_block.at[i] && answers->by_block.at[i]->block->height == height;
        for (struct answer *answer = answers->by_block.at[i]; answer; answer = answer->next) {
            if (answer->node != node)
                continue;
            answer->convicted = is_the_lie ? 0 : MIN_OF(answer->convicted, answers->clock);
            is_the_lie = false;
        }
    }
}

bool answer_holds_coin(const struct answer *answer, const struct outpoint *coin)
{
    for (size_t i = 0; i < answer->learnt; i++)
        if (memcmp(answer->load->learnt.at[i].b, coin->b, OUTPOINT_SIZE) == 0)
            return true;
    return bloom_contains(&answer->load->bloom, span_of(coin->b, OUTPOINT_SIZE));
}

/* No script of the cast has more than one push. */
bool load_holds_script(const struct load *load, struct span script)
{
    for (size_t i = 0; i < script.size; i++)
        if (script.data[i] > 0 && script.data[i] <= LONGEST_DIRECT_PUSH)
            return bloom_contains(&load->bloom, span_of(script.data + i + 1, script.data[i]));
    return false;
}

bool load_learn_window(struct load *load, const struct cast *cast, uint32_t branch, uint32_t end)
{
    uint32_t *held = &load->derived[branch];
    end = MIN_OF(end, DERIVED_COUNT);
    while (*held < end && load_holds_script(load, buf_span(&cast->derived[branch][*held])))
        ++*held;
    return *held >= end;
}
