#include "spv/invoice/supply.h"

#include "spv/address/address.h"
#include "spv/bitcoin/script.h"
#include "spv/store/accounts.h"
#include "spv/store/invoices.h"
#include "spv/watch/roster.h"

#include <stdio.h>
#include <stdlib.h>

#define SKIPS "numbering_skips"

static bool has_several_types(const struct descriptor *descriptor)
{
    const char *first = descriptor_branch_name(descriptor, 0);
    const char *last = descriptor_branch_name(descriptor, descriptor_branch_count(descriptor) - 1);
    size_t size = strcspn(first, "/");
    return size != strcspn(last, "/") || memcmp(first, last, size) != 0;
}

/* Appends the receive branch's first script. Returns what is wrong, or NULL. */
static const char *find_receive_branch(struct descriptor *descriptor, const struct network *network,
                                       uint32_t *branch, struct buf *script)
{
    char address[ADDRESS_TEXT_SIZE];
    if (!descriptor || !descriptor_is_ranged(descriptor))
        return "has no range of addresses: it needs a path that ends in /*";
    if (has_several_types(descriptor))
        return "stands for several address types";
    for (*branch = 0; branch_name_is_change(descriptor_branch_name(descriptor, *branch));)
        if (++*branch == descriptor_branch_count(descriptor))
            return "is a change branch, which is not for receiving: use its /0/* or /<0;1>/*";
    descriptor_script(descriptor, *branch, 0, script);
    return address_show(buf_span(script), network, address) ? NULL : "has no addresses";
}

static const char *open_supply(const struct watchlist *list, struct supply *supply)
{
    struct buf script = {0};
    const char *fault =
        find_receive_branch(supply->wallet->descriptor, list->network, &supply->branch, &script);
    buf_clear(&script);
    return fault;
}

bool supply_is_usable(const struct watchlist *list, struct keychain *wallet)
{
    return !open_supply(list, &(struct supply){wallet, 0});
}

static void explain(const struct item *item, const struct descriptor *descriptor, const char *fault,
                    struct error *error)
{
    if (!descriptor || !descriptor_is_ranged(descriptor) || !has_several_types(descriptor)) {
        error_set(error, "%.600s %s", item->text, fault);
        return;
    }
    /* As the user spelt it. A bare key stands for its two usual branches. */
    const char *open = strchr(item->text, '(');
    const char *given = open ? open + 1 : item->text;
    int size = (int)strcspn(given, ")");
    char *key = xformat("%.*s%s", size, given, memchr(given, '*', (size_t)size) ? "" : "/<0;1>/*");
    error_set(error,
              "the key %s; name the one that your wallet uses with --wallet: wpkh(%s), "
              "sh(wpkh(%s)), pkh(%s)",
              fault, key, key, key);
    size_t end = strlen(error->text);
    if (!open)
        snprintf(error->text + end, sizeof error->text - end, " or tr(%s)", key);
    free(key);
}

/* Each wallet and branch that has that first script in turn: several descriptors may spell one. */
static bool next_with_first(const struct watchlist *list, struct span script, size_t *cursor,
                            struct supply *supply)
{
    for (const struct target *target;
         (target = targets_find(&list->targets, ITEM_SCRIPT, script, cursor));) {
        *supply = (struct supply){watchlist_keychain(list, target->item), target->branch};
        if (supply->wallet && supply->wallet->descriptor && target->index == 0)
            return true;
    }
    return false;
}

static bool is_watched(const struct watchlist *list, const struct keychain *wallet)
{
    return item_is_watched(&list->items.at[wallet->item]);
}

static bool find_described(const struct watchlist *list, const struct item *item, uint32_t within,
                           struct supply *supply, struct error *error)
{
    struct descriptor *descriptor = descriptor_parse(item->text, list->network, error);
    struct buf first = {0};
    uint32_t branch = 0;
    const char *fault = find_receive_branch(descriptor, list->network, &branch, &first);
    bool found = false;
    size_t cursor = 0;
    while (!fault && !found && next_with_first(list, buf_span(&first), &cursor, supply))
        found = is_watched(list, supply->wallet) && item_is_in(list, supply->wallet->item, within);
    if (!found)
        explain(item, descriptor, fault ? fault : "is not being watched", error);
    buf_clear(&first);
    descriptor_destroy(descriptor);
    return found;
}

