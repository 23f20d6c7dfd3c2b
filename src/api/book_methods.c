/* The methods of the books. */
#include "methods.h"
#include "spv/base/hex.h"
#include "spv/engine/accounts.h"

/* NULL if the parameter is absent. */
static const struct hash *read_txid(const struct rpc_call *call, const char *name,
                                    struct hash *txid)
{
    const char *text = call_text(call, name);
    return text && hash_parse(text, strlen(text), txid) ? txid : NULL;
}

static void add_row(void *rows, json_t *row)
{
    json_array_append(rows, row);
}

static enum flow item_rows(struct rpc_call *call,
                           bool (*report)(struct engine *, const struct item *, struct row_sink,
                                          struct error *))
{
    struct item_list item = {0};
    struct engine *engine = call_item(call, "item", &item) ? call_engine(call) : NULL;
    json_t *rows = json_array();
    bool done = engine && report(engine, item.at, (struct row_sink){add_row, rows}, &call->error);
    item_list_clear(&item);
    if (done)
        return call_return(call, rows);
    json_decref(rows);
    return FLOW_FAILED;
}

enum flow method_history(struct rpc_call *call)
{
    return item_rows(call, engine_history);
}

enum flow method_coins(struct rpc_call *call)
{
    return item_rows(call, engine_coins);
}

enum flow method_balance(struct rpc_call *call)
{
    struct item_list item = {0};
    struct engine *engine = call_item(call, "item", &item) ? call_engine(call) : NULL;
    json_t *balance = engine ? engine_balance(engine, item.at, &call->error) : NULL;
    item_list_clear(&item);
    return rpc_return(call, balance);
}

static enum flow ask_about_txid(struct rpc_call *call,
                                json_t *(*question)(struct engine *, const struct hash *,
                                                    struct error *))
{
    struct hash txid;
    struct engine *engine = call_engine(call);
    return call_return(call, engine ? question(engine, read_txid(call, "txid", &txid), &call->error)
                                    : NULL);
}

enum flow method_transaction(struct rpc_call *call)
{
    return ask_about_txid(call, engine_transaction);
}

enum flow method_proof(struct rpc_call *call)
{
    return ask_about_txid(call, engine_proof);
}

enum flow method_verify(struct rpc_call *call)
{
    const char *text = call_text(call, "proof");
    struct buf proof = {0};
    if (!text[0] || !hex_read(text, strlen(text), &proof))
        return RPC_FAIL(call, RPC_INVALID_PARAMS, "a proof is an even number of hex digits");
    struct engine *engine = call_engine(call);
    json_t *result = engine ? engine_verify(engine, buf_span(&proof), &call->error) : NULL;
    buf_clear(&proof);
    return rpc_return(call, result);
}
