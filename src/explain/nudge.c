#include "explain/nudge.h"

const char *fpv_nudge_text(FpvNudge nudge)
{
    return nudge == FPV_NUDGE_INPUTS ? "the inputs moved by their last bit" : "only the first roundings kept";
}

/* Zeros and infinities have no low bits either, and the largest number has a single finite neighbour. */
static uint64_t neighbour(FpvType type, uint64_t bits, bool away_from_zero)
{
    const FpvTypeInfo *format = &fpv_types[type];
    const uint64_t last_bit = UINT64_C(1) << format->padding_bits,
                   low_bits = (last_bit << format->precision / 2) - 1;
    if (!(bits & low_bits) || fpv_float_classify(type, bits) == FPV_CLASS_NAN)
        return bits;
    return away_from_zero && (bits & ~format->sign_bit) != format->largest ? bits + last_bit
                                                                           : bits - last_bit;
}

static FpvJob *job_with_moved_inputs(const FpvJob *job)
{
    g_autoptr(FpvJob) copy = fpv_job_copy(job);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    FPV_EACH(FpvBuffer, buffer, copy->buffers) {
        const FpvType type = buffer->initial->type;
        if (buffer->variable || buffer->role == FPV_ROLE_OUT || !fpv_types[type].is_float)
            continue;
        FpvArray *moved = fpv_array_copy(buffer->initial, NULL);
        if (!moved)
            return NULL;
        for (size_t i = 0; i < moved->count; i++)
            fpv_array_set_bits(moved, i, neighbour(type, fpv_array_bits(moved, i), g_rand_boolean(random)));
        fpv_array_unref(buffer->initial);
        buffer->initial = moved;
    }
    return g_steal_pointer(&copy);
}

FpvExactRun *fpv_run_nudged(const FpvRunConfig *config, FpvNudge nudge, const FpvTap *tap)
{
    FpvRunConfig nudged = *config;
    FpvTap rounding = tap ? *tap : (FpvTap){ 0 };
    rounding.keeps_first_roundings = nudge == FPV_NUDGE_FIRST_ROUNDINGS;
    g_autoptr(FpvRecording) recording = NULL;
    if (nudge == FPV_NUDGE_INPUTS) {
        g_autoptr(FpvJob) job = job_with_moved_inputs(config->run->job);
        if (!job)
            return NULL;
        nudged.recording = recording = fpv_job_record(job);
    }
    return fpv_run_tapped(&nudged, &rounding);
}

double fpv_element_movement(const FpvCriterion *criterion, const FpvExactRun *nudged,
                            const FpvElement *element)
{
    const FpvExact *before = criterion->exact->pdata[element->buffer],
                   *after = nudged->buffers->pdata[element->buffer];
    if (!after || before->integers || !fpv_exact_state_has_value(before->state[element->index]) ||
        after->state[element->index] == FPV_EXACT_SKIPPED)
        return NAN;
    const FpvValue a = fpv_exact_get(before, element->index), b = fpv_exact_get(after, element->index);
    const double distance =
        fabs((ldexp(a.hi, a.scale) - ldexp(b.hi, b.scale)) + (ldexp(a.lo, a.scale) - ldexp(b.lo, b.scale)));
    return isnan(distance) ? INFINITY : distance;
}
