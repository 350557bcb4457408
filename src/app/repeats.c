/* Launches with the inputs of one that was checked, as in a timing loop. Their results are that one's.
 *
 * A digest covers the allocations that its own launch read, with their addresses. It is looked up by those
 * that the kernel's last launch read, which is only a guess at where to look: a match has read nothing else.
 */
#include "app/state.h"

/* Then all are forgotten, which keeps them to about a megabyte. */
enum { MOST_REMEMBERED = 1 << 14 };

/* They lie in one array, since a small block that lasts, among the large ones of each launch, would keep
 * those from being used again. */
struct FpvRepeats {
    GHashTable *by_inputs;
    FpvRepeat *all;
    unsigned count;
};

static guint hash_digest(const void *digest)
{
    return (guint)((const FpvDigest *)digest)->low64;
}

static gboolean digests_are_equal(const void *a, const void *b)
{
    return XXH128_isEqual(*(const FpvDigest *)a, *(const FpvDigest *)b);
}

FpvRepeats *fpv_repeats_new(void)
{
    const FpvRepeats repeats = { g_hash_table_new(hash_digest, digests_are_equal),
                                 .all = g_new0(FpvRepeat, MOST_REMEMBERED) };
    return g_memdup2(&repeats, sizeof repeats);
}

static void forget_all(FpvRepeats *repeats)
{
    g_hash_table_remove_all(repeats->by_inputs);
    for (unsigned i = 0; i < repeats->count; i++)
        g_clear_pointer(&repeats->all[i].footprint, g_array_unref);
    repeats->count = 0;
}

void fpv_repeats_free(FpvRepeats *repeats)
{
    forget_all(repeats);
    g_hash_table_unref(repeats->by_inputs);
    g_free(repeats->all);
    g_free(repeats);
}

static FpvDigest join(FpvDigest digest, FpvDigest more)
{
    return XXH3_128bits((FpvDigest[]){ digest, more }, 2 * sizeof digest);
}

/* That memory is freed counts whether or not it was read. */
static FpvDigest digest_inputs(const FpvAppLaunch *launch)
{
    const FpvAppKernel *kernel = launch->kernel;
    const FpvLaunch *shape = kernel->launch;
    const uint64_t facts[] = {
        (uintptr_t)kernel, shape->grid[0],    shape->grid[1],      shape->grid[2],
        shape->block[0],   shape->block[1],   shape->block[2],     shape->cluster[0],
        shape->cluster[1], shape->cluster[2], shape->shared_bytes, launch->views->len
    };
    FpvDigest digest =
        join(XXH3_128bits(facts, sizeof facts), XXH3_128bits(launch->parameters, kernel->kinds->len));
    for (unsigned i = 0; i < launch->reached->len; i++) {
        FpvAllocation *allocation = ((FpvReached *)launch->reached->pdata[i])->allocation;
        if (!allocation->bytes || (i < kernel->was_read->len && kernel->was_read->data[i]))
            digest = join(digest, fpv_allocation_digest(allocation));
    }
    return digest;
}

FpvRepeat *fpv_find_repeat(const FpvApp *app, const FpvAppLaunch *launch)
{
    if (fpv_goes_to_heap(launch))
        return NULL;
    const FpvDigest digest = digest_inputs(launch);
    return g_hash_table_lookup(app->repeats->by_inputs, &digest);
}

void fpv_remember_inputs(FpvApp *app, const FpvAppLaunch *launch)
{
    GByteArray *was_read = g_byte_array_set_size(launch->kernel->was_read, 0);
    FPV_EACH(const FpvReached, reached, launch->reached)
        g_byte_array_append(was_read, &(guint8){ reached->track && reached->track->read->len }, 1);
    FpvRepeats *repeats = app->repeats;
    if (launch->kernel->latest)
        g_clear_pointer(&launch->kernel->latest->footprint, g_array_unref);
    if (repeats->count == MOST_REMEMBERED) {
        forget_all(repeats);
        FPV_EACH(FpvAppKernel, kernel, app->kernels)
            kernel->latest = NULL;
    }
    FpvRepeat *repeat = launch->kernel->latest = &repeats->all[repeats->count++];
    repeat->inputs = digest_inputs(launch);
    g_hash_table_add(repeats->by_inputs, repeat);
}

static FpvDigest digest_outputs(const GArray *footprint, const FpvApp *app)
{
    FpvDigest digest = { 0 };
    FPV_EACH_IN(const FpvTrack, track, footprint)
        if (track->written->len)
            digest = join(digest, fpv_allocation_digest(fpv_memory_for_kernel(app->memory, track->address)));
    return digest;
}

void fpv_remember_outputs(FpvRepeat *repeat, const FpvApp *app, const FpvAppLaunch *launch)
{
    g_clear_pointer(&repeat->footprint, g_array_unref);
    repeat->footprint = g_array_ref(launch->footprint);
    repeat->outputs = digest_outputs(repeat->footprint, app);
}

bool fpv_repeat_is_idle(const FpvRepeat *repeat, const FpvApp *app)
{
    return repeat->footprint && XXH128_isEqual(repeat->outputs, digest_outputs(repeat->footprint, app));
}
