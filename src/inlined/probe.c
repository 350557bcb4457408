#include "inlined/probe.h"

#include "emu/approx/approx.h"
#include "emu/ops/handlers.h"

enum { MAX_OPERANDS = 5, MAX_DEPTH = 500, MAX_REGION_STEPS = 4000, MAX_LOCAL_BYTES = 256 };

typedef struct {
    uint64_t bits;
    unsigned stamp; /* the start at which it was computed */
    bool is_known;
    FpvRelation relation;
} ProbedValue;

struct FpvProbe {
    const FpvFlowGraph *flow;
    FpvClaimOrigins origins;
    ProbedValue *cells;      /* by register */
    unsigned *region_stamps; /* by node: the start at which the paths to it were last run */
    unsigned stamp, depth;
};

/* What one run of a region has stored, which is all that it may read of local memory. */
typedef struct {
    uint64_t addresses[MAX_LOCAL_BYTES];
    uint8_t bytes[MAX_LOCAL_BYTES];
    unsigned count;
    bool is_lost;
} Locals;

int fpv_fused_origin(const FpvFlowGraph *flow, const FpvClaimOrigins *origins,
                     const FpvInstruction *instruction)
{
    for (unsigned i = 0; instruction->opcode == FPV_OP_FMA && i < origins->count; i++) {
        const FpvInstruction *product = flow->values[origins->at[i].value].instruction;
        for (unsigned first = 0; product->opcode == FPV_OP_MUL && first < 2; first++)
            if (product->type == instruction->type &&
                fpv_same_operand(fpv_flow_leader(flow, product->sources[first]),
                                 fpv_flow_leader(flow, instruction->sources[0])) &&
                fpv_same_operand(fpv_flow_leader(flow, product->sources[!first]),
                                 fpv_flow_leader(flow, instruction->sources[1])))
                return (int)i;
    }
    return -1;
}

static bool read_operand(FpvProbe *probe, uint64_t *bits, FpvOperand operand)
{
    *bits = operand.value;
    const bool is_known =
        fpv_is_register(operand) ? fpv_probe_value(probe, bits, operand.value) : fpv_is_immediate(operand);
    *bits ^= operand.bits == 1 && operand.negated;
    return is_known;
}

/* The library's tables are the only variables known never to change. */
static bool read_table(const FpvProgram *program, uint8_t *byte, uint64_t address)
{
    FPV_EACH_IN(const FpvVariable, table, program->variables) {
        if (table->initial && address - table->address < table->size_bytes) {
            *byte = ((const uint8_t *)g_bytes_get_data(table->initial, NULL))[address - table->address];
            return strstr(table->name, "__cudart_");
        }
    }
    return false;
}

static unsigned find_local(const Locals *locals, uint64_t address)
{
    unsigned index = 0;
    while (index < locals->count && locals->addresses[index] != address)
        index++;
    return index;
}

static bool load(const FpvProbe *probe, uint64_t out[], const FpvInstruction *access, uint64_t address,
                 const Locals *locals)
{
    const unsigned size = fpv_element_bytes(access);
    address += access->offset + fpv_window(access->space);
    for (unsigned i = 0; i < access->destination_count * size; i++) {
        uint8_t byte = 0;
        const unsigned index = locals ? find_local(locals, address + i) : 0;
        if (locals && !locals->is_lost && index < locals->count)
            byte = locals->bytes[index];
        else if (!read_table(probe->flow->graph->program, &byte, address + i))
            return false;
        out[i / size] |= (uint64_t)byte << 8 * (i % size);
    }
    for (unsigned i = 0; i < access->destination_count; i++)
        out[i] = fpv_extend_type(out[i], access->type);
    return true;
}

static bool store(Locals *locals, const FpvInstruction *access, const uint64_t in[])
{
    const unsigned size = fpv_element_bytes(access);
    const uint64_t address = in[0] + access->offset + fpv_window(access->space);
    for (unsigned i = 0; i < fpv_element_count(access) * size; i++) {
        const unsigned index = find_local(locals, address + i);
        if (index == MAX_LOCAL_BYTES)
            return false;
        locals->count = MAX(locals->count, index + 1);
        locals->addresses[index] = address + i;
        locals->bytes[index] = (uint8_t)(in[1 + i / size] >> 8 * (i % size));
    }
    return true;
}

