/* Unconfirmed transactions: which peers are listened to, and fetching what they announce. */
#pragma once

#include "spv/scan/scanner.h"

struct relay;

/* Borrows the other parts. */
struct relay *relay_create(struct scanner *scanner, struct header_sync *headers,
                           struct ledger *ledger);
void relay_destroy(struct relay *relay);
/* For the messages that the scanner did not take. */
void relay_on_message(struct relay *relay, struct peer *peer, const struct message *message);
void relay_on_closed(struct relay *relay, const struct peer *peer);
/* Blocks have left the best chain, and their transactions may be waiting again. */
void relay_on_reorg(struct relay *relay);
void relay_step(struct relay *relay, const struct scan_status *scan);
