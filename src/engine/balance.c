/* What an account holds: its coins, and their sum. */
#include "spv/watch/json_text.h"
#include "walk.h"

static bool list_coins(struct answer *answer, struct buf *out)
{
    struct walk *walk = (struct walk *)answer;
    if (!walk_on(walk))
        return false;
    if (!tx_state_is_mined(walk->place.state) || !walk_read(walk))
        return true;
    bool is_immature = walk_is_immature(walk);
    for (size_t i = 0; i < walk->entries.count; i++) {
        const struct match_row *coin = &walk->entries.at[i];
        if (!entry_is_coin(coin))
            continue;
        text_open(out, NULL, '{');
        text_string(out, "outpoint", outpoint_show(&coin->outpoint).text);
        text_integer(out, "sats", coin->sats);
        text_address(out, "address", coin->bytes, answer->engine->env.network);
        text_integer(out, "height", walk->place.height);
        text_integer(out, "confirmations",
                     confirmations(walk->place.state, walk->place.height, answer->tip));
        text_bool(out, "immature", is_immature);
        text_string(out, "label", coin->label);
        text_string(out, "order", coin->order);
        buf_put_u8(out, '}');
    }
    return true;
}

struct answer *engine_coins(struct engine *engine, const struct account_query *query,
                            struct error *error)
{
    struct walk *walk = walk_create(engine, query, sizeof *walk, list_coins, error);
    if (!walk)
        return NULL;
    walk->range.mark_coins = true;
    return &walk->answer;
}

static const char *doubt_scan(struct engine *engine, const struct cohort *cohort, uint32_t start)
{
    if (cohort->row.since_time || cohort->row.next <= chain_height(&engine->chain))
        return "blocks are still being scanned";
    return scanner_has_unchecked(engine->scanner, start)
               ? "some blocks were scanned by fewer peers than the quorum"
               : NULL;
}

/* Each of these tells why a balance may be wrong, or gives NULL. */
static const char *doubt_item(struct engine *engine, uint32_t id)
{
    const struct watched *item = &engine->list.items.at[id];
    if (!item_is_watched(item))
        return "it is no longer watched";
    if (!item_has_whole_life(item, chain_first_block(&engine->chain)))
        return "it may have been paid before its scan begins";
    return doubt_scan(engine, watchlist_cohort_of(&engine->list, id), item->state.start);
}

static const char *doubt_all(struct engine *engine)
{
    const struct watchlist *list = &engine->list;
    if (ledger_doubts(&engine->ledger, chain_first_block(&engine->chain)))
        return "an address may have been paid before its scan begins, or holds a coin and is no "
               "longer watched";
    struct item_state last = {.start = NO_HEIGHT, .place = UINT32_MAX};
    for (uint32_t id = 0; id < list->items.count; id++) {
        const struct watched *item = &list->items.at[id];
        if ((item->kind != ITEM_SCRIPT && item->kind != ITEM_DESCRIPTOR) || !item_is_on(item) ||
            (item->state.start == last.start && item->state.place == last.place))
            continue;
        last = item->state;
        const char *doubt = doubt_scan(engine, watchlist_cohort_of(list, id), last.start);
        if (doubt)
            return doubt;
    }
    return NULL;
}

static const char *doubt_account(const struct walk *walk)
{
    struct engine *engine = walk->answer.engine;
    if (!scanner_status(engine->scanner).headers_known)
        return "the chain's tip is not known";
    if (walk->item != NO_ITEM)
        return doubt_item(engine, walk->item);
    if (walk->holders.count == 0)
        return doubt_all(engine);
    const char *doubt = doubt_item(engine, walk->holders.at[0].item);
    for (size_t i = 1; doubt && i < walk->holders.count; i++)
        doubt = doubt_item(engine, walk->holders.at[i].item);
    return doubt;
}

struct tally {
    struct walk walk;
    bool has_begun;
    bool is_kept; /* the ledger has the confirmed sum */
    int64_t confirmed, immature, pending;
    const char *doubt;
};

static void begin_tally(struct tally *tally)
{
    struct walk *walk = &tally->walk;
    const struct ledger *ledger = &walk->answer.engine->ledger;
    tally->has_begun = true;
    tally->doubt = doubt_account(walk);
    tally->is_kept = !walk->label && !walk->script.size;
    if (!tally->is_kept)
        return;
    tally->confirmed =
        walk->item == NO_ITEM ? ledger->mined_sats : ledger_holding(ledger, walk->item).mined_sats;
    walk_only_unripe(walk);
}

/* As after a reorg: the coin is in no sum until its transaction is relayed or mined again. */
static bool spends_uncounted_coin(const struct walk *walk)
{
    for (size_t i = 0; i < walk->entries.count; i++) {
        const struct match_row *entry = &walk->entries.at[i];
        struct hash txid = hash_load(entry->outpoint.b);
        struct tx_row parent;
        if (entry->kind == MATCH_SPEND && entry->sats != NOT_KNOWN &&
            store_find_tx(walk->answer.store, &txid, &parent) && !tx_state_counts(parent.state))
            return true;
    }
    return false;
}

static void count_transaction(struct tally *tally)
{
    struct walk *walk = &tally->walk;
    if (walk->place.state == TX_SEEN) {
        tally->pending = sats_add(tally->pending, walk_net_sats(walk));
        if (!tally->doubt && spends_uncounted_coin(walk))
            tally->doubt = "a pending transaction spends a coin that was reorged away";
        return;
    }
    bool is_immature = walk_is_immature(walk);
    for (size_t i = 0; i < walk->entries.count; i++) {
        int64_t sats = entry_is_coin(&walk->entries.at[i]) ? walk->entries.at[i].sats : 0;
        tally->confirmed = sats_add(tally->confirmed, tally->is_kept ? 0 : sats);
        tally->immature = sats_add(tally->immature, is_immature ? sats : 0);
    }
}

static bool sum_up(struct answer *answer, struct buf *out)
{
    struct tally *tally = (struct tally *)answer;
    if (!tally->has_begun)
        begin_tally(tally);
    if (walk_on(&tally->walk)) {
        if (tx_state_counts(tally->walk.place.state) && walk_read(&tally->walk))
            count_transaction(tally);
        return true;
    }
    text_open(out, NULL, '{');
    text_integer(out, "confirmed", tally->confirmed);
    text_integer(out, "immature", tally->immature);
    text_integer(out, "pending", tally->pending);
    text_bool(out, "complete", !tally->doubt);
    text_string(out, "reason", tally->doubt);
    buf_put_u8(out, '}');
    return false;
}

struct answer *engine_balance(struct engine *engine, const struct account_query *query,
                              struct error *error)
{
    return walk_create(engine, query, sizeof(struct tally), sum_up, error);
}
