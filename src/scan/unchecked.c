#include "unchecked.h"

#include <stdlib.h>

enum { MAX_RANGES = 256 };

bool groups_hold(const struct groups *groups, uint64_t group)
{
    for (uint32_t i = 0; i < groups->count; i++)
        if (groups->at[i] == group)
            return true;
    return false;
}

void groups_add(struct groups *groups, uint64_t group)
{
    if (groups->count < MAX_GROUPS && !groups_hold(groups, group))
        groups->at[groups->count++] = group;
}

bool groups_remove(struct groups *groups, uint64_t group)
{
    for (uint32_t i = 0; i < groups->count; i++)
        if (groups->at[i] == group) {
            groups->at[i] = groups->at[--groups->count];
            return true;
        }
    return false;
}

static struct groups groups_in_both(const struct groups *a, const struct groups *b)
{
    struct groups both = {0};
    for (uint32_t i = 0; i < a->count; i++)
        if (groups_hold(b, a->at[i]))
            groups_add(&both, a->at[i]);
    return both;
}

void unchecked_load(struct unchecked *set, struct store *store, uint32_t quorum)
{
    struct buf saved = {0};
    store_get_bytes(store, "unchecked", &saved);
    for (struct reader r = reader_of(buf_span(&saved)); r.left > 0;) {
        struct unchecked_range range = {.first = read_u32(&r)};
        range.last = read_u32(&r);
        range.wanted = read_u8(&r);
        range.disputed = read_u8(&r);
        for (uint8_t left = read_u8(&r); left > 0; left--)
            groups_add(&range.heard, read_u64(&r));
        if (!range.disputed)
            range.wanted = MIN_OF(range.wanted, quorum);
        unchecked_add(set, &range);
    }
    buf_clear(&saved);
    set->changed = false;
}

void unchecked_save(struct unchecked *set, struct store *store)
{
    if (!set->changed)
        return;
    struct buf saved = {0};
    for (size_t i = 0; i < set->ranges.count; i++) {
        const struct unchecked_range *range = &set->ranges.at[i];
        buf_put_u32(&saved, range->first);
        buf_put_u32(&saved, range->last);
        buf_put_u8(&saved, (uint8_t)range->wanted);
        buf_put_u8(&saved, range->disputed);
        buf_put_u8(&saved, (uint8_t)range->heard.count);
        for (uint32_t g = 0; g < range->heard.count; g++)
            buf_put_u64(&saved, range->heard.at[g]);
    }
    store_put_bytes(store, "unchecked", buf_span(&saved));
    buf_clear(&saved);
    set->changed = false;
}

void unchecked_clear(struct unchecked *set)
{
    free(set->ranges.at);
}

/* How many blocks lie between the two. */
static uint32_t distance(const struct unchecked_range *a, const struct unchecked_range *b)
{
    uint32_t start = MAX_OF(a->first, b->first);
    uint32_t end = MIN_OF(a->last, b->last) + 1;
    return start > end ? start - end : 0;
}

static bool are_alike(const struct unchecked_range *a, const struct unchecked_range *b)
{
    return a->wanted == b->wanted && a->disputed == b->disputed &&
           a->heard.count == b->heard.count &&
           groups_in_both(&a->heard, &b->heard).count == a->heard.count;
}

static void add(struct unchecked *set, const struct unchecked_range *range, size_t most)
{
    if (range->heard.count >= range->wanted)
        return;
    set->changed = true;
    bool full = set->ranges.count >= most;
    struct unchecked_range *nearest = NULL;
    for (size_t i = 0; i < set->ranges.count; i++) {
        struct unchecked_range *other = &set->ranges.at[i];
        if ((full || (distance(other, range) == 0 && are_alike(other, range))) &&
            (!nearest || distance(other, range) < distance(nearest, range)))
            nearest = other;
    }
    if (!nearest) {
        ARRAY_PUSH(&set->ranges, *range);
        return;
    }
    *nearest = (struct unchecked_range){
        MIN_OF(nearest->first, range->first), MAX_OF(nearest->last, range->last),
        MAX_OF(nearest->wanted, range->wanted), nearest->disputed || range->disputed,
        groups_in_both(&nearest->heard, &range->heard)};
}

void unchecked_add(struct unchecked *set, const struct unchecked_range *range)
{
    add(set, range, MAX_RANGES);
}

static void remove_at(struct unchecked *set, size_t index)
{
    set->ranges.at[index] = set->ranges.at[--set->ranges.count];
}

void unchecked_advance(struct unchecked *set, struct unchecked_range *range,
                       const struct groups *more, bool proven)
{
    uint32_t height = range->first++;
    /* The range may have lost a group since it was copied, or been joined to another. */
    size_t index = 0;
    while (index < set->ranges.count &&
           !(set->ranges.at[index].first == height && are_alike(&set->ranges.at[index], range)))
        index++;
    if (index == set->ranges.count)
        return;
    struct unchecked_range block = set->ranges.at[index];
    block.last = height;
    for (uint32_t i = 0; i < more->count; i++)
        groups_add(&block.heard, more->at[i]);
    if (set->ranges.at[index].first++ == set->ranges.at[index].last)
        remove_at(set, index);
    /* With room to spare, or it would be joined to the range that it has just left. */
    if (!proven)
        add(set, &block, 2 * (size_t)MAX_RANGES);
    set->changed = true;
}

void unchecked_cut(struct unchecked *set, uint32_t fork)
{
    for (size_t i = set->ranges.count; i-- > 0;) {
        set->ranges.at[i].last = MIN_OF(set->ranges.at[i].last, fork);
        if (set->ranges.at[i].first > fork)
            remove_at(set, i);
        set->changed = true;
    }
}

void unchecked_discredit(struct unchecked *set, uint64_t group)
{
    for (size_t i = 0; i < set->ranges.count; i++) {
        struct unchecked_range *range = &set->ranges.at[i];
        if (groups_remove(&range->heard, group)) {
            range->wanted -= range->disputed;
            set->changed = true;
        }
    }
}

struct unchecked_range unchecked_span(const struct unchecked *set)
{
    struct unchecked_range all = {.first = NO_HEIGHT};
    for (size_t i = 0; i < set->ranges.count; i++) {
        all.first = MIN_OF(all.first, set->ranges.at[i].first);
        all.last = MAX_OF(all.last, set->ranges.at[i].last);
    }
    return all;
}
