/* `spv-cli filter`: a bloom filter with the story of how it was built. */
#pragma once

#include "spv/bitcoin/bloom.h"

#include <jansson.h>

/* Draws `story`, which is the command's JSON result. */
void filter_draw(const struct bloom *bloom, const json_t *story);
