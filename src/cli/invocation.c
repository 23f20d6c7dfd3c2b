#include "cli.h"
#include "spv/api/item_args.h"
#include "spv/base/show.h"
#include "spv/import/secret.h"
#include "spv/import/watch_file.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { USUAL_TIMEOUT_SECONDS = 300, MAX_TIMEOUT_SECONDS = 86400, READ_BYTES = 1 << 20 };
/* getopt_long() gives 1 for a plain word, and a letter for a short option. */
enum { PLAIN_WORD = 1, FIRST_CODE = 256 };

#define OPTION(id, name, takes) [OPT_##id] = {name, takes##_argument, NULL, FIRST_CODE + OPT_##id}

static const struct option OPTIONS[OPTION_COUNT + 1] = {
    OPTION(NETWORK, "network", required),
    OPTION(DATADIR, "datadir", required),
    OPTION(FORMAT, "format", required),
    OPTION(TIMEOUT, "timeout", required),
    OPTION(HELP, "help", no),
    OPTION(VERSION, "version", no),
    OPTION(LABEL, "label", required),
    OPTION(SINCE, "since", required),
    OPTION(UNTIL, "until", required),
    OPTION(FILE, "file", required),
    OPTION(AFTER, "after", required),
    OPTION(FOLLOW, "follow", no),
    OPTION(CSV, "csv", no),
    OPTION(COUNT, "count", required),
    OPTION(BYTES, "bytes", required),
    OPTION(HASHES, "hashes", required),
    OPTION(TWEAK, "tweak", required),
    OPTION(FP_RATE, "fp-rate", required),
    OPTION(TEST, "test", required),
};

static bool add_word(struct invocation *call, const char *word)
{
    return json_array_append_new(call->words, json_string(word)) == 0 ||
           FAIL(&call->error, "%s: not UTF-8 text", echo_of(word).text);
}

static bool use_option(struct invocation *call, int code, const char *given)
{
    if (code == PLAIN_WORD)
        return add_word(call, optarg);
    if (code == ':')
        return FAIL(&call->error, "%s needs a value", echo_of(given).text);
    if (code == '?')
        return FAIL(&call->error, "%s is not an option: see spv-cli --help", echo_of(given).text);
    const int id = code == 'h' ? OPT_HELP : code - FIRST_CODE;
    /* The last --network may override an alias's, but a second --file would drop the first. */
    if (call->options[id] && id >= OPT_LABEL)
        return FAIL(&call->error, "--%s is given twice", OPTIONS[id].name);
    call->options[id] = optarg ? optarg : "";
    return true;
}

static bool read_arguments(struct invocation *call, int argc, char **argv)
{
    for (;;) {
        const char *given = argv[optind];
        int code = getopt_long(argc, argv, "-:h", OPTIONS, NULL);
        if (code == -1)
            break;
        if (!use_option(call, code, given))
            return false;
    }
    for (int i = optind; i < argc; i++)
        if (!add_word(call, argv[i]))
            return false;
    return true;
}

static bool find_command(struct invocation *call)
{
    const char *name = json_string_value(json_array_get(call->words, 0));
    if (!name)
        return FAIL(&call->error, "give a command, such as status: see spv-cli --help");
    const struct command *command = COMMANDS;
    while (command->name && strcmp(command->name, name) != 0)
        command++;
    if (!command->name)
        return FAIL(&call->error, "%s is not a command: see spv-cli --help", echo_of(name).text);
    call->command = command;
    json_array_remove(call->words, 0);

    for (int id = OPT_LABEL; id < OPTION_COUNT; id++)
        if (call->options[id] && !(command->options & 1U << id))
            return FAIL(&call->error, "%s has no option --%s", command->name, OPTIONS[id].name);
    const size_t count = json_array_size(call->words);
    if (count < command->least_words || count > command->most_words ||
        (command->options & 1U << OPT_FILE && (count > 0) == (call->options[OPT_FILE] != NULL)))
        return FAIL(&call->error, "usage: spv-cli %s %s", command->name, command->usage);
    return true;
}

static bool read_common_options(struct invocation *call)
{
    const char *network = call->options[OPT_NETWORK], *format = call->options[OPT_FORMAT];
    call->network = network_named(network ? network : "main");
    if (!call->network)
        return FAIL(&call->error, "--network must be main, testnet3, testnet4, signet or regtest");
    if (format && strcmp(format, "text") != 0 && strcmp(format, "json") != 0)
        return FAIL(&call->error, "--format must be text or json");
    if (call->options[OPT_DATADIR] && !call->options[OPT_DATADIR][0])
        return FAIL(&call->error, "--datadir is empty");
    const enum output_format named = format && format[0] == 't' ? FORMAT_TEXT : FORMAT_JSON;
    call->style = event_style_for(format ? named : FORMAT_AUTO, isatty(STDOUT_FILENO));
    call->timeout_seconds = USUAL_TIMEOUT_SECONDS;
    return option_number(call, OPT_TIMEOUT, 1, MAX_TIMEOUT_SECONDS, &call->timeout_seconds);
}

bool invocation_parse(struct invocation *call, int argc, char **argv)
{
    call->words = json_array();
    if (!read_arguments(call, argc, argv))
        return false;
    const char *first = json_string_value(json_array_get(call->words, 0));
    if (first && strcmp(first, "help") == 0)
        call->options[OPT_HELP] = "";
    return call->options[OPT_HELP] || call->options[OPT_VERSION] ||
           (find_command(call) && read_common_options(call));
}

bool option_number(struct invocation *call, enum option_id option, int64_t least, int64_t most,
                   int64_t *out)
{
    const char *text = call->options[option];
    if (!text || (text_to_number(text, most, out) && *out >= least))
        return true;
    return FAIL(&call->error, "--%s must be a whole number from %" PRId64 " to %" PRId64,
                OPTIONS[option].name, least, most);
}

const char *invocation_file_name(const struct invocation *call)
{
    return strcmp(call->options[OPT_FILE], "-") == 0 ? "stdin" : call->options[OPT_FILE];
}

/* Stops a little past the limit, which the parser then names. */
static bool read_file(const char *path, struct buf *content, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        return FAIL(error, "%s: %s", echo_of(path).text, strerror(errno));
    while (!feof(file) && !ferror(file) && content->size <= MAX_WATCH_FILE_BYTES) {
        size_t size = fread(buf_extend(content, READ_BYTES), 1, READ_BYTES, file);
        content->size -= READ_BYTES - size;
    }
    bool whole = !ferror(file) || FAIL(error, "%s: %s", path, strerror(errno));
    fclose(file);
    return whole;
}

bool invocation_items(struct invocation *call, struct item_list *items, struct buf *content)
{
    if (!call->options[OPT_FILE])
        return items_from_json(items, call->words, NULL, call->network, &call->error);
    if (!read_file(call->options[OPT_FILE], content, &call->error) ||
        !watch_file_parse(items, invocation_file_name(call), buf_span(content), call->network,
                          &call->error))
        return false;
    return items->count || FAIL(&call->error, "%s holds no items", invocation_file_name(call));
}
