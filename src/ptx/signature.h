/* A kernel's parameters as its source declares them, and the types that their pointers lead to. All of it
 * comes from a debug build's description. */
#pragma once

#include "ptx/declared.h"

typedef struct FpvLayout FpvLayout;

/* A scalar or a pointer within a type. Of a union's members, only the first has any, and a bit-field
 * is none. A base class adds nothing to a path, and paths that would be equal end in numbers. */
typedef struct {
    char *path; /* from the whole: "", ".rows", ".corner[1].x" */
    size_t offset_bytes;
    uint8_t kind; /* an FpvType, FPV_BYTE_ADDRESS or FPV_BYTE_AMBIGUOUS */
    const FpvLayout
        *target; /* of a pointer or a reference, less any arrays; NULL for void or if not understood */
    bool points_to_const;
    const char *type_name; /* as declared: "size_t", "cudaTextureObject_t" */
} FpvLeaf;

struct FpvLayout {
    char *name;        /* as C++ would write it: "float", "const Table *" */
    GByteArray *kinds; /* what each byte is part of, as in FpvDeclared. It has at least one. */
    GArray *leaves;    /* FpvLeaf, by offset. Past a few thousand, only the pointers. */
};

/* The leaf that starts at an offset in an array of `layout`, or NULL. `layout` may be NULL. */
const FpvLeaf *fpv_layout_leaf(const FpvLayout *layout, int64_t offset_bytes);

typedef struct {
    char *name;              /* NULL if it has none. Those of a pack are told apart by a number. */
    const FpvLayout *layout; /* NULL where it is not understood; otherwise of the parameter's size */
} FpvDeclaredParameter;

/* What a module declares. It owns the layouts, which may lead round to each other. It is for one thread. */
typedef struct FpvSignatures FpvSignatures;

FpvSignatures *fpv_signatures_new(const FpvModule *module);
void fpv_signatures_free(FpvSignatures *signatures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSignatures, fpv_signatures_free)

/* FpvDeclaredParameter, one for each of the entry's parameters, whether or not anything is known. Borrowed.
 */
const GArray *fpv_signatures_parameters(FpvSignatures *signatures, const FpvEntry *entry);
/* Of a variable, or of its elements if it is an array. NULL if it is not known. */
const FpvLayout *fpv_signatures_variable(FpvSignatures *signatures, const char *ptx_name);

/* "float *x" or "int n"; without a name, just the type. The caller frees it. */
char *fpv_declaration_text(const char *type_name, const char *name);
