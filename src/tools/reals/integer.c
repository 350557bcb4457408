/* Integer instructions that may meet a real or undecided value. */
#include "emu/ops/relation.h"
#include "tools/reals/handlers.h"

enum { MAX_OPERANDS = 8 };

/* x < 0 and x > -1 and their opposites read the sign alone, even of a double's upper word. */
static bool tests_sign(const FpvInstruction *instruction, const FpvBytes in[2], unsigned size)
{
    const FpvCompare compare = instruction->variant;
    const uint64_t bound = compare == FPV_CMP_LT || compare == FPV_CMP_GE ? 0 : UINT64_MAX >> (64 - 8 * size);
    return fpv_types[instruction->type].is_signed && compare != FPV_CMP_EQ && compare != FPV_CMP_NE &&
           (fpv_mark_has_sign(in[0].marks[size - 1]) || fpv_mark_is_blend(in[0].marks[size - 1])) &&
           !fpv_bytes_worst(&in[1], 0, size) && in[1].bits == bound;
}

static void follow_comparison(FpvBytes *out, const FpvBytes in[2], FpvWorker *worker, const FpvStep *step,
                              unsigned destination)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    const unsigned size = fpv_operand_bytes(&instruction->sources[0]);
    if (tests_sign(instruction, in, size)) {
        out->marks[0] = fpv_top_bit_mark(&in[0], size - 1, worker, step);
        return;
    }
    unsigned relation = 0;
    if (plan->retries) {
        const FpvBytes *found = &in[plan->returned];
        relation = fpv_bytes_match(found, &in[1 - plan->returned], worker, size) ? FPV_EQUAL : FPV_LESS;
        out->marks[0] = FPV_MARK_PLAIN;
    } else {
        out->marks[0] = fpv_order_bits(&relation, in, worker, step, instruction->type);
    }
    out->bits = ((fpv_compare_relations(instruction->variant) & relation) != 0) != (destination == 1);
}

/* Whether it adds to a word that still has all of its float's bytes. */
static bool only_adds(const FpvBytes in[], const FpvInstruction *instruction)
{
    if (instruction->opcode != FPV_OP_ADD && instruction->opcode != FPV_OP_SUB)
        return false;
    const unsigned size = fpv_operand_bytes(&instruction->sources[0]);
    for (unsigned source = 0; source < 2; source++) {
        if (fpv_bytes_worst(&in[source], 0, size) && memchr(in[source].marks, FPV_MARK_PLAIN, size))
            return false;
    }
    return true;
}

/* Whether a web holds one of two constants, each too small to move a float's exponent. */
static bool is_small_choice(const FpvWeb *web)
{
    enum { FRACTION_BITS = 23 };
    const FpvPlan *writer = fpv_only_writer(web);
    const FpvInstruction *made = writer && !writer->part_count ? writer->instruction : NULL;
    if (made && (made->opcode == FPV_OP_MOV || made->opcode == FPV_OP_CVT))
        return is_small_choice(writer->sources[0]);
    return made && made->opcode == FPV_OP_SELP && fpv_is_immediate(made->sources[0]) &&
           fpv_is_immediate(made->sources[1]) &&
           !((made->sources[0].value | made->sources[1].value) >> FRACTION_BITS);
}

/* A converter may add a step or not, going by the bits that it drops. As where it branches on them, bits that
 * are no exact value's in any case lose nothing by that. */
static FpvMark derive_with_choice(const FpvReal **value, const FpvBytes in[], const FpvStep *step)
{
    for (unsigned chosen = 0;
         step->instruction->opcode == FPV_OP_ADD && step->instruction->source_count == 2 && chosen < 2;
         chosen++) {
        if (in[chosen].marks[0] != FPV_MARK_HOPELESS || !is_small_choice(fpv_plan(step)->sources[chosen]))
            continue;
        const FpvMark mark = fpv_derive(value, &in[1 - chosen], 1, 0, sizeof in->marks);
        if (mark && fpv_value_as_integer(*value, mark) == FPV_MARK_HOPELESS)
            return mark;
    }
    return fpv_derive(value, in, step->instruction->source_count, 0, sizeof in->marks);
}

