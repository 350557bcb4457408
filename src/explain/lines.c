/* What each line computes, how much it rounds, and how much it cancels. */
#include "explain/rules.h"
#include "explain/trace.h"
#include "result/schema.h"

/* An intrinsic becomes a few instructions, and a full math function many more. */
enum { MOST_INTRINSIC_OPERATIONS = 3, MOST_IDLE_LINES_SHOWN = 12 };

static FpvLineProfile *add_line(const FpvInquiry *inquiry, FpvPlace place)
{
    FpvLineProfile *line = fpv_record_append(inquiry->result->lines, &fpv_line_profile_schema);
    fpv_verification_locate(&line->file, &line->line, &line->source, inquiry->verification, place);
    return line;
}

/* The steps inside a full math function are not the user's, so its line is taken from the exact build. */
static void add_lines(const FpvInquiry *inquiry, const FpvTrace *own, const FpvTrace *plain,
                      const GArray *library_lines)
{
    FpvPlace last = { 0 };
    for (unsigned site = 1; site < own->places->len; site++) {
        const FpvPlace place = fpv_place_at(own->places, site);
        const FpvLineTrace *traced = &own->lines[site];
        const int whole =
            plain && fpv_places_find(library_lines, place) >= 0 ? fpv_places_find(plain->places, place) : -1;
        const uint64_t calls = whole < 0 ? 0 : plain->lines[whole].operations;
        if (calls > 0 && traced->operations > MOST_INTRINSIC_OPERATIONS * calls)
            traced = &plain->lines[whole];
        if (traced->operations == 0)
            continue;
        if (last.file == place.file && place.line - last.line <= MOST_IDLE_LINES_SHOWN + 1)
            while (++last.line < place.line)
                add_line(inquiry, last);
        FpvLineProfile *line = add_line(inquiry, last = place);
        line->operations = traced->operations;
        line->max_rounding_ulp = traced->max_own_ulps;
        line->mean_rounding_ulp =
            (double)traced->total_own / FPV_FIXED_POINT_ONE / (double)traced->operations;
        line->cancelled_bits = traced->cancelled_bits;
    }
}

bool fpv_profile_lines(FpvInquiry *inquiry, const FpvSubject *subject, GError **error)
{
    const double limit = inquiry->criterion.limit_ulps;
    g_autoptr(GArray) library_lines = fpv_code_places(subject->exact_programs, fpv_is_library_call);
    g_autoptr(FpvTrace) own = fpv_trace(&subject->config, NULL, limit, error);
    if (!own)
        return false;
    g_autoptr(FpvTrace) plain = library_lines->len > 0 ? fpv_trace(&subject->plain, NULL, limit, NULL) : NULL;
    add_lines(inquiry, own, plain, library_lines);
    fpv_strings_add(inquiry->result->notes, "The figures for each line are those of %s%s.",
                    subject->run->name,
                    plain ? ", but a full math function counts as one correctly rounded operation" : "");
    return true;
}
