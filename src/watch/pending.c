#include "spv/watch/pending.h"

#include <stdlib.h>

struct charge {
    int64_t txs, elements, bytes;
};

static void charge(struct pending_set *set, const struct pending_row *row, int64_t sign)
{
    struct charge *total = map_put(&set->charges, &row->source);
    total->txs += sign;
    total->elements += sign * row->elements;
    total->bytes += sign * row->weight;
    if (total->txs == 0)
        map_remove(&set->charges, &row->source);
}

bool pending_affordable(const struct pending_set *set, const struct pending_row *row)
{
    const struct charge *found = map_get(&set->charges, &row->source);
    struct charge total = found ? *found : (struct charge){0};
    return total.txs < SOURCE_MAX_TXS && total.elements + row->elements <= SOURCE_MAX_ELEMENTS &&
           total.bytes + row->weight <= SOURCE_MAX_BYTES;
}

static void link_entry(void *context, const struct pending_row *row, struct span inputs)
{
    struct pending_set *set = context;
    size_t count = inputs.size / OUTPOINT_SIZE;
    struct pending *pending = xmalloc(sizeof *pending + count * sizeof pending->inputs[0]);
    *pending = (struct pending){*row, set->arrivals++, false, count};
    for (size_t i = 0; i < count; i++) {
        struct pending_input *input = &pending->inputs[i];
        memcpy(&input->outpoint, inputs.data + i * OUTPOINT_SIZE, OUTPOINT_SIZE);
        struct pending_input **first = map_put(&set->by_input, &input->outpoint);
        input->spender = pending;
        input->rival = *first;
        *first = input;
    }
    *(struct pending **)map_put(&set->by_txid, &row->txid) = pending;
    charge(set, row, 1);
}

void pending_set_init(struct pending_set *set, struct store *store, struct rng *rng)
{
    *set = (struct pending_set){.store = store};
    map_init(&set->by_txid, HASH_SIZE, sizeof(struct pending *), rng_key(rng));
    map_init(&set->by_input, OUTPOINT_SIZE, sizeof(struct pending_input *), rng_key(rng));
    map_init(&set->charges, sizeof(uint64_t), sizeof(struct charge), rng_key(rng));
    store_each_pending(store, link_entry, set);
}

void pending_set_clear(struct pending_set *set)
{
    size_t cursor = 0;
    for (struct pending **entry; (entry = map_next(&set->by_txid, &cursor));)
        free(*entry);
    map_clear(&set->by_txid);
    map_clear(&set->by_input);
    map_clear(&set->charges);
}

struct pending *pending_find(const struct pending_set *set, const struct hash *txid)
{
    struct pending **entry = map_get(&set->by_txid, txid);
    return entry ? *entry : NULL;
}

void pending_add(struct pending_set *set, const struct pending_row *row, struct span inputs)
{
    struct pending *old = pending_find(set, &row->txid);
    if (old)
        pending_drop(set, old);
    link_entry(set, row, inputs);
    store_add_pending(set->store, row, inputs);
}

void pending_drop(struct pending_set *set, struct pending *pending)
{
    for (size_t i = 0; i < pending->input_count; i++) {
        struct pending_input *input = &pending->inputs[i];
        struct pending_input **first = map_put(&set->by_input, &input->outpoint);
        struct pending_input **link = first;
        while (*link != input)
            link = &(*link)->rival;
        *link = input->rival;
        if (!*first)
            map_remove(&set->by_input, &input->outpoint);
    }
    charge(set, &pending->row, -1);
    map_remove(&set->by_txid, &pending->row.txid);
    store_drop_pending(set->store, &pending->row.txid);
    free(pending);
}

static struct pending *parent_of(const struct pending_set *set, const struct pending *child,
                                 size_t input)
{
    struct hash txid = hash_load(child->inputs[input].outpoint.b);
    return pending_find(set, &txid);
}

static void mark(pending_list *marked, struct pending *pending)
{
    if (pending && !pending->marked) {
        pending->marked = true;
        ARRAY_PUSH(marked, pending);
    }
}

static int by_arrival(const void *a, const void *b)
{
    uint64_t first = (*(struct pending *const *)a)->order;
    uint64_t second = (*(struct pending *const *)b)->order;
    return (first > second) - (first < second);
}

static void unmark_and_sort(pending_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        list->at[i]->marked = false;
    if (list->count > 1)
        qsort(list->at, list->count, sizeof(struct pending *), by_arrival);
}

void pending_all(const struct pending_set *set, pending_list *all)
{
    size_t cursor = 0;
    for (struct pending **entry; (entry = map_next(&set->by_txid, &cursor));)
        ARRAY_PUSH(all, *entry);
    unmark_and_sort(all);
}

void pending_prune(struct pending_set *set)
{
    pending_list all = {0};
    pending_list kept = {0};
    pending_all(set, &all);
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->row.reported)
            mark(&kept, all.at[i]);
    for (size_t i = 0; i < kept.count; i++)
        for (size_t input = 0; input < kept.at[i]->input_count; input++)
            mark(&kept, parent_of(set, kept.at[i], input));
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->marked)
            all.at[i]->marked = false;
        else
            pending_drop(set, all.at[i]);
    free(all.at);
    free(kept.at);
}

static void mark_children(struct pending_set *set, const struct hash *parent, bool standing_only,
                          pending_list *marked)
{
    size_t cursor = 0;
    for (struct pending_input **first; (first = map_next(&set->by_input, &cursor));)
        if (memcmp((*first)->outpoint.b, parent->b, HASH_SIZE) == 0)
            for (const struct pending_input *input = *first; input; input = input->rival)
                if (!standing_only || !input->spender->row.fallen)
                    mark(marked, input->spender);
}

void pending_conflicts(struct pending_set *set, const struct tx *tx, bool standing_only,
                       pending_list *losers)
{
    if (set->by_input.count == 0)
        return;
    struct reader inputs = reader_of(tx->inputs);
    for (struct tx_input spend; tx_next_input(&inputs, &spend);) {
        struct pending_input **first = map_get(&set->by_input, spend.outpoint);
        for (const struct pending_input *input = first ? *first : NULL; input; input = input->rival)
            if (!hash_equal(&input->spender->row.txid, &tx->txid) &&
                (!standing_only || !input->spender->row.fallen))
                mark(losers, input->spender);
    }
    for (size_t i = 0; i < losers->count; i++)
        mark_children(set, &losers->at[i]->row.txid, standing_only, losers);
    unmark_and_sort(losers);
}
