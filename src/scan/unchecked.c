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

static uint32_t groups_due(const struct unchecked_range *range)
{
    return MAX_OF(range->wanted, range->disputed ? 2U : 0U);
}

void unchecked_load(struct unchecked *set, struct store *store, uint32_t quorum)
{
    struct buf saved = {0};
    store_get_bytes(store, "unchecked", &saved);
    for (struct reader r = reader_of(buf_span(&saved)); r.left > 0;) {
        struct unchecked_range range = {.first = read_u32(&r)};
        range.last = read_u32(&r);
        uint32_t wanted = read_u8(&r);
        range.wanted = MIN_OF(wanted, quorum);
        range.disputed = read_u8(&r) && wanted > 1;
        for (uint8_t left = read_u8(&r); left > 0; left--)
            groups_add(&range.heard, read_u64(&r));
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
        buf_put_u8(&saved, (uint8_t)groups_due(range));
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

static bool is_settled(const struct unchecked_range *range)
{
    return range->heard.count >= groups_due(range);
}

static bool is_continued_by(const struct unchecked_range *a, const struct unchecked_range *b)
{
    return a->last + 1 == b->first && a->wanted == b->wanted && a->disputed == b->disputed &&
           a->heard.count == b->heard.count &&
           groups_in_both(&a->heard, &b->heard).count == a->heard.count;
}

static void take_on_doubts(struct unchecked_range *range, const struct unchecked_range *other)
{
    range->wanted = MAX_OF(range->wanted, other->wanted);
    range->disputed |= other->disputed;
    range->heard = groups_in_both(&range->heard, &other->heard);
    /* With the suspect forgotten, no conviction can end the dispute. */
    if (range->heard.count == 0)
        range->wanted = groups_due(range);
}

static void insert(struct unchecked *set, size_t index, struct unchecked_range range)
{
    ARRAY_PUSH(&set->ranges, range);
    struct unchecked_range *place = &set->ranges.at[index];
    memmove(place + 1, place, (set->ranges.count - 1 - index) * sizeof range);
    *place = range;
}

/* Splits the range that straddles `height`, and returns the index of the first from there on. */
static size_t split_at(struct unchecked *set, uint32_t height)
{
    size_t index = 0;
    while (index < set->ranges.count && set->ranges.at[index].last < height)
        index++;
    if (index == set->ranges.count || set->ranges.at[index].first >= height)
        return index;
    insert(set, index, set->ranges.at[index]);
    set->ranges.at[index].last = height - 1;
    set->ranges.at[index + 1].first = height;
    return index + 1;
}

/* Drops what is settled and joins what is alike, and then the nearest until `most` are left. */
static void tidy(struct unchecked *set, size_t most)
{
    struct unchecked_range *at = set->ranges.at;
    size_t count = 0;
    for (size_t i = 0; i < set->ranges.count; i++)
        if (count > 0 && is_continued_by(&at[count - 1], &at[i]))
            at[count - 1].last = at[i].last;
        else if (!is_settled(&at[i]))
            at[count++] = at[i];
    for (; count > most; count--) {
        size_t nearest = 1;
        for (size_t i = 2; i < count; i++)
            if (at[i].first - at[i - 1].last < at[nearest].first - at[nearest - 1].last)
                nearest = i;
        take_on_doubts(&at[nearest - 1], &at[nearest]);
        at[nearest - 1].last = at[nearest].last;
        memmove(at + nearest, at + nearest + 1, (count - nearest - 1) * sizeof *at);
    }
    set->ranges.count = count;
    set->changed = true;
}

void unchecked_add(struct unchecked *set, const struct unchecked_range *range)
{
    if (is_settled(range))
        return;
    split_at(set, range->last + 1);
    struct unchecked_range rest = *range;
    for (size_t i = split_at(set, range->first); rest.first <= range->last; i++) {
        uint32_t next = i < set->ranges.count ? set->ranges.at[i].first : NO_HEIGHT;
        if (next > rest.first) {
            rest.last = MIN_OF(range->last, next - 1);
            insert(set, i, rest);
        }
        take_on_doubts(&set->ranges.at[i], range);
        rest.first = set->ranges.at[i].last + 1;
    }
    tidy(set, MAX_RANGES);
    set->grew = true;
}

void unchecked_hear(struct unchecked *set, uint32_t height, const struct groups *more, bool proven)
{
    split_at(set, height + 1);
    size_t index = split_at(set, height);
    if (index == set->ranges.count || set->ranges.at[index].first != height)
        return;
    struct unchecked_range *block = &set->ranges.at[index];
    for (uint32_t i = 0; i < more->count; i++)
        groups_add(&block->heard, more->at[i]);
    if (proven)
        *block = (struct unchecked_range){height, height, .wanted = 0};
    /* With room to spare, or it would be joined to the range that it has just left. */
    tidy(set, 2 * (size_t)MAX_RANGES);
}

void unchecked_cut(struct unchecked *set, uint32_t fork)
{
    set->ranges.count = split_at(set, fork + 1);
    set->changed = true;
}

void unchecked_discredit(struct unchecked *set, uint64_t group)
{
    for (size_t i = 0; i < set->ranges.count; i++)
        if (groups_remove(&set->ranges.at[i].heard, group)) {
            set->ranges.at[i].disputed = false;
            set->changed = true;
        }
}

struct unchecked_range unchecked_span(const struct unchecked *set)
{
    const struct unchecked_range *at = set->ranges.at;
    return set->ranges.count
               ? (struct unchecked_range){at->first, .last = at[set->ranges.count - 1].last}
               : (struct unchecked_range){.first = NO_HEIGHT};
}
