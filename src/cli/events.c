#include "client.h"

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

static bool ask_last_event(struct invocation *call, int64_t *last)
{
    struct answer answer = {0};
    bool answered = client_call(call, "status", json_object(), &answer) == EXIT_DONE;
    if (answered) {
        json_t *status = answer_value(&answer);
        *last = json_integer_value(json_object_get(status, "last_event"));
        json_decref(status);
    }
    answer_clear(&answer);
    return answered;
}

/* The stream gives each event as it is stored, so a long log is printed without being parsed. */
enum outcome run_events(struct invocation *call)
{
    int64_t after = 0, last = INT64_MAX;
    if (!option_number(call, OPT_AFTER, 0, INT64_MAX, &after))
        return EXIT_BAD_INPUT;
    if (!call->options[OPT_FOLLOW] && !ask_last_event(call, &last))
        return EXIT_FAILED;
    return after < last ? client_stream(call, after, last, print_event) : EXIT_DONE;
}
