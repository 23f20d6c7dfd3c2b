/* The commands that only ask the daemon something. */
#include "ask.h"
#include "print.h"
#include "spv/base/hash.h"
#include "spv/base/show.h"

#include <stdio.h>

static void show_status(const json_t *status)
{
    static const struct column fields[] = {
        {"network", "Network", CELL_TEXT},
        {"height", "Height", CELL_NUMBER},
        {"block", "Block", CELL_TEXT},
        {"block_time", "Block time", CELL_TIME},
        {"scanned", "Scanned to", CELL_NUMBER},
        {"checked", "Checked to", CELL_NUMBER},
        {"synced", "Synced", CELL_TEXT},
        {"stale_tip", "Stale tip", CELL_TEXT},
        {"source", "Source", CELL_TEXT},
        {"peers", "Peers", CELL_NUMBER},
        {"quorum", "Quorum", CELL_NUMBER},
        {"watches", "Watches", CELL_NUMBER},
        {"unconfirmed", "Unconfirmed", CELL_NUMBER},
        {"last_event", "Last event", CELL_NUMBER},
        {0},
    };
    static const struct column filter_fields[] = {
        {"size", "Filter bytes", CELL_NUMBER},
        {"functions", "Hash functions", CELL_NUMBER},
        {"fill", "Filter fill", CELL_PERCENT},
        {"false_positives", "False positives", CELL_NUMBER},
        {0},
    };
    static const struct column deliveries[] = {
        {"name", "DELIVERY", CELL_TEXT},     {"delivered", "DELIVERED", CELL_NUMBER},
        {"backlog", "BACKLOG", CELL_NUMBER}, {"stuck", "STUCK", CELL_TEXT},
        {"error", "LAST ERROR", CELL_TEXT},  {0},
    };
    print_record(fields, status);
    const json_t *filter = json_object_get(status, "filter");
    if (json_integer_value(json_object_get(filter, "size")))
        print_record(filter_fields, filter);
    putchar('\n');
    print_table(deliveries, json_object_get(status, "deliveries"));
}

enum outcome run_status(struct invocation *call)
{
    return ask(call, json_object(), show_status);
}

/* On a row of its own, below its descriptor. */
static void add_branch(struct table *table, json_t *branch)
{
    const char *name = "";
    json_int_t first = 0, last = 0, used = -1;
    json_unpack(branch, "{ss sI sI s?I}", "name", &name, "first", &first, "last", &last, "used",
                &used);
    struct buf text = {0};
    text_put(&text, "  %s: %lld-%lld", name, first, last);
    if (used >= 0)
        text_put(&text, ", last used %lld", used);
    json_t *row = json_pack("{ss%}", "watch", text.data, text.size);
    table_add(table, row);
    json_decref(row);
    buf_clear(&text);
}

static void show_list(const json_t *rows)
{
    static const struct column columns[] = {
        {"label", "LABEL", CELL_TEXT}, {"since", "SINCE", CELL_TEXT},
        {"until", "UNTIL", CELL_TIME}, {"scanned", "SCANNED", CELL_NUMBER},
        {"watch", "ITEM", CELL_TEXT},  {0},
    };
    struct table table = {.columns = columns};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *branches = json_object_get(json_array_get(rows, i), "branches");
        table_add(&table, json_array_get(rows, i));
        for (size_t b = 0; b < json_array_size(branches); b++)
            add_branch(&table, json_array_get(branches, b));
    }
    table_print(&table);
}

enum outcome run_list(struct invocation *call)
{
    return ask(call, json_object(), show_list);
}

static void show_peers(const json_t *rows)
{
    static const struct column columns[] = {
        {"address", "ADDRESS", CELL_TEXT},       {"height", "HEIGHT", CELL_NUMBER},
        {"ping_ms", "PING (ms)", CELL_NUMBER},   {"has_filter", "HAS FILTER", CELL_TEXT},
        {"in_flight", "IN FLIGHT", CELL_NUMBER}, {"services", "SERVICES", CELL_TEXT},
        {"agent", "AGENT", CELL_TEXT},           {0},
    };
    print_table(columns, rows);
}

