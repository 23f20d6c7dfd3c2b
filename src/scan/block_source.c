/* Whole blocks, which prove by themselves that nothing was left out. */
#include "scan.h"

#include <stdlib.h>

void blocks_on_block(struct worker *worker, struct span payload)
{
    struct hash hash = hash256(span_of(payload.data, MIN_OF(payload.size, (size_t)HEADER_SIZE)));
    struct ask *ask = worker_find(worker, ASK_BLOCK, &hash);
    if (!ask)
        return;
    if (!ask->lane) {
        ask_answer(ask, 0);
        return;
    }
    void *bytes = xmemdup(payload.data, payload.size);
    bool segwit = ask->height >= worker->scanner->env->network->segwit_height;
    const char *fault = block_parse(span_of(bytes, payload.size), segwit, &ask->whole.block);
    if (fault) {
        free(bytes);
        peer_close(worker->peer, FAREWELL_FAULT, "sent block %u with %s", ask->height, fault);
        return;
    }
    ask->whole.bytes = bytes;
    ask_answer(ask, payload.size +
                        ask->whole.block.tx_count * (sizeof(struct tx) + 2 * sizeof(struct hash)));
}
