#include "reload.h"

#include "hosts.h"
#include "spv/engine/control.h"

#include <inttypes.h>
#include <malloc.h>

static void release_items(struct item_list *items)
{
    item_list_clear(items);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

bool daemon_configure(struct daemon *daemon, struct item_list *items, struct since since,
                      struct error *error)
{
    engine_set_clock(daemon->engine, moment_now());
    bool configured = engine_configure(daemon->engine, items, since, error);
    for (size_t i = 0; configured && item_list_note(items, i); i++)
        console_log(daemon->console, LEVEL_WARNING, "%s", item_list_note(items, i));
    release_items(items);
    return configured;
}

static void reload_receivers(struct daemon *daemon)
{
    struct options fresh;
    struct error error;
    if (options_init_again(&fresh, daemon->options, &error)) {
        const size_t count = fresh.service.receivers.count;
        service_replace_receivers(daemon->service, &fresh.service.receivers);
        console_log(daemon->console, LEVEL_INFO, "reloaded: receivers: %zu", count);
        if (!settings_agree(&fresh.settings, &daemon->options->settings))
            console_log(daemon->console, LEVEL_WARNING,
                        "the configuration has other changes too, which need a restart");
    } else {
        console_log(daemon->console, LEVEL_ERROR, "not reloaded, so the old receivers stay: %s",
                    error.text);
    }
    options_clear(&fresh);
}

static void reload_items(struct daemon *daemon)
{
    struct item_list items = {0};
    struct since since;
    struct error error;
    if (options_load_items(daemon->options, true, &items, &since, &error) &&
        daemon_configure(daemon, &items, since, &error)) {
        struct engine_status status;
        engine_status(daemon->engine, &status);
        console_log(daemon->console, LEVEL_INFO, "reloaded: items watched: %zu", status.watches);
    } else {
        release_items(&items);
        console_log(daemon->console, LEVEL_ERROR, "not reloaded, so the old items stay: %s",
                    error.text);
    }
}

void daemon_reload(struct daemon *daemon)
{
    char state[64];
    snprintf(state, sizeof state, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, moment_now().ms * 1000);
    systemd_tell(&daemon->systemd, state);
    reload_receivers(daemon); /* first, so that a new one hears of what the rest brings */
    service_reopen(daemon->service);
    reload_items(daemon);
    systemd_tell(&daemon->systemd, "READY=1");
}