/* A look through the watched descriptors, or those of a wallet, or those that have a label. */
struct search {
    const struct watchlist *list;
    uint32_t within;
    const char *label;
    struct error *error;
    size_t named, best; /* how many were looked at, and how many are as good as the chosen one */
    bool spans_wallets; /* the usable ones do */
    struct keychain *wallet; /* the one in hand */
    struct supply chosen;
    int merit;
};

/* An account that is in use comes first, and then native segwit, which every payer can pay. */
static int merit_of(const struct watchlist *list, struct supply supply)
{
    struct buf script = {0};
    descriptor_script(supply.wallet->descriptor, supply.branch, 0, &script);
    const bool is_segwit = script.size > 0 && script.data[0] == 0;
    buf_clear(&script);
    return (list->items.at[supply.wallet->item].state.flags & ITEM_RETIRED ? 1 : 3) + is_segwit;
}

static void consider(void *context, const struct item_row *row)
{
    struct search *search = context;
    const char *label = row->item.label;
    if (search->label && (!label || strcmp(label, search->label) != 0))
        return;
    struct supply supply = {search->wallet, 0};
    const char *fault = open_supply(search->list, &supply);
    search->named++;
    if (fault) {
        explain(&row->item, supply.wallet->descriptor, fault, search->error);
        return;
    }
    search->spans_wallets |=
        search->best > 0 && supply.wallet->owner != search->chosen.wallet->owner;
    const int merit = merit_of(search->list, supply);
    search->best = merit > search->merit ? 1 : search->best + (merit == search->merit);
    if (merit > search->merit) {
        search->merit = merit;
        search->chosen = supply;
    }
}

static struct search search_for(const struct watchlist *list, uint32_t within, const char *label,
                                struct error *error)
{
    struct search search = {list, within, label, .error = error};
    for (size_t i = 0; i < list->keychains.count && !search.spans_wallets; i++) {
        const struct keychain *wallet = search.wallet = list->keychains.at[i];
        if (wallet->descriptor && is_watched(list, wallet) &&
            item_is_in(list, wallet->item, within))
            store_each_item(list->store, wallet->item, wallet->item + 1, consider, &search);
    }
    return search;
}

uint32_t supply_named_wallet(const struct watchlist *list, const struct invoice_request *request)
{
    const uint32_t wallet = request->wallet ? wallet_named(list, request->wallet) : request->within;
    return request->within == NO_WALLET || wallet == request->within ? wallet : NO_WALLET;
}

static bool find_by_text(const struct watchlist *list, const struct invoice_request *request,
                         struct supply *supply, struct error *error)
{
    struct item_list items = {0};
    bool found = item_list_add(&items, request->wallet, NULL, list->network, error);
    if (found)
        found = find_described(list, items.at, request->within, supply, error);
    else if (!strchr(request->wallet, '('))
        error_set(error,
                  "the wallet is neither a wallet's name, a watched descriptor nor one's label");
    item_list_clear(&items);
    return found;
}

bool supply_choose(const struct watchlist *list, const struct invoice_request *request,
                   struct supply *supply, struct refusal *refusal)
{
    const char *name = request->wallet;
    const uint32_t wallet = supply_named_wallet(list, request);
    struct search search = {0};
    /* A wallet that is named after a label goes on meaning those that still have the label. */
    if (wallet != NO_WALLET && name)
        search = search_for(list, wallet, name, &refusal->error);
    if (search.best == 0 && (wallet != NO_WALLET || !name))
        search = search_for(list, wallet, NULL, &refusal->error);
    if (name && search.named == 0)
        search = search_for(list, request->within, name, &refusal->error);
    *supply = search.chosen;
    if (search.spans_wallets)
        return REFUSE(refusal, true, "several wallets %s: name one with --wallet",
                      name ? "have that label" : "are watched");
    if (search.best > 1)
        return REFUSE(refusal, true,
                      "the wallet has several accounts, and not just one that is active and native "
                      "segwit: give the descriptor of one as --wallet");
    refusal->bad_request = true;
    refusal->names_keys = search.named > 0 && search.best == 0;
    if (search.named > 0)
        return search.best == 1;
    if (wallet != NO_WALLET)
        return REFUSE(refusal, true, "the wallet has no watched descriptor to take addresses from");
    if (!name)
        return REFUSE(refusal, true,
                      "no wallet is watched: watch a descriptor such as wpkh(XPUB/<0;1>/*) first");
    return find_by_text(list, request, supply, &refusal->error);
}

