/* Which registers point at known places in local variables, and which variables nothing else can reach. */
#pragma once

#include "optimise/graph.h"

typedef struct {
    size_t size_bytes;
    bool escapes;      /* it may be reached in a way that we cannot follow */
    bool is_in_memory; /* for the promoter */
} FpvObject;

typedef struct {
    bool is_known;     /* false until a definition has been seen */
    FpvObject *object; /* NULL: not a pointer that we follow */
    uint64_t offset;   /* with the local window, if it is generic */
} FpvKnownPointer;

/* An aligned range of 1, 2, 4 or 8 bytes. Those that no access cuts into are cells. */
typedef struct {
    FpvObject *object;
    uint64_t offset_bytes;
    unsigned size_bytes;
    bool is_cut;
    FpvKnownPointer content;
    unsigned number; /* among all ranges */
} FpvByteRange;

typedef struct {
    FpvKnownPointer *registers;
    GPtrArray *objects;
    GHashTable *ranges;
    bool has_changed;
} FpvPointers;

FpvPointers *fpv_pointers_find(const FpvCfg *graph);
void fpv_pointers_free(FpvPointers *pointers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvPointers, fpv_pointers_free)

/* The object that an ld, st or forget reaches, or NULL. */
FpvObject *fpv_pointers_object(const FpvPointers *pointers, const FpvInstruction *instruction);

/* Whether an ld or st is aligned, and lies within the object that it reaches. */
bool fpv_pointers_is_inside(const FpvPointers *pointers, const FpvInstruction *access);

/* The range of one element of an ld or st on an object that does not escape, and the halves of a cut one. */
FpvByteRange *fpv_pointers_element(FpvPointers *pointers, const FpvInstruction *access, unsigned element);
FpvByteRange *fpv_pointers_half(FpvPointers *pointers, const FpvByteRange *range, unsigned half);
