/* An account's history, by transaction or by outpoint. */
#include "rows.h"
#include "search.h"
#include "spv/watch/json_text.h"

enum stage {
    NARROWING,
    REWINDING, /* to list the newest few in chain order, it first goes back to the oldest of them */
    OPENING,   /* it sums up what comes before the list, for the running balance */
    LISTING,
};

struct history {
    struct walk walk;
    int64_t from, to;
    bool by_outpoint, newest_first, running;
    struct search search;
    struct hash before;
    bool has_before;

    enum stage stage;
    uint32_t left;         /* transactions to list */
    uint32_t passed;       /* while rewinding */
    struct tx_place start; /* the list's oldest place, or the one after its newest */
    int64_t balance;       /* at the walk's place */
};

static bool is_in_time(struct history *history)
{
    if (!history->from && !history->to)
        return true;
    int64_t time = walk_time(&history->walk);
    return time >= history->from && (!history->to || time < history->to);
}

/* A block may be stamped earlier than the one before it. So that the rows lead from the balance at
 * `from` to that at `to`, the running balance goes by time at the bounds, and by order between. */
enum period { NEVER_COUNTED, BROUGHT_FORWARD, IN_TURN };

static enum period period_of(struct history *history)
{
    struct walk *walk = &history->walk;
    if (!history->running || !tx_state_counts(walk->place.state) ||
        (history->to && walk_time(walk) >= history->to))
        return NEVER_COUNTED;
    return tx_state_is_mined(walk->place.state) && history->from && walk_time(walk) < history->from
               ? BROUGHT_FORWARD
               : IN_TURN;
}

static void open_row(struct walk *walk, struct buf *out)
{
    const struct tx_row *tx = walk_tx(walk);
    text_open(out, NULL, '{');
    text_hash(out, "txid", &tx->txid);
    text_string(out, "state", tx_state_name(tx->state));
    if (tx_state_is_mined(tx->state))
        text_integer(out, "height", tx->height);
    else
        text_raw(out, "height", "null");
    text_integer(out, "confirmations", confirmations(tx->state, tx->height, walk->answer.tip));
    text_string(out, "time", zone_show(walk->zone, tx->time).text);
}

static void close_row(const struct history *history, int64_t *balance, int64_t sats,
                      struct buf *out)
{
    *balance = sats_add(*balance, tx_state_counts(history->walk.place.state) ? sats : 0);
    if (history->running)
        text_integer(out, "balance", *balance);
    buf_put_u8(out, '}');
}

static void put_coin_rows(struct history *history, int64_t balance, struct buf *out)
{
    struct walk *walk = &history->walk;
    bool owes_deed = true;
    for (size_t i = 0; i < walk->entries.count && entry_has_coin(&walk->entries.at[i]); i++) {
        const struct match_row *entry = &walk->entries.at[i];
        open_row(walk, out);
        put_coin(walk, entry, out);
        if (entry->kind == MATCH_SPEND && owes_deed)
            put_deed(walk, out);
        else
            put_transfer(walk, out);
        owes_deed &= entry->kind != MATCH_SPEND;
        close_row(history, &balance, entry_net_sats(entry), out);
    }
}

static void put_transaction(struct history *history, int64_t balance, struct buf *out)
{
    struct walk *walk = &history->walk;
    open_row(walk, out);
    text_integer(out, "sats", walk_net_sats(walk));
    if (walk->label)
        text_integer(out, "net", walk_net_of_any_label(walk));
    put_deed(walk, out);
    put_row_names(walk, out);
    close_row(history, &balance, walk_net_sats(walk), out);
}

static bool has_rows(struct history *history)
{
    struct walk *walk = &history->walk;
    if (!is_in_time(history) || !walk_read(walk) || !search_finds(&history->search, walk))
        return false;
    return !history->by_outpoint || entry_has_coin(&walk->entries.at[0]);
}

