/* The commands that tell the daemon to do something. */
#include "ask.h"
#include "spv/service/item_args.h"
#include "spv/service/text.h"
#include "spv/wallet/since.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool terms_are_valid(struct invocation *call)
{
    const char *since = call->options[OPT_SINCE], *until = call->options[OPT_UNTIL];
    if (since && !since_parse(since, time(NULL), &(struct since){0}, &call->error))
        error_prefix(&call->error, "--since");
    else if (until && !date_parse(until, &(int64_t){0}, &call->error))
        error_prefix(&call->error, "--until");
    else
        return label_check(call->options[OPT_LABEL], call->network, &call->error);
    return false;
}

static json_t *terms_of(const struct invocation *call)
{
    return json_pack("{ss* ss* ss*}", "label", call->options[OPT_LABEL], "since",
                     call->options[OPT_SINCE], "until", call->options[OPT_UNTIL]);
}

static void show_count(const char *lead, const json_t *count)
{
    printf("%s %" JSON_INTEGER_FORMAT " item%s.\n", lead, json_integer_value(count),
           json_integer_value(count) == 1 ? "" : "s");
}

static void show_watched(const json_t *result)
{
    show_count("Watching", json_object_get(result, "watched"));
}

/* The daemon gets the content and never the path, which it may have no right to open. */
static enum outcome watch_file(struct invocation *call, struct span content)
{
    struct answer answer = {0};
    json_t *params = terms_of(call);
    char *name = text_harmless(invocation_file_name(call));
    json_object_set_new(params, "name", json_string(name));
    free(name);
    return report(call, client_send_watch_file(call, params, content, &answer), &answer,
                  show_watched);
}

enum outcome run_watch(struct invocation *call)
{
    struct item_list items = {0};
    struct buf content = {0};
    bool valid = invocation_items(call, &items, &content) && terms_are_valid(call);
    item_list_clear(&items);

    enum outcome outcome = EXIT_BAD_INPUT;
    if (valid && call->options[OPT_FILE]) {
        outcome = watch_file(call, buf_span(&content));
    } else if (valid) {
        json_t *params = terms_of(call);
        json_object_set(params, "items", call->words);
        outcome = ask(call, params, show_watched);
    }
    buf_clear(&content);
    return outcome;
}

static void show_unwatched(const json_t *result)
{
    show_count("No longer watching", json_object_get(result, "unwatched"));
}

enum outcome run_unwatch(struct invocation *call)
{
    if (!words_are_items(call))
        return EXIT_BAD_INPUT;
    return ask(call, json_pack("{sO}", "items", call->words), show_unwatched);
}

static void show_rescanning(const json_t *result)
{
    (void)result;
    printf("Scanning again. `spv-cli status` shows how far it is.\n");
}

enum outcome run_rescan(struct invocation *call)
{
    if (!call->options[OPT_SINCE]) {
        error_set(&call->error, "rescan needs --since: a height, or a date as YYYY-MM-DD");
        return EXIT_BAD_INPUT;
    }
    if (!words_are_items(call) || !terms_are_valid(call))
        return EXIT_BAD_INPUT;
    json_t *params = json_pack("{ss sO*}", "since", call->options[OPT_SINCE], "item",
                               json_array_get(call->words, 0));
    return ask(call, params, show_rescanning);
}

static void show_skipped(const json_t *result)
{
    printf("Event %" JSON_INTEGER_FORMAT " will not be sent. It stays in the log.\n",
           json_integer_value(json_object_get(result, "skipped")));
}

enum outcome run_skip(struct invocation *call)
{
    int64_t id;
    if (text_to_number(json_string_value(json_array_get(call->words, 0)), INT64_MAX, &id))
        return ask(call, json_pack("{sI}", "id", (json_int_t)id), show_skipped);
    error_set(&call->error, "an event's id is a whole number");
    return EXIT_BAD_INPUT;
}

static void show_stopped(const json_t *result)
{
    (void)result;
    printf("Stopped.\n");
}

/* So that `spv-cli stop && spvd` finds the folder free. */
static bool has_ended(pid_t process, int64_t timeout_seconds)
{
    int fd = (int)syscall(SYS_pidfd_open, process, 0);
    if (fd < 0)
        return true;
    int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)timeout_seconds * 1000);
    close(fd);
    return ready == 1;
}

enum outcome run_stop(struct invocation *call)
{
    struct answer answer = {0};
    enum outcome outcome = client_call(call, "stop", json_object(), &answer);
    if (outcome == EXIT_DONE && !has_ended(answer.daemon, call->timeout_seconds)) {
        error_set(&call->error, "spvd agreed to stop, but is still running");
        outcome = EXIT_FAILED;
    }
    return report(call, outcome, &answer, show_stopped);
}
