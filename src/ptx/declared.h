/* A variable as its source declares it. PTX keeps only the size of an array or a struct, but a debug build
 * describes its type. */
#pragma once

#include "ptx/dwarf.h"

/* What a byte is part of: a scalar of some FpvType, or one of these. */
enum { FPV_BYTE_PADDING = FPV_TYPE_COUNT, FPV_BYTE_ADDRESS, FPV_BYTE_AMBIGUOUS };

typedef struct {
    GArray *dimensions;  /* size_t: outermost first; none for a scalar or a struct */
    GByteArray *element; /* what each byte of an element is part of */
    FpvPlace place;
} FpvDeclared;

/* NULL unless `dwarf`, which is the module's, describes a variable of that name and size. */
FpvDeclared *fpv_declared_new(const FpvModule *module, const FpvDwarf *dwarf, const char *ptx_name,
                              size_t size_bytes);
/* nvcc leaves an initialiser of zeros out of the PTX, so only the lines of its file tell `x = 0` from `x`. */
bool fpv_declared_has_value(const FpvDeclared *declared, const char *identity, const char *const lines[]);
void fpv_declared_free(FpvDeclared *declared); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvDeclared, fpv_declared_free)
