#include "client.h"
#include "spv/service/jsonrpc.h"

#include <stdio.h>

static bool print_event(struct invocation *call, const char *json)
{
    struct buf lines = {0};
    event_put(&lines, json, call->style);
    fwrite(lines.data, 1, lines.size, stdout);
    buf_clear(&lines);
    if (call->options[OPT_FOLLOW])
        fflush(stdout);
    return !ferror(stdout);
}

/* Moves `after` to the page's last event. False if it has none, or the output has failed. */
static bool print_page(struct invocation *call, const struct answer *answer, int64_t *after)
{
    json_t *page = answer_value(answer);
    struct buf json = {0};
    bool more = json_array_size(page) > 0;
    for (size_t i = 0; more && i < json_array_size(page); i++) {
        const json_t *event = json_array_get(page, i);
        json.size = 0;
        json_put(&json, event);
        buf_put_u8(&json, 0);
        more = print_event(call, (const char *)json.data);
        *after = json_integer_value(json_object_get(event, "id"));
    }
    buf_clear(&json);
    json_decref(page);
    return more;
}

enum outcome run_events(struct invocation *call)
{
    int64_t after = 0;
    if (!option_number(call, OPT_AFTER, 0, INT64_MAX, &after))
        return EXIT_BAD_INPUT;
    if (call->options[OPT_FOLLOW])
        return client_follow(call, after, print_event);

    enum outcome outcome = EXIT_DONE;
    for (bool more = true; more;) {
        struct answer answer = {0};
        outcome =
            client_call(call, "events", json_pack("{sI}", "after", (json_int_t)after), &answer);
        more = outcome == EXIT_DONE && print_page(call, &answer, &after);
        answer_clear(&answer);
    }
    return outcome;
}