static bool compute_float(uint64_t *out, const FpvInstruction *instruction, const uint64_t in[])
{
    const char *doubt = NULL;
    if (!fpv_is_approximate(instruction)) {
        *out = fpv_float_element(instruction, in, &doubt);
        return true;
    }
    /* Any GPU's approximations keep the library within its bounds, so those known best will do. */
    const FpvApproxFunction approximate = fpv_approx_model(instruction, 90).apply;
    *out = approximate ? approximate(in[0], in[1]) : 0;
    return approximate;
}

static bool compute(uint64_t out[], FpvRelation *relation, const FpvInstruction *instruction,
                    const uint64_t in[])
{
    if (!fpv_op_has(instruction->opcode, FPV_PURE) || instruction->modifiers & FPV_MOD_PACKED)
        return false;
    const bool is_logic = instruction->destinations[0].bits == 1;
    switch (instruction->opcode) {
    case FPV_OP_LIBRARY:
    case FPV_OP_ISSPACEP:
    case FPV_OP_SET:
    case FPV_OP_SLCT: return false;
    case FPV_OP_MOV: out[0] = in[0]; return true;
    case FPV_OP_SELP: out[0] = in[2] ? in[0] : in[1]; return true;
    case FPV_OP_CVT: out[0] = fpv_convert_element(instruction, in[0]); return true;
    case FPV_OP_TESTP:
        out[0] = fpv_passes_test(instruction->variant, fpv_float_classify(instruction->type, in[0]));
        return true;
    case FPV_OP_SETP:
        *relation = fpv_relation(instruction, in[0], in[1]);
        for (unsigned i = 0; i < 2; i++)
            out[i] = fpv_combine_truths(instruction->combine,
                                        ((*relation & fpv_compare_relations(instruction->variant)) != 0) != i,
                                        in[2] != 0);
        return true;
    case FPV_OP_PACK:
        for (unsigned i = 0; i < instruction->source_count; i++)
            out[0] |= in[i] << i * instruction->destinations[0].bits / instruction->source_count;
        return true;
    case FPV_OP_UNPACK:
        for (unsigned i = 0; i < instruction->destination_count; i++)
            out[i] = in[0] >> i * instruction->sources[0].bits / instruction->destination_count;
        return true;
    default:
        if (fpv_types[instruction->type].is_float)
            return compute_float(out, instruction, in);
        if (!is_logic)
            fpv_integer_element(out, instruction, in);
        else if (instruction->opcode == FPV_OP_NOT)
            out[0] = !in[0];
        else
            out[0] = instruction->opcode == FPV_OP_AND  ? in[0] & in[1]
                     : instruction->opcode == FPV_OP_OR ? in[0] | in[1]
                                                        : in[0] ^ in[1];
        return true;
    }
}

static bool read_sources(FpvProbe *probe, uint64_t in[], const FpvInstruction *instruction)
{
    const int fused = fpv_fused_origin(probe->flow, &probe->origins, instruction);
    if (fused >= 0) {
        in[0] = probe->cells[probe->origins.at[fused].value].bits;
        in[1] = fpv_float_from_double(instruction->type, 1, FPV_ROUND_NEAREST);
    }
    for (unsigned i = fused >= 0 ? 2 : 0; i < instruction->source_count; i++)
        if (i == MAX_OPERANDS || !read_operand(probe, &in[i], instruction->sources[i]))
            return false;
    return instruction->destination_count <= MAX_OPERANDS;
}

