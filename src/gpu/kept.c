/* What outlasts a device. An application makes one for each launch, and loading code or mapping memory takes
 * far longer than a small kernel does. */
#include "gpu/device.h"

enum { MOST_KEPT_BYTES = 1 << 30, MEMORY_PER_KEPT_BYTE = 16 };

FpvGpuKept *fpv_gpu_take(FpvGpu *gpu, const void *key)
{
    FpvGpuKept *kept = g_hash_table_lookup(gpu->kept_by_key, key);
    if (kept) {
        g_hash_table_remove(gpu->kept_by_key, key);
        g_queue_unlink(&gpu->kept, &kept->link);
        gpu->kept_bytes -= kept->size_bytes;
    }
    return kept;
}

static void drop(FpvGpu *gpu, const void *key)
{
    FpvGpuKept *kept = fpv_gpu_take(gpu, key);
    if (kept)
        kept->destroy(gpu, kept);
}

static void shrink(FpvGpu *gpu, size_t most_bytes)
{
    while (gpu->kept_bytes > most_bytes)
        drop(gpu, ((const FpvGpuKept *)g_queue_peek_head(&gpu->kept))->key);
}

void fpv_gpu_keep(FpvGpu *gpu, FpvGpuKept *kept)
{
    drop(gpu, kept->key);
    kept->link = (GList){ .data = kept };
    g_queue_push_tail_link(&gpu->kept, &kept->link);
    g_hash_table_insert(gpu->kept_by_key, (void *)kept->key, kept);
    gpu->kept_bytes += kept->size_bytes;
    shrink(gpu, MIN(MOST_KEPT_BYTES, gpu->memory_bytes / MEMORY_PER_KEPT_BYTE));
}

bool fpv_gpu_drop_kept(FpvGpu *gpu)
{
    const bool had_some = gpu->kept_bytes > 0;
    shrink(gpu, 0);
    return had_some;
}
