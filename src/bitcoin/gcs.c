#include "spv/bitcoin/gcs.h"

#include "golomb.h"
#include "spv/base/alloc.h"

#include <stdlib.h>

enum { MOST_ROWS = 9 }; /* enough for a script that pays an uncompressed key */

/* The scripts that take the same number of rows, in batches of SIP_LANES. */
struct group {
    ARRAY_OF(struct sip_row) rows;
    size_t count;
};

struct gcs_query {
    const struct sip_kernel *kernel;
    struct group groups[MOST_ROWS]; /* by rows, less one */
    struct buf long_scripts;        /* each behind its size */
    size_t count;
};

struct gcs_query *gcs_query_create(void)
{
    struct gcs_query *query = xcalloc(1, sizeof *query);
    query->kernel = sip_kernel_at(0);
    return query;
}

void gcs_query_destroy(struct gcs_query *query)
{
    if (!query)
        return;
    for (size_t i = 0; i < MOST_ROWS; i++)
        free(query->groups[i].rows.at);
    buf_clear(&query->long_scripts);
    free(query);
}

void gcs_query_add(struct gcs_query *query, struct span script)
{
    query->count++;
    size_t row_count = sip_row_count(script.size);
    if (row_count > MOST_ROWS) {
        buf_put_sized(&query->long_scripts, script);
        return;
    }
    struct group *group = &query->groups[row_count - 1];
    size_t lane = group->count++ % SIP_LANES;
    for (size_t i = 0; lane == 0 && i < row_count; i++)
        ARRAY_PUSH(&group->rows, (struct sip_row){{0}});
    sip_rows_put(group->rows.at + group->rows.count - row_count, lane, script);
}

size_t gcs_query_size(const struct gcs_query *query)
{
    return query->count;
}

void gcs_query_set_kernel(struct gcs_query *query, const struct sip_kernel *kernel)
{
    query->kernel = kernel;
}

static inline size_t count_held(const struct golomb_set *set, const struct sip_row *hashes,
                                size_t lanes)
{
    size_t held = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        held += golomb_set_has(set, hashes->lane[lane]);
    return held;
}

/* How many of the scripts the set holds. Counting stops once there are `enough`. */
static size_t count_matches(const struct gcs_query *query, const struct sip_key *key,
                            const struct golomb_set *set, size_t enough)
{
    size_t held = 0;
    for (size_t row_count = 1; row_count <= MOST_ROWS; row_count++) {
        const struct group *group = &query->groups[row_count - 1];
        const struct sip_row *batch = group->rows.at;
        for (size_t done = 0; done < group->count && held < enough; done += SIP_LANES) {
            size_t lanes = MIN_OF(group->count - done, (size_t)SIP_LANES);
            struct sip_row hashes;
            query->kernel->hash(key, batch, row_count, lanes, &hashes);
            held += count_held(set, &hashes, lanes);
            batch += row_count;
        }
    }
    for (struct reader r = reader_of(buf_span(&query->long_scripts)); r.left && held < enough;)
        held += golomb_set_has(set, siphash(*key, read_sized(&r)));
    return held;
}

static enum gcs_result match(const struct gcs_query *query, const struct hash *block,
                             struct span filter, size_t enough)
{
    const struct sip_key key = {load_u64(block->b), load_u64(block->b + 8)};
    struct golomb_set set;
    enum gcs_result result = GCS_MALFORMED;
    if (golomb_set_init(&set, filter)) {
        size_t held = set.count ? count_matches(query, &key, &set, enough) : 0;
        result = held >= enough ? GCS_HIT : GCS_MISS;
    }
    golomb_set_clear(&set);
    return result;
}

enum gcs_result gcs_match_any(const struct gcs_query *query, const struct hash *block,
                              struct span filter)
{
    return match(query, block, filter, 1);
}

enum gcs_result gcs_match_all(const struct gcs_query *query, const struct hash *block,
                              struct span filter)
{
    return match(query, block, filter, query->count);
}
