#include "loop.h"

#include "hosts.h"
#include "reload.h"
#include "spv/store/events.h"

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
    if (!progress_update(&daemon->progress, &status, console_columns(daemon->console), text)) {
        console_wipe_status(daemon->console);
        return INT64_MAX;
    }
    console_show_status(daemon->console, text);
    return daemon->progress.phase == PHASE_WAITING ? INT64_MAX : daemon->progress_ms;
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
    if (daemon->alarm_ms && daemon->alarm_ms <= wake_ms)
        return;
    daemon->alarm_ms = wake_ms;
    timer_set(daemon->alarm, wake_ms - ms);
}

void daemon_loop(struct daemon *daemon)
{
    daemon->alarm = evtimer_new(daemon->loop, on_alarm, daemon);
    daemon->progress_ms = moment_now().ms + REDRAW_MS;
    while (!daemon->stopping) {
        daemon->step_due = daemon_reload_some(daemon);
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
    daemon_end_reload(daemon);
    console_wipe_status(daemon->console);
    event_free(daemon->alarm);
    daemon->alarm = NULL;
}
