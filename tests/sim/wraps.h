#pragma once

#include <stdint.h>

/* How often this process has called store_commit(). */
uint64_t wraps_commits(void);