/* `paid` and `reserved`, over every descriptor that has these addresses. */
static struct branch_row numbering_of(const struct watchlist *list, struct supply supply)
{
    struct branch_row most = supply.wallet->branches[supply.branch].row;
    struct buf first = {0};
    descriptor_script(supply.wallet->descriptor, supply.branch, 0, &first);
    size_t cursor = 0;
    for (struct supply twin; next_with_first(list, buf_span(&first), &cursor, &twin);) {
        most.paid = MAX_OF(most.paid, twin.wallet->branches[twin.branch].row.paid);
        most.reserved = MAX_OF(most.reserved, twin.wallet->branches[twin.branch].row.reserved);
    }
    buf_clear(&first);
    return most;
}

void supply_inherit(struct watchlist *list, struct keychain *wallet)
{
    struct error no_room; /* then supply_take() has none either */
    for (uint32_t branch = 0; wallet->descriptor && branch < wallet->branch_count; branch++) {
        uint32_t reserved = numbering_of(list, (struct supply){wallet, branch}).reserved;
        if (reserved > wallet->branches[branch].row.reserved)
            keychain_reserve(list, wallet, branch, reserved - 1, &no_room);
    }
}

/* Any of the descriptors that spell a branch may be the one that stays watched. */
static void tell_twins(struct watchlist *list, struct supply supply)
{
    ARRAY_OF(struct keychain *) twins = {0};
    struct buf first = {0};
    descriptor_script(supply.wallet->descriptor, supply.branch, 0, &first);
    size_t cursor = 0;
    for (struct supply twin; next_with_first(list, buf_span(&first), &cursor, &twin);)
        if (twin.wallet != supply.wallet && is_watched(list, twin.wallet))
            ARRAY_PUSH(&twins, twin.wallet);
    for (size_t i = 0; i < twins.count; i++)
        supply_inherit(list, twins.at[i]);
    free(twins.at);
    buf_clear(&first);
}

struct paid_search {
    const struct watchlist *list;
    uint32_t branch, end;
};

static void note_paid_apart(void *context, const struct derived_run *run)
{
    struct paid_search *search = context;
    size_t size = run->scripts.size / run->count;
    for (uint32_t i = 0; run->branch == search->branch && i < run->count; i++) {
        struct span script = span_of(run->scripts.data + i * size, size);
        place_list places = {0};
        size_t cursor = 0;
        for (const struct target *target;
             (target = targets_find(&search->list->targets, ITEM_SCRIPT, script, &cursor));)
            if (target->index == NOT_DERIVED)
                store_places_of_item(search->list->store, target->item, 1, &places);
        if (places.count > 0)
            search->end = MAX_OF(search->end, run->first + i + 1);
        free(places.at);
    }
}

/* The index after the last address that was paid while it was watched as an item of its own. */
static uint32_t paid_apart(const struct watchlist *list, struct supply supply)
{
    struct paid_search search = {list, supply.branch, 0};
    store_each_derived(list->store, supply.wallet->item, note_paid_apart, &search);
    return search.end;
}

bool supply_was_paid(const struct watchlist *list, struct keychain *wallet)
{
    for (uint32_t branch = 0; wallet->descriptor && branch < wallet->branch_count; branch++) {
        struct supply supply = {wallet, branch};
        if (numbering_of(list, supply).paid > 0 || paid_apart(list, supply) > 0)
            return true;
    }
    return false;
}

/* Whether its numbering goes on from an address that this database handed out. */
static bool supply_is_in_use(const struct watchlist *list, struct supply supply)
{
    uint32_t reserved = numbering_of(list, supply).reserved;
    struct buf script = {0};
    if (reserved > 0)
        descriptor_script(supply.wallet->descriptor, supply.branch, reserved - 1, &script);
    struct reservation *last = store_reservation_at(list->store, buf_span(&script));
    bool found = last != NULL;
    free(last);
    buf_clear(&script);
    return found;
}

