/* Runs a build on bits, and works out beside each fused operation what it would give unfused. */
#include "explain/fusion.h"
#include "tools/slots.h"

typedef struct {
    const FpvFusion *fusion;
    FpvWitness *witnesses;
} Watch;

/* FpvStep.extra of a fused step. */
typedef struct {
    FpvHandler run;
    FpvWitness *best; /* on its line */
} Watched;

G_LOCK_DEFINE_STATIC(witnesses);

static uint64_t operand_bits(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane,
                             unsigned shift)
{
    const FpvInstruction *fma = step->instruction;
    const uint64_t bits =
        fpv_low_bits(fpv_source(warp, step, source, lane) >> shift, 8 * fpv_types[fma->type].size_bytes);
    return fma->sources[source].negated ? bits ^ fpv_float_sign_bit(fma->type) : bits;
}

static void compare_lane(FpvWitness *best, const FpvWarp *warp, const FpvStep *step, unsigned lane,
                         unsigned shift)
{
    const FpvType type = step->instruction->type;
    uint64_t in[3];
    for (unsigned i = 0; i < 3; i++)
        in[i] = operand_bits(warp, step, i, lane, shift);
    const uint64_t product = fpv_float_mul(type, in[0], in[1], FPV_ROUND_NEAREST, NULL),
                   apart_bits = fpv_float_add(type, product, in[2], FPV_ROUND_NEAREST, NULL),
                   fused_bits = fpv_float_fma(type, in[0], in[1], in[2], FPV_ROUND_NEAREST, NULL);
    if (apart_bits == fused_bits)
        return;
    const double apart = fpv_float_to_double(type, apart_bits), fused = fpv_float_to_double(type, fused_bits);
    if (!fpv_witness_offer(best, fabs(fused - apart) / fmax(fabs(fused), fabs(apart)), warp, step, lane))
        return;
    best->is_fusion = true;
    best->count = 3;
    for (unsigned i = 0; i < 3; i++)
        best->operands[i] = fpv_float_to_double(type, in[i]);
    best->computed = fused;
    best->exact = apart;
}

static void watch_and_run(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const Watched *watched = step->extra;
    FpvWitness best = { 0 };
    FPV_EACH_LANE(lane, active) {
        compare_lane(&best, warp, step, lane, 0);
        if (step->instruction->modifiers & FPV_MOD_PACKED)
            compare_lane(&best, warp, step, lane, 16);
    }
    if (best.spelling) {
        G_LOCK(witnesses);
        fpv_witness_merge(watched->best, &best);
        G_UNLOCK(witnesses);
    }
    watched->run(warp, step, active);
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    const Watch *watch = context;
    Watched *watched = g_new(Watched, code->step_count);
    g_ptr_array_add(code->owned, watched);
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        const int line = fpv_places_find(watch->fusion->places, step->instruction->place);
        if (line < 0 || !fpv_is_fused(step->instruction))
            continue;
        watched[step->index] = (Watched){ step->run, &watch->witnesses[line] };
        step->extra = &watched[step->index];
        step->run = watch_and_run;
    }
    return true;
}

FpvWitness *fpv_fusion_watch(const FpvFusion *fusion, const GArray *blocks)
{
    Watch watch = { .fusion = fusion, .witnesses = g_new0(FpvWitness, fusion->places->len) };
    const FpvTool tool = { &watch, FPV_SLOT_EXPERIMENT, .takes_steps = true, .bind = bind };
    FpvRunConfig config = fusion->config;
    config.blocks = blocks;
    g_autoptr(FpvOutcome) outcome = fpv_fusion_run_on(fusion, config, NULL, &tool);
    return watch.witnesses;
}
