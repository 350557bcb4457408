/* What a unit's PTX declares, and where, for those who rewrite its text. */
#pragma once

#include "ptx/lexer.h"

typedef enum { FPV_LINKAGE_PRIVATE, FPV_LINKAGE_EXTERN, FPV_LINKAGE_WEAK, FPV_LINKAGE_VISIBLE } FpvLinkage;

typedef enum {
    FPV_STATEMENT_OTHER,
    FPV_STATEMENT_HEADER, /* .version and its kin */
    FPV_STATEMENT_ROUTINE,
    FPV_STATEMENT_VARIABLE,
} FpvStatementKind;

typedef struct {
    FpvStatementKind kind;
    FpvLinkage linkage;
    char *name; /* of a routine or a variable */
    bool is_definition;
    const char *start, *after_name, *end;
} FpvStatement;

/* FpvStatement: those before the debug sections. Malformed text is for the parser to refuse. */
GArray *fpv_ptx_outline(const char *text);

/* The name without the marks by which nvcc tells one compilation of one unit from all others. The caller
 * frees it. */
char *fpv_ptx_unmarked_name(const char *name);
