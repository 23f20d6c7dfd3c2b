#include "spv/watch/wallet.h"

#include "spv/bitcoin/gcs.h"
#include "spv/bitcoin/script.h"

#include <stdlib.h>

/* Unproven uses move a window no further than this past the proven ones. */
enum { UNPROVEN_REACH = 10000 };

static struct descriptor *descriptor_of(const struct item *item, const struct network *network)
{
    struct error error;
    char *text = xformat("%.*s", (int)item->key_size, (const char *)item->key);
    struct descriptor *descriptor = descriptor_parse(text, network, &error);
    free(text);
    return descriptor;
}

struct loading {
    struct watchlist *list;
    struct wallet *wallet;
};

static void load_derived(void *context, uint32_t branch, uint32_t index, struct span script)
{
    const struct loading *loading = context;
    if (branch >= loading->wallet->branch_count)
        return;
    targets_add(&loading->list->targets, ITEM_SCRIPT, script, loading->wallet->item, branch, index);
    loading->wallet->branches[branch].derived = index + 1;
}

struct wallet *wallet_create(struct watchlist *list, uint32_t id, const struct item *item)
{
    struct descriptor *descriptor = descriptor_of(item, list->network);
    if (!descriptor)
        return NULL;
    uint32_t count = descriptor_branch_count(descriptor);
    struct wallet *wallet = xcalloc(1, sizeof *wallet + count * sizeof wallet->branches[0]);
    *wallet = (struct wallet){id, descriptor, count};
    for (uint32_t branch = 0; branch < count; branch++)
        wallet->branches[branch].row = store_load_branch(list->store, id, branch);
    store_each_derived(list->store, id, load_derived, &(struct loading){list, wallet});
    return wallet;
}

void wallet_destroy(struct wallet *wallet)
{
    if (wallet->descriptor)
        descriptor_destroy(wallet->descriptor);
    free(wallet);
}

static void derive_until(struct watchlist *list, struct wallet *wallet, uint32_t branch,
                         uint32_t end)
{
    struct buf script = {0};
    for (uint32_t *index = &wallet->branches[branch].derived; *index < end; ++*index) {
        script.size = 0;
        if (!descriptor_script(wallet->descriptor, branch, *index, &script) || script.size == 0)
            continue;
        targets_add(&list->targets, ITEM_SCRIPT, buf_span(&script), wallet->item, branch, *index);
        store_add_derived(list->store, wallet->item, branch, *index, buf_span(&script));
    }
    buf_clear(&script);
    list->coverage.targets = targets_end(&list->targets);
    list->coverage.revision++;
}

/* True if the window outran the addresses that were derived. */
static bool widen(struct watchlist *list, struct wallet *wallet, uint32_t branch, uint32_t end)
{
    struct wallet_branch *state = &wallet->branches[branch];
    list->window_moves += end > state->row.watched;
    state->row.watched = MAX_OF(state->row.watched, end);
    store_save_branch(list->store, wallet->item, branch, state->row);
    if (end <= state->derived)
        return false;
    derive_until(list, wallet, branch,
                 end + (descriptor_is_ranged(wallet->descriptor) ? SPARE_ADDRESSES : 0));
    return true;
}

static uint32_t window_for(const struct watchlist *list, const struct descriptor *descriptor,
                           uint32_t used, uint32_t min_count)
{
    return descriptor_is_ranged(descriptor) ? MAX_OF(used + list->gap_limit, min_count) : 1;
}

bool wallet_fit(struct watchlist *list, struct wallet *wallet, uint32_t min_count)
{
    if (!wallet->descriptor)
        return false;
    bool grew = false;
    for (uint32_t branch = 0; branch < wallet->branch_count; branch++) {
        struct branch_row *row = &wallet->branches[branch].row;
        uint32_t end = window_for(list, wallet->descriptor, row->used, min_count);
        /* Uses may have moved the window this far already, but only for the blocks since. */
        bool raised = descriptor_is_ranged(wallet->descriptor) &&
                      (list->gap_limit > row->gap || min_count > row->min_count);
        bool wider = end > row->watched || raised;
        if (wider || row->gap != list->gap_limit) {
            row->gap = list->gap_limit;
            row->min_count = MAX_OF(row->min_count, min_count);
            widen(list, wallet, branch, end);
        }
        grew |= wider;
    }
    list->coverage.revision += grew;
    if (!descriptor_is_ranged(wallet->descriptor)) {
        descriptor_destroy(wallet->descriptor);
        wallet->descriptor = NULL;
    }
    return grew;
}

size_t wallet_shortfall(const struct watchlist *list, const struct wallet *wallet,
                        const struct item *item)
{
    struct descriptor *descriptor =
        wallet ? wallet->descriptor : descriptor_of(item, list->network);
    size_t missing = 0;
    for (uint32_t i = 0; descriptor && i < descriptor_branch_count(descriptor); i++) {
        struct wallet_branch branch = wallet ? wallet->branches[i] : (struct wallet_branch){0};
        size_t end = window_for(list, descriptor, branch.row.used, item ? item->min_count : 0);
        if (end > branch.derived)
            missing +=
                end - branch.derived + (descriptor_is_ranged(descriptor) ? SPARE_ADDRESSES : 0);
    }
    if (descriptor && !wallet)
        descriptor_destroy(descriptor);
    return missing;
}

uint32_t wallet_note_use(struct watchlist *list, struct wallet *wallet, uint32_t branch,
                         uint32_t index, bool mined)
{
    struct branch_row *row = &wallet->branches[branch].row;
    if (!wallet->descriptor || index < row->used)
        return 0;
    if (mined)
        row->used = index + 1;
    uint32_t before = row->watched;
    uint32_t end = MIN_OF(index + 1, row->used + UNPROVEN_REACH) + list->gap_limit;
    if ((mined || end > before) && widen(list, wallet, branch, end))
        list->windows = list->coverage;
    return row->watched - before;
}

static unsigned script_blind_spots(struct span script)
{
    return (script_longest_push(script).size ? 0U : BLIND_BLOOM) |
           (gcs_covers(script) ? 0U : BLIND_FILTERS);
}

static unsigned descriptor_blind_spots(const struct item *item, const struct network *network)
{
    /* Every other kind of descriptor pays to a key or a hash. */
    if (item->key_size < 4 || memcmp(item->key, "raw(", 4) != 0)
        return 0;
    struct descriptor *descriptor = descriptor_of(item, network);
    struct buf script = {0};
    if (descriptor) {
        descriptor_script(descriptor, 0, 0, &script);
        descriptor_destroy(descriptor);
    }
    unsigned spots = script_blind_spots(buf_span(&script));
    buf_clear(&script);
    return spots;
}

unsigned item_blind_spots(const struct item *item, const struct network *network)
{
    switch (item->kind) {
    case ITEM_SCRIPT:
        return script_blind_spots(span_of(item->key, item->key_size));
    case ITEM_DESCRIPTOR:
        return descriptor_blind_spots(item, network);
    case ITEM_PREFIX:
        return BLIND_BLOOM | BLIND_FILTERS;
    case ITEM_SIG:
        return HALF_BLIND_BLOOM | BLIND_FILTERS;
    case ITEM_TXID:
    case ITEM_OUTPOINT:
    case ITEM_DATA:
        break;
    }
    return BLIND_FILTERS;
}
