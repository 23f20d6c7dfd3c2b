/* The reports on money: balance, coins and history. */
#include "spv/engine/accounts.h"

#include "parts.h"

#include "spv/store/accounts.h"

/* A coinbase can be spent in the block after its hundredth confirmation. */
enum { COINBASE_MATURITY = 100 };

struct account {
    struct engine *engine;
    uint32_t item;
    struct row_sink sink;
    int64_t confirmed, immature;
};

static bool open_account(struct account *account, const struct item *item, struct error *error)
{
    account->item = item ? watchlist_find(&account->engine->list, item) : ALL_ITEMS;
    return !item || account->item != NO_ITEM ||
           FAIL(error, "%.600s has never been watched", item->text);
}

static bool is_immature(const struct account *account, const struct coin_row *coin)
{
    return coin->coinbase &&
           chain_height(&account->engine->chain) + 1 < coin->height + COINBASE_MATURITY;
}

static void list_transaction(void *context, const struct history_row *row)
{
    const struct account *account = context;
    emit_row(account->sink,
             json_pack("{so ss so ss sI so*}", "txid", json_hash(&row->txid), "state",
                       tx_state_name(row->state), "height",
                       row->height == NO_HEIGHT ? json_null() : json_integer(row->height), "time",
                       date_show(row->time).text, "sats", (json_int_t)row->sats, "labels",
                       json_loads(row->labels, 0, NULL)));
}

bool engine_history(struct engine *engine, const struct item *item, struct row_sink sink,
                    struct error *error)
{
    struct account account = {.engine = engine, .sink = sink};
    if (!open_account(&account, item, error))
        return false;
    store_list_history(engine->env.store, account.item, list_transaction, &account);
    return true;
}

static void list_coin(void *context, const struct coin_row *coin)
{
    const struct account *account = context;
    emit_row(account->sink,
             json_pack("{ss sI so* sI sb}", "outpoint", outpoint_show(&coin->outpoint).text, "sats",
                       (json_int_t)coin->sats, "address",
                       json_address(coin->script, account->engine->env.network), "height",
                       (json_int_t)coin->height, "immature", is_immature(account, coin)));
}

bool engine_coins(struct engine *engine, const struct item *item, struct row_sink sink,
                  struct error *error)
{
    struct account account = {.engine = engine, .sink = sink};
    if (!open_account(&account, item, error))
        return false;
    store_list_coins(engine->env.store, account.item, list_coin, &account);
    return true;
}

static void add_coin(void *context, const struct coin_row *coin)
{
    struct account *account = context;
    if (coin->sats > INT64_MAX - account->confirmed)
        return; /* only a chain that no node accepts holds such sums */
    account->confirmed += coin->sats;
    account->immature += is_immature(account, coin) ? coin->sats : 0;
}

static bool is_complete(struct engine *engine, uint32_t id)
{
    const struct item_state *state = &engine->list.items.at[id].state;
    const struct cohort *cohort = watchlist_cohort_of(&engine->list, id);
    uint32_t first = chain_first_block(&engine->chain);
    bool vouched = state->flags & ITEM_WHOLE_LIFE;
    bool whole_life = first == 1 ? vouched || state->start <= 1 : vouched && state->start > first;
    return whole_life && cohort && !cohort->row.since_time &&
           cohort->row.next > chain_height(&engine->chain) &&
           !scanner_has_unchecked(engine->scanner, state->start);
}

static bool all_are_complete(struct engine *engine)
{
    for (uint32_t id = 0; id < engine->list.items.count; id++) {
        const struct watched *item = &engine->list.items.at[id];
        bool holds_coins = item->kind == ITEM_SCRIPT || item->kind == ITEM_DESCRIPTOR;
        if (item_is_on(item) && holds_coins && !is_complete(engine, id))
            return false;
    }
    return true;
}

json_t *engine_balance(struct engine *engine, const struct item *item, struct error *error)
{
    struct account account = {.engine = engine};
    if (!open_account(&account, item, error))
        return NULL;
    store_list_coins(engine->env.store, account.item, add_coin, &account);
    bool complete = scanner_status(engine->scanner).headers_known &&
                    (item ? is_complete(engine, account.item) : all_are_complete(engine));
    return json_pack("{sI sI sI sb}", "confirmed", (json_int_t)account.confirmed, "immature",
                     (json_int_t)account.immature, "pending",
                     (json_int_t)store_pending_sats(engine->env.store, account.item), "complete",
                     complete);
}
