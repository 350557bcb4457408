/* One launch of a kernel: its shape and its arguments. Pointers name allocations and not addresses, so a
 * launch means the same on every device. */
#pragma once

#include "ir/program.h"

/* A place in a device's memory. Allocations are numbered from 0 as they are made. */
typedef struct {
    unsigned allocation;
    size_t offset_bytes;
} FpvPointer;

typedef enum { FPV_FIELD_SCALAR, FPV_FIELD_POINTER, FPV_FIELD_NULL, FPV_FIELD_VIEW } FpvFieldKind;

/* One scalar, pointer or view (see view.h) within an argument. */
typedef struct {
    FpvFieldKind kind;
    size_t offset_bytes; /* in the argument */
    FpvType type;        /* a scalar's; FPV_U64 for the others */
    size_t align_bytes;
    FpvPointer target; /* of a pointer or a view */
    unsigned view;
    const char *target_name; /* interned, or NULL: what reports call that allocation from this launch on */
} FpvField;

static inline bool fpv_field_has_target(const FpvField *field)
{
    return field->kind == FPV_FIELD_POINTER || field->kind == FPV_FIELD_VIEW;
}

typedef struct {
    char *name;
    GByteArray *bytes; /* laid out as C would, with zeros for pointers, views and padding */
    GArray *fields;    /* FpvField, nested structs flattened: exactly one unless is_struct */
    bool is_struct;
} FpvArgument;

/* With no fields. */
FpvArgument *fpv_argument_new(const char *name);
void fpv_argument_free(FpvArgument *argument);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvArgument, fpv_argument_free)

void fpv_argument_add_scalar(FpvArgument *argument, FpvType type, uint64_t bits);
void fpv_argument_add_pointer(FpvArgument *argument, FpvPointer target);
void fpv_argument_add_null(FpvArgument *argument);
/* Zeros for a device to fill in, at the field's alignment. Sets its offset. */
void fpv_argument_add_blank(FpvArgument *argument, FpvField field, size_t size_bytes);
/* Pads a finished struct to a multiple of its alignment. */
void fpv_argument_close_struct(FpvArgument *argument);
/* Appends a copy of `member` at its alignment. */
void fpv_argument_add_member(FpvArgument *argument, const FpvArgument *member);

typedef struct {
    char *kernel; /* as the user wrote it, or NULL for the file's only kernel */
    unsigned grid[3], block[3];
    unsigned cluster[3];  /* in blocks; zeros leave it to the kernel */
    size_t shared_bytes;  /* dynamic */
    GPtrArray *arguments; /* FpvArgument */
    bool is_plain;        /* known not to be cooperative; any other is, if its kernel asks */
} FpvLaunch;

FpvLaunch *fpv_launch_new(const char *kernel, const unsigned grid[3], const unsigned block[3],
                          size_t shared_bytes);
FpvLaunch *fpv_launch_copy(const FpvLaunch *launch);
void fpv_launch_free(FpvLaunch *launch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvLaunch, fpv_launch_free)

/* The next argument, which has no fields yet and belongs to the launch. */
FpvArgument *fpv_launch_add_argument(FpvLaunch *launch, const char *name);

static inline uint64_t fpv_launch_block_count(const FpvLaunch *launch)
{
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

static inline unsigned fpv_launch_block_threads(const FpvLaunch *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

/* The size of its clusters, by itself or by its kernel's rule; zeros if it has none. Refuses what CUDA would.
 */
bool fpv_launch_find_cluster(unsigned cluster[3], const FpvLaunch *launch, const FpvClusterRule *rule,
                             GError **error);

/* Each field of each of a launch's arguments. `break` leaves only one argument. */
#define FPV_EACH_FIELD(field, launch)                                                                        \
    FPV_EACH(const FpvArgument, field##_argument, (launch)->arguments)                                       \
        FPV_EACH_IN(FpvField, field, field##_argument->fields)
