/* Events as they are printed. */
#pragma once

#include "spv/base/bytes.h"

enum output_format { FORMAT_AUTO, FORMAT_TEXT, FORMAT_JSON };

enum event_style {
    STYLE_JSON,       /* as stored */
    STYLE_ASCII_JSON, /* the same value, with nothing in it that a terminal would obey */
    STYLE_TEXT,       /* for people: a line for each match */
};

enum event_style event_style_for(enum output_format format, bool terminal);
/* Appends whole lines for an event's JSON. */
void event_put(struct buf *out, const char *json, enum event_style style);
