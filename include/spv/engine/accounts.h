/* The books. The rules of report.h hold here too. */
#pragma once

#include "spv/engine/report.h"

/* For these three, a NULL item means all. */
/* txid, state, height (null if unconfirmed), time, sats, labels */
bool engine_history(struct engine *engine, const struct item *item, struct row_sink sink,
                    struct error *error);
/* outpoint, sats, address?, height, immature: confirmed and not spent in a block */
bool engine_coins(struct engine *engine, const struct item *item, struct row_sink sink,
                  struct error *error);
/* confirmed, immature, pending, complete */
json_t *engine_balance(struct engine *engine, const struct item *item, struct error *error);
