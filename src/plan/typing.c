/* Where plain bits must be known for a float's.
 *
 * A float that its type holds exactly has no marks, so its upper half looks just like the second of two
 * bf16. Wherever bits may later be dropped, such a float is given marks all the same: by the load, if its
 * buffer holds floats, or before a store clears part of it there, or by the first integer instruction or
 * store after the float instruction that made it. A buffer of integers forgets what it was given, so any
 * later launch may cut that. Bits that also go into an address, as for a table or a radix sort, are wanted
 * for what they are. */
#include "tools/reals/handlers.h"

/* What bits are used for. */
enum {
    FEEDS_CUT = 1,
    FEEDS_ADDRESS = 2,
    FEEDS_FLOAT = 4, /* as they are */
    IS_NO_NUMBER = 8 /* a cut takes part of an address from them, or their lower half is a float of its own */
};

typedef struct {
    FpvAnalysis *analysis;
    const FpvMachine *machine;
    uint8_t *uses;         /* by web */
    unsigned staging;      /* a bit for each FpvSpace where floats are cut, or loaded for a cut */
    unsigned cleared;      /* and where a zero is stored that may be half a double */
    bool has_tf32_product; /* which drops the low bits of its factors itself */
    bool changed;
} Search;

static bool is_wide_float(FpvType type)
{
    return type == FPV_F32 || type == FPV_F64;
}

unsigned fpv_copied_sources(const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    return opcode == FPV_OP_SELP ? 2 : opcode == FPV_OP_MOV || opcode == FPV_OP_SHFL;
}

static FpvType source_type(const FpvAnalysis *analysis, const FpvStep *step, unsigned source)
{
    const uint32_t web = fpv_source_web(analysis->graph, step, source);
    return web == FPV_NOWHERE ? FPV_TYPE_COUNT : analysis->float_types[web];
}

/* A load's type says nothing of a buffer, since float4 is how any data is copied. */
static FpvType result_type(const FpvAnalysis *analysis, const FpvStep *step, unsigned destination)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvPlan *plan = fpv_plan(step);
    if (plan->part_count)
        return plan->parts[MIN(destination, plan->part_count - 1)].out.type;
    if (instruction->opcode == FPV_OP_MMA ||
        (instruction->opcode == FPV_OP_LD && instruction->space == FPV_SPACE_PARAM))
        return instruction->type;
    for (unsigned source = 0; source < fpv_copied_sources(step); source++) {
        if (is_wide_float(source_type(analysis, step, source)))
            return source_type(analysis, step, source);
    }
    return FPV_TYPE_COUNT;
}

static void spread_types(Search *search, const FpvStep *step)
{
    FpvAnalysis *analysis = search->analysis;
    for (unsigned index = 0; index < step->instruction->destination_count; index++) {
        const uint32_t web = fpv_operand_web(analysis->graph, step, index);
        const FpvType type = result_type(analysis, step, index);
        if (web == FPV_NOWHERE || !is_wide_float(type) || is_wide_float(analysis->float_types[web]) ||
            step->instruction->destinations[index].bits != 8 * fpv_types[type].size_bytes)
            continue;
        analysis->float_types[web] = type;
        search->changed = true;
    }
}

static bool is_access(const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    return opcode == FPV_OP_LD || opcode == FPV_OP_ST || opcode == FPV_OP_ATOM;
}

unsigned fpv_untyped_spaces(const FpvAnalysis *analysis, const FpvStep *step)
{
    const unsigned untyped = 1U << FPV_SPACE_SHARED | 1U << FPV_SPACE_LOCAL;
    if (step->instruction->space != FPV_SPACE_GENERIC)
        return 1U << step->instruction->space & untyped;
    const uint64_t base = fpv_access_base(analysis, step);
    return base != FPV_ANY_BASE && base >> FPV_REGION_SHIFT >= FPV_REGION_PARAMETERS ? 0 : untyped;
}

static bool may_cut(const Search *search, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    switch (instruction->opcode) {
    case FPV_OP_LD: return fpv_element_bytes(instruction) <= 2;
    case FPV_OP_ADD: return search->has_tf32_product && !fpv_plan(step)->part_count;
    case FPV_OP_DIV: return !fpv_plan(step)->part_count;
    case FPV_OP_REM:
    case FPV_OP_LOP3:
    case FPV_OP_AND:
    case FPV_OP_SHR:
    case FPV_OP_SHF:
    case FPV_OP_BFE:
    case FPV_OP_BFI:
    case FPV_OP_PRMT:
    case FPV_OP_UNPACK: return true;
    default: return false;
    }
}