/* The scan matches scripts from the batched derivation, or from the store. What is handed out comes
 * from libsecp256k1 alone, so a fault in any of them shows here. */
static bool is_matched(const struct watchlist *list, struct supply supply, uint32_t index,
                       struct span script)
{
    size_t cursor = 0;
    for (const struct target *target;
         (target = targets_find(&list->targets, ITEM_SCRIPT, script, &cursor));)
        if (target->item == supply.wallet->item && target->index == index)
            return true;
    return false;
}

bool supply_take(struct watchlist *list, struct supply supply, uint32_t *index, struct buf *script,
                 struct error *error)
{
    /* The scan after a restore may have found later payments, and the wallet may be one that the
     * backup did not have. */
    int64_t skip = 0;
    if (store_get_number(list->store, SKIPS, &skip) && supply_is_in_use(list, supply))
        skip = 0;
    struct branch_row numbering = numbering_of(list, supply);
    if (!supply_is_in_use(list, supply))
        numbering.paid = MAX_OF(numbering.paid, paid_apart(list, supply));
    *index = MAX_OF(numbering.reserved, numbering.paid + (uint32_t)skip);
    while (!descriptor_script(supply.wallet->descriptor, supply.branch, *index, script))
        ++*index;
    supply.wallet->branches[supply.branch].row.reach = 0;
    if (!keychain_reserve(list, supply.wallet, supply.branch, *index, error))
        return false;
    if (!is_matched(list, supply, *index, buf_span(script)))
        return FAIL(error,
                    "address %u of the wallet came out differently when it was derived again, so "
                    "it is not handed out: the database or this machine's memory may be damaged",
                    *index);
    tell_twins(list, supply);
    return true;
}

typedef ARRAY_OF(struct supply) supply_list;

/* The branches that have handed out addresses, and the others that could have begun to. */
static void find_forgetful(const struct watchlist *list, supply_list *in_use, supply_list *usable)
{
    for (size_t i = 0; i < list->keychains.count; i++) {
        struct supply usual = {list->keychains.at[i], 0};
        if (!open_supply(list, &usual) && !usual.wallet->branches[usual.branch].row.reserved)
            ARRAY_PUSH(usable, usual);
        for (uint32_t branch = 0; branch < usual.wallet->branch_count; branch++)
            if (usual.wallet->branches[branch].row.reserved > 0)
                ARRAY_PUSH(in_use, (struct supply){usual.wallet, branch});
    }
}

static void skip_in(struct watchlist *list, supply_list *supplies, uint32_t skip, uint32_t reach)
{
    struct error no_room; /* then supply_take() has none either */
    for (size_t i = 0; i < supplies->count; i++) {
        struct supply supply = supplies->at[i];
        struct branch_row *row = &supply.wallet->branches[supply.branch].row;
        uint32_t last = MAX_OF(row->paid, row->reserved) + skip - 1;
        keychain_reserve(list, supply.wallet, supply.branch, last, &no_room);
        row->reach = MAX_OF(reach, row->widest_gap);
        if (!keychain_reserve(list, supply.wallet, supply.branch, last, &no_room))
            row->reach = 0;
    }
    free(supplies->at);
}

void supply_skip_forgotten(struct watchlist *list, uint32_t skip)
{
    supply_list in_use = {0};
    supply_list idle = {0};
    store_put_number(list->store, SKIPS, skip);
    find_forgetful(list, &in_use, &idle);
    skip_in(list, &in_use, skip, RESTORE_REACH);
    /* These share one reach, or a wallet's whole export would fill a bloom filter. */
    skip_in(list, &idle, skip, RESTORE_REACH / (uint32_t)MAX_OF(idle.count + in_use.count, 1));
}

int64_t supply_dust_limit(struct supply supply)
{
    struct buf script = {0};
    descriptor_script(supply.wallet->descriptor, supply.branch, 0, &script);
    int64_t limit = script_dust_limit(buf_span(&script));
    buf_clear(&script);
    return limit;
}
