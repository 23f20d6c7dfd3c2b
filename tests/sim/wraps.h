#pragma once

#include "spv/store/store.h"

/* A new store in memory, always for the same network. NULL on error. */
struct store *wraps_open_store(const char *network, struct error *error);
/* How often this process has called store_commit(). */
uint64_t wraps_commits(void);
