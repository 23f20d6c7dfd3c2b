/* What is remembered about peers: bans. */
#pragma once

#include "spv/base/hash.h"
#include "spv/store/store.h"

void store_ban(struct store *store, uint64_t id, int64_t now, int64_t until);
bool store_is_banned(struct store *store, uint64_t id, int64_t now);
