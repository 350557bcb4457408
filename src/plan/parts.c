/* The column of real meanings in ops.def: what each instruction is to the exact run. */
#include "plan/passes.h"

void fpv_plan_add_parts(FpvPlan *plan, FpvPart part)
{
    const unsigned halves = plan->instruction->modifiers & FPV_MOD_PACKED ? 2 : 1;
    for (unsigned half = 0; half < halves; half++) {
        for (unsigned index = 0; index < part.count; index++) {
            part.in[index].operand = (uint8_t)index;
            part.in[index].offset_bytes = (uint8_t)(half * fpv_types[part.in[index].type].size_bytes);
        }
        part.out.offset_bytes = (uint8_t)(half * fpv_types[part.out.type].size_bytes);
        plan->parts[plan->part_count++] = part;
    }
}

static void add_uniform_parts(FpvPlan *plan, FpvMethod method, FpvRealOp op, unsigned count, FpvType in)
{
    FpvPart part = {
        .method = method, .op = op, .count = count, .out.type = fpv_real_type(plan->instruction->type)
    };
    for (unsigned index = 0; index < count; index++)
        part.in[index].type = fpv_real_type(in);
    fpv_plan_add_parts(plan, part);
}

static bool plan_conversion(FpvPlan *plan, const FpvInstruction *instruction)
{
    static const FpvRealOp to_whole[] = {
        [FPV_ROUND_NEAREST] = FPV_REAL_RINT,       [FPV_ROUND_ZERO] = FPV_REAL_TRUNC,
        [FPV_ROUND_DOWN] = FPV_REAL_FLOOR,         [FPV_ROUND_UP] = FPV_REAL_CEIL,
        [FPV_ROUND_NEAREST_AWAY] = FPV_REAL_ROUND,
    };
    const FpvTypeInfo *to = &fpv_types[instruction->type], *from = &fpv_types[instruction->source_type];
    const bool is_whole = !to->is_float || instruction->modifiers & FPV_MOD_INTEGRAL;
    const bool widens =
        from->is_float && to->precision >= from->precision && to->max_exponent >= from->max_exponent;
    add_uniform_parts(plan, is_whole ? FPV_METHOD_APPLY : FPV_METHOD_COPY, to_whole[instruction->rounding], 1,
                      instruction->source_type);
    for (unsigned half = 0; plan->part_count == 2 && half < 2; half++)
        plan->parts[half].in[0] = (FpvSlice){ (uint8_t)(1 - half), 0, instruction->source_type };
    plan->exact_on_bits = is_whole || widens;
    return true;
}

static bool plan_comparison(FpvPlan *plan, const FpvInstruction *instruction)
{
    plan->exact_on_bits = fpv_types[instruction->source_type].is_float;
    if (plan->exact_on_bits)
        add_uniform_parts(plan, FPV_METHOD_COPY, 0, 2, instruction->source_type);
    return true;
}

/* Whether a number is normal is a fact about its bits. */
static bool plan_test(FpvPlan *plan, const FpvInstruction *instruction)
{
    if (instruction->variant != FPV_TEST_NORMAL && instruction->variant != FPV_TEST_SUBNORMAL) {
        add_uniform_parts(plan, FPV_METHOD_APPLY, FPV_REAL_ABS, 1, instruction->type);
        plan->exact_on_bits = true;
    }
    return true;
}

static bool plan_atomic(FpvPlan *plan, const FpvInstruction *instruction)
{
    const FpvAtomic kind = instruction->variant;
    if (kind != FPV_ATOMIC_ADD && kind != FPV_ATOMIC_MIN && kind != FPV_ATOMIC_MAX)
        return kind == FPV_ATOMIC_EXCH || kind == FPV_ATOMIC_CAS;
    const FpvRealOp op = kind == FPV_ATOMIC_ADD   ? FPV_REAL_ADD
                         : kind == FPV_ATOMIC_MIN ? FPV_REAL_MIN
                                                  : FPV_REAL_MAX;
    add_uniform_parts(plan, FPV_METHOD_APPLY, op, 2, instruction->type);
    return true;
}

static bool plan_function(FpvPlan *plan, const FpvInstruction *instruction);

static bool plan_no_parts(G_GNUC_UNUSED FpvPlan *plan, G_GNUC_UNUSED const FpvInstruction *instruction)
{
    return true;
}

/* clang-format off */
#define NO_MEANING { .plan = NULL }                                                /* refused on floats */
#define ROUNDS(op) { plan_function, FPV_METHOD_APPLY, FPV_REAL_##op, false }       /* a true function */
#define EXACTLY(op) { plan_function, FPV_METHOD_APPLY, FPV_REAL_##op, true }       /* one that never rounds */
#define BY_SIGN(how) { plan_function, FPV_METHOD_##how, .exact_on_bits = true }
#define PLANNED(function) { .plan = (function) }
#define MOVES_BITS PLANNED(plan_no_parts)     /* and real values go where their bits do */
#define MATRIX_PRODUCT PLANNED(plan_no_parts) /* which the exact run takes whole */
/* clang-format on */

static const struct {
    bool (*plan)(FpvPlan *plan, const FpvInstruction *instruction); /* false if this form has no meaning */
    FpvMethod method;
    FpvRealOp op;
    bool exact_on_bits;
} meanings[FPV_OP_COUNT] = {
#define OP(opcode, name, properties, meaning, ...) [FPV_OP_##opcode] = meaning,
#include "ir/ops.def"
};

static bool plan_function(FpvPlan *plan, const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    add_uniform_parts(plan, meanings[opcode].method, meanings[opcode].op, instruction->source_count,
                      instruction->type);
    plan->exact_on_bits = meanings[opcode].exact_on_bits;
    return true;
}

bool fpv_plan_parts(FpvPlan *plan, const FpvInstruction *instruction, GError **error)
{
    const FpvOpcode opcode = instruction->opcode;
    if (!fpv_has_float_type(instruction) && opcode != FPV_OP_LIBRARY)
        return true;
    if (!meanings[opcode].plan || !meanings[opcode].plan(plan, instruction)) {
        const FpvPlace place = instruction->place;
        const char *name = instruction->spelling;
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "%s:%d: the exact value of %s is not supported",
                        place.file ? place.file : "PTX", place.file ? place.line : instruction->ptx_line,
                        g_str_has_prefix(name, "__nv_") ? name + strlen("__nv_") : name);
    }
    plan->exact_on_bits &= !(instruction->modifiers & FPV_MOD_FTZ);
    return true;
}
