#include "spv/daemon/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SMOOTHING_MS = 3000, MAX_BAR_CELLS = 30, MIN_BAR_CELLS = 8, MAX_HOURS = 9999 };

static enum progress_phase phase_of(const struct progress *progress,
                                    const struct engine_status *status)
{
    if (status->synced)
        return PHASE_IDLE;
    if (status->peers == 0)
        return PHASE_WAITING;
    if (!status->headers_synced && status->blocks_scanned == progress->blocks_before)
        return PHASE_HEADERS;
    return PHASE_BLOCKS;
}

static void sample(struct progress *progress, enum progress_phase phase, uint64_t count, int64_t ms)
{
    if (phase != progress->phase || count < progress->last_count) {
        progress->phase = phase;
        progress->first_count = count;
        progress->rate = 0;
    } else if (ms > progress->last_ms) {
        double elapsed = (double)(ms - progress->last_ms);
        double rate = (double)(count - progress->last_count) * 1000 / elapsed;
        double weight = progress->rate > 0 ? elapsed / (elapsed + SMOOTHING_MS) : 1;
        progress->rate += (rate - progress->rate) * weight;
    }
    progress->last_count = count;
    progress->last_ms = ms;
}

static void write_pace(double rate, uint32_t left, char *text, size_t size)
{
    if (rate * 3600 * MAX_HOURS <= left) {
        text[0] = '\0';
        return;
    }
    unsigned seconds = (unsigned)ceil(left / rate);
    snprintf(text, size, "  %.*f/s  %u:%02u:%02u left", rate < 10, rate, seconds / 3600,
             seconds / 60 % 60, seconds % 60);
}

static void write_line(const struct progress *progress, uint32_t at, uint32_t goal, size_t room,
                       char *text)
{
    uint32_t left = goal - MIN_OF(at, goal);
    uint64_t done = progress->last_count - progress->first_count;
    unsigned percent = left ? (unsigned)(done * 100 / (done + left)) : 100;
    char pace[48];
    write_pace(progress->rate, left, pace, sizeof pace);
    char figures[80];
    size_t length = (size_t)snprintf(figures, sizeof figures, "%3u%%  %" PRIu32 "/%" PRIu32 "%s",
                                     percent, at, goal, pace);
    const char *title = progress->phase == PHASE_HEADERS ? "headers" : "scanning";
    length += strlen(title) + sizeof " [] ";

    char bar[MAX_BAR_CELLS + sizeof "[] "] = "";
    if (room >= length + MIN_BAR_CELLS) {
        size_t cells = MIN_OF(room - length, MAX_BAR_CELLS);
        bar[0] = '[';
        memset(bar + 1, '-', cells);
        memset(bar + 1, '#', cells * percent / 100);
        memcpy(bar + 1 + cells, "] ", sizeof "] ");
    }
    snprintf(text, room, "%s %s%s", title, bar, figures);
}

bool progress_update(struct progress *progress, const struct engine_status *status, int64_t ms,
                     size_t columns, char text[PROGRESS_TEXT_SIZE])
{
    enum progress_phase phase = phase_of(progress, status);
    sample(progress, phase, phase == PHASE_HEADERS ? status->height : status->blocks_scanned, ms);
    size_t room = MIN_OF(columns, PROGRESS_TEXT_SIZE);
    uint32_t goal =
        status->headers_synced ? status->height : MAX_OF(status->height, status->peer_height);
    switch (phase) {
    case PHASE_IDLE:
        progress->blocks_before = status->blocks_scanned;
        return false;
    case PHASE_WAITING:
        snprintf(text, room, "%s", "waiting for a peer");
        break;
    case PHASE_HEADERS:
        write_line(progress, status->height, goal, room, text);
        break;
    case PHASE_BLOCKS:
        write_line(progress, status->scanned, goal, room, text);
        break;
    }
    return room > 0;
}
