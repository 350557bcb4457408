/* Every vector handler against the general one of its family, at every vector level. */
#include "emu/control.h"
#include "emu/ops/handlers.h"
#include "num/float.h"
#include "tests/support/test.h"

enum { SLOT_BYTES = 256, ROUNDS = 150 };

typedef struct {
    FpvInstruction instruction;
    FpvOperand destination, sources[3];
} Form;

static const struct {
    FpvOpcode opcode;
    unsigned source_count;
    bool on_floats, on_integers;
} operations[] = {
    { FPV_OP_ADD, 2, true, true },   { FPV_OP_SUB, 2, true, true },  { FPV_OP_MUL, 2, true, true },
    { FPV_OP_DIV, 2, true, true },   { FPV_OP_MIN, 2, true, true },  { FPV_OP_MAX, 2, true, true },
    { FPV_OP_NEG, 1, true, true },   { FPV_OP_ABS, 1, true, true },  { FPV_OP_CVT, 1, true, true },
    { FPV_OP_SETP, 2, true, true },  { FPV_OP_FMA, 3, true, false }, { FPV_OP_RCP, 1, true, false },
    { FPV_OP_SQRT, 1, true, false }, { FPV_OP_MAD, 3, false, true }, { FPV_OP_REM, 2, false, true },
    { FPV_OP_XOR, 2, false, true },  { FPV_OP_SHL, 2, false, true }, { FPV_OP_SHR, 2, false, true },
};

static const uint64_t modifier_sets[] = { 0,          FPV_MOD_FTZ, FPV_MOD_SAT, FPV_MOD_PACKED,
                                          FPV_MOD_HI, FPV_MOD_WIDE };

static void fill_form(Form *form, size_t row, FpvType type, FpvType source_type, uint64_t modifiers)
{
    const FpvOpcode opcode = operations[row].opcode;
    const bool is_pair = modifiers & FPV_MOD_PACKED, converts = opcode == FPV_OP_CVT;
    form->instruction =
        (FpvInstruction){ .opcode = opcode,
                          .type = type,
                          .source_type = source_type,
                          .modifiers = modifiers,
                          .destination_count = 1,
                          .source_count = operations[row].source_count + (converts && is_pair),
                          .destinations = &form->destination,
                          .sources = form->sources };
    const unsigned result_bits = fpv_type_bits(type) << (is_pair || modifiers & FPV_MOD_WIDE);
    form->destination =
        (FpvOperand){ FPV_OPERAND_REGISTER, opcode == FPV_OP_SETP ? 1 : result_bits, false, 0 };
    for (unsigned source = 0; source < 3; source++)
        form->sources[source] =
            (FpvOperand){ FPV_OPERAND_REGISTER, fpv_type_bits(source_type) << (is_pair && !converts), false,
                          0 };
    if (opcode == FPV_OP_SHL || opcode == FPV_OP_SHR)
        form->sources[1].bits = 32;
    if (opcode == FPV_OP_MAD)
        form->sources[2].bits = result_bits;
}

/* Floats near one, near the ends of the range or anywhere, and often with short significands, for ties. */
static uint64_t random_element(GRand *rng, FpvType type, unsigned style)
{
    const FpvTypeInfo *info = &fpv_types[type];
    const uint64_t bits = (uint64_t)g_rand_int(rng) << 32 | g_rand_int(rng);
    if (!info->is_float)
        return style % 2 ? bits : (uint64_t)((int64_t)bits >> g_rand_int_range(rng, 30, 64));
    if (style == 0)
        return bits;
    const int centres[] = { 0, 0, info->min_exponent, info->min_exponent / 2, info->max_exponent / 2, 0 };
    const int reach = style == 5 ? info->precision + 4 : 2,
              digits = g_rand_int_range(rng, 1, info->precision + 1);
    return fpv_float_round(type, bits & 1, bits >> (64 - digits),
                           centres[style] + g_rand_int_range(rng, -reach, reach + 1) - digits, false,
                           FPV_ROUND_NEAREST, NULL);
}

static void fill_registers(FpvWarp *warp, const Form *form, GRand *rng)
{
    const FpvType type = form->instruction.source_type;
    const unsigned style = (unsigned)g_rand_int_range(rng, 0, 6), element_bits = fpv_type_bits(type);
    memset(warp->registers, 0x55, SLOT_BYTES);
    for (unsigned source = 0; source < 3; source++) {
        const unsigned bits = form->sources[source].bits;
        FPV_ALL_LANES(lane) {
            uint64_t value = fpv_low_bits(random_element(rng, type, style), element_bits);
            value = fpv_low_bits(
                element_bits < bits ? value | random_element(rng, type, style) << element_bits : value, bits);
            if (bits == 64)
                fpv_long_words(warp, (source + 1) * SLOT_BYTES)[lane] = value;
            else
                fpv_words(warp, (source + 1) * SLOT_BYTES)[lane] = (uint32_t)value;
        }
    }
}

