/* Wraps the handlers that the tool of real numbers has bound. A register's bits are those nearest to its real
 * value, so dropping that value is a rounding. */
#include "tools/trace/tap.h"

#include "tools/reals/operation.h"

/* An instruction of the PTX, with all the copies that inlining and unrolling made of it. */
typedef struct {
    unsigned number;
    uint64_t rounding_launch; /* atomic: the first in which it rounded */
} Original;

struct FpvTappedReals {
    const FpvTap *tap;
    FpvTool plain;
    GHashTable *originals; /* by PTX line */
};

typedef struct {
    FpvHandler run;
    const FpvTappedReals *tapped;
    Original *original;
    int channel;
} TappedStep;

/* The block's slot holds the lanes that have rounded, by original and warp. */
static void round_first(FpvWarp *warp, FpvShadowRegister *shadow, Original *original, FpvLanes active)
{
    const FpvBlock *block = warp->block;
    const uint64_t launch = block->machine->launch_number;
    if (__atomic_load_n(&original->rounding_launch, __ATOMIC_RELAXED) < launch)
        return;
    FpvLanes *rounded = (FpvLanes *)block->tool[FPV_SLOT_EXPERIMENT] +
                        (size_t)original->number * block->warp_count + warp->index;
    const FpvLanes lanes = active & (shadow->whole | shadow->mixed) & ~*rounded;
    if (!lanes)
        return;
    __atomic_store_n(&original->rounding_launch, launch, __ATOMIC_RELAXED);
    *rounded |= lanes;
    fpv_set_taint(shadow, lanes, (FpvTaint){ 0 });
}

static void run_tapped(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const TappedStep *bound = (const TappedStep *)warp->block->code->tool[FPV_SLOT_EXPERIMENT] + step->index;
    const FpvTap *tap = bound->tapped->tap;
    const FpvSlice out = fpv_plan(step)->parts->out;
    FpvShadowRegister *shadow = fpv_destination_shadow(warp, step, out.operand);
    bound->run(warp, step, active);
    if (tap->keeps_first_roundings)
        round_first(warp, shadow, bound->original, active);
    if (bound->channel < 0)
        return;
    FpvBall values[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, active) {
        const uint64_t bits = fpv_destination_bits(warp, step, out.operand, lane) >> 8 * out.offset_bytes;
        values[lane] = shadow->whole >> lane & 1
                           ? fpv_row_ball(shadow->row, lane)
                           : fpv_bits_ball(out.type, fpv_low_bits(bits, fpv_type_bits(out.type)));
    }
    tap->hear(tap->context, (unsigned)bound->channel, warp, active, values);
}

static bool gives_float(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    const FpvOpcode opcode = step->instruction->opcode;
    return step->run && plan->part_count > 0 && fpv_types[plan->parts->out.type].is_float &&
           opcode != FPV_OP_ATOM && opcode != FPV_OP_SET && opcode != FPV_OP_SETP && opcode != FPV_OP_TESTP;
}

static Original *original_of(const FpvTappedReals *tapped, const FpvInstruction *instruction)
{
    void *key = GINT_TO_POINTER(instruction->ptx_line);
    Original *original = g_hash_table_lookup(tapped->originals, key);
    if (!original) {
        original = g_new(Original, 1);
        *original = (Original){ g_hash_table_size(tapped->originals), UINT64_MAX };
        g_hash_table_insert(tapped->originals, key, original);
    }
    return original;
}

static const FpvTappedReals *tapped_of(void *context)
{
    return ((const FpvReals *)context)->observer;
}

static bool bind(void *context, FpvMachine *machine, FpvCode *code, GError **error)
{
    const FpvTappedReals *tapped = tapped_of(context);
    const FpvTap *tap = tapped->tap;
    if (!tapped->plain.bind(context, machine, code, error))
        return false;
    TappedStep *steps = code->tool[FPV_SLOT_EXPERIMENT] = g_new0(TappedStep, code->step_count);
    g_ptr_array_add(code->owned, steps);
    FPV_EACH_STEP(step, code) {
        if (!gives_float(step))
            continue;
        const int channel = tap->channel_of ? tap->channel_of(tap->context, step->instruction) : -1;
        steps[step->index] =
            (TappedStep){ step->run, tapped, original_of(tapped, step->instruction), channel };
        if (channel >= 0 || tap->keeps_first_roundings)
            step->run = run_tapped;
    }
    return true;
}

static void begin_block(void *context, FpvBlock *block)
{
    const FpvTappedReals *tapped = tapped_of(context);
    tapped->plain.begin_block(context, block);
    g_free(block->tool[FPV_SLOT_EXPERIMENT]);
    block->tool[FPV_SLOT_EXPERIMENT] =
        g_new0(FpvLanes, (size_t)g_hash_table_size(tapped->originals) * block->warp_count);
}

static void free_block(void *context, FpvBlock *block)
{
    g_clear_pointer(&block->tool[FPV_SLOT_EXPERIMENT], g_free);
    tapped_of(context)->plain.free_block(context, block);
}

FpvTappedReals *fpv_tapped_reals_new(FpvReals *reals, const FpvTap *tap)
{
    g_assert(reals->options.mode == FPV_MODE_UNBOUNDED);
    FpvTappedReals *tapped = g_new(FpvTappedReals, 1);
    *tapped = (FpvTappedReals){ tap, reals->tool, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    reals->observer = tapped;
    reals->tool.bind = bind;
    reals->tool.begin_block = begin_block;
    reals->tool.free_block = free_block;
    return tapped;
}

void fpv_tapped_reals_free(FpvTappedReals *tapped)
{
    g_hash_table_unref(tapped->originals);
    g_free(tapped);
}
