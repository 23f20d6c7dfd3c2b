/* Every kernel judges a filter as a reader of one bit at a time does. */
#include "fuzz/fuzz.h"

#include "spv/bitcoin/gcs.h"
#include "support/forge.c" // NOLINT(bugprone-suspicious-include): a target is one file

#include <assert.h>

static bool next_bit(struct span codes, size_t *position)
{
    size_t at = (*position)++;
    return at / 8 < codes.size && codes.data[at / 8] >> (7 - at % 8) & 1;
}

static enum gcs_result match_slowly(const struct hash *block, struct span script,
                                    struct span filter)
{
    struct reader r = reader_of(filter);
    size_t count = read_count(&r, SIZE_MAX, 1);
    struct span codes = {r.next, r.left};
    uint64_t wanted = forge_filter_value(block, script, count);
    uint64_t value = 0;
    size_t position = 0;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        while (next_bit(codes, &position))
            value += 1 << GCS_P;
        for (int bit = GCS_P; bit-- > 0;)
            value += (uint64_t)next_bit(codes, &position) << bit;
        found |= value == wanted;
    }
    if (r.failed || (position + 7) / 8 != codes.size || (count > 0 && value >= count * GCS_M))
        return GCS_MALFORMED;
    return found ? GCS_HIT : GCS_MISS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct hash block = {{1}};
    struct reader r = reader_of(span_of(data, size));
    struct span script = read_sized(&r);
    struct span filter = {r.next, r.left};
    enum gcs_result expected = match_slowly(&block, script, filter);
    struct buf holding = {0};
    forge_filter(&holding, &block, (struct span[]){script, filter}, 2);

    struct gcs_query *query = gcs_query_create();
    gcs_query_add(query, script);
    for (size_t k = 0; sip_kernel_at(k); k++) {
        gcs_query_set_kernel(query, sip_kernel_at(k));
        enum gcs_result any = gcs_match_any(query, &block, filter);
        enum gcs_result all = gcs_match_all(query, &block, buf_span(&holding));
        assert(any == expected && (all == GCS_HIT || script.size == 0));
    }
    gcs_query_destroy(query);
    buf_clear(&holding);
    return 0;
}
