/* BIP158 basic block filters. */
#pragma once

#include "spv/base/hash.h"
#include "spv/bitcoin/sip_lanes.h"

enum { GCS_P = 19, GCS_M = 784931 };

enum gcs_result { GCS_MISS, GCS_HIT, GCS_MALFORMED };

/* Scripts laid out for matching against many filters. */
struct gcs_query;

struct gcs_query *gcs_query_create(void);
void gcs_query_destroy(struct gcs_query *query);
/* Copies the script. Not while a match is running. */
void gcs_query_add(struct gcs_query *query, struct span script);
size_t gcs_query_size(const struct gcs_query *query);
/* Replaces the quickest kernel, which a new query has, so that kernels can be compared. */
void gcs_query_set_kernel(struct gcs_query *query, const struct sip_kernel *kernel);

/* Whether the filter holds any of the scripts. Several threads may share one query. */
enum gcs_result gcs_match_any(const struct gcs_query *query, const struct hash *block,
                              struct span filter);
/* GCS_HIT only if the filter holds every one of them. */
enum gcs_result gcs_match_all(const struct gcs_query *query, const struct hash *block,
                              struct span filter);

/* Whether BIP158 puts an output with this script into its block's filter. */
static inline bool gcs_covers(struct span script)
{
    return script.size > 0 && script.data[0] != 0x6a;
}

/* Maps an element's SipHash into its filter's range: the high half of their product. */
static inline uint64_t gcs_value(uint64_t hash, uint64_t range)
{
#ifdef __SIZEOF_INT128__
    return (uint64_t)((__uint128_t)hash * range >> 64);
#else
    uint64_t low = (hash & UINT32_MAX) * (range & UINT32_MAX);
    uint64_t middle = (hash >> 32) * (range & UINT32_MAX) + (low >> 32);
    uint64_t other = (hash & UINT32_MAX) * (range >> 32) + (middle & UINT32_MAX);
    return (hash >> 32) * (range >> 32) + (middle >> 32) + (other >> 32);
#endif
}
