/* What the settings mean: checked values, with their defaults. */
#pragma once

#include "spv/daemon/settings.h"
#include "spv/deliver/service.h"
#include "spv/import/item.h"

enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION };

/* It points into itself, so it must not be moved. */
struct options {
    enum request request;
    struct settings settings;
    struct engine_config engine; /* all but the secret */
    struct service_config service;
    enum log_level log_level;
    char *folder;                      /* DATADIR/NETWORK */
    struct endpoint proxy, dns_server; /* absent if the port is 0 */
    struct endpoint connect[MAX_CONNECT], seed_nodes[MAX_CONNECT];
};

/* Reads the arguments and the configuration file, and changes nothing on disk. Call
 * options_clear() whatever the result. */
bool options_init(struct options *options, size_t count, char *const *words, struct error *error);
void options_clear(struct options *options);

/* Adds the items of every `watch` and `watch-file`, and says where a new one starts. Reading them
 * `again` is refused for a pipe, which would seem to have lost its items. */
bool options_load_items(const struct options *options, bool again, struct item_list *items,
                        struct since *since, struct error *error);
