/* Sets of bytes, as GArrays of spans that ascend, are not empty, and do not touch. */
#pragma once

#include "base/each.h"

#include <glib.h>

typedef struct {
    size_t start, end;
} FpvSpan;

GArray *fpv_spans_new(void);
GArray *fpv_spans_of(size_t start, size_t end);

static inline FpvSpan *fpv_span_at(const GArray *spans, unsigned index)
{
    return &g_array_index(spans, FpvSpan, index);
}

/* No span that is there may start after `start`. */
void fpv_spans_append(GArray *spans, size_t start, size_t end);

/* Where `other` changes nothing, these take a search for each span of the shorter. */
void fpv_spans_add(GArray *spans, const GArray *other);
void fpv_spans_remove(GArray *spans, const GArray *other);
GArray *fpv_spans_common(const GArray *a, const GArray *b);

/* The index of the first span that ends after `offset`, or the length. */
unsigned fpv_spans_find(const GArray *spans, size_t offset);
/* The first byte that both have, or SIZE_MAX. */
size_t fpv_spans_meet(const GArray *a, const GArray *b);
bool fpv_spans_cover(const GArray *spans, const GArray *other);
size_t fpv_spans_bytes(const GArray *spans);
