/* What ptxas made of each line of PTX, read from the machine code (SASS) of sm_75 and later. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high; /* its 128 bits */
    int ptx_line;       /* 0 in a routine of ptxas's own, such as the slow path of a division */
} FpvMachineInstruction;

/* FpvMachineInstruction, in address order: those of one kernel, and of the functions that kernels share.
 * NULL if the cubin has no table that we can read. */
GArray *fpv_line_table_read(GBytes *cubin, const char *entry);

/* Counts of a line's floating-point instructions. Unrolling leaves several of each. */
typedef struct {
    unsigned adds;
    unsigned zero_adds; /* an add of zero, which is also how neg and abs are done */
    unsigned multiplies;
    unsigned rescalings; /* multiplies by 2^24 or 1/4, with which a division keeps its divisor in range */
    unsigned fmas;
    unsigned approximations;    /* of the special function unit */
    unsigned conversions;       /* between float types narrower than f64 */
    unsigned scaled_multiplies; /* among the multiplies: those that also scale by a power of two */
    unsigned scaled_flushes;    /* among those: the ones with .ftz */
    unsigned flushes;           /* among those on f32: the ones with .ftz */
    unsigned half_negations;    /* among the packed: those that negate one half of an operand */
    int addend_line;            /* the line that made the addend of every fma here, or 0 */
} FpvSassLine;

/* What the kernel holds anywhere. */
typedef struct {
    bool has_packed_multiplies, has_packed_fmas, has_scalar_half_fmas;
    bool has_unflushed_comparisons;  /* of f32, with a neg or an abs on an operand */
    bool has_unflushed_combinations; /* a comparison of f32 that also takes a predicate */
} FpvSassTraits;

typedef struct {
    int target;
    GArray *code;              /* FpvMachineInstruction */
    unsigned *jumps;           /* by index: one more than that of an earlier branch to it, or 0 */
    unsigned *next_of_line;    /* by index: that of the next instruction of its line, or FPV_SASS_END */
    GHashTable *first_of_line; /* PTX line -> one more than an index */
    GHashTable *lines;         /* PTX line -> FpvSassLine; minus the line for its packed instructions */
    FpvSassTraits traits;
} FpvSass;

/* NULL if the cubin does not tell. */
FpvSass *fpv_sass_read(GBytes *cubin, const char *entry, int target);
void fpv_sass_free(FpvSass *sass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSass, fpv_sass_free)

#define FPV_SASS_END UINT_MAX

static inline const FpvMachineInstruction *fpv_sass_at(const FpvSass *sass, unsigned index)
{
    return &g_array_index(sass->code, FpvMachineInstruction, index);
}

static inline unsigned fpv_sass_first_of_line(const FpvSass *sass, int ptx_line)
{
    const unsigned entry =
        GPOINTER_TO_UINT(g_hash_table_lookup(sass->first_of_line, GINT_TO_POINTER(ptx_line)));
    return entry ? entry - 1 : FPV_SASS_END;
}

bool fpv_sass_line_loads(const FpvSass *sass, int ptx_line);

/* Zeros for a line that left nothing, and for every line of a NULL `sass`.
 *
 * ptxas pairs up scalar half-precision operations, and credits the pair to a line nearby. So packed
 * instructions count only for a line that is packed in the PTX. */
FpvSassLine fpv_sass_line(const FpvSass *sass, int ptx_line, bool is_packed);

void fpv_sass_line_merge(FpvSassLine *total, FpvSassLine line);

static inline unsigned fpv_sass_line_arithmetic(FpvSassLine line)
{
    return line.adds + line.zero_adds + line.multiplies + line.rescalings + line.fmas;
}

static inline bool fpv_sass_line_is_empty(FpvSassLine line)
{
    return fpv_sass_line_arithmetic(line) + line.approximations + line.conversions == 0;
}
