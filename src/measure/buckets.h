/* Counts of errors in fine buckets. Errors fill few of them, so all work goes by the range that is in use. */
#pragma once

#include "num/float.h"

#include <glib.h>

/* A bucket is 1/32 of a binade, and includes its upper edge. Bucket 0 holds zero alone. */
#define FPV_BUCKET_SHIFT 47
#define FPV_BUCKETS 65536

static inline size_t fpv_bucket(double error_ulps)
{
    return (fpv_double_bits(error_ulps) + (UINT64_C(1) << FPV_BUCKET_SHIFT) - 1) >> FPV_BUCKET_SHIFT;
}

/* It holds bucket 0 and the `count` that come after the first `skipped` others, which are empty, as are the
 * rest. */
typedef struct {
    size_t skipped, count;
    uint64_t *counts; /* by fpv_buckets_place */
} FpvBuckets;

void fpv_buckets_init(FpvBuckets *buckets);
void fpv_buckets_clear(FpvBuckets *buckets);
/* Makes it hold those from `first`, which is not 0, up to `end`. There may be none. */
void fpv_buckets_cover(FpvBuckets *buckets, size_t first, size_t end);
void fpv_buckets_merge(FpvBuckets *total, const FpvBuckets *part);

/* Of one that it holds. */
static inline size_t fpv_buckets_place(const FpvBuckets *buckets, size_t bucket)
{
    return bucket ? bucket - buckets->skipped : 0;
}

static inline bool fpv_buckets_hold(const FpvBuckets *buckets, size_t bucket)
{
    return (bucket == 0) | (bucket - buckets->skipped - 1 < buckets->count);
}

static inline void fpv_buckets_add(FpvBuckets *buckets, double error_ulps)
{
    const size_t bucket = fpv_bucket(error_ulps);
    if (G_UNLIKELY(!fpv_buckets_hold(buckets, bucket)))
        fpv_buckets_cover(buckets, bucket, bucket + 1);
    buckets->counts[fpv_buckets_place(buckets, bucket)]++;
}

static inline uint64_t fpv_buckets_count(const FpvBuckets *buckets, size_t bucket)
{
    return fpv_buckets_hold(buckets, bucket) ? buckets->counts[fpv_buckets_place(buckets, bucket)] : 0;
}

/* The next after `bucket` that may not be empty. */
static inline size_t fpv_buckets_next(const FpvBuckets *buckets, size_t bucket)
{
    return MAX(bucket, buckets->skipped) + 1;
}
