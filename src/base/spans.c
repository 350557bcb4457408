#include "base/spans.h"

#include <stdint.h>

GArray *fpv_spans_new(void)
{
    return g_array_new(false, false, sizeof(FpvSpan));
}

GArray *fpv_spans_of(size_t start, size_t end)
{
    GArray *spans = fpv_spans_new();
    fpv_spans_append(spans, start, end);
    return spans;
}

void fpv_spans_append(GArray *spans, size_t start, size_t end)
{
    FpvSpan *last = spans->len ? fpv_span_at(spans, spans->len - 1) : NULL;
    if (last && last->end >= start)
        last->end = MAX(last->end, end);
    else if (start < end)
        g_array_append_vals(spans, &(FpvSpan){ start, end }, 1);
}

unsigned fpv_spans_find(const GArray *spans, size_t offset)
{
    unsigned low = 0;
    for (unsigned high = spans->len; low < high;) {
        const unsigned middle = low + (high - low) / 2;
        if (fpv_span_at(spans, middle)->end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool fpv_spans_cover(const GArray *spans, const GArray *other)
{
    FPV_EACH_IN(const FpvSpan, span, other) {
        const unsigned index = fpv_spans_find(spans, span->start);
        if (index == spans->len || fpv_span_at(spans, index)->start > span->start ||
            fpv_span_at(spans, index)->end < span->end)
            return false;
    }
    return true;
}

void fpv_spans_add(GArray *spans, const GArray *other)
{
    if (fpv_spans_cover(spans, other))
        return;
    g_autoptr(GArray) old = g_array_copy(spans);
    g_array_set_size(spans, 0);
    for (unsigned i = 0, k = 0; i < old->len || k < other->len;) {
        const bool is_old =
            k == other->len || (i < old->len && fpv_span_at(old, i)->start < fpv_span_at(other, k)->start);
        const FpvSpan *next = is_old ? fpv_span_at(old, i++) : fpv_span_at(other, k++);
        fpv_spans_append(spans, next->start, next->end);
    }
}

void fpv_spans_remove(GArray *spans, const GArray *other)
{
    if (fpv_spans_meet(spans, other) == SIZE_MAX)
        return;
    g_autoptr(GArray) gaps = fpv_spans_new();
    size_t start = 0;
    FPV_EACH_IN(const FpvSpan, span, other) {
        fpv_spans_append(gaps, start, span->start);
        start = span->end;
    }
    fpv_spans_append(gaps, start, SIZE_MAX);
    g_autoptr(GArray) left = fpv_spans_common(spans, gaps);
    g_array_set_size(spans, 0);
    g_array_append_vals(spans, left->data, left->len);
}

/* Appends what they share to `common`, or without that gives its first byte. */
static size_t intersect(GArray *common, const GArray *a, const GArray *b)
{
    const GArray *shorter = a->len < b->len ? a : b, *longer = shorter == a ? b : a;
    FPV_EACH_IN(const FpvSpan, span, shorter)
        for (unsigned i = fpv_spans_find(longer, span->start);
             i < longer->len && fpv_span_at(longer, i)->start < span->end; i++) {
            const size_t start = MAX(span->start, fpv_span_at(longer, i)->start);
            if (!common)
                return start;
            fpv_spans_append(common, start, MIN(span->end, fpv_span_at(longer, i)->end));
        }
    return SIZE_MAX;
}

GArray *fpv_spans_common(const GArray *a, const GArray *b)
{
    GArray *common = fpv_spans_new();
    intersect(common, a, b);
    return common;
}

size_t fpv_spans_meet(const GArray *a, const GArray *b)
{
    return intersect(NULL, a, b);
}

size_t fpv_spans_bytes(const GArray *spans)
{
    size_t total = 0;
    FPV_EACH_IN(const FpvSpan, span, spans)
        total += span->end - span->start;
    return total;
}
