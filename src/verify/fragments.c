/* Where the layout of wmma fragments is not known, an output that another layout changes is undecided. */
#include "emu/tensor/tensor.h"
#include "verify/stages.h"

void fpv_doubt_what_layout_decides(const FpvVerification *verification, const FpvFaultyRun *faulty,
                                   const GPtrArray *programs)
{
    bool has_fragments = false;
    FPV_EACH(FpvProgram, program, programs)
        has_fragments |= program->target < FPV_FIRST_KNOWN_FRAGMENT_TARGET && fpv_scramble_fragments(program);
    if (!has_fragments)
        return;
    g_autoptr(FpvOutcome) other =
        fpv_emulate(faulty->recording, faulty->programs, &faulty->options, NULL, NULL);
    for (unsigned buffer = 0; buffer < verification->exact->len; buffer++) {
        FpvExact *exact = verification->exact->pdata[buffer];
        const FpvArray *usual = fpv_outcome_buffer(faulty->outcome, buffer),
                       *changed = other ? fpv_outcome_buffer(other, buffer) : NULL;
        for (size_t i = 0; exact && i < exact->count; i++) {
            if (exact->state[i] == FPV_EXACT_SKIPPED ||
                (changed && fpv_array_bits(usual, i) == fpv_array_bits(changed, i)))
                continue;
            exact->state[i] = FPV_EXACT_UNDECIDED;
            fpv_strings_add(
                verification->result->warnings,
                "Which lane holds which element of a wmma fragment is not known before sm_%d, so what "
                "depends on it is undecided.",
                FPV_FIRST_KNOWN_FRAGMENT_TARGET);
        }
    }
}
