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

/* Only bucket 0 and those from `first` up to `end` are set. The others count as empty. */
typedef struct {
    size_t first, end;
    uint64_t counts[FPV_BUCKETS];
} FpvBuckets;

/* The caller frees it. */
static inline FpvBuckets *fpv_buckets_new(void)
{
    FpvBuckets *buckets = g_new(FpvBuckets, 1);
    buckets->first = buckets->end = buckets->counts[0] = 0;
    return buckets;
}

/* Brings into use those from `first`, which is not 0, up to `end`. There may be none. */
static inline void fpv_buckets_cover(FpvBuckets *buckets, size_t first, size_t end)
{
    if (first >= end)
        return;
    if (!buckets->end)
        buckets->first = buckets->end = first;
    for (; buckets->first > first; buckets->first--)
        buckets->counts[buckets->first - 1] = 0;
    for (; buckets->end < end; buckets->end++)
        buckets->counts[buckets->end] = 0;
}

static inline void fpv_buckets_add(FpvBuckets *buckets, double error_ulps)
{
    const size_t bucket = fpv_bucket(error_ulps);
    if (bucket)
        fpv_buckets_cover(buckets, bucket, bucket + 1);
    buckets->counts[bucket]++;
}

static inline uint64_t fpv_buckets_count(const FpvBuckets *buckets, size_t bucket)
{
    return bucket == 0 || (bucket >= buckets->first && bucket < buckets->end) ? buckets->counts[bucket] : 0;
}

/* The next after `bucket` that may not be empty. */
static inline size_t fpv_buckets_next(const FpvBuckets *buckets, size_t bucket)
{
    return MAX(bucket + 1, buckets->first);
}
