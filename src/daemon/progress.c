#include "spv/daemon/progress.h"

#include "spv/base/show.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_BAR_CELLS = 30, MIN_BAR_CELLS = 8 };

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

static void put_cost(struct buf *out, const struct scan_cost *cost)
{
    if (cost->blocks_left)
        text_put(out, "  %s left", size_show(cost->bytes_left).text);
    if (cost->blocks_left && cost->bytes_per_second)
        text_put(out, " at %s/s  %" PRIu64 ":%02u:%02u", size_show(cost->bytes_per_second).text,
                 cost->seconds_left / 3600, (unsigned)(cost->seconds_left / 60 % 60),
                 (unsigned)(cost->seconds_left % 60));
}

static void write_line(const char *title, unsigned percent, const char *figures, size_t room,
                       char *text)
{
    const size_t length = strlen(title) + strlen(figures) + sizeof " [] 100%  ";
    char bar[MAX_BAR_CELLS + sizeof "[] "] = "";
    if (room >= length + MIN_BAR_CELLS) {
        size_t cells = MIN_OF(room - length, MAX_BAR_CELLS);
        bar[0] = '[';
        memset(bar + 1, '-', cells);
        memset(bar + 1, '#', cells * percent / 100);
        memcpy(bar + 1 + cells, "] ", sizeof "] ");
    }
    snprintf(text, room, "%s %s%3u%%  %s", title, bar, percent, figures);
}

bool progress_update(struct progress *progress, const struct engine_status *status, size_t columns,
                     char text[PROGRESS_TEXT_SIZE])
{
    const enum progress_phase phase = phase_of(progress, status);
    const bool headers = phase == PHASE_HEADERS;
    const uint64_t count = headers ? status->height : status->blocks_scanned;
    if (phase != progress->phase || count < progress->first_count)
        progress->first_count = count;
    progress->phase = phase;
    const size_t room = MIN_OF(columns, PROGRESS_TEXT_SIZE);
    if (phase == PHASE_IDLE) {
        progress->blocks_before = status->blocks_scanned;
        return false;
    }
    if (phase == PHASE_WAITING) {
        snprintf(text, room, "%s", "waiting for a peer");
        return room > 0;
    }

    const uint32_t at = headers ? status->height : status->scanned;
    const uint32_t goal =
        status->headers_synced ? status->height : MAX_OF(status->height, status->peer_height);
    const uint64_t done = count - progress->first_count, left = goal - MIN_OF(at, goal);
    struct buf figures = {0};
    text_put(&figures, "%" PRIu32 "/%" PRIu32, at, goal);
    if (!headers)
        put_cost(&figures, &status->progress);
    buf_put_u8(&figures, 0);
    write_line(headers ? "headers" : "scanning",
               left ? (unsigned)(done * 100 / (done + left)) : 100, (const char *)figures.data,
               room, text);
    buf_clear(&figures);
    return room > 0;
}
