/* Options as they were written, on the command line or in the configuration file. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/base/error.h"
#include "spv/bitcoin/network.h"

#include <stdio.h>

enum { MAX_CONFIG_BYTES = 16 << 20 };

enum option_id {
    OPTION_WATCH,
    OPTION_WATCH_FILE,
    OPTION_SINCE,
    OPTION_GAP_LIMIT,
    OPTION_CONFIRMATIONS,
    OPTION_NO_MEMPOOL,
    OPTION_ONCE,
    OPTION_TIMEOUT,
    OPTION_NETWORK,
    OPTION_CONNECT,
    OPTION_SEED_NODE,
    OPTION_QUORUM,
    OPTION_PROXY,
    OPTION_DNS_SERVER,
    OPTION_SOURCE,
    OPTION_FP_RATE,
    OPTION_CHECKPOINT,
    OPTION_FORMAT,
    OPTION_EVENTS_FILE,
    OPTION_HOOK,
    OPTION_WEBHOOK,
    OPTION_WEBHOOK_SECRET_FILE,
    OPTION_WEBHOOK_PROXY,
    OPTION_NOTIFY,
    OPTION_HTTP,
    OPTION_DATADIR,
    OPTION_CONF,
    OPTION_LOG_LEVEL,
    OPTION_HELP,
    OPTION_VERSION,
};
enum { OPTION_COUNT = OPTION_VERSION + 1 };

enum option_trait {
    TRAIT_REPEATS = 1,
    TRAIT_PATH = 2,
    TRAIT_SINGLE = 4,    /* a second one would lose deliveries in silence, so it is refused */
    TRAIT_NOT_A_KEY = 8, /* for the command line only */
};

struct option_spec {
    const char *name;
    const char *argument; /* NULL for a switch */
    const char *help;
    unsigned traits;
    const char *heading; /* of the part of the help that starts here, or NULL */
};

const struct option_spec *option_spec(enum option_id id);
/* The error repeats no secret, and suggests a name that is close. */
bool option_named(const char *name, enum option_id *id, struct error *error);
void print_help(FILE *out);

struct setting {
    enum option_id id;
    char *value;
    char *label;                   /* of a `watch` line in the file, or NULL */
    unsigned line;                 /* 0 on the command line */
    const struct network *section; /* the only network that it applies to, or NULL */
};

/* Zeroed is empty. No value is empty or holds a private key or seed words. */
struct settings {
    struct setting *at;
    size_t count, capacity;
    char *file; /* the configuration's name, once one is read */
};

void settings_clear(struct settings *settings);
/* Checks and copies `value`, which is NULL for a switch given alone. */
bool settings_add(struct settings *settings, struct setting where, const char *value,
                  struct error *error);
/* Puts the option's name, with its file and line if it has them, in front of the error. False. */
bool settings_blame(const struct settings *settings, const struct setting *setting,
                    struct error *error);

/* `words` are those after the program's name. A word that is no option is a `watch`. */
bool settings_read_arguments(struct settings *settings, size_t count, char *const *words,
                             struct error *error);
/* A missing file is an error only if it is `required`. */
bool settings_read_file(struct settings *settings, const char *path, bool required,
                        struct error *error);
/* The same for content in memory. Relative paths in it start from the folder of `path`. */
bool settings_read_text(struct settings *settings, const char *path, struct span content,
                        struct error *error);
