/* Compact-filter matching with each kernel, beside Bitcoin Core's method: hash, sort, merge. */
#include "spv/base/rng.h"
#include "spv/bitcoin/gcs.h"
#include "support/forge.c" // NOLINT(bugprone-suspicious-include): a benchmark is one file

#include <float.h>
#include <stdio.h>
#include <time.h>

enum { SCRIPT_SIZE = 22, FILTERS = 64, RUNS = 7, SORT_BY_INSERTION = 16 };

struct shape {
    size_t scripts, elements, rounds;
};

/* The filters hold none of the scripts, as most do not. Chance hits, which end a match early,
 * are left out too. */
struct workload {
    struct shape shape;
    uint8_t *scripts;
    uint64_t *values; /* the baseline's room to sort in */
    struct gcs_query *query;
    struct hash blocks[FILTERS];
    struct buf filters[FILTERS];
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A quicksort with inline comparisons, as std::sort is. qsort() would flatter the kernels. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_values(uint64_t *values, size_t count)
{
    while (count > SORT_BY_INSERTION) {
        uint64_t pivot = values[count / 2];
        size_t low = 0;
        for (size_t high = count - 1;; low++, high--) {
            while (values[low] < pivot)
                low++;
            while (values[high] > pivot)
                high--;
            if (low >= high)
                break;
            uint64_t moved = values[low];
            values[low] = values[high];
            values[high] = moved;
        }
        sort_values(values, low);
        values += low;
        count -= low;
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t moved = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > moved; at--)
            values[at] = values[at - 1];
        values[at] = moved;
    }
}

/* Takes bits from one byte at a time. */
static uint64_t take_bits(const uint8_t *codes, size_t *position, unsigned count)
{
    uint64_t taken = 0;
    while (count > 0) {
        unsigned used = *position % 8;
        unsigned step = MIN_OF(8 - used, count);
        taken = taken << step | (uint64_t)((uint8_t)(codes[*position / 8] << used) >> (8 - step));
        *position += step;
        count -= step;
    }
    return taken;
}

static enum gcs_result match_by_merging(const struct workload *load, size_t index)
{
    struct reader r = reader_of(buf_span(&load->filters[index]));
    size_t count = read_compact(&r);
    for (size_t i = 0; i < load->shape.scripts; i++) {
        struct span script = span_of(load->scripts + i * SCRIPT_SIZE, SCRIPT_SIZE);
        load->values[i] = forge_filter_value(&load->blocks[index], script, count);
    }
    sort_values(load->values, load->shape.scripts);
    uint64_t value = 0;
    for (size_t i = 0, position = 0, at = 0; i < count; i++) {
        while (take_bits(r.next, &position, 1))
            value += 1 << GCS_P;
        value += take_bits(r.next, &position, GCS_P);
        while (at < load->shape.scripts && load->values[at] < value)
            at++;
        if (at < load->shape.scripts && load->values[at] == value)
            return GCS_HIT;
    }
    return GCS_MISS;
}

static enum gcs_result match_by_query(const struct workload *load, size_t index)
{
    return gcs_match_any(load->query, &load->blocks[index], buf_span(&load->filters[index]));
}

static void workload_init(struct workload *load, struct shape shape)
{
    struct rng rng = {.key = {1, 2}};
    *load = (struct workload){.shape = shape, .query = gcs_query_create()};
    load->scripts = xcalloc(shape.scripts, SCRIPT_SIZE);
    load->values = xcalloc(MAX_OF(shape.scripts, shape.elements), sizeof *load->values);
    rng_fill(&rng, load->scripts, shape.scripts * SCRIPT_SIZE);
    for (size_t i = 0; i < shape.scripts; i++)
        gcs_query_add(load->query, span_of(load->scripts + i * SCRIPT_SIZE, SCRIPT_SIZE));
    for (size_t i = 0; i < FILTERS; i++) {
        for (size_t j = 0; j < shape.elements; j++)
            load->values[j] = rng_below(&rng, shape.elements * GCS_M);
        forge_filter_of_values(&load->filters[i], load->values, shape.elements);
        do
            rng_fill(&rng, load->blocks[i].b, HASH_SIZE);
        while (match_by_query(load, i) == GCS_HIT);
    }
}

static void workload_clear(struct workload *load)
{
    for (size_t i = 0; i < FILTERS; i++)
        buf_clear(&load->filters[i]);
    gcs_query_destroy(load->query);
    free(load->values);
    free(load->scripts);
}

/* The best of several runs, since other programs can only slow one down. */
static double microseconds_each(const struct workload *load,
                                enum gcs_result (*match)(const struct workload *, size_t))
{
    double best = DBL_MAX;
    for (int run = 0; run < RUNS; run++) {
        double start = cpu_seconds();
        for (size_t i = 0; i < load->shape.rounds; i++) {
            if (match(load, i % FILTERS) != GCS_MISS)
                abort();
        }
        double seconds = cpu_seconds() - start;
        best = MIN_OF(best, seconds);
    }
    return best * 1e6 / (double)load->shape.rounds;
}

int main(void)
{
    const struct shape shapes[] = {
        {1000, 2, 1000}, {1000, 8000, 256}, {100000, 8000, 8}, {1000000, 8000, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct workload load;
        workload_init(&load, shapes[i]);
        printf("%zu scripts, filters of %zu elements\n", shapes[i].scripts, shapes[i].elements);
        double baseline = microseconds_each(&load, match_by_merging);
        printf("  %-18s %9.1f us a filter\n", "hash, sort, merge", baseline);
        for (size_t k = 0; sip_kernel_at(k); k++) {
            gcs_query_set_kernel(load.query, sip_kernel_at(k));
            double tuned = microseconds_each(&load, match_by_query);
            printf("  %-18s %9.1f us a filter, %4.1f times as fast\n", sip_kernel_at(k)->name,
                   tuned, baseline / tuned);
        }
        workload_clear(&load);
    }
    return EXIT_SUCCESS;
}
