/* Each source's table of operations. */
#pragma once

#include "pass.h"

extern const struct source_ops BLOOM_SOURCE, FILTER_SOURCE, BLOCK_SOURCE;