static void execute(FpvProbe *probe, const FpvInstruction *instruction, Locals *locals)
{
    uint64_t in[MAX_OPERANDS] = { 0 }, out[MAX_OPERANDS] = { 0 };
    FpvRelation relation = 0;
    if (instruction->opcode == FPV_OP_ST) {
        if (locals && fpv_may_store_locally(instruction))
            locals->is_lost |= !read_sources(probe, in, instruction) || !store(locals, instruction, in);
        return;
    }
    const bool is_known = read_sources(probe, in, instruction) &&
                          (instruction->opcode == FPV_OP_LD ? load(probe, out, instruction, in[0], locals)
                                                            : compute(out, &relation, instruction, in));
    for (unsigned i = 0; i < instruction->destination_count; i++) {
        const FpvOperand to = instruction->destinations[i];
        if (fpv_is_register(to) && fpv_origin_index(probe->flow, &probe->origins, to.value) < 0)
            probe->cells[to.value] = (ProbedValue){ is_known ? fpv_low_bits(out[i], to.bits) : 0,
                                                    probe->stamp, is_known, relation };
    }
}

/* Runs the path that is taken from a join's dominator, which leaves the join's variables set. */
static void run_region(FpvProbe *probe, const FpvNode *join)
{
    const GPtrArray *region = fpv_flow_region(probe->flow, join);
    if (!region || probe->region_stamps[join->index] == probe->stamp)
        return;
    probe->region_stamps[join->index] = probe->stamp;
    Locals locals;
    locals.count = 0;
    locals.is_lost = false;
    const FpvNode *node = join->dominator;
    for (unsigned steps = 0; steps < MAX_REGION_STEPS; steps += node->code->len + 1) {
        uint64_t holds = 1;
        if (node->condition.kind != FPV_OPERAND_NONE && !read_operand(probe, &holds, node->condition))
            return;
        node = node->next[!holds];
        if (!g_ptr_array_find((GPtrArray *)region, node, NULL))
            return;
        FPV_EACH(FpvInstruction, instruction, node->code)
            execute(probe, instruction, &locals);
    }
}

bool fpv_probe_value(FpvProbe *probe, uint64_t *bits, unsigned value)
{
    const int origin = fpv_origin_index(probe->flow, &probe->origins, value);
    value = origin < 0 ? value : probe->origins.at[origin].value;
    const FpvDefinition *definition = &probe->flow->values[value];
    const ProbedValue *cell = &probe->cells[value];
    if (cell->stamp != probe->stamp && definition->instruction && probe->depth < MAX_DEPTH) {
        probe->depth++;
        if (fpv_flow_is_join(probe->flow, definition->instruction))
            run_region(probe, definition->node);
        execute(probe, definition->instruction, NULL);
        probe->depth--;
    }
    *bits = cell->bits;
    return cell->stamp == probe->stamp && cell->is_known;
}

bool fpv_probe_product(FpvProbe *probe, uint64_t *bits, unsigned value)
{
    const FpvInstruction *fma = probe->flow->values[value].instruction;
    uint64_t a = 0, b = 0;
    if (!read_operand(probe, &a, fma->sources[0]) || !read_operand(probe, &b, fma->sources[1]))
        return false;
    *bits = fpv_float_mul(fma->type, a, b, FPV_ROUND_NEAREST, NULL);
    return true;
}

FpvRelation fpv_probe_relation(const FpvProbe *probe, unsigned value)
{
    return probe->cells[value].stamp == probe->stamp ? probe->cells[value].relation : 0;
}

void fpv_probe_start(FpvProbe *probe, const FpvClaimOrigins *origins, const uint64_t bits[])
{
    probe->stamp++;
    probe->origins = *origins;
    for (unsigned i = 0; i < origins->count; i++)
        probe->cells[origins->at[i].value] = (ProbedValue){ bits[i], probe->stamp, true, 0 };
}

FpvProbe *fpv_probe_new(const FpvFlowGraph *flow)
{
    FpvProbe *probe = g_new(FpvProbe, 1);
    *probe = (FpvProbe){ flow, .cells = g_new0(ProbedValue, flow->value_count),
                         .region_stamps = g_new0(unsigned, flow->node_count), .stamp = 1 };
    return probe;
}

void fpv_probe_free(FpvProbe *probe)
{
    g_free(probe->cells);
    g_free(probe->region_stamps);
    g_free(probe);
}
