/* The methods that change something. Each checks all its parameters first. */
#include "methods.h"
#include "spv/api/item_args.h"
#include "spv/engine/control.h"
#include "spv/import/watch_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { WATCH_ITEMS, WATCH_LABEL, WATCH_SINCE, WATCH_UNTIL };

struct terms {
    const char *label;
    struct since since;
    int64_t until;
};

static bool param_since(struct rpc_call *call, size_t index, const char *usual, struct since *since)
{
    const json_t *param = call->params[index];
    if (param && !json_is_string(param)) {
        since->kind = SINCE_HEIGHT;
        return param_number(call, index, "since", 0, MAX_SINCE_HEIGHT, &since->value);
    }
    const char *text = param ? json_string_value(param) : usual;
    if (!text || since_parse(text, time(NULL), since, &call->error))
        return true;
    error_prefix(&call->error, "since");
    return false;
}

static bool param_until(struct rpc_call *call, size_t index, int64_t *until)
{
    const json_t *param = call->params[index];
    if (!param)
        return true;
    char *number = json_dumps(param, JSON_ENCODE_ANY);
    bool valid =
        until_parse(json_is_string(param) ? json_string_value(param) : number, until, &call->error);
    free(number);
    if (!valid)
        error_prefix(&call->error, "until");
    return valid;
}

static bool read_terms(struct rpc_call *call, struct terms *terms)
{
    const struct method_context *method = call->context;
    return param_text(call, WATCH_LABEL, "label", &terms->label) &&
           label_check(terms->label, &call->error) &&
           param_since(call, WATCH_SINCE, method->since, &terms->since) &&
           param_until(call, WATCH_UNTIL, &terms->until);
}

static json_t *watch_result(const struct item_list *items, int64_t until)
{
    json_t *result = json_pack("{sI}", "watched", (json_int_t)items->count), *notes = json_array();
    for (size_t i = 0; item_list_note(items, i); i++)
        json_array_append_new(notes, json_string(item_list_note(items, i)));
    if (until && until <= time(NULL))
        json_array_append_new(notes, json_sprintf("%s has passed, so the watch ends as soon as its "
                                                  "scan reaches the tip",
                                                  date_show(until).text));
    if (until)
        json_object_set_new(result, "until", json_integer(until));
    if (json_array_size(notes))
        json_object_set(result, "notes", notes);
    json_decref(notes);
    return result;
}

static bool start_watching(struct rpc_call *call, const struct item_list *items,
                           const struct terms *terms)
{
    struct engine *engine = call_engine(call);
    if (!engine)
        return false;
    if (engine_watch(engine, items, terms->since, terms->until, &call->error))
        return rpc_return(call, watch_result(items, terms->until));
    if (!store_failure(call_context(call)->store))
        call->code = RPC_INVALID_PARAMS;
    return false;
}

/* In ["ADDRESS", "ADDRESS"] the second would become a label, and its payments would be missed. */
static bool label_is_meant(struct rpc_call *call, const char *label)
{
    if (!call->positional || !label || json_is_array(call->params[WATCH_ITEMS]))
        return true;
    struct item_list scratch = {0};
    bool is_item = item_list_add(&scratch, label, NULL, call_context(call)->network, &call->error);
    item_list_clear(&scratch);
    return !is_item || FAIL(&call->error, "the second parameter is the label: give several items "
                                          "as an array in the first");
}

bool method_watch(struct rpc_call *call)
{
    struct terms terms = {0};
    struct item_list items = {0};
    bool done = read_terms(call, &terms) && label_is_meant(call, terms.label) &&
                items_from_json(&items, call->params[WATCH_ITEMS], terms.label,
                                call_context(call)->network, &call->error) &&
                start_watching(call, &items, &terms);
    item_list_clear(&items);
    return done;
}

bool method_watch_file(struct rpc_call *call)
{
    const struct method_context *method = call->context;
    const char *name = "the file";
    struct terms terms = {0};
    struct item_list items = {0};
    bool valid = param_text(call, 0, "name", &name) && read_terms(call, &terms) &&
                 watch_file_parse(&items, name, buf_span(method->upload), method->context->network,
                                  &call->error) &&
                 (items.count || FAIL(&call->error, "%s holds no items", name));
    buf_clear(method->upload); /* before the engine makes its own copy of the items */
    for (size_t i = 0; i < items.count && terms.label && terms.label[0]; i++)
        if (!items.at[i].label)
            items.at[i].label = terms.label;
    bool done = valid && start_watching(call, &items, &terms);
    item_list_clear(&items);
    return done;
}

bool method_unwatch(struct rpc_call *call)
{
    struct item_list items = {0};
    bool valid =
        items_from_json(&items, call->params[0], NULL, call_context(call)->network, &call->error);
    struct engine *engine = valid ? call_engine(call) : NULL;
    bool done = engine && engine_unwatch(engine, &items, &call->error) &&
                rpc_return(call, json_pack("{sI}", "unwatched", (json_int_t)items.count));
    item_list_clear(&items);
    return done;
}

bool method_rescan(struct rpc_call *call)
{
    struct since since = {0};
    struct item_list item = {0};
    bool valid = param_since(call, 0, NULL, &since) && param_item(call, 1, &item);
    struct engine *engine = valid ? call_engine(call) : NULL;
    bool done = engine && engine_rescan(engine, item.at, since, &call->error) &&
                rpc_return(call, json_pack("{sb}", "rescanning", true));
    item_list_clear(&item);
    return done;
}

bool method_skip(struct rpc_call *call)
{
    struct receivers *receivers = ((const struct method_context *)call->context)->receivers;
    int64_t id = 0;
    if (!param_number(call, 0, "id", 1, INT64_MAX, &id))
        return false;
    if (!call_engine(call) || !receivers_skip(receivers, NULL, id, &call->error) ||
        !call_engine(call))
        return false;
    return rpc_return(call, json_pack("{sI}", "skipped", (json_int_t)id));
}

bool method_stop(struct rpc_call *call)
{
    const struct service_host *host = &call_context(call)->host;
    host->stop(host->context);
    return rpc_return(call, json_pack("{sb}", "stopping", true));
}
