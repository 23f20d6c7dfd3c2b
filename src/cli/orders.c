/* The commands that tell the daemon to do something. */
#include "ask.h"
#include "spv/base/show.h"
#include "spv/import/since.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool terms_are_valid(struct invocation *call, int64_t *end)
{
    const char *since = call->options[OPT_SINCE], *until = call->options[OPT_UNTIL];
    if (since && !since_parse(since, time(NULL), &(struct since){0}, &call->error))
        error_prefix(&call->error, "--since");
    else if (until && !until_parse(until, end, &call->error))
        error_prefix(&call->error, "--until");
    else
        return label_check(call->options[OPT_LABEL], &call->error);
    return false;
}

/* The end goes as a time, since the user's day may not be the daemon's. */
static json_t *terms_of(const struct invocation *call, int64_t end)
{
    return json_pack("{ss* ss* ss*}", "label", call->options[OPT_LABEL], "since",
                     call->options[OPT_SINCE], "until", end ? date_show(end).text : NULL);
}

static void show_count(const char *lead, const json_t *count)
{
    printf("%s %" JSON_INTEGER_FORMAT " item%s.\n", lead, json_integer_value(count),
           json_integer_value(count) == 1 ? "" : "s");
}

static void show_watched(const json_t *result)
{
    const json_t *until = json_object_get(result, "until");
    show_count("Watching", json_object_get(result, "watched"));
    if (until)
        printf("The watch ends at %s.\n", date_show(json_integer_value(until)).text);
}

/* The daemon gets a file's content and never its path, which it may have no right to open. */
static enum outcome send_watch(struct invocation *call, json_t *params, struct span content,
                               struct answer *answer)
{
    if (!call->options[OPT_FILE]) {
        json_object_set(params, "items", call->words);
        return client_call(call, "watch", params, answer);
    }
    char *name = text_harmless(invocation_file_name(call));
    json_object_set_new(params, "name", json_string(name));
    free(name);
    return client_send_watch_file(call, params, content, answer);
}

static void print_notes(const struct answer *answer)
{
    json_t *result = answer_value(answer);
    const json_t *notes = json_object_get(result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        fprintf(stderr, "spv-cli: %s\n", json_string_value(json_array_get(notes, i)));
    json_decref(result);
}

enum outcome run_watch(struct invocation *call)
{
    struct item_list items = {0};
    struct buf content = {0};
    struct answer answer = {0};
    int64_t end = 0;
    bool valid = terms_are_valid(call, &end) && invocation_items(call, &items, &content);
    item_list_clear(&items);
    enum outcome outcome =
        valid ? send_watch(call, terms_of(call, end), buf_span(&content), &answer) : EXIT_BAD_INPUT;
    buf_clear(&content);
    if (outcome == EXIT_DONE)
        print_notes(&answer);
    return report(call, outcome, &answer, show_watched);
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
    if (!words_are_items(call) || !terms_are_valid(call, &(int64_t){0}))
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
    if (text_to_number(json_string_value(json_array_get(call->words, 0)), INT64_MAX, &id) && id > 0)
        return ask(call, json_pack("{sI}", "id", (json_int_t)id), show_skipped);
    error_set(&call->error, "an event's id is a whole number from 1 up");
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
