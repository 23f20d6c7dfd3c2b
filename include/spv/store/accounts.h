/* Coins, balances and history, with each outpoint counted once however many items match it.
 * What a visitor is handed lasts until it returns. */
#pragma once

#include "spv/store/txs.h"

/* For coins and balances this is the items that are on, since the others' may be out of date. */
#define ALL_ITEMS UINT32_MAX

struct coin_row {
    struct outpoint outpoint;
    int64_t sats;
    struct span script;
    uint32_t height;
    bool coinbase;
};

/* Mined and not spent in a block, oldest first. */
void store_list_coins(struct store *store, uint32_t item,
                      void (*visit)(void *, const struct coin_row *), void *context);
/* The net change that the `seen` transactions would make. */
int64_t store_pending_sats(struct store *store, uint32_t item);

struct history_row {
    struct hash txid;
    enum tx_state state;
    uint32_t height; /* NO_HEIGHT unless mined */
    int64_t time;
    int64_t sats;       /* net */
    const char *labels; /* a JSON array */
};

/* In chain order, then those that are not mined. */
void store_list_history(struct store *store, uint32_t item,
                        void (*visit)(void *, const struct history_row *), void *context);
