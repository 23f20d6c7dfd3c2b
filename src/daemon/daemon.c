/* Starts the parts in order, and stops them again. */
#include "spv/daemon/daemon.h"

#include "spv/daemon/folder.h"

#include <event2/event.h>
#include <inttypes.h>
#include <openssl/rand.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const int SIGNALS[SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP};

static void on_signal(int number, short what, void *context)
{
    (void)what;
    struct daemon *daemon = context;
    if (number == SIGHUP)
        daemon->reload_due = true;
    else
        daemon_stop(daemon);
}

static void mask_signals(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        sigaddset(&set, SIGNALS[i]);
    pthread_sigmask(how, &set, NULL);
}

static void catch_signals(struct daemon *daemon)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        daemon->signals[i] = evsignal_new(daemon->loop, SIGNALS[i], on_signal, daemon);
        event_add(daemon->signals[i], NULL);
    }
    mask_signals(SIG_UNBLOCK);
}

static bool start_loop(struct daemon *daemon, struct error *error)
{
    const struct options *options = daemon->options;
    struct event_config *config = event_config_new();
    /* The default clock moves in steps of several milliseconds, longer than a link's nap. */
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    daemon->loop = event_base_new_with_config(config);
    event_config_free(config);
    if (!daemon->loop)
        return FAIL(error, "cannot start the event loop");
    systemd_init(&daemon->systemd, daemon->loop);
    daemon->resolver =
        resolver_create(daemon->loop, options->dns_server.port ? &options->dns_server : NULL);
    struct link_handler handler = daemon_link_handler(daemon);
    daemon->links = links_create(daemon->loop, daemon->resolver,
                                 options->engine.proxied ? &options->proxy : NULL, &handler);
    daemon->workers = workers_create(daemon->loop, daemon_on_job_done, daemon, error);
    return daemon->workers != NULL;
}

static bool start_engine(struct daemon *daemon, const char *database, struct error *error)
{
    struct engine_config *config = &daemon->config;
    *config = daemon->options->engine;
    if (RAND_bytes((uint8_t *)config->secret, sizeof config->secret) != 1)
        return FAIL(error, "the system gives no random numbers");
    daemon->store = store_open(database, config->network->name, error);
    if (!daemon->store)
        return false;
    struct host host = daemon_host(daemon);
    daemon->engine = engine_create(config, daemon->store, &host, moment_now(), error);
    return daemon->engine != NULL;
}

static bool start_parts(struct daemon *daemon, const char *database, struct error *error)
{
    const struct options *options = daemon->options;
    if (!folder_make(options->folder, error))
        return false;
    daemon->lock = folder_lock(options->folder, error);
    if (daemon->lock < 0 || !start_loop(daemon, error) || !start_engine(daemon, database, error))
        return false;
    struct service_host host = daemon_service_host(daemon);
    daemon->service = service_create(&options->service, &host, daemon->loop, daemon->engine,
                                     daemon->store, error);
    return daemon->service != NULL;
}

static enum exit_status nothing_to_scan(struct error *error)
{
    error_set(error, "--once has nothing to watch: give an item or a --watch-file");
    return EXIT_BAD_INPUT;
}

static enum exit_status start(struct daemon *daemon, const char *database, struct item_list *items,
                              struct error *error)
{
    const struct options *options = daemon->options;
    struct since since;
    if (!options_load_items(options, false, items, &since, error))
        return EXIT_BAD_INPUT;
    if (options->engine.once && items->count == 0 && access(database, F_OK) != 0)
        return nothing_to_scan(error);
    if (!start_parts(daemon, database, error))
        return EXIT_FAILED;
    if (!daemon_configure(daemon, items, since, error))
        return store_failure(daemon->store) ? EXIT_FAILED : EXIT_BAD_INPUT;
    struct engine_status status;
    engine_status(daemon->engine, &status);
    if (options->engine.once && status.watches == 0)
        return nothing_to_scan(error);
    console_log(daemon->console, LEVEL_INFO, "spvd %s on %s, in %s; items watched: %zu",
                PACKAGE_VERSION, options->engine.network->name, options->folder, status.watches);
    return EXIT_DONE;
}

static void log_summary(struct daemon *daemon)
{
    struct engine_status status;
    engine_status(daemon->engine, &status);
    char filter[160] = "";
    if (status.filter.size)
        snprintf(filter, sizeof filter,
                 "; bloom filter: %" PRIu32 " bytes, %" PRIu32
                 " hash functions, %.1f%% full, %" PRIu64 " false positives dropped",
                 status.filter.size, status.filter.functions, status.filter.fill * 100,
                 status.filter.false_positives);
    console_log(daemon->console, LEVEL_INFO,
                "scanned %" PRIu64 " blocks, up to height %" PRIu32 "%s", status.blocks_scanned,
                status.scanned, filter);
}

static enum exit_status outcome(struct daemon *daemon, struct error *error)
{
    switch (engine_state(daemon->engine)) {
    case ENGINE_RUNNING:
        break;
    case ENGINE_DONE:
        if (!daemon->stopping &&
            !service_drain(daemon->service, daemon->config.timeout_seconds, error))
            return EXIT_FAILED;
        break;
    case ENGINE_FAILED:
        error_set(error, "%s", engine_failure(daemon->engine));
        return EXIT_FAILED;
    case ENGINE_REFUSED:
        error_set(error, "%s", engine_failure(daemon->engine));
        return EXIT_BAD_INPUT;
    }
    return EXIT_DONE;
}

static enum exit_status serve(struct daemon *daemon, struct error *error)
{
    catch_signals(daemon);
    systemd_tell(&daemon->systemd, "READY=1");
    daemon_loop(daemon);
    systemd_tell(&daemon->systemd, "STOPPING=1");
    links_destroy(daemon->links);
    daemon->links = NULL;
    enum exit_status status = outcome(daemon, error);
    if (!service_flush(daemon->service) && status == EXIT_DONE) {
        error_set(error, "%s", store_failure(daemon->store));
        status = EXIT_FAILED;
    }
    if (!store_failure(daemon->store)) /* or it would count blocks that were never stored */
        log_summary(daemon);
    return status;
}

static void stop_parts(struct daemon *daemon)
{
    mask_signals(SIG_BLOCK); /* the exit status is settled */
    service_destroy(daemon->service);
    workers_destroy(daemon->workers);
    links_destroy(daemon->links);
    resolver_destroy(daemon->resolver);
    if (daemon->engine)
        engine_destroy(daemon->engine);
    if (daemon->store)
        store_close(daemon->store);
    systemd_clear(&daemon->systemd);
    for (size_t i = 0; i < SIGNAL_COUNT && daemon->signals[i]; i++)
        event_free(daemon->signals[i]);
    if (daemon->loop)
        event_base_free(daemon->loop);
    if (daemon->lock >= 0)
        close(daemon->lock);
}

enum exit_status daemon_run(const struct options *options, struct console *console,
                            struct error *error)
{
    struct daemon daemon = {
        .options = options, .console = console, .lock = -1, .systemd.socket = -1};
    struct stat output;
    daemon.stdout_is_pipe = fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    char *database = xformat("%s/" DATABASE_NAME, options->folder);
    struct item_list items = {0};
    enum exit_status status = start(&daemon, database, &items, error);
    item_list_clear(&items);
    free(database);
    if (status == EXIT_DONE)
        status = serve(&daemon, error);
    stop_parts(&daemon);
    return status;
}