/* As with two bf16 that were loaded together. */
static bool uses_lower_half_as_float(const Search *search, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvGraph *graph = search->analysis->graph;
    const bool takes_lower_half =
        instruction->opcode == FPV_OP_UNPACK ||
        (instruction->opcode == FPV_OP_SHL && instruction->sources[1].kind == FPV_OPERAND_IMMEDIATE &&
         instruction->sources[1].value == 16);
    if (!takes_lower_half || instruction->sources[0].bits != 32)
        return false;
    const FpvStep *producer = fpv_producer(graph, step, 0);
    const uint32_t web = fpv_operand_web(graph, step, 0);
    return producer && producer->instruction->opcode == FPV_OP_LD && fpv_only_writer(graph, web) &&
           search->uses[web] & FEEDS_FLOAT;
}

static bool stores_among_integers(const Search *search, const FpvStep *step)
{
    const FpvMachine *machine = search->machine;
    const FpvRegion *region = fpv_machine_region(machine, fpv_target_region(machine, search->analysis, step));
    return region && region->buffer >= 0 &&
           !fpv_types[fpv_job_buffer(machine->job, (unsigned)region->buffer)->initial->type].is_float;
}

/* Whether what a store leaves in memory may be cut there, or once it is loaded again. */
static bool stages_for_cut(const Search *search, const FpvStep *step)
{
    const size_t size = fpv_element_bytes(step->instruction);
    const unsigned spaces = search->staging | (size == sizeof(double) ? search->cleared : 0);
    return fpv_untyped_spaces(search->analysis, step) & spaces ||
           (size >= sizeof(float) && stores_among_integers(search, step));
}

/* What the data that a step reads is used for, as bits. A web of several writes may hold unrelated values, so
 * it passes on what may be so, and not what must. */
static unsigned uses_through(const Search *search, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const bool stores = instruction->opcode == FPV_OP_ST || instruction->opcode == FPV_OP_ATOM;
    if (!stores && (fpv_plan(step)->part_count || instruction->opcode == FPV_OP_MMA))
        return FEEDS_FLOAT;
    unsigned uses = (stores && stages_for_cut(search, step)) || may_cut(search, step) ? FEEDS_CUT : 0;
    for (unsigned index = 0; index < instruction->destination_count; index++) {
        const FpvGraph *graph = search->analysis->graph;
        const uint32_t web = fpv_operand_web(graph, step, index);
        if (web != FPV_NOWHERE && instruction->destinations[index].bits > 1)
            uses |= search->uses[web] & (fpv_only_writer(graph, web) ? ~0U : FEEDS_CUT);
    }
    const bool holds_index = uses & FEEDS_ADDRESS && may_cut(search, step);
    uses &= fpv_copied_sources(step) ? ~0U : ~(unsigned)FEEDS_FLOAT;
    return holds_index || uses_lower_half_as_float(search, step) ? uses | IS_NO_NUMBER : uses;
}

static bool needs_marks(unsigned uses)
{
    return uses & FEEDS_CUT && !(uses & IS_NO_NUMBER);
}

static bool clears_bytes(const FpvGraph *graph, const FpvStep *step)
{
    const FpvInstruction *store = step->instruction;
    if (store->opcode != FPV_OP_ST || store->source_count != 2 || step->access_bytes > sizeof(float) ||
        fpv_plan(step)->policy == FPV_POLICY_ROUNDED)
        return false;
    const FpvStep *move = fpv_producer(graph, step, 1);
    const FpvOperand *value =
        move && move->instruction->opcode == FPV_OP_MOV ? move->instruction->sources : &store->sources[1];
    return value->kind == FPV_OPERAND_IMMEDIATE && value->value == 0;
}

static void spread_uses(Search *search, const FpvStep *step)
{
    const unsigned through = uses_through(search, step), staging = search->staging;
    if (is_access(step) && step->instruction->destination_count && needs_marks(through))
        search->staging |= fpv_untyped_spaces(search->analysis, step);
    search->changed |= search->staging != staging;
    for (unsigned source = 0; source < step->instruction->source_count; source++) {
        const uint32_t web = fpv_source_web(search->analysis->graph, step, source);
        const unsigned uses = is_access(step) && source == 0 ? FEEDS_ADDRESS : through;
        if (web == FPV_NOWHERE || !(uses & ~search->uses[web]))
            continue;
        search->uses[web] |= (uint8_t)uses;
        search->changed = true;
    }
}

static bool marks_floats(const Search *search, const FpvStep *step)
{
    if (!needs_marks(uses_through(search, step)) || fpv_copied_sources(step))
        return false;
    if (step->instruction->opcode == FPV_OP_ATOM)
        return true;
    if (step->instruction->opcode == FPV_OP_LD)
        return step->instruction->space != FPV_SPACE_PARAM && step->instruction->space != FPV_SPACE_SHARED &&
               step->instruction->space != FPV_SPACE_LOCAL;
    for (unsigned source = 0; source < step->instruction->source_count; source++) {
        if (is_wide_float(source_type(search->analysis, step, source)))
            return true;
    }
    return false;
}