static void begin_listing(struct history *history)
{
    struct tx_place edge = history->start;
    edge.id -= !history->newest_first;
    walk_from(&history->walk, edge, history->newest_first);
    history->stage = LISTING;
}

static void start_at(struct history *history, struct tx_place start)
{
    history->start = start;
    history->stage = OPENING;
    walk_from(&history->walk, (struct tx_place){0}, false);
    if (!history->running)
        begin_listing(history);
}

static void begin(struct history *history)
{
    struct tx_row row = {.height = NO_HEIGHT, .position = UINT32_MAX};
    if (history->has_before)
        store_find_tx(history->walk.answer.store, &history->before, &row);
    const struct tx_place end = {row.height, row.position, .id = row.id};
    if (history->newest_first) {
        start_at(history, end);
    } else if (history->has_before || history->left < UINT32_MAX) {
        history->stage = REWINDING;
        walk_from(&history->walk, end, true);
    } else {
        start_at(history, (struct tx_place){0});
    }
}

static void rewind_one(struct history *history)
{
    const bool more = walk_on(&history->walk);
    history->passed += more && has_rows(history);
    if (more && history->passed < history->left)
        return;
    history->left = history->passed;
    start_at(history, history->walk.range.from);
}

static void open_one(struct history *history)
{
    struct walk *walk = &history->walk;
    const bool more = walk_on(walk);
    const bool is_earlier = more && compare_places(&walk->place, &history->start) < 0;
    if (!more || (!is_earlier && !history->from)) {
        begin_listing(history);
        return;
    }
    const enum period period = period_of(history);
    if ((period == BROUGHT_FORWARD || (period == IN_TURN && is_earlier)) && walk_read(walk))
        history->balance = sats_add(history->balance, walk_net_sats(walk));
}

static bool list_one(struct history *history, struct buf *out)
{
    struct walk *walk = &history->walk;
    if (!walk_on(walk))
        return false;
    const int64_t sats = period_of(history) == IN_TURN && walk_read(walk) ? walk_net_sats(walk) : 0;
    const int64_t before = sats_add(history->balance, history->newest_first ? -sats : 0);
    history->balance = sats_add(before, history->newest_first ? 0 : sats);
    if (has_rows(history)) {
        (history->by_outpoint ? put_coin_rows : put_transaction)(history, before, out);
        history->left--;
    }
    return true;
}

static bool list_history(struct answer *answer, struct buf *out)
{
    struct history *history = (struct history *)answer;
    switch (history->stage) {
    case NARROWING:
        /* A running balance needs the transactions that are not found too. */
        if (history->running || !search_narrow(&history->search, &history->walk))
            begin(history);
        break;
    case REWINDING:
        rewind_one(history);
        break;
    case OPENING:
        open_one(history);
        break;
    case LISTING:
        if (!list_one(history, out))
            return false;
        break;
    }
    return history->left > 0;
}

static void clear_history(struct answer *answer)
{
    search_clear(&((struct history *)answer)->search);
    walk_clear(answer);
}

static bool check_query(const struct books *books, const struct account_query *query,
                        struct error *error)
{
    return !query->before || books_know_tx(books, query, query->before) ||
           FAIL(error, "%s is not in the history", hash_show(query->before).text);
}

struct answer *books_history(const struct books *books, const struct account_query *query,
                             struct error *error)
{
    struct history *history = check_query(books, query, error)
                                  ? walk_create(books, query, sizeof *history, list_history, error)
                                  : NULL;
    if (!history)
        return NULL;
    history->walk.answer.clear = clear_history;
    history->from = query->from;
    history->to = query->to;
    history->by_outpoint = query->by_outpoint;
    history->newest_first = query->newest_first;
    history->running = query->running;
    history->left = query->limit ? query->limit : UINT32_MAX;
    history->has_before = query->before != NULL;
    history->before = query->before ? *query->before : (struct hash){0};
    search_init(&history->search, query->search, books);
    return &history->walk.answer;
}
