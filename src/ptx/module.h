/* A PTX file: its kernels and variables, and the way from one kernel to a program.
 *
 * Parsing reads declarations and only skims function bodies. Linking decodes what a kernel reaches, so
 * an unsupported instruction elsewhere in the file does no harm. A module is immutable: threads share
 * it, and programs outlive it. */
#pragma once

#include "ir/program.h"

enum { FPV_PTX_LIMIT_BYTES = 64 << 20, FPV_PTX_NESTING_LIMIT = 64 };

typedef struct FpvModule FpvModule;

/* A kernel that has a body. */
typedef struct {
    char *name;         /* as in the PTX */
    GArray *parameters; /* FpvParameter */
    FpvClusterRule clusters;
} FpvEntry;

/* A variable in global or const memory. */
typedef struct {
    char *name; /* as in the PTX */
    FpvSpace space;
    size_t size_bytes;
    char *points_to; /* the first name in its initialiser, as in `.u64 fpv_kernel = _ZN...`, or NULL */
    size_t align_bytes;
    FpvType type; /* as declared: nvcc declares arrays and structs as bytes */
} FpvModuleVariable;

/* `file_name` is for messages, and the place of instructions where the text has no line information.
 * The text is copied, and need not end in a NUL. */
FpvModule *fpv_module_parse(const char *file_name, const char *text, size_t length, GError **error);
void fpv_module_free(FpvModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvModule, fpv_module_free)

/* In the order of the file. The module owns them. */
const GPtrArray *fpv_module_entries(const FpvModule *module);   /* FpvEntry */
const GPtrArray *fpv_module_variables(const FpvModule *module); /* FpvModuleVariable */

/* NULL if there is none of that name. */
const FpvEntry *fpv_module_find_entry(const FpvModule *module, const char *name);
const FpvModuleVariable *fpv_module_find_variable(const FpvModule *module, const char *name);

/* The text to give ptxas: the same, with a line break added wherever two statements of a function share
 * a line. An instruction's `ptx_line` is where it starts in this text. The caller frees it. */
char *fpv_module_normalised_text(const FpvModule *module);

typedef struct {
    /* NULL-terminated, or NULL. Files under these folders are the toolkit's or the system's, and never
     * an instruction's `place`. */
    const char *const *header_folders;
    /* May be NULL. Asked about each called function whose body is not the user's: true makes its calls
     * FPV_OP_LIBRARY, as for hexp. Functions without a body are always that, unless plain instructions
     * express them, as they do __nv_fmaxf and __nv_popc. */
    bool (*is_library)(const char *function_name);
    bool is_reference;          /* as in FpvProgram */
    bool keeps_frame_alignment; /* local variables are aligned as in their frame, at some cost to their bounds
                                 */
    /* NULL, or where a GPU has each variable in its memory, by index in the `variables` that linking without
     * this gives. Their addresses are then aligned no better than there. An offset may be FPV_UNPLACED. */
    const size_t *variable_offsets;
    /* NULL, or by name the address of every global and const variable, which `variable_offsets` then leaves.
     */
    GHashTable *variable_addresses;
} FpvLinkOptions;

#define FPV_UNPLACED SIZE_MAX

/* `options` may be NULL. Fails with FPV_ERROR_UNSUPPORTED, naming the instruction and the user's line,
 * if the kernel reaches anything that we do not model, and with FPV_ERROR_INPUT on malformed PTX. */
FpvProgram *fpv_module_link(const FpvModule *module, const char *entry, const FpvLinkOptions *options,
                            GError **error);

/* What a global or const variable starts with: no bytes if it has no initialiser. */
GBytes *fpv_module_initial_bytes(const FpvModule *module, const char *variable, const FpvLinkOptions *options,
                                 GError **error);
