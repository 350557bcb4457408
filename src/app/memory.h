/* An application's device memory, as its host would find it. Emulators and GPUs only ever hold copies. */
#pragma once

#include "base/spans.h"
#include "device/view.h"
#include "runtime/protocol.h"

#include <xxhash.h>

typedef XXH128_hash_t FpvDigest;

/* The third runs the build again, in other orders of threads. */
typedef enum { FPV_MIRROR_BUILD, FPV_MIRROR_EXACT, FPV_MIRROR_REORDERED, FPV_MIRROR_COUNT } FpvMirrorKind;

/* Where a mirror has an allocation or a view. It counts only while `epoch` is the mirror's. */
typedef struct {
    unsigned epoch, number;
    FpvType type;
    FpvSpan stale; /* all that has changed since lies within it */
} FpvMirrored;

/* It outlasts its bytes, so that a stale pointer is known for one. */
typedef struct {
    uint64_t address;
    size_t size_bytes;
    FpvMemoryKind kind;
    const char *variable; /* interned: its identity, or NULL */
    bool is_constant;
    /* Of a constant, or NULL: spans that neither its PTX nor a copy has given a value, and those that kernels
     * have read. */
    GArray *blank, *read_blank;
    const char *name;          /* interned: what the last launch to reach it called it, or NULL */
    const FpvCaller *freed_by; /* one of the memory's `sites`; NULL while it is live */
    bool is_reset;             /* it went with the device, so that a destructor may yet free it */

    uint8_t *bytes;   /* NULL once it is freed */
    FpvSpan used;     /* outside it, they have never been anything but zeros */
    bool is_computed; /* a kernel has had a say in them */
    GArray *unset;    /* spans that nothing has written */
    GArray *words;    /* spans of the aligned words that may be addresses or handles */
    /* The host's own view of a mapped one, which it writes unseen. */
    uint8_t *mapping;
    uint64_t file_offset;

    FpvDigest *digests; /* private: of each page and then of all, or zeros */
    FpvMirrored mirrored[FPV_MIRROR_COUNT];
    GPtrArray *uses;            /* races.c's */
    struct FpvCarried *carried; /* carry.c's */
} FpvAllocation;

typedef struct {
    FpvView view;
    FpvAllocation *allocation;
    FpvMirrored mirrored[FPV_MIRROR_COUNT];
    unsigned mirrored_over[FPV_MIRROR_COUNT]; /* the number that its allocation then had there */
} FpvAppView;

typedef struct {
    int file; /* of the mapped allocations */
    uint64_t file_bytes;
    GHashTable *lots;    /* by number: FpvAllocation */
    GPtrArray *all;      /* FpvAllocation, by age */
    GPtrArray *mapped;   /* the live ones among them */
    GHashTable *views;   /* by handle: FpvAppView, while it is live */
    FpvAllocation *heap; /* of the kernels' malloc; NULL while none has called for it */
    GArray *allotments;  /* FpvAllotment: those in it */
    GHashTable *sites;   /* GBytes of callers, each kept once */
    uint64_t lots_taken, used_bytes;
    unsigned views_made;
} FpvMemory;

FpvMemory *fpv_memory_new(GError **error);
void fpv_memory_free(FpvMemory *memory);

/* Zeros, which count as set only if the host has them mapped. NULL for want of memory. */
FpvAllocation *fpv_memory_allocate(FpvMemory *memory, size_t size_bytes, FpvMemoryKind kind);
/* Gives one that has no mapping yet its kind and a mapping. */
bool fpv_memory_map(FpvMemory *memory, FpvAllocation *allocation, FpvMemoryKind kind);
void fpv_memory_release(FpvMemory *memory, FpvAllocation *allocation);

const FpvCaller *fpv_memory_keep_site(FpvMemory *memory, const FpvCaller callers[FPV_CALLER_COUNT]);

/* The allocation, live or freed, that an address is in or near; or NULL. */
FpvAllocation *fpv_memory_near(const FpvMemory *memory, uint64_t address);

/* The same for a kernel, which can go to the heap too. */
FpvAllocation *fpv_memory_for_kernel(const FpvMemory *memory, uint64_t address);
/* Makes it if there is none. NULL for want of memory. */
FpvAllocation *fpv_memory_heap(FpvMemory *memory);

/* The live one that it is in, or NULL. */
FpvAllocation *fpv_memory_live(const FpvMemory *memory, uint64_t address);

/* Gives the view its handle. */
FpvAppView *fpv_memory_add_view(FpvMemory *memory, FpvAllocation *allocation, const FpvView *view);

static inline FpvAppView *fpv_memory_view(const FpvMemory *memory, uint64_t handle)
{
    return g_hash_table_lookup(memory->views, GSIZE_TO_POINTER(handle));
}

/* Takes the bytes of the spans from `source`, whose first is for byte `origin` of the allocation. Returns
 * whether that changed anything, as setting what was unset does. */
bool fpv_allocation_write(FpvAllocation *allocation, const GArray *spans, const uint8_t *source,
                          size_t origin);
/* The spans in which `other`, which is as long, differs. */
GArray *fpv_allocation_differences(const FpvAllocation *allocation, const uint8_t *other);
/* Of its address and its bytes. It costs what has changed since the last. */
FpvDigest fpv_allocation_digest(FpvAllocation *allocation);

/* Makes `hull`, which may be empty, take in `span`. */
static inline void fpv_span_widen(FpvSpan *hull, FpvSpan span)
{
    *hull = hull->end ? (FpvSpan){ MIN(hull->start, span.start), MAX(hull->end, span.end) } : span;
}

/* From the first byte of some spans, which are not none, to the last. */
static inline FpvSpan fpv_spans_hull(const GArray *spans)
{
    return (FpvSpan){ fpv_span_at(spans, 0)->start, fpv_span_at(spans, spans->len - 1)->end };
}
