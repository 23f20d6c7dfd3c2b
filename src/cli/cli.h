/* spv-cli's command line, and the commands that it can name. */
#pragma once

#include "spv/deliver/event_text.h"
#include "spv/import/item.h"

#include <jansson.h>

enum outcome { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_BAD_INPUT = 2 };

enum option_id {
    OPT_NETWORK,
    OPT_DATADIR,
    OPT_FORMAT,
    OPT_TIMEOUT,
    OPT_HELP,
    OPT_VERSION,
    /* The rest belong to some commands only. */
    OPT_LABEL,
    OPT_SINCE,
    OPT_UNTIL,
    OPT_FILE,
    OPT_AFTER,
    OPT_FOLLOW,
    OPT_CSV,
    OPT_COUNT,
    OPT_BYTES,
    OPT_HASHES,
    OPT_TWEAK,
    OPT_FP_RATE,
    OPT_TEST,
    OPTION_COUNT,
};

struct invocation {
    const struct command *command;     /* NULL with --help or --version */
    const char *options[OPTION_COUNT]; /* NULL if absent, "" for a flag */
    json_t *words;                     /* the strings after the command */
    const struct network *network;
    enum event_style style;
    int64_t timeout_seconds;
    struct error error; /* for any outcome but EXIT_DONE */
};

struct command {
    const char *name, *usage, *summary;
    enum outcome (*run)(struct invocation *);
    size_t least_words, most_words;
    uint32_t options; /* a bit for each option_id beyond the common ones */
};

/* Ends with one that has no name. */
extern const struct command COMMANDS[];

/* The caller releases `words`, whatever the result. */
bool invocation_parse(struct invocation *call, int argc, char **argv);
/* Leaves `out` as it is if the option is absent. */
bool option_number(struct invocation *call, enum option_id option, int64_t least, int64_t most,
                   int64_t *out);
/* The items that the words or --file name. With --file, `content` receives its bytes. */
bool invocation_items(struct invocation *call, struct item_list *items, struct buf *content);
/* --file's name, as messages give it. */
const char *invocation_file_name(const struct invocation *call);

enum outcome run_status(struct invocation *call);
enum outcome run_list(struct invocation *call);
enum outcome run_peers(struct invocation *call);
enum outcome run_history(struct invocation *call);
enum outcome run_balance(struct invocation *call);
enum outcome run_coins(struct invocation *call);
enum outcome run_proof(struct invocation *call);
enum outcome run_verify(struct invocation *call);
enum outcome run_events(struct invocation *call);
enum outcome run_watch(struct invocation *call);
enum outcome run_unwatch(struct invocation *call);
enum outcome run_rescan(struct invocation *call);
enum outcome run_skip(struct invocation *call);
enum outcome run_stop(struct invocation *call);
enum outcome run_derive(struct invocation *call);
enum outcome run_filter(struct invocation *call);
