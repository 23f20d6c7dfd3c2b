#include "spv/daemon/options.h"

#include "receiver_options.h"
#include "spv/api/paths.h"
#include "spv/daemon/config_file.h"
#include "spv/deliver/notify.h"
#include "spv/item/since.h"
#include "values.h"

#include <stdlib.h>
#include <time.h>

enum { MAX_CONFIRMATIONS = 1000000, MAX_TIMEOUT_SECONDS = 1000000000 };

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
    struct api_config *api = &service->api;
    switch (id) {
    case OPTION_SINCE:
        return since_parse(text, time(NULL), &(struct since){0}, error) && keep(text, &api->since);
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
        return parse_proxy(text, &options->proxy, error) &&
               parse_proxy(text, &api->rates.proxy, error);
    case OPTION_DNS_SERVER:
        return parse_dns_server(text, &options->dns_server, error) &&
               parse_dns_server(text, &api->rates.dns_server, error);
    case OPTION_SOURCE:
        return parse_source(text, &engine->source, error);
    case OPTION_KEEP_FILTERS:
        return parse_switch(text, true, &engine->keep_filters, error);
    case OPTION_FP_RATE:
        return parse_rate(text, &engine->fp_rate, error);
    case OPTION_CHECKPOINT:
        return parse_checkpoint(text, engine, error);
    case OPTION_FORMAT:
        return parse_format(text, &service->format, error);
    case OPTION_EVENTS_FILE:
        return check_events_file(text, options->folder, error) && keep(text, &service->events_file);
    case OPTION_WEBHOOK_PROXY: /* these three are checked even if no receiver uses them */
        return parse_proxy(text, &(struct endpoint){0}, error);
    case OPTION_NOTIFY:
        return notify_parse(text, &(uint32_t){0}, error);
    case OPTION_WALLETS:
        return receiver_wallets_check(text, error);
    case OPTION_HTTP:
        return parse_endpoint(text, 0, &api->http, error);
    case OPTION_CHECKOUT:
        return parse_endpoint(text, 0, &api->checkout, error) &&
               (!endpoint_equal(&api->checkout, &api->http) ||
                FAIL(error, "it needs a port of its own, apart from that of --http"));
    case OPTION_TOLERANCE:
        return tolerance_parse(text, &api->tolerance, error);
    case OPTION_API_GROUP:
        return parse_group(text, &api->group_id, error) && keep(text, &api->group);
    case OPTION_ELECTRUM:
        return parse_endpoint(text, 0, &service->electrum.tcp, error);
    case OPTION_ELECTRUM_TLS:
        return parse_endpoint(text, 0, &service->electrum.tls, error);
    case OPTION_ELECTRUM_CERT:
        return keep(text, &service->electrum.certificate);
    case OPTION_ELECTRUM_KEY:
        return keep(text, &service->electrum.key);
    case OPTION_ELECTRUM_ALLOW:
        return electrum_allow(&service->electrum, text, error);
    case OPTION_CHECK_CONFIG:
        return parse_switch(text, true, &options->check_only, error);
    case OPTION_RESTORE:
        return keep(text, &options->restore);
    case OPTION_LOG_LEVEL:
        return parse_level(text, &options->log_level, error);
    default: /* read before or after the others */
        return true;
    }
}

static enum rank rank_of(const struct options *options, const struct setting *setting)
{
    return setting_rank(setting, options->engine.network);
}

static const struct setting *winner(const struct options *options, enum option_id id)
{
    return settings_winner(&options->settings, id, options->engine.network);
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

static bool read_configuration(struct options *options, bool required, struct error *error)
{
    const struct setting *conf = winner(options, OPTION_CONF);
    if (conf)
        return settings_read_file(&options->settings, conf->value, true, error);
    char *datadir = find_datadir(options, error);
    if (!datadir)
        return false;
    char *path = xformat("%s/spvd.conf", datadir);
    bool valid = settings_read_file(&options->settings, path, required, error);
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
    options->database = xformat("%s/spvd.db", options->folder);
    options->engine.folder = options->service.api.folder = options->folder;
    options->service.electrum.folder = options->folder;
    free(datadir);
    return true;
}

/* `old` is NULL for the first reading. */
static bool read_options(struct options *options, size_t count, char *const *words,
                         const struct options *old, struct error *error)
{
    *options = (struct options){
        .settings.again = old != NULL,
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
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&options->words, xstrdup(words[i]));
    if (!settings_read_arguments(&options->settings, count, words, error))
        return false;
    if (winner(options, OPTION_HELP) || winner(options, OPTION_VERSION)) {
        options->request = winner(options, OPTION_HELP) ? REQUEST_HELP : REQUEST_VERSION;
        return true;
    }
    /* A file that has gone would seem to have lost its receivers. */
    if (!read_configuration(options, old && old->settings.file, error) ||
        !choose_folder(options, error))
        return false;
    options->engine.proxied = winner(options, OPTION_PROXY) != NULL;
    /* Whoever names a DNS server has said where peers are to come from. */
    options->engine.fixed_seeds = options->engine.proxied || !winner(options, OPTION_DNS_SERVER);
    options->service.api.rates.sources =
        rate_sources_in_force(&options->settings.rates, options->engine.network);
    options->engine.serves_wallets =
        winner(options, OPTION_ELECTRUM) || winner(options, OPTION_ELECTRUM_TLS);
    return apply_all(options, error) && electrum_check(&options->service.electrum, error) &&
           receiver_options_read(&options->settings, options->engine.network,
                                 &options->service.receivers, error);
}

bool options_init(struct options *options, size_t count, char *const *words, struct error *error)
{
    return read_options(options, count, words, NULL, error);
}

bool options_init_again(struct options *options, const struct options *old, struct error *error)
{
    return read_options(options, old->words.count, old->words.at, old, error) &&
           (options->engine.network == old->engine.network ||
            FAIL(error, "the network has changed, which needs a restart"));
}

void options_clear(struct options *options)
{
    for (size_t i = 0; i < options->words.count; i++)
        free(options->words.at[i]);
    free(options->words.at);
    settings_clear(&options->settings);
    receiver_configs_clear(&options->service.receivers);
    free(options->folder);
    free(options->database);
}