static FpvHandler general_handler(const FpvInstruction *instruction)
{
    if (instruction->opcode == FPV_OP_CVT || instruction->opcode == FPV_OP_SETP)
        return instruction->opcode == FPV_OP_CVT ? fpv_run_convert : fpv_run_compare;
    return fpv_types[instruction->type].is_float ? fpv_run_float : fpv_run_integer;
}

/* Returns whether the form has a vector handler. */
static bool compare_handlers(Form *form, GRand *rng)
{
    static const FpvSlot slots[] = { 0, SLOT_BYTES, 2 * SLOT_BYTES, 3 * SLOT_BYTES };
    FpvStep step = { .instruction = &form->instruction,
                     .a = slots[1],
                     .b = slots[2],
                     .c = slots[3],
                     .destinations = slots,
                     .sources = slots + 1 };
    fpv_choose_handler(NULL, &step);
    const FpvHandler general = general_handler(&form->instruction);
    if (step.run == general)
        return false;
    _Alignas(64) uint8_t registers[4 * SLOT_BYTES], expected[sizeof registers];
    uint8_t told = UINT8_MAX; /* so that doubts go nowhere */
    FpvBlock block = { .control = &(struct FpvBlockControl){ .doubted = &told } };
    FpvWarp warp = { .registers = registers, .block = &block },
            twin = { .registers = expected, .block = &block };
    for (unsigned round = 0; round < ROUNDS; round++) {
        form->instruction.variant =
            (int)round % (fpv_types[form->instruction.type].is_float ? FPV_CMP_NAN + 1 : FPV_CMP_GE + 1);
        fill_registers(&warp, form, rng);
        memcpy(expected, registers, sizeof registers);
        const FpvLanes active = round % 3 ? FPV_EVERY_LANE : g_rand_int(rng) >> round % 32 | 1;
        general(&twin, &step, active);
        step.run(&warp, &step, active);
        if (memcmp(registers, expected, sizeof registers) != 0)
            ck_abort_msg("opcode %d, %s from %s, modifiers %#x, round %u", form->instruction.opcode,
                         fpv_types[form->instruction.type].name,
                         fpv_types[form->instruction.source_type].name, (unsigned)form->instruction.modifiers,
                         round);
    }
    return true;
}

static unsigned compare_variants(size_t row, FpvType type, FpvType source_type, GRand *rng)
{
    unsigned compared = 0;
    for (size_t set = 0; set < G_N_ELEMENTS(modifier_sets); set++) {
        Form form;
        fill_form(&form, row, type, source_type, modifier_sets[set]);
        const bool only_multiplies = modifier_sets[set] & (FPV_MOD_HI | FPV_MOD_WIDE);
        if (form.destination.bits > 64 || form.sources[0].bits > 64 ||
            (only_multiplies && form.instruction.opcode != FPV_OP_MUL &&
             form.instruction.opcode != FPV_OP_MAD) ||
            (modifier_sets[set] & FPV_MOD_PACKED && fpv_type_bits(type) != 16))
            continue;
        compared += compare_handlers(&form, rng);
        if (form.instruction.opcode != FPV_OP_FMA)
            continue;
        form.instruction.rounding = FPV_ROUND_DOWN;
        compared += compare_handlers(&form, rng);
        form.instruction.rounding = FPV_ROUND_NEAREST;
        form.sources[2].negated = true;
        compared += compare_handlers(&form, rng);
    }
    return compared;
}

START_TEST(vector_handlers_give_the_general_ones_bits)
{
    fpv_simd_limit(_i);
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i);
    const FpvTypeList types = fpv_type_list(FPV_LIST_INTEGERS);
    unsigned compared = 0;
    for (size_t row = 0; row < G_N_ELEMENTS(operations); row++) {
        for (unsigned i = 0; i < types.count; i++) {
            const FpvType type = types.at[i];
            if (!(fpv_types[type].is_float ? operations[row].on_floats : operations[row].on_integers))
                continue;
            for (unsigned k = 0; k < types.count; k++) {
                const FpvType source_type = types.at[k];
                if (source_type == type || operations[row].opcode == FPV_OP_CVT)
                    compared += compare_variants(row, type, source_type, rng);
            }
        }
    }
    ck_assert_uint_gt(compared, 120);
}
END_TEST

FPV_TESTS(vector)
{
    tcase_add_loop_test(tests, vector_handlers_give_the_general_ones_bits, FPV_SIMD_BASELINE,
                        FPV_SIMD_AVX512 + 1);
}
