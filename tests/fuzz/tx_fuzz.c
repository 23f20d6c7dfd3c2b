/* A transaction that parses can be walked, and keeps its txid without its witness. */
#include "fuzz/fuzz.h"

#include "spv/bitcoin/bloom.h"
#include "spv/bitcoin/script.h"

#include <assert.h>

static void walk(const struct tx *tx)
{
    uint32_t count = 0;
    struct reader r = reader_of(tx->inputs);
    for (struct tx_input input; tx_next_input(&r, &input);)
        count++;
    assert(!r.failed && count == tx->input_count && count > 0);

    count = 0;
    int64_t total = 0;
    r = reader_of(tx->outputs);
    for (struct tx_output output; tx_next_output(&r, &output); count++) {
        total += output.sats;
        assert(output.sats >= 0 && total <= MAX_SATS);
        struct span push = script_longest_push(output.script);
        if (push.size > 0 && count < 4) {
            struct bloom bloom;
            bloom_init(&bloom, 64, 2, count);
            bloom_add(&bloom, push);
            bool matched = bloom_match_tx(&bloom, tx);
            assert(matched);
            bloom_clear(&bloom);
        }
    }
    assert(!r.failed && count == tx->output_count && count > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader r = reader_of(span_of(data, size));
    struct tx tx;
    if (!tx_read(&r, &tx)) {
        assert(r.failed);
        return 0;
    }
    walk(&tx);
    struct buf stripped = {0};
    tx_put_stripped(&stripped, &tx);
    struct tx again;
    bool parsed = tx_parse(buf_span(&stripped), &again);
    assert(parsed && hash_equal(&again.txid, &tx.txid) && again.witnesses.size == 0);
    assert(stripped.size == tx_stripped_size(&tx));
    buf_clear(&stripped);
    return 0;
}