enum outcome run_peers(struct invocation *call)
{
    return ask(call, json_object(), show_peers);
}

static enum outcome ask_about_item(struct invocation *call, show_for_people *show)
{
    if (!words_are_items(call))
        return EXIT_BAD_INPUT;
    return ask(call, json_pack("{sO*}", "item", json_array_get(call->words, 0)), show);
}

static void show_history(const json_t *rows)
{
    static const struct column columns[] = {
        {"time", "TIME", CELL_TIME},
        {"height", "HEIGHT", CELL_NUMBER},
        {"state", "STATE", CELL_TEXT},
        {"sats", "BTC", CELL_SATS},
        {"txid", "TXID", CELL_TEXT},
        {"labels", "LABELS", CELL_TEXT},
        {0},
    };
    print_table(columns, rows);
}

static void show_history_csv(const json_t *rows)
{
    static const struct column columns[] = {
        {"txid", "txid", CELL_TEXT},       {"state", "state", CELL_TEXT},
        {"height", "height", CELL_NUMBER}, {"sats", "sats", CELL_NUMBER},
        {"sats", "btc", CELL_SATS},        {"time", "time", CELL_TIME},
        {"labels", "labels", CELL_TEXT},   {0},
    };
    print_csv(columns, rows);
}

enum outcome run_history(struct invocation *call)
{
    if (call->options[OPT_CSV])
        call->style = STYLE_TEXT;
    return ask_about_item(call, call->options[OPT_CSV] ? show_history_csv : show_history);
}

static void show_balance(const json_t *balance)
{
    static const struct column fields[] = {
        {"confirmed", "Confirmed", CELL_SATS},
        {"immature", "  of it immature", CELL_SATS},
        {"pending", "Pending", CELL_SATS},
        {"complete", "Complete", CELL_TEXT},
        {0},
    };
    print_record(fields, balance);
}

enum outcome run_balance(struct invocation *call)
{
    return ask_about_item(call, show_balance);
}

static void show_coins(const json_t *rows)
{
    static const struct column columns[] = {
        {"height", "HEIGHT", CELL_NUMBER},   {"sats", "BTC", CELL_SATS},
        {"immature", "IMMATURE", CELL_TEXT}, {"outpoint", "OUTPOINT", CELL_TEXT},
        {"address", "ADDRESS", CELL_TEXT},   {0},
    };
    print_table(columns, rows);
}

enum outcome run_coins(struct invocation *call)
{
    return ask_about_item(call, show_coins);
}

static void show_proof(const json_t *proof)
{
    static const struct column fields[] = {
        {"txid", "Transaction", CELL_TEXT},
        {"txids", "Transactions", CELL_TEXT},
        {"height", "Height", CELL_NUMBER},
        {"block", "Block", CELL_TEXT},
        {"confirmations", "Confirmations", CELL_NUMBER},
        {"proof", "Proof", CELL_TEXT},
        {0},
    };
    print_record(fields, proof);
}

enum outcome run_proof(struct invocation *call)
{
    const char *text = json_string_value(json_array_get(call->words, 0));
    struct hash txid;
    if (hash_parse(text, strlen(text), &txid))
        return ask(call, json_pack("{ss}", "txid", text), show_proof);
    error_set(&call->error, "a txid is 64 hex digits");
    return EXIT_BAD_INPUT;
}

enum outcome run_verify(struct invocation *call)
{
    /* However it is wrong, a proof that proves nothing has one exit status. */
    json_t *params = json_pack("{sO}", "proof", json_array_get(call->words, 0));
    return ask(call, params, show_proof) == EXIT_DONE ? EXIT_DONE : EXIT_FAILED;
}
