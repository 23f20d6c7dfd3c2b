/* The readers of each format of watch file. */
#pragma once

#include "item_list.h"

struct import {
    struct item_list *list;
    const struct network *network;
    struct error *error;
    const char *name;
    struct text content; /* UTF-8 that holds no secret */
    size_t line;         /* what an error is about, or 0 for the whole file */
    size_t entries;      /* duplicates included */
};

bool import_add(struct import *import, struct entry entry);
/* Moves on to the next line that is neither empty nor a comment, and trims it. */
bool import_next_line(struct import *import, struct text *rest, struct text *line);

bool read_plain_file(struct import *import);
