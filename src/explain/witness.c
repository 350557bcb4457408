#include "explain/witness.h"

#include "emu/tensor/tensor.h"

static bool beats(double score, const uint64_t when[3], const FpvWitness *best)
{
    if (!best->spelling || score != best->score)
        return !best->spelling || score > best->score;
    for (int i = 0; i < 3; i++)
        if (when[i] != best->when[i])
            return when[i] < best->when[i];
    return false;
}

bool fpv_witness_offer(FpvWitness *best, double score, const FpvWarp *warp, const FpvStep *step,
                       unsigned lane)
{
    score = isnan(score) ? 0 : score;
    if (best->spelling && score < best->score)
        return false;
    const FpvMachine *machine = warp->block->machine;
    const uint64_t when[] = { machine->launch_number, warp->block->number,
                              warp->index * FPV_WARP_SIZE + lane };
    if (!beats(score, when, best))
        return false;
    const FpvInstruction *instruction = step->instruction;
    *best = (FpvWitness){ .spelling = instruction->spelling ? instruction->spelling : "an operation",
                          .score = score,
                          .opcode = instruction->opcode,
                          .type = instruction->type,
                          .source_type = instruction->source_type };
    const FpvProduct *product = instruction->opcode == FPV_OP_MMA ? step->detail : NULL;
    if (product && product->adder.type == FPV_F32 && product->adder.precision < fpv_types[FPV_F32].precision)
        best->sum_precision = product->adder.precision;
    memcpy(best->when, when, sizeof when);
    memcpy(best->block, warp->block->coordinates, sizeof best->block);
    fpv_split_index(best->thread, when[2], machine->block);
    return true;
}

bool fpv_witness_is_better(const FpvWitness *a, const FpvWitness *b)
{
    return a->spelling && beats(a->score, a->when, b);
}

void fpv_witness_merge(FpvWitness *best, const FpvWitness *other)
{
    if (fpv_witness_is_better(other, best))
        *best = *other;
}

const char *fpv_witness_name(const FpvWitness *witness)
{
    if (witness->opcode == FPV_OP_FMA)
        return "a * b + c";
    return witness->opcode == FPV_OP_LIBRARY ? fpv_real_op_name(witness->op) : witness->spelling;
}

void fpv_witness_report(FpvFinding *finding, const FpvWitness *witness)
{
    static const char *const names[][2] = {
        { "a", "exact a" }, { "b", "exact b" }, { "c", "exact c" }, { "d", "exact d" }
    };
    if (!witness->spelling)
        return;
    FpvInstance *instance = &finding->instance;
    instance->has_thread = true;
    for (int axis = 0; axis < 3; axis++) {
        instance->block[axis] = witness->block[axis];
        instance->thread[axis] = witness->thread[axis];
    }
    instance->text = g_strdup(fpv_witness_name(witness));
    for (unsigned i = 0; i < witness->count; i++)
        fpv_finding_add_value(finding,
                              witness->opcode == FPV_OP_MMA ? "c"
                              : witness->opcode == FPV_OP_TEX && witness->op == FPV_REAL_OP_COUNT
                                  ? "ideal"
                                  : names[i][0],
                              witness->operands[i]);
    for (unsigned i = 0; witness->is_comparison && i < witness->count; i++)
        if (witness->exact_operands[i] != witness->operands[i])
            fpv_finding_add_value(finding, names[i][1], witness->exact_operands[i]);
    if (witness->is_comparison)
        return;
    fpv_finding_add_value(finding, witness->is_fusion ? "fused" : "computed", witness->computed);
    if (!isnan(witness->exact))
        fpv_finding_add_value(finding, witness->is_fusion ? "unfused" : "exact", witness->exact);
}
