#include "spv/invoice/holders.h"

#include "spv/store/txs.h"
#include "spv/watch/wallet.h"

void find_holders(const struct watchlist *list, struct span script, holder_list *holders)
{
    size_t cursor = 0;
    for (const struct target *target;
         (target = targets_find(&list->targets, ITEM_SCRIPT, script, &cursor));) {
        const struct wallet *wallet = watchlist_wallet(list, target->item);
        if (list->items.at[target->item].state.flags & ITEM_DRAFT ||
            (wallet && target->index >= wallet->branches[target->branch].row.watched))
            continue;
        int64_t index = wallet && wallet->descriptor ? (int64_t)target->index : NOT_KNOWN;
        ARRAY_PUSH(holders, (struct holder){target->item, index});
    }
}
