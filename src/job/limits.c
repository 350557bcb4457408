/* What each architecture gives a block. */
#include "base/lanes.h"
#include "job/job.h"

/* A multiprocessor's registers are in four equal parts, and a warp takes whole units from one of them. */
enum { REGISTER_FILE_PARTS = 4, REGISTERS_PER_PART = 16384, REGISTER_UNIT = 256 };
enum { FIRST_CLUSTER_TARGET = 90 };

/* Static and dynamic together, for a kernel that opts in. A row holds up to the next. */
static const struct {
    int first_target;
    size_t shared_kib;
} architectures[] = {
    { 0, 48 },   { 70, 96 }, { 75, 64 },  { 80, 163 }, { 86, 99 },
    { 87, 163 }, { 88, 99 }, { 90, 227 }, { 120, 99 },
};

size_t fpv_most_shared_bytes(void)
{
    size_t most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++)
        most = MAX(most, architectures[i].shared_kib << 10);
    return most;
}

static size_t shared_bytes_of(int target)
{
    size_t row = G_N_ELEMENTS(architectures) - 1;
    while (row > 0 && architectures[row].first_target > target)
        row--;
    return architectures[row].shared_kib << 10;
}

static unsigned most_threads(unsigned registers)
{
    const unsigned warp_registers =
        (unsigned)fpv_align_up((uint64_t)MAX(registers, 1) * FPV_WARP_SIZE, REGISTER_UNIT);
    return REGISTERS_PER_PART / warp_registers * REGISTER_FILE_PARTS * FPV_WARP_SIZE;
}

bool fpv_launch_check_needs(const FpvLaunch *launch, const char *kernel, int target, unsigned registers,
                            size_t static_shared_bytes, GError **error)
{
    if (launch->cluster[0] && target < FIRST_CLUSTER_TARGET)
        return fpv_fail(error, FPV_ERROR_INPUT, "sm_%d has no clusters: they came with sm_%d", target,
                        FIRST_CLUSTER_TARGET);
    if (fpv_launch_block_threads(launch) > most_threads(registers))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "%s takes %u registers a thread, so CUDA allows a block %u threads, not %u; use a smaller "
            "block, or __launch_bounds__",
            kernel, registers, most_threads(registers), fpv_launch_block_threads(launch));
    if (static_shared_bytes + launch->shared_bytes > shared_bytes_of(target))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "%s asks for %zu bytes of static and %zu of dynamic shared memory, and on sm_%d a block has "
            "%zu in all",
            kernel, static_shared_bytes, launch->shared_bytes, target, shared_bytes_of(target));
    return true;
}
