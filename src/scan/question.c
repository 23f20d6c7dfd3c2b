#include "question.h"

#include "spv/bitcoin/script.h"

#include <math.h>

enum {
    FILTER_BITS = 8 * BLOOM_MAX_BYTES,
    /* More functions hold more items at a given rate, but the node pays for each. */
    MAX_FUNCTIONS = 6,
    FULL_FACTOR = 20,
};

/* The rate is stored in parts of this. */
static const double rate_scale = 1e18;

void question_init(struct question *question, struct env *env, struct ledger *ledger,
                   double fp_rate)
{
    *question = (struct question){.env = env, .ledger = ledger, .fp_rate = fp_rate};
    struct buf saved = {0};
    if (store_get_bytes(env->store, "bloom", &saved)) {
        struct reader r = reader_of(buf_span(&saved));
        question->functions = read_u8(&r);
        question->tweak = read_u32(&r);
        question->decoy_key.k0 = read_u64(&r);
        question->decoy_key.k1 = read_u64(&r);
        question->decoys = read_u32(&r);
        question->decoy_rate = (double)read_u64(&r) / rate_scale;
    } else {
        question->functions = (uint32_t)fmax(1, fmin(MAX_FUNCTIONS, round(-log2(fp_rate))));
        question->tweak = (uint32_t)rng_next(&env->rng);
        question->decoy_key = rng_key(&env->rng);
    }
    buf_clear(&saved);
}

/* Committed at once: a filter that a peer has seen must not be forgotten in a crash. */
static void save_shape(struct question *question)
{
    struct buf saved = {0};
    buf_put_u8(&saved, (uint8_t)question->functions);
    buf_put_u32(&saved, question->tweak);
    buf_put_u64(&saved, question->decoy_key.k0);
    buf_put_u64(&saved, question->decoy_key.k1);
    buf_put_u32(&saved, question->decoys);
    buf_put_u64(&saved, (uint64_t)(question->decoy_rate * rate_scale));
    store_put_bytes(question->env->store, "bloom", buf_span(&saved));
    buf_clear(&saved);
    question->env->commit(question->env->owner);
}

void question_clear(struct question *question)
{
    bloom_clear(&question->lasting);
    bloom_clear(&question->whole);
}

static void add_new_targets(struct question *question)
{
    const struct targets *targets = &question->ledger->list->targets;
    for (const struct target *target;
         (target = targets_next(targets, &question->coverage.targets));) {
        struct span element = target_bytes(target);
        if (target->kind == ITEM_SCRIPT)
            element = script_longest_push(element);
        if (element.size > 0 && target->kind != ITEM_DESCRIPTOR && target->kind != ITEM_PREFIX)
            bloom_add(&question->lasting, element);
    }
}

static bool rate_has_changed(const struct question *question)
{
    return fabs(question->decoy_rate - question->fp_rate) > question->fp_rate / 1000;
}

/* Decoys come in a fixed order, so a change of rate adds to the old set or takes from it. */
static void add_decoys(struct question *question)
{
    struct rng decoys = {.key = question->decoy_key};
    struct bloom *filter = &question->lasting;
    bool choosing = rate_has_changed(question);
    double wanted_bits = pow(question->fp_rate, 1.0 / question->functions) * FILTER_BITS;
    wanted_bits = fmin(wanted_bits, FILTER_BITS - 1);
    while (choosing ? filter->set_bits < wanted_bits : decoys.counter < question->decoys)
        bloom_set_bit(filter, (uint32_t)rng_below(&decoys, FILTER_BITS));
    if (choosing) {
        question->decoys = (uint32_t)decoys.counter;
        question->decoy_rate = question->fp_rate;
        save_shape(question);
    }
}

static void add_outpoints(struct bloom *filter, const struct map *map)
{
    size_t cursor = 0;
    for (const void *value; (value = map_next(map, &cursor));)
        bloom_add(filter, span_of(map_key(map, value), OUTPOINT_SIZE));
}

static double full_rate(const struct question *question)
{
    return fmin(FULL_FACTOR * question->fp_rate, (1 + question->fp_rate) / 2);
}

const struct bloom *question_build(struct question *question)
{
    struct ledger *ledger = question->ledger;
    const struct coverage *now = &ledger->list->coverage;
    if (question->whole.bits && memcmp(&question->coverage, now, sizeof *now) == 0)
        return &question->whole;
    bool first = !question->lasting.bits;
    if (first)
        bloom_init(&question->lasting, BLOOM_MAX_BYTES, question->functions, question->tweak);
    add_new_targets(question);
    if (first)
        add_decoys(question);
    bloom_clear(&question->whole);
    bloom_init_copy(&question->whole, &question->lasting);
    add_outpoints(&question->whole, &ledger->coins);
    add_outpoints(&question->whole, &ledger->pending.by_input);
    question->coverage = *now;

    double rate = bloom_fp_rate(&question->whole);
    if (rate >= full_rate(question) && !question->warned) {
        question->warned = true;
        journal_warn(&ledger->journal, "filter_full",
                     "the bloom filter is full: its false-positive rate is %.2g, not %.2g. Nothing "
                     "is missed, but scanning is slower; compact filters hold any number of items",
                     rate, question->fp_rate);
    }
    return &question->whole;
}

double question_expected_rate(const struct question *question)
{
    double elements =
        (double)(question->ledger->list->targets.count + question->ledger->coins.count);
    double drawn =
        elements * question->functions + (rate_has_changed(question) ? 0 : question->decoys);
    return pow(1 - exp(-drawn / FILTER_BITS), question->functions);
}

bool question_fits(struct question *question)
{
    double limit = full_rate(question) / (question->outgrown ? 2 : 1);
    question->outgrown = question_expected_rate(question) >= limit;
    return !question->outgrown;
}
