#include "spv/daemon/daemon.h"

#include "spv/engine/control.h"
#include "spv/store/events.h"

#include <event2/event.h>
#include <inttypes.h>
#include <malloc.h>

enum { REDRAW_MS = 200, OUTPUT_MS = 100, LONGEST_SLEEP_MS = 3600 * 1000 };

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

static void reload(struct daemon *daemon)
{
    char state[64];
    snprintf(state, sizeof state, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, moment_now().ms * 1000);
    systemd_tell(&daemon->systemd, state);
    service_reopen(daemon->service);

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
    systemd_tell(&daemon->systemd, "READY=1");
}

/* Returns when to draw again. */
static int64_t draw_progress(struct daemon *daemon, int64_t ms)
{
    if (!daemon->console->terminal)
        return INT64_MAX;
    if (ms < daemon->progress_ms)
        return daemon->progress_ms;
    daemon->progress_ms = ms + REDRAW_MS;
    struct engine_status status;
    engine_status(daemon->engine, &status);
    char text[PROGRESS_TEXT_SIZE];
    if (!progress_update(&daemon->progress, &status, ms, console_columns(daemon->console), text)) {
        console_wipe_status(daemon->console);
        return INT64_MAX;
    }
    console_show_status(daemon->console, text);
    return daemon->progress.phase == PHASE_WAITING ? INT64_MAX : daemon->progress_ms;
}

void daemon_make_way(struct daemon *daemon)
{
    console_wipe_status(daemon->console);
    int64_t clear_ms = moment_now().ms + OUTPUT_MS;
    daemon->progress_ms = MAX_OF(daemon->progress_ms, clear_ms);
}

/* Events that go down a pipe may well come out on the same terminal. */
static void pass_events_on(struct daemon *daemon)
{
    int64_t last_event = store_last_event(daemon->store);
    if (last_event != daemon->last_event && daemon->stdout_is_pipe)
        daemon_make_way(daemon);
    daemon->last_event = last_event;
    service_after_step(daemon->service);
}

static void on_alarm(int unused, short what, void *context)
{
    (void)unused;
    (void)what;
    struct daemon *daemon = context;
    daemon->alarm_ms = 0;
}

/* An alarm that is set too early only costs a step, so it is not moved for each later time. */
static void set_alarm(struct daemon *daemon, int64_t wake_ms, int64_t ms)
{
    int64_t wait = MIN_OF(wake_ms - ms, LONGEST_SLEEP_MS);
    if (daemon->alarm_ms && daemon->alarm_ms <= ms + wait)
        return;
    daemon->alarm_ms = ms + wait;
    event_add(daemon->alarm, &(struct timeval){wait / 1000, wait % 1000 * 1000});
}

void daemon_loop(struct daemon *daemon)
{
    daemon->alarm = evtimer_new(daemon->loop, on_alarm, daemon);
    daemon->progress_ms = moment_now().ms + REDRAW_MS;
    while (!daemon->stopping) {
        if (daemon->reload_due)
            reload(daemon);
        daemon->reload_due = daemon->step_due = false;
        engine_set_clock(daemon->engine, moment_now());
        int64_t wake_ms = engine_step(daemon->engine);
        links_flush(daemon->links);
        pass_events_on(daemon);
        if (daemon->stopping || engine_state(daemon->engine) != ENGINE_RUNNING)
            break;
        int64_t ms = moment_now().ms;
        int64_t draw_ms = draw_progress(daemon, ms);
        bool busy = daemon->step_due || wake_ms <= ms;
        if (!busy)
            set_alarm(daemon, MIN_OF(wake_ms, draw_ms), ms);
        event_base_loop(daemon->loop, EVLOOP_ONCE | (busy ? EVLOOP_NONBLOCK : 0));
    }
    console_wipe_status(daemon->console);
    event_free(daemon->alarm);
    daemon->alarm = NULL;
}