/* Any other operation, each of whose bytes may depend on all of its operands'. */
static void mix(FpvBytes *out, const FpvBytes in[], const FpvWorker *worker, const FpvStep *step,
                unsigned destination)
{
    const FpvInstruction *instruction = step->instruction;
    const unsigned width = instruction->destinations[destination].bits;
    const FpvReal *value = NULL;
    FpvMark mark = width > 1 ? derive_with_choice(&value, in, step) : FPV_MARK_PLAIN;
    if (mark) {
        *out = fpv_bytes_derived(out->bits, mark | (only_adds(in, instruction) ? 0 : FPV_MARK_CUT), value,
                                 width / 8);
        return;
    }
    for (unsigned source = 0; source < instruction->source_count; source++)
        mark = MAX(mark, fpv_use_as_integer(worker, step, &in[source], 0,
                                            fpv_operand_bytes(&instruction->sources[source])));
    *out = fpv_bytes_marked(out->bits, mark, sizeof out->marks);
}

/* `out` comes with the machine's bits. */
static void follow(FpvBytes *out, const FpvBytes in[], FpvWorker *worker, const FpvStep *step,
                   unsigned destination)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvOpcode opcode = instruction->opcode;
    const bool is_simple = !(instruction->modifiers & (FPV_MOD_PACKED | FPV_MOD_RELU)) &&
                           instruction->combine == FPV_COMBINE_NONE;
    if (is_simple && opcode == FPV_OP_SETP) {
        follow_comparison(out, in, worker, step, destination);
    } else if (is_simple && (opcode == FPV_OP_MIN || opcode == FPV_OP_MAX)) {
        *out = fpv_extreme_of_bits(in, worker, step, instruction->type, opcode == FPV_OP_MAX);
    } else if (!fpv_follow_bytes(out, in, worker, step, destination)) {
        mix(out, in, worker, step, destination);
    }
}

static void run_lane(FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    const FpvInstruction *instruction = step->instruction;
    FpvBytes in[MAX_OPERANDS];
    g_assert(instruction->source_count <= MAX_OPERANDS);
    for (unsigned source = 0; source < instruction->source_count; source++)
        in[source] = fpv_typed_source_bytes(warp, step, source, lane);
    fpv_run_bits(warp, step, fpv_lane_bit(lane));
    for (unsigned destination = 0; destination < instruction->destination_count; destination++) {
        if (instruction->destinations[destination].kind != FPV_OPERAND_REGISTER)
            continue;
        FpvBytes out = { .bits = fpv_destination_bits(warp, step, destination, lane) };
        follow(&out, in, fpv_worker(warp), step, destination);
        const unsigned size = fpv_operand_bytes(&instruction->destinations[destination]);
        memset(out.marks + size, FPV_MARK_PLAIN, sizeof out.marks - size);
        fpv_follow_rounding(&out, in, warp, step, destination, lane);
        fpv_set_destination(warp, step, destination, lane, out.bits);
        fpv_set_destination_bytes(warp, step, destination, lane, &out);
    }
}

/* Where one operand of `and` or `or` settles a predicate whatever the other is. */
static FpvLanes settled_by_one(const FpvWarp *warp, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    if ((instruction->opcode != FPV_OP_AND && instruction->opcode != FPV_OP_OR) ||
        instruction->sources[0].bits != 1)
        return 0;
    FpvLanes settled = 0;
    for (unsigned source = 0; source < 2; source++) {
        const FpvLanes value = fpv_source_predicate(warp, step, source);
        settled |= (instruction->opcode == FPV_OP_OR ? value : ~value) &
                   ~fpv_not_plain(fpv_source_shadow(warp, step, source));
    }
    return settled;
}

/* Whether the instruction can make something decided from an undecided operand and a decided one. */
static bool keeps_bytes_apart(const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    return opcode == FPV_OP_PACK || opcode == FPV_OP_PRMT || fpv_plan(step)->retries;
}

void fpv_exact_integer(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvLanes bytewise = fpv_plan(step)->marks_floats ? FPV_EVERY_LANE : 0;
    FpvTaint taint = { 0 };
    for (unsigned source = 0; source < step->instruction->source_count; source++) {
        const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
        bytewise |= shadow->whole | shadow->mixed;
        taint = fpv_taint_union(taint, shadow->taint);
    }
    if (G_UNLIKELY(taint.undecided & active)) {
        bytewise |= keeps_bytes_apart(step) ? taint.undecided : 0;
        taint = fpv_taint_within(taint, ~settled_by_one(warp, step));
    }
    FPV_EACH_LANE(lane, active & bytewise)
        run_lane(warp, step, lane);
    if (active & ~bytewise) {
        fpv_run_bits(warp, step, active & ~bytewise);
        fpv_set_destination_taints(warp, step, active & ~bytewise, taint);
    }
}
