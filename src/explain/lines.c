/* What each line computes, how much it rounds, and how much it cancels. */
#include "explain/rules.h"
#include "explain/trace.h"

/* An intrinsic becomes a few instructions, and a full math function many more. */
enum { MOST_INTRINSIC_OPERATIONS = 3, MOST_IDLE_LINES_SHOWN = 12 };

typedef struct {
    FpvPlace place;
    const FpvLineTrace *trace;
} TracedLine;

static const FpvLineTrace *line_at(const FpvTrace *trace, FpvPlace place)
{
    const int site = trace ? fpv_places_find(trace->places, place) : -1;
    return site >= 0 && trace->lines[site].operations > 0 ? &trace->lines[site] : NULL;
}

/* The steps inside a full math function are not the user's, so its line is taken from the exact build. */
static GArray *choose_rows(const FpvTrace *own, const FpvTrace *plain, const GArray *library_lines)
{
    GArray *rows = g_array_new(false, false, sizeof(TracedLine));
    for (unsigned site = 1; site < own->places->len; site++) {
        TracedLine row = { fpv_place_at(own->places, site), &own->lines[site] };
        const FpvLineTrace *whole =
            fpv_places_find(library_lines, row.place) < 0 ? NULL : line_at(plain, row.place);
        if (whole && row.trace->operations > MOST_INTRINSIC_OPERATIONS * whole->operations)
            row.trace = whole;
        if (row.trace->operations > 0)
            g_array_append_val(rows, row);
    }
    return rows;
}

static FpvLineProfile *add_line(const FpvInquiry *inquiry, FpvPlace place)
{
    FpvLineProfile *line = fpv_result_add_line(inquiry->result);
    fpv_verification_locate(&line->file, &line->line, &line->source, inquiry->verification, place);
    return line;
}

static void add_rows(const FpvInquiry *inquiry, const GArray *rows)
{
    FpvPlace last = { 0 };
    for (unsigned i = 0; i < rows->len; i++) {
        const TracedLine row = g_array_index(rows, TracedLine, i);
        if (last.file == row.place.file && row.place.line - last.line <= MOST_IDLE_LINES_SHOWN + 1)
            while (++last.line < row.place.line)
                add_line(inquiry, last);
        FpvLineProfile *line = add_line(inquiry, last = row.place);
        line->operations = row.trace->operations;
        line->max_rounding_ulp = row.trace->max_own_ulps;
        line->mean_rounding_ulp = fpv_line_mean_ulps(row.trace);
        line->cancelled_bits = row.trace->cancelled_bits;
    }
}

bool fpv_profile_lines(FpvInquiry *inquiry, const FpvSubject *subject, GError **error)
{
    FpvRunConfig config;
    if (!fpv_inquiry_plain_config(&config, inquiry, subject, error))
        return false;
    const double limit = inquiry->criterion.limit_ulps;
    g_autoptr(GArray) library_lines = fpv_code_places(config.programs, fpv_is_library_call);
    g_autoptr(FpvTrace) own = fpv_trace(&subject->config, NULL, limit, error);
    if (!own)
        return false;
    g_autoptr(FpvTrace) plain = library_lines->len > 0 ? fpv_trace(&config, NULL, limit, NULL) : NULL;
    g_autoptr(GArray) rows = choose_rows(own, plain, library_lines);
    add_rows(inquiry, rows);
    fpv_strings_add(inquiry->result->notes, "The figures for each line are those of %s%s.",
                    subject->run->name,
                    plain ? ", but a full math function counts as one correctly rounded operation" : "");
    return true;
}
