/* Why values became undecided, in words. */
#include "tools/reals/state.h"

static const char *note_text(FpvNote note)
{
    switch (note) {
    case FPV_NOTE_INTEGER_USE:
        return "an integer operation reads the bits of a value that is not exact, so what depends on them is "
               "undecided unless it is a rounding of the value; if the bits are meant, name this line or the "
               "one that computes the value with --rounds";
    case FPV_NOTE_COMPARISON:
        return "a comparison cannot be decided, since its sides may be equal, so what depends on it is "
               "undecided";
    case FPV_NOTE_ROUNDING:
        return "a rounding cannot be decided, since the value may lie on its boundary, so what depends on it "
               "is undecided";
    case FPV_NOTE_SINGULARITY:
        return "an operand may lie on a pole or on the edge of a function's domain, as a divisor that may be "
               "zero does, so what depends on the result is undecided";
    case FPV_NOTE_TOO_MANY_CHOICES:
        return "a value here hangs on more than four open choices and ties, which is as many as are followed "
               "at once, so what depends on it is undecided";
    case FPV_NOTE_UNRECOGNISED: return FPV_DOUBT_UNRECOGNISED ", so what depends on it is undecided";
    case FPV_NOTE_IDLE_LANE:
        return "this involves a lane that takes no part, so what depends on its result is undecided";
    case FPV_NOTE_ATOMIC_RETURN:
        return "what this atomic returns depends on the blocks outside the sample, so what depends on it is "
               "undecided";
    default:
        return "a large constant is added and taken off again, which does nothing in exact arithmetic; "
               "if this rounding is meant, name the line with --rounds";
    }
}

void fpv_reals_report(const FpvReals *reals, FpvOutcome *outcome, bool with_doubts)
{
    const unsigned shown = with_doubts ? ~0U : FPV_NOTE_LARGE_CONSTANT;
    FPV_EACH(const FpvExactCode, exact, reals->codes) {
        FPV_EACH_PLAN(plan, exact->analysis) {
            for (unsigned notes = exact->steps[plan->index].notes & shown; notes; notes &= notes - 1)
                fpv_remarks_add((notes & -notes) == FPV_NOTE_LARGE_CONSTANT ? outcome->warnings
                                                                            : outcome->doubts,
                                plan->instruction->place, note_text(notes & -notes), FPV_TOPIC_OTHER);
        }
    }
}
