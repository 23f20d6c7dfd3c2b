/* What asking for headers and taking them in share. */
#pragma once

#include "spv/p2p/header_sync.h"

enum { MAX_SETBACKS = 8 };

/* `trouble` is a constant phrase that follows the peer's name. */
void header_sync_note_trouble(struct header_sync *sync, struct peer *peer, const char *trouble);
/* The peer has our chain up to `height` at least. */
void header_sync_share(struct header_sync *sync, struct peer *peer, uint32_t height);
