/* `history` as a spreadsheet. */
#include "dispatch.h"
#include "handlers.h"
#include "spv/api/cells.h"
#include "spv/api/row_reader.h"
#include "spv/base/show.h"

#include <stdlib.h>

// clang-format off
#define FIRST_COLUMNS \
    {"txid", "txid", CELL_TEXT}, {"state", "state", CELL_TEXT}, {"height", "height", CELL_NUMBER}, \
    {"sats", "sats", CELL_NUMBER}, {"sats", "btc", CELL_SATS}, {"time", "time", CELL_TIME}

static const struct column BY_TRANSACTION[] = {
    FIRST_COLUMNS, {"labels", "labels", CELL_TEXT}, {"confirmations", "confirmations", CELL_NUMBER},
    {"fee", "fee", CELL_NUMBER}, {"orders", "orders", CELL_TEXT}, {0}};

static const struct column BY_OUTPOINT[] = {
    FIRST_COLUMNS, {"label", "label", CELL_TEXT}, {"confirmations", "confirmations", CELL_NUMBER},
    {"outpoint", "outpoint", CELL_TEXT}, {"address", "address", CELL_TEXT},
    {"order", "order", CELL_TEXT}, {"fee", "fee", CELL_NUMBER}, {0}};
// clang-format on

struct csv_stream {
    struct caller caller;
    struct rpc_call call;
    json_t *query;
    struct buf json, *out;
    struct row_reader reader;
    const struct column *columns;
    bool has_rows;
};

/* The column must sum to the balance, so a transaction that has fallen away has no amount. */
static void put_row(void *argument, json_t *row)
{
    struct csv_stream *stream = argument;
    const char *state = param_text(row, "state");
    if (strcmp(state, "seen") != 0 && strcmp(state, "confirmed") != 0 &&
        strcmp(state, "settled") != 0) {
        json_object_set_new(row, "sats", json_integer(0));
        json_object_del(row, "fee");
    }
    csv_put_row(stream->out, stream->columns, row);
    stream->has_rows = true;
}

static enum flow next_csv(void *state, struct http_reply *reply)
{
    struct csv_stream *stream = state;
    struct rpc_call *call = &stream->call;
    stream->json.size = 0;
    const enum flow flow = call->step(call);
    if (flow == FLOW_FAILED && !stream->has_rows && !store_failure(call_context(call)->store)) {
        http_reply_text(reply, call->code == RPC_FAILED ? STATUS_NOT_FOUND : STATUS_BAD_REQUEST,
                        "%s", call->error.text);
        return FLOW_DONE;
    }
    row_reader_feed(&stream->reader, buf_span(&stream->json));
    return flow;
}

static void end_csv(void *state)
{
    struct csv_stream *stream = state;
    rpc_call_clear(&stream->call);
    json_decref(stream->query);
    buf_clear(&stream->json);
    buf_clear(&stream->reader.row);
    free(stream);
}

void serve_history_csv(const struct caller *caller, struct http_request *request,
                       struct http_reply *reply)
{
    json_t *query = params_from_texts(&COMMANDS[CMD_HISTORY], http_query(request));
    if (!query) {
        http_reply_text(reply, STATUS_BAD_REQUEST, BAD_QUERY);
        return;
    }
    const char *by = param_text(query, "by");
    struct csv_stream *stream = xmalloc(sizeof *stream);
    *stream = (struct csv_stream){
        .caller = *caller,
        .call = {.context = &stream->caller,
                 .method = COMMANDS[CMD_HISTORY].name,
                 .given = query,
                 .result = &stream->json,
                 .step = dispatch},
        .query = query,
        .out = &reply->body,
        .reader = {.visit = put_row, .argument = stream},
        .columns = by && strcmp(by, "outpoint") == 0 ? BY_OUTPOINT : BY_TRANSACTION,
    };
    reply->status = STATUS_OK;
    reply->type = "text/csv; charset=utf-8";
    text_put(&reply->headers, "Content-Disposition: attachment; filename=\"history.csv\"\r\n");
    csv_put_headings(&reply->body, stream->columns);
    reply->stream = (struct http_stream){next_csv, end_csv, stream};
}
