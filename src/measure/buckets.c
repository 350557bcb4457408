#include "measure/buckets.h"

void fpv_buckets_init(FpvBuckets *buckets)
{
    *buckets = (FpvBuckets){ .counts = g_new0(uint64_t, 1) };
}

void fpv_buckets_clear(FpvBuckets *buckets)
{
    g_clear_pointer(&buckets->counts, g_free);
}

/* It grows by whole steps, so it is copied at most FPV_BUCKETS / STEP times. */
void fpv_buckets_cover(FpvBuckets *buckets, size_t first, size_t end)
{
    enum { STEP = 256 };
    if (first >= end || (fpv_buckets_hold(buckets, first) && fpv_buckets_hold(buckets, end - 1)))
        return;
    FpvBuckets old = *buckets;
    size_t skipped = (first - 1) / STEP * STEP, last = (end - 1 + STEP - 1) / STEP * STEP;
    if (old.count) {
        skipped = MIN(skipped, old.skipped);
        last = MAX(last, old.skipped + old.count);
    }
    *buckets = (FpvBuckets){ skipped, last - skipped, g_new0(uint64_t, 1 + last - skipped) };
    buckets->counts[0] = old.counts[0];
    if (old.count)
        memcpy(buckets->counts + 1 + (old.skipped - skipped), old.counts + 1, old.count * sizeof *old.counts);
    fpv_buckets_clear(&old);
}

void fpv_buckets_merge(FpvBuckets *total, const FpvBuckets *part)
{
    fpv_buckets_cover(total, part->skipped + 1, part->skipped + 1 + part->count);
    total->counts[0] += part->counts[0];
    for (size_t place = 1; place <= part->count; place++)
        total->counts[fpv_buckets_place(total, part->skipped + place)] += part->counts[place];
}
