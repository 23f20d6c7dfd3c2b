/* Unconfirmed transactions: which peers are listened to, and fetching what they announce. */
#pragma once

#include "scan.h"

/* listening.c */
void listening_step(struct scanner *scanner);

/* mempool.c */
struct mempool *mempool_create(struct scanner *scanner);
void mempool_destroy(struct mempool *mempool);
void mempool_on_inv(struct mempool *mempool, struct worker *worker, struct reader entries);
void mempool_on_notfound(struct mempool *mempool, const struct worker *worker,
                         struct reader entries);
void mempool_on_tx(struct mempool *mempool, struct worker *worker, const struct tx *tx);
/* What was fetched may match now, so it is fetched again when next announced. */
void mempool_forget(struct mempool *mempool);
void mempool_step(struct mempool *mempool);
