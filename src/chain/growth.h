/* What loading a chain shares with growing it. */
#pragma once

#include "spv/chain/chain.h"

/* The rules' state at `height`, read from stored headers that are no lower than `lowest`. */
struct rules rules_at(struct chain *chain, uint32_t lowest, uint32_t height);
