/* The configuration file. */
#pragma once

#include "spv/base/bytes.h"
#include "spv/daemon/settings.h"

enum { MAX_CONFIG_BYTES = 16 << 20 };

/* A missing file is an error only if it is `required`. */
bool settings_read_file(struct settings *settings, const char *path, bool required,
                        struct error *error);
/* The same for content in memory. Relative paths in it start from the folder of `path`. */
bool settings_read_text(struct settings *settings, const char *path, struct span content,
                        struct error *error);
