/* Where fresh addresses come from: the receive branch of a watched descriptor. */
#pragma once

#include "spv/invoice/request.h"
#include "spv/watch/keychain.h"

/* A restored database knows nothing of what was handed out after it was copied. */
enum { RESTORE_REACH = 10000 };

struct supply {
    struct keychain *wallet;
    uint32_t branch;
};

/* Whether it can be chosen as it is. */
bool supply_is_usable(const struct watchlist *list, struct keychain *wallet);
/* The wallet that the request names as a whole, or that it is confined to. Otherwise NO_WALLET. */
uint32_t supply_named_wallet(const struct watchlist *list, const struct invoice_request *request);
bool supply_choose(const struct watchlist *list, const struct invoice_request *request,
                   struct supply *supply, struct refusal *refusal);
/* Finds the next address, appends its script, and has it watched. */
bool supply_take(struct watchlist *list, struct supply supply, uint32_t *index, struct buf *script,
                 struct error *error);
/* After a restore: has the numbering skip so many addresses. Until the next is handed out, a run of
 * RESTORE_REACH more unpaid ones hides no payment. */
void supply_skip_forgotten(struct watchlist *list, uint32_t skip);
/* The least that can be paid to one of its addresses. */
int64_t supply_dust_limit(struct supply supply);

/* Has the wallet watch what another descriptor with the same addresses has handed out. */
void supply_inherit(struct watchlist *list, struct keychain *wallet);

/* Whether any item, watched or not, has seen one of the wallet's addresses paid. */
bool supply_was_paid(const struct watchlist *list, struct keychain *wallet);
