#include "spv/daemon/options.h"

#include "spv/api/paths.h"
#include "spv/import/secret.h"
#include "spv/import/watch_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>

enum { DNS_PORT = 53, MAX_CONFIRMATIONS = 1000000, MAX_TIMEOUT_SECONDS = 1000000000 };

static bool expected(const char *what, const char *text, struct error *error)
{
    return FAIL(error, "expected %s, not '%s'", what, echo_of(text).text);
}

static bool parse_count(const char *text, uint32_t most, uint32_t *count, struct error *error)
{
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || number < 1 || number > most)
        return FAIL(error, "expected a whole number from 1 to %" PRIu32 ", not '%s'", most,
                    echo_of(text).text);
    *count = (uint32_t)number;
    return true;
}

/* The position of `text` among names that end with NULL, in any letter case, or -1. */
static int choice_of(const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(text, names[i]) == 0)
            return i;
    return -1;
}

static bool parse_switch(const char *text, bool meaning, bool *out, struct error *error)
{
    static const char *const names[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    int choice = choice_of(text, names);
    *out = (choice % 2 == 1) == meaning;
    return choice >= 0 || expected("yes or no", text, error);
}

static bool parse_network(const char *text, const struct network **network, struct error *error)
{
    for (size_t i = 0; (*network = network_at(i)); i++)
        if (strcasecmp(text, (*network)->name) == 0)
            return true;
    return expected("main, testnet3, testnet4, signet or regtest", text, error);
}

static bool parse_source(const char *text, enum source *source, struct error *error)
{
    for (*source = SOURCE_AUTO; *source <= SOURCE_BLOCKS; ++*source)
        if (strcasecmp(text, source_name(*source)) == 0)
            return true;
    return expected("auto, bloom, filters or blocks", text, error);
}

static bool parse_format(const char *text, enum output_format *format, struct error *error)
{
    static const char *const names[] = {
        [FORMAT_AUTO] = "auto", [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", NULL};
    int choice = choice_of(text, names);
    if (choice < 0)
        return expected("text or json", text, error);
    *format = (enum output_format)choice;
    return true;
}

static bool parse_level(const char *text, enum log_level *level, struct error *error)
{
    static const char *const names[] = {"error", "warning", "info", "debug", NULL};
    int choice = choice_of(strcasecmp(text, "warn") == 0 ? "warning" : text, names);
    if (choice < 0)
        return expected("error, warning, info or debug", text, error);
    *level = (enum log_level)choice;
    return true;
}

static bool parse_rate(const char *text, double *rate, struct error *error)
{
    char *end;
    *rate = strtod(text, &end);
    return (!*end && *rate > 0 && *rate < 1) ||
           expected("a number above 0 and below 1, such as 0.0001", text, error);
}

static bool parse_checkpoint(const char *text, struct engine_config *config, struct error *error)
{
    char *end;
    unsigned long long height = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || height > INT32_MAX || *end != ':' ||
        !hash_parse(end + 1, strlen(end + 1), &config->checkpoint_hash))
        return expected("HEIGHT:HASH, with a hash of 64 hex digits", text, error);
    config->has_checkpoint = true;
    config->checkpoint_height = (uint32_t)height;
    return true;
}

static bool parse_endpoint(const char *text, uint16_t port, struct endpoint *endpoint,
                           struct error *error)
{
    if (endpoint_parse(text, port, endpoint, error))
        return true;
    if (strchr(text, '@')) /* what comes before it is a password */
        return FAIL(error, "expected HOST:PORT, with no user name or password");
    error_prefix(error, "'%s'", echo_of(text).text);
    return false;
}

static bool parse_dns_server(const char *text, struct endpoint *server, struct error *error)
{
    if (!parse_endpoint(text, DNS_PORT, server, error))
        return false;
    if (strcmp(server->host, "localhost") == 0)
        return endpoint_parse("127.0.0.1", server->port, server, error);
    return server->kind == ENDPOINT_IPV4 || server->kind == ENDPOINT_IPV6 ||
           expected("an IP address", text, error);
}

/* A peer named twice would make a quorum by itself, so it counts once. */
static bool add_peer(const struct options *options, const char *text, struct endpoint *peers,
                     size_t *count, struct error *error)
{
    struct endpoint peer;
    if (!parse_endpoint(text, options->engine.network->port, &peer, error))
        return false;
    if (peer.kind == ENDPOINT_ONION && !options->engine.proxied)
        return FAIL(error, "%s is an onion address and needs Tor: add --proxy 127.0.0.1:9050",
                    peer.host);
    for (size_t i = 0; i < *count; i++)
        if (endpoint_equal(&peers[i], &peer))
            return true;
    if (*count == MAX_CONNECT)
        return FAIL(error, "at most %d peers can be named", MAX_CONNECT);
    peers[(*count)++] = peer;
    return true;
}

static bool keep(const char *text, const char **out)
{
    *out = text;
    return true;
}

static bool apply(struct options *options, enum option_id id, const char *text, struct error *error)
{
    struct engine_config *engine = &options->engine;
    struct service_config *service = &options->service;
    switch (id) {
    case OPTION_SINCE:
        return since_parse(text, time(NULL), &(struct since){0}, error) &&
               keep(text, &service->since);
    case OPTION_GAP_LIMIT:
        return parse_count(text, MAX_GAP_LIMIT, &engine->gap_limit, error);
    case OPTION_CONFIRMATIONS:
        return parse_count(text, MAX_CONFIRMATIONS, &engine->confirmations, error);
    case OPTION_NO_MEMPOOL:
        return parse_switch(text, false, &engine->mempool, error);
    case OPTION_ONCE:
        return parse_switch(text, true, &engine->once, error);
    case OPTION_TIMEOUT:
        return parse_count(text, MAX_TIMEOUT_SECONDS, &engine->timeout_seconds, error);
    case OPTION_CONNECT:
        return add_peer(options, text, options->connect, &engine->connect_count, error);
    case OPTION_SEED_NODE:
        return add_peer(options, text, options->seed_nodes, &engine->seed_node_count, error);
    case OPTION_QUORUM:
        return parse_count(text, MAX_QUORUM, &engine->quorum, error);
    case OPTION_PROXY:
        return parse_endpoint(text, 0, &options->proxy, error) &&
               (options->proxy.kind != ENDPOINT_ONION ||
                expected("the address of Tor itself, such as 127.0.0.1:9050", text, error));
    case OPTION_DNS_SERVER:
        return parse_dns_server(text, &options->dns_server, error);
    case OPTION_SOURCE:
        return parse_source(text, &engine->source, error);
    case OPTION_FP_RATE:
        return parse_rate(text, &engine->fp_rate, error);
    case OPTION_CHECKPOINT:
        return parse_checkpoint(text, engine, error);
    case OPTION_FORMAT:
        return parse_format(text, &service->format, error);
    case OPTION_EVENTS_FILE:
        return keep(text, &service->events_file);
    case OPTION_HOOK:
        return keep(text, &service->hook);
    case OPTION_WEBHOOK:
        return keep(text, &service->webhook);
    case OPTION_WEBHOOK_SECRET_FILE:
        return keep(text, &service->webhook_secret_file);
    case OPTION_WEBHOOK_PROXY:
        return keep(text, &service->webhook_proxy);
    case OPTION_NOTIFY:
        return keep(text, &service->notify);
    case OPTION_HTTP:
        return keep(text, &service->http);
    case OPTION_LOG_LEVEL:
        return parse_level(text, &options->log_level, error);
    case OPTION_WATCH:
    case OPTION_WATCH_FILE:
    case OPTION_NETWORK:
    case OPTION_DATADIR:
    case OPTION_CONF:
    case OPTION_HELP:
    case OPTION_VERSION:
        break; /* read before or after the others */
    }
    return true;
}

/* Of several settings of one option, those of the highest rank count. */
enum rank { RANK_OTHER_NETWORK, RANK_FILE, RANK_SECTION, RANK_COMMAND_LINE };

static enum rank rank_of(const struct options *options, const struct setting *setting)
{
    if (!setting->line)
        return RANK_COMMAND_LINE;
    if (!setting->section)
        return RANK_FILE;
    return setting->section == options->engine.network ? RANK_SECTION : RANK_OTHER_NETWORK;
}

static const struct setting *winner(const struct options *options, enum option_id id)
{
    const struct setting *best = NULL;
    for (size_t i = 0; i < options->settings.count; i++) {
        const struct setting *setting = &options->settings.at[i];
        if (setting->id == id &&
            rank_of(options, setting) >= (best ? rank_of(options, best) : RANK_FILE))
            best = setting;
    }
    return best;
}

static bool apply_all(struct options *options, struct error *error)
{
    const struct settings *settings = &options->settings;
    for (enum option_id id = 0; (int)id < OPTION_COUNT; id++) {
        const struct setting *best = winner(options, id);
        for (size_t i = 0; best && i < settings->count; i++) {
            const struct setting *setting = &settings->at[i];
            if (setting->id == id && rank_of(options, setting) == rank_of(options, best) &&
                !apply(options, id, setting->value, error))
                return settings_blame(settings, setting, error);
        }
    }
    return true;
}

/* NULL on error. The caller frees it. */
static char *find_datadir(const struct options *options, struct error *error)
{
    const struct setting *datadir = winner(options, OPTION_DATADIR);
    return datadir ? xstrdup(datadir->value) : default_datadir(error);
}

static bool read_configuration(struct options *options, struct error *error)
{
    const struct setting *conf = winner(options, OPTION_CONF);
    if (conf)
        return settings_read_file(&options->settings, conf->value, true, error);
    char *datadir = find_datadir(options, error);
    if (!datadir)
        return false;
    char *path = xformat("%s/spvd.conf", datadir);
    bool valid = settings_read_file(&options->settings, path, false, error);
    free(path);
    free(datadir);
    return valid;
}

static bool choose_folder(struct options *options, struct error *error)
{
    const struct setting *network = winner(options, OPTION_NETWORK);
    if (network && !parse_network(network->value, &options->engine.network, error))
        return settings_blame(&options->settings, network, error);
    char *datadir = find_datadir(options, error);
    if (!datadir)
        return false;
    options->folder = xformat("%s/%s", datadir, options->engine.network->name);
    free(datadir);
    return true;
}

/* The service's errors start with the option that they are about. */
static bool check_service(struct options *options, struct error *error)
{
    options->service.folder = options->folder;
    options->service.network = options->engine.network;
    options->service.once = options->engine.once;
    if (service_config_check(&options->service, error))
        return true;
    const char *start = error->text + strspn(error->text, "-");
    char *name = xformat("%.*s", (int)strcspn(start, ": "), start);
    enum option_id id;
    const struct setting *culprit =
        option_named(name, &id, &(struct error){0}) ? winner(options, id) : NULL;
    free(name);
    if (culprit && culprit->line)
        error_prefix(error, "%s: line %u", options->settings.file, culprit->line);
    return false;
}

bool options_init(struct options *options, size_t count, char *const *words, struct error *error)
{
    *options = (struct options){
        .log_level = LEVEL_INFO,
        .engine = {.network = network_named("main"),
                   .connect = options->connect,
                   .seed_nodes = options->seed_nodes,
                   .quorum = 2,
                   .fp_rate = 0.0001,
                   .confirmations = 6,
                   .gap_limit = 1000,
                   .mempool = true,
                   .timeout_seconds = 60},
    };
    if (!settings_read_arguments(&options->settings, count, words, error))
        return false;
    if (winner(options, OPTION_HELP) || winner(options, OPTION_VERSION)) {
        options->request = winner(options, OPTION_HELP) ? REQUEST_HELP : REQUEST_VERSION;
        return true;
    }
    if (!read_configuration(options, error) || !choose_folder(options, error))
        return false;
    options->engine.proxied = winner(options, OPTION_PROXY) != NULL;
    return apply_all(options, error) && check_service(options, error);
}

void options_clear(struct options *options)
{
    settings_clear(&options->settings);
    free(options->folder);
    options->folder = NULL;
}

static bool load_items(const struct setting *setting, const struct network *network, bool again,
                       struct item_list *items, struct error *error)
{
    if (setting->id == OPTION_WATCH)
        return item_list_add(items, setting->value, setting->label, network, error);
    if (setting->id != OPTION_WATCH_FILE)
        return true;
    struct stat info;
    if (again && stat(setting->value, &info) == 0 && !S_ISREG(info.st_mode))
        return FAIL(error, "%s is not a regular file and cannot be read twice", setting->value);
    return watch_file_load(items, setting->value, network, error);
}

bool options_load_items(const struct options *options, bool again, struct item_list *items,
                        struct since *since, struct error *error)
{
    for (size_t i = 0; i < options->settings.count; i++) {
        const struct setting *setting = &options->settings.at[i];
        if (rank_of(options, setting) != RANK_OTHER_NETWORK &&
            !load_items(setting, options->engine.network, again, items, error))
            return settings_blame(&options->settings, setting, error);
    }
    *since = (struct since){.kind = SINCE_DEFAULT};
    return !options->service.since || since_parse(options->service.since, time(NULL), since, error);
}
