/* Standard error: the log, and below it on a terminal a status line. */
#pragma once

#include "spv/base/alloc.h"
#include "spv/p2p/host.h"

struct console {
    enum log_level level;
    bool terminal, journal;
    bool status_shown;
    size_t dropped; /* lines that stderr had no room for */
};

void console_init(struct console *console, enum log_level level);
/* Control characters are spelt out. A reader that has stopped costs lines, not time. */
PRINTF_LIKE(3, 4)
void console_log(struct console *console, enum log_level level, const char *format, ...);
/* The reason for a failing exit. */
void console_fail(struct console *console, const char *text);

/* The room for a status line: 0 where none can be shown. */
size_t console_columns(const struct console *console);
void console_show_status(struct console *console, const char *text);
void console_wipe_status(struct console *console);
