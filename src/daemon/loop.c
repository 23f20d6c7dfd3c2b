#include "loop.h"

#include "hosts.h"
#include "reload.h"
#include "service.h"

/* A call takes a poll each to be accepted, read, answered and sent. Between long steps it gets them
 * all, or it would wait for as many steps. */
enum { LONG_STEP_MS = 5, POLLS_OF_A_CALL = 4 };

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

static bool is_running(const struct daemon *daemon)
{
    return !daemon->stopping && engine_state(daemon->engine) == ENGINE_RUNNING;
}

void daemon_loop(struct daemon *daemon)
{
    daemon->progress_ms = moment_now().ms + REDRAW_MS;
    while (!daemon->stopping) {
        const int64_t began_ms = moment_now().ms;
        bool busy = daemon_reload_some(daemon);
        engine_set_clock(daemon->engine, moment_now());
        int64_t wake_ms = engine_step(daemon->engine);
        links_flush(daemon->links);
        busy |= electrum_follow(daemon->electrum);
        busy |= service_after_step(daemon); /* a receiver may have written to the store */
        if (!is_running(daemon))
            break;
        int64_t ms = moment_now().ms;
        int64_t draw_ms = draw_progress(daemon, ms);
        busy |= wake_ms <= ms;
        if (!busy)
            timer_set(daemon->alarm, MIN_OF(wake_ms, draw_ms) - ms);
        const int polls = busy && ms - began_ms >= LONG_STEP_MS ? POLLS_OF_A_CALL : 1;
        for (int i = 0; i < polls && is_running(daemon); i++)
            event_base_loop(daemon->loop, EVLOOP_ONCE | (busy ? EVLOOP_NONBLOCK : 0));
    }
    daemon_end_reload(daemon);
    console_wipe_status(daemon->console);
}
