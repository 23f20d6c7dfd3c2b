/* The API's methods. The context of each call is a `struct method_context`. */
#pragma once

#include "spv/api/jsonrpc.h"
#include "spv/deliver/receivers.h"
#include "spv/import/item.h"

struct method_context {
    const struct context *context;
    struct receivers *receivers;
    struct buf *upload; /* the body of POST /watch-file, which the method uses up */
    const char *since;  /* for `watch` calls that name no start, or NULL */
};

extern const struct rpc_method RPC_METHODS[];
extern const struct rpc_method WATCH_FILE_METHOD;

/* commands.c */
bool method_watch(struct rpc_call *call);
bool method_watch_file(struct rpc_call *call);
bool method_unwatch(struct rpc_call *call);
bool method_rescan(struct rpc_call *call);
bool method_skip(struct rpc_call *call);
bool method_stop(struct rpc_call *call);

/* queries.c */
bool method_status(struct rpc_call *call);
bool method_list(struct rpc_call *call);
bool method_peers(struct rpc_call *call);
bool method_events(struct rpc_call *call);
bool method_history(struct rpc_call *call);
bool method_coins(struct rpc_call *call);
bool method_balance(struct rpc_call *call);
bool method_proof(struct rpc_call *call);
bool method_verify(struct rpc_call *call);

/* What they share. */
const struct context *call_context(const struct rpc_call *call);
/* The engine, with all its work committed, so that an answer cannot be taken back by a crash. From
 * here on a failure is not the parameters' fault. NULL if the store has failed. */
struct engine *call_engine(struct rpc_call *call);
/* These leave `out` as it is if the parameter is absent. */
bool param_text(struct rpc_call *call, size_t index, const char *name, const char **out);
bool param_number(struct rpc_call *call, size_t index, const char *name, int64_t least,
                  int64_t most, int64_t *out);
/* One item. If it is absent the list stays empty, with `at` NULL. */
bool param_item(struct rpc_call *call, size_t index, struct item_list *out);
