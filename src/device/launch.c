#include "device/launch.h"

#include "base/error.h"
#include "ir/remote.h"

FpvArgument *fpv_argument_new(const char *name)
{
    FpvArgument *argument = g_new0(FpvArgument, 1);
    argument->name = g_strdup(name);
    argument->bytes = g_byte_array_new();
    argument->fields = g_array_new(FALSE, FALSE, sizeof(FpvField));
    return argument;
}

void fpv_argument_free(FpvArgument *argument)
{
    g_free(argument->name);
    g_byte_array_unref(argument->bytes);
    g_array_unref(argument->fields);
    g_free(argument);
}

static size_t alignment_of(const FpvArgument *argument)
{
    size_t alignment = 1;
    FPV_EACH_IN(const FpvField, field, argument->fields)
        alignment = MAX(alignment, field->align_bytes);
    return alignment;
}

/* Returns the new size. */
static size_t pad_to(FpvArgument *argument, size_t alignment)
{
    while (argument->bytes->len % alignment != 0)
        g_byte_array_append(argument->bytes, &(guint8){ 0 }, 1);
    return argument->bytes->len;
}

void fpv_argument_add_blank(FpvArgument *argument, FpvField field, size_t size_bytes)
{
    field.offset_bytes = pad_to(argument, field.align_bytes);
    g_array_append_val(argument->fields, field);
    g_byte_array_set_size(argument->bytes, (guint)(field.offset_bytes + size_bytes));
    memset(argument->bytes->data + field.offset_bytes, 0, size_bytes);
}

static void add_field(FpvArgument *argument, FpvField field, uint64_t bits)
{
    const size_t size_bytes = field.align_bytes = fpv_types[field.type].size_bytes;
    fpv_argument_add_blank(argument, field, size_bytes);
    memcpy(argument->bytes->data + argument->bytes->len - size_bytes, &bits, size_bytes);
}

void fpv_argument_add_scalar(FpvArgument *argument, FpvType type, uint64_t bits)
{
    add_field(argument, (FpvField){ .kind = FPV_FIELD_SCALAR, .type = type }, bits);
}

void fpv_argument_add_pointer(FpvArgument *argument, FpvPointer target)
{
    add_field(argument, (FpvField){ .kind = FPV_FIELD_POINTER, .type = FPV_U64, .target = target }, 0);
}

void fpv_argument_add_null(FpvArgument *argument)
{
    add_field(argument, (FpvField){ .kind = FPV_FIELD_NULL, .type = FPV_U64 }, 0);
}

void fpv_argument_close_struct(FpvArgument *argument)
{
    argument->is_struct = true;
    /* In C++ an empty struct, such as a functor, takes a byte. */
    if (argument->bytes->len == 0)
        g_byte_array_append(argument->bytes, &(guint8){ 0 }, 1);
    pad_to(argument, alignment_of(argument));
}

void fpv_argument_add_member(FpvArgument *argument, const FpvArgument *member)
{
    size_t start = pad_to(argument, alignment_of(member));
    g_byte_array_append(argument->bytes, member->bytes->data, member->bytes->len);
    for (unsigned i = 0; i < member->fields->len; i++) {
        FpvField field = g_array_index(member->fields, FpvField, i);
        field.offset_bytes += start;
        g_array_append_val(argument->fields, field);
    }
}

FpvLaunch *fpv_launch_new(const char *kernel, const unsigned grid[3], const unsigned block[3],
                          size_t shared_bytes)
{
    FpvLaunch *launch = g_new0(FpvLaunch, 1);
    launch->kernel = g_strdup(kernel);
    memcpy(launch->grid, grid, sizeof launch->grid);
    memcpy(launch->block, block, sizeof launch->block);
    launch->shared_bytes = shared_bytes;
    launch->arguments = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_argument_free);
    return launch;
}

FpvArgument *fpv_launch_add_argument(FpvLaunch *launch, const char *name)
{
    FpvArgument *argument = fpv_argument_new(name);
    g_ptr_array_add(launch->arguments, argument);
    return argument;
}

FpvLaunch *fpv_launch_copy(const FpvLaunch *launch)
{
    FpvLaunch *copy = fpv_launch_new(launch->kernel, launch->grid, launch->block, launch->shared_bytes);
    memcpy(copy->cluster, launch->cluster, sizeof copy->cluster);
    copy->is_plain = launch->is_plain;
    FPV_EACH(const FpvArgument, given, launch->arguments) {
        FpvArgument *argument = fpv_launch_add_argument(copy, given->name);
        fpv_argument_add_member(argument, given);
        argument->is_struct = given->is_struct;
    }
    return copy;
}

bool fpv_launch_find_cluster(unsigned cluster[3], const FpvLaunch *launch, const FpvClusterRule *rule,
                             GError **error)
{
    const unsigned *required = rule->required, *grid = launch->grid;
    memcpy(cluster, launch->cluster[0] ? launch->cluster : required, sizeof launch->cluster);
    if (required[0] && memcmp(cluster, required, sizeof launch->cluster) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "the kernel requires clusters of %u,%u,%u", required[0],
                        required[1], required[2]);
    if (!cluster[0])
        return !rule->is_explicit ||
               fpv_fail(error, FPV_ERROR_INPUT, "the kernel needs the size of its clusters: give --cluster");
    const unsigned most =
        rule->max_blocks ? MIN(rule->max_blocks, FPV_MAX_CLUSTER_BLOCKS) : FPV_MAX_CLUSTER_BLOCKS;
    const double blocks = (double)cluster[0] * cluster[1] * cluster[2];
    if (blocks < 1 || blocks > most)
        return fpv_fail(error, FPV_ERROR_INPUT, "a cluster has %.0f blocks, and %s allows 1 to %u", blocks,
                        most < FPV_MAX_CLUSTER_BLOCKS ? "the kernel" : "CUDA", most);
    if (grid[0] % cluster[0] || grid[1] % cluster[1] || grid[2] % cluster[2])
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "a grid of %u,%u,%u is not made of whole clusters of %u,%u,%u", grid[0], grid[1],
                        grid[2], cluster[0], cluster[1], cluster[2]);
    return true;
}

void fpv_launch_free(FpvLaunch *launch)
{
    if (!launch)
        return;
    g_free(launch->kernel);
    g_ptr_array_unref(launch->arguments);
    g_free(launch);
}