void fpv_plan_float_marks(FpvAnalysis *analysis, const FpvMachine *machine)
{
    const FpvCode *code = analysis->graph->code;
    const unsigned web_count = analysis->graph->webs->len;
    g_autofree uint8_t *uses = g_malloc0(web_count + 1);
    Search search = { analysis, machine, uses, .changed = true };
    analysis->float_types = g_malloc(web_count + 1);
    memset(analysis->float_types, FPV_TYPE_COUNT, web_count + 1);
    FPV_EACH_STEP(step, code) {
        search.has_tf32_product |=
            step->instruction->opcode == FPV_OP_MMA && step->instruction->source_type == FPV_TF32;
        fpv_plan(step)->clears_bytes = clears_bytes(analysis->graph, step);
        const unsigned cleared = fpv_plan(step)->clears_bytes ? fpv_untyped_spaces(analysis, step) : 0;
        if (step->access_bytes < sizeof(float))
            search.staging |= cleared;
        else
            search.cleared |= cleared;
    }
    while (search.changed) {
        search.changed = false;
        for (unsigned index = 0; index < code->step_count; index++) {
            spread_types(&search, &code->steps[index]);
            spread_uses(&search, &code->steps[code->step_count - 1 - index]);
        }
    }
    for (unsigned web = 0; web < web_count; web++)
        analysis->float_types[web] = uses[web] & IS_NO_NUMBER ? FPV_TYPE_COUNT : analysis->float_types[web];
    FPV_EACH_STEP(step, code)
        fpv_plan(step)->marks_floats = marks_floats(&search, step);
}

/* No rounding changes a zero, an infinity or a NaN. */
static const FpvReal *real_of_bits(FpvWorker *worker, FpvType type, uint64_t bits)
{
    const double number = fpv_float_to_double(type, bits);
    if (number == 0 || !isfinite(number))
        return NULL;
    FpvReal *value = fpv_pool_take(&worker->pool);
    *value = (FpvReal){ .ball.hi = number, .name = fpv_double_bits(number) };
    if (worker->tier->fine_words)
        value->fine[0] = 0;
    return value;
}

void fpv_mark_float(FpvBytes *bytes, FpvType type, FpvWorker *worker)
{
    const bool is_plain_float = is_wide_float(type) && !fpv_bytes_worst(bytes, 0, sizeof bytes->marks);
    const FpvReal *value = is_plain_float ? real_of_bits(worker, type, bytes->bits) : NULL;
    if (value)
        fpv_bytes_set_real(bytes, 0, type, value);
}

FpvBytes fpv_typed_source_bytes(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane)
{
    FpvBytes bytes = fpv_source_bytes(warp, step, source, lane);
    if (fpv_plan(step)->marks_floats)
        fpv_mark_float(&bytes, source_type(warp->block->code->extra, step, source), fpv_worker(warp));
    return bytes;
}

FpvType fpv_loaded_float_type(const FpvWarp *warp, const FpvStep *step, const FpvRegion *region)
{
    if (!region || region->space == FPV_SPACE_SHARED || region->space == FPV_SPACE_LOCAL)
        return FPV_TYPE_COUNT;
    const FpvType type =
        region->buffer < 0
            ? step->instruction->type
            : fpv_job_buffer(warp->block->machine->job, (unsigned)region->buffer)->initial->type;
    return is_wide_float(type) ? type : FPV_TYPE_COUNT;
}

FpvBytes fpv_typed_memory_read(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size,
                               FpvType type)
{
    FpvBytes bytes = fpv_memory_read(worker, region, offset, size);
    const unsigned float_bytes = (unsigned)fpv_types[type].size_bytes;
    for (size_t start = offset - offset % float_bytes;
         start < offset + size && start + float_bytes <= region->size_bytes; start += float_bytes) {
        const size_t first = MAX(start, offset), end = MIN(start + float_bytes, offset + size);
        const FpvBytes element = fpv_memory_read(worker, region, start, float_bytes);
        const FpvReal *value =
            fpv_bytes_worst(&element, 0, float_bytes)
                ? NULL
                : real_of_bits(worker, type, fpv_read_bytes(region->data + start, float_bytes));
        for (size_t at = first; value && at < end; at++) {
            bytes.marks[at - offset] = fpv_mark(type, (unsigned)(at - start));
            bytes.values[at - offset] = value;
        }
    }
    return bytes;
}
