#include "explain/trace.h"

#include "explain/vote.h"

/* The library's own functions are documented to about this, so no more is blamed on an approximation. */
static const double ordinary_function_ulps = 4;
static const double fixed_point_most = 0x1p63;

typedef struct {
    FpvTrace *trace;
    GArray *elements;
    double approximation_ulps;
    void (*vote)(FpvBlames *blames, const FpvTracedOperation *operation);
} Tracer;

typedef struct {
    const Tracer *tracer;
    FpvLineTrace **lines; /* by site; NULL until it runs */
    FpvPlace last_place;
    unsigned last_site;
    FpvTier *tier;
    FpvRow *operands[FPV_REAL_MAX_OPERANDS], *ideal;
} TraceWorker;

static void *new_worker(void *context)
{
    const Tracer *tracer = context;
    TraceWorker *worker = g_new(TraceWorker, 1);
    *worker = (TraceWorker){ .tracer = tracer,
                             .lines = g_new0(FpvLineTrace *, tracer->trace->places->len),
                             .tier = fpv_tier_new(0) };
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++)
        worker->operands[i] = fpv_row_new(worker->tier);
    worker->ideal = fpv_row_new(worker->tier);
    return worker;
}

static void merge_line(FpvLineTrace *line, const FpvLineTrace *other)
{
    line->operations += other->operations;
    line->total_own += other->total_own;
    line->max_own_ulps = MAX(line->max_own_ulps, other->max_own_ulps);
    line->cancelled_bits = MAX(line->cancelled_bits, other->cancelled_bits);
    for (int origin = 0; origin < FPV_ORIGIN_COUNT; origin++)
        fpv_witness_merge(&line->witnesses[origin], &other->witnesses[origin]);
}

static void free_worker(void *context, void *finished)
{
    const FpvTrace *trace = ((const Tracer *)context)->trace;
    TraceWorker *worker = finished;
    for (unsigned site = 0; site < trace->places->len; site++) {
        if (worker->lines[site])
            merge_line(&trace->lines[site], worker->lines[site]);
        g_free(worker->lines[site]);
    }
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++)
        fpv_row_free(worker->operands[i]);
    fpv_row_free(worker->ideal);
    fpv_tier_free(worker->tier);
    g_free(worker->lines);
    g_free(worker);
}

/* Site 0 stands for any place that is not listed. */
static unsigned find_site(TraceWorker *worker, const FpvObservation *seen)
{
    const FpvPlace place = fpv_warp_place(seen->warp, seen->step, (unsigned)__builtin_ctz(seen->lanes));
    if (!fpv_same_place(place, worker->last_place)) {
        const int site = fpv_places_find(worker->tracer->trace->places, place);
        worker->last_place = place;
        worker->last_site = (unsigned)MAX(site, 0);
    }
    FpvLineTrace **line = &worker->lines[worker->last_site];
    if (!*line) {
        *line = g_new0(FpvLineTrace, 1);
        (*line)->witnesses[FPV_ORIGIN_NONE].score = INFINITY; /* so that no lane is offered for it */
    }
    return worker->last_site;
}

/* An integer instruction is observed only where it rounds a float. */
static bool rounds_on_bits(const FpvObservation *seen)
{
    return !fpv_is_float_work(seen->step->instruction);
}

static FpvOwnError own_error_of(const FpvObservation *seen)
{
    const FpvInstruction *instruction = seen->step->instruction;
    if (rounds_on_bits(seen) || instruction->opcode == FPV_OP_TEX) /* whose operand is its ideal result */
        return FPV_OWN_FROM_OPERAND;
    if (instruction->opcode == FPV_OP_MMA)
        return FPV_OWN_GROWTH;
    if (instruction->opcode == FPV_OP_CVT && !(instruction->modifiers & FPV_MOD_INTEGRAL))
        return fpv_types[instruction->source_type].is_float ? FPV_OWN_FROM_OPERAND : FPV_OWN_ALL;
    const bool rounds = seen->op != FPV_REAL_OP_COUNT && seen->op != FPV_REAL_ABS &&
                        seen->op != FPV_REAL_MIN && seen->op != FPV_REAL_MAX &&
                        !fpv_real_op_gives_whole(seen->op);
    return rounds ? FPV_OWN_FROM_IDEAL : FPV_OWN_NONE;
}

/* A tf32 product ignores the low bits of factors that nothing has rounded. */
static bool cuts_factors(const FpvObservation *seen)
{
    const FpvInstruction *mma = seen->step->instruction;
    const uint32_t ignored = (1U << fpv_types[mma->source_type].padding_bits) - 1;
    uint32_t bits = 0;
    for (unsigned i = 0; ignored && i < mma->matrix.a_count + mma->matrix.b_count; i++)
        FPV_ALL_LANES(lane)
            bits |= fpv_words(seen->warp, seen->step->sources[i])[lane];
    return bits & ignored;
}

static FpvGradedOrigin own_origin_of(const FpvObservation *seen)
{
    if (rounds_on_bits(seen))
        return FPV_ORIGIN_CUT;
    switch (seen->step->instruction->opcode) {
    case FPV_OP_CVT: return FPV_ORIGIN_NARROWING;
    case FPV_OP_MMA: return cuts_factors(seen) ? FPV_ORIGIN_NARROWING : FPV_ORIGIN_SUM;
    default: return fpv_real_op_adds(seen->op) ? FPV_ORIGIN_SUM : FPV_ORIGIN_ROUNDING;
    }
}

static FpvTracedOperation describe_operation(TraceWorker *worker, const FpvObservation *seen)
{
    const FpvInstruction *instruction = seen->step->instruction;
    return (FpvTracedOperation){
        .seen = seen,
        .site = find_site(worker, seen),
        .type = seen->is_comparison ? seen->operands[0].type : seen->result.type,
        .own_error = own_error_of(seen),
        .ideal = worker->ideal,
        .own_origin = own_origin_of(seen),
        .is_approximate = fpv_is_approximate(instruction) || instruction->opcode == FPV_OP_TEX,
        .flushes = instruction->modifiers & FPV_MOD_FTZ ||
                   (instruction->opcode == FPV_OP_ATOM && instruction->type == FPV_F32),
        .clamps = instruction->modifiers & (FPV_MOD_SAT | FPV_MOD_RELU),
        .approximation_ulps = worker->tracer->approximation_ulps,
    };
}

static void keep_witness(FpvLineTrace *line, const FpvBlames *blames, const FpvObservation *seen,
                         unsigned lane)
{
    FpvWitness *witness = &line->witnesses[blames->event[lane]];
    if (!blames->event[lane] ||
        !fpv_witness_offer(witness, blames->score[lane], seen->warp, seen->step, lane))
        return;
    if (witness->opcode == FPV_OP_MMA && blames->event[lane] == FPV_ORIGIN_NARROWING)
        witness->type = witness->source_type;
    if (rounds_on_bits(seen)) {
        witness->opcode = FPV_OP_CVT;
        witness->type = seen->result.type;
        witness->source_type = seen->operands[0].type;
        witness->chops = seen->chops;
    }
    witness->op = seen->op;
    witness->is_comparison = seen->is_comparison;
    witness->from = (FpvTag)blames->from[lane];
    witness->count = seen->operand_count;
    for (unsigned i = 0; i < seen->operand_count; i++) {
        witness->operands[i] = seen->operands[i].computed[lane];
        witness->exact_operands[i] = seen->operands[i].exact->hi[lane];
    }
    if (seen->is_comparison)
        return;
    const FpvBall exact = fpv_row_ball(seen->result.exact, lane);
    witness->computed = seen->result.computed[lane];
    witness->exact = exact.radius <= 0x1p-30 * fabs(exact.hi) ? exact.hi : NAN;
}

/* A conversion that saturates does so for the exact value too. */
static FpvLanes flipped_conversions(const FpvObservation *seen)
{
    const FpvTypeInfo *type = &fpv_types[seen->result.type];
    const double end = ldexp(1, 8 * (int)type->size_bytes - type->is_signed);
    FpvLanes flipped = 0;
    FPV_EACH_LANE(lane, seen->lanes) {
        const double exact = CLAMP(seen->result.exact->hi[lane], type->is_signed ? -end : 0, end - 1);
        if (seen->result.exact->radius[lane] == 0 && !isnan(exact) && exact != seen->result.computed[lane])
            flipped |= fpv_lane_bit(lane);
    }
    return flipped;
}

static void observe_decision(FpvLineTrace *line, const FpvTracedOperation *operation)
{
    const FpvObservation *seen = operation->seen;
    FpvBlames blames;
    FPV_EACH_LANE(lane, seen->is_comparison ? seen->flipped : flipped_conversions(seen)) {
        fpv_blame_flip(&blames, operation, lane);
        keep_witness(line, &blames, seen, lane);
    }
}

static void compute_ideal(TraceWorker *worker, const FpvObservation *seen)
{
    FpvInput in[FPV_REAL_MAX_OPERANDS];
    for (unsigned i = 0; i < seen->operand_count; i++) {
        memcpy(worker->operands[i]->hi, seen->operands[i].computed, sizeof worker->operands[i]->hi);
        in[i] = (FpvInput){ worker->operands[i], true };
    }
    fpv_real_apply(worker->tier, worker->ideal, seen->op, in, seen->lanes);
}

static void profile_lane(FpvLineTrace *line, const FpvObservation *seen, double own_error, unsigned lane)
{
    const FpvType type = seen->result.type;
    const double result = seen->result.computed[lane],
                 term = seen->operands[seen->operand_count - 1].computed[lane];
    if (fpv_real_op_adds(seen->op) && fabs(result) < fabs(term) && isfinite(term))
        line->cancelled_bits = MAX(line->cancelled_bits,
                                   result == 0 ? fpv_types[type].precision
                                               : MIN(ilogb(term) - ilogb(result), fpv_types[type].precision));
    if (own_error == 0 || !isfinite(own_error))
        return;
    const double ulps = fabs(own_error) / fpv_ulp(type, (FpvValue){ .hi = result - own_error });
    line->max_own_ulps = MAX(line->max_own_ulps, MIN(ulps, DBL_MAX));
    line->total_own += (uint64_t)MIN(ulps * FPV_FIXED_POINT_ONE, fixed_point_most);
}

/* A tensor core's factors are not shown, so their errors pass for its own. Where they were narrowed on the
 * way to a wider accumulator, that is by far the larger part. */
static FpvLanes lanes_of_factors(const FpvObservation *seen)
{
    const FpvInstruction *mma = seen->step->instruction;
    const bool widens = fpv_types[mma->type].precision > fpv_types[mma->source_type].precision;
    FpvLanes lanes = 0;
    FPV_EACH_LANE(lane, mma->opcode == FPV_OP_MMA ? seen->lanes : 0)
        if (fpv_tag_origin(seen->tags[lane]) >= (widens ? FPV_ORIGIN_NARROWING : FPV_ORIGIN_OVERFLOW))
            lanes |= fpv_lane_bit(lane);
    return lanes;
}

/* Those where a conversion may have stopped at the end of its type's range. */
static FpvLanes lanes_at_largest(const FpvTracedOperation *operation)
{
    if (operation->own_error != FPV_OWN_FROM_OPERAND)
        return 0;
    const double largest = fpv_float_to_double(operation->type, fpv_types[operation->type].largest);
    FpvLanes lanes = 0;
    FPV_EACH_LANE(lane, operation->seen->lanes)
        lanes |= (FpvLanes)(fabs(operation->seen->result.computed[lane]) == largest) << lane;
    return lanes;
}

static void observe(void *context, FpvObservation *seen)
{
    TraceWorker *worker = context;
    if (!seen->lanes)
        return;
    const FpvTracedOperation operation = describe_operation(worker, seen);
    FpvLineTrace *line = worker->lines[operation.site];
    line->operations += (unsigned)__builtin_popcount(seen->lanes);
    if (seen->is_comparison || !fpv_types[seen->result.type].is_float) {
        observe_decision(line, &operation);
        return;
    }
    if (operation.own_error == FPV_OWN_FROM_IDEAL)
        compute_ideal(worker, seen);
    FpvBlames blames;
    worker->tracer->vote(&blames, &operation);
    FPV_EACH_LANE(lane, blames.unusual | lanes_at_largest(&operation))
        fpv_blame_unusual(&blames, &operation, lane);
    FPV_EACH_LANE(lane, seen->lanes & ~lanes_of_factors(seen)) {
        seen->tags[lane] = (FpvTag)blames.tag[lane];
        if (blames.score[lane] >= line->witnesses[blames.event[lane]].score)
            keep_witness(line, &blames, seen, lane);
    }
    FPV_EACH_LANE(lane, worker->tracer->elements ? 0 : seen->lanes)
        profile_lane(line, seen, blames.own_error[lane], lane);
}

static bool may_be_site(const FpvInstruction *instruction)
{
    return fpv_is_float_work(instruction) || instruction->destination_count ||
           instruction->opcode == FPV_OP_CALL;
}

FpvTrace *fpv_trace(const FpvRunConfig *config, GArray *elements, double limit_ulps, GError **error)
{
    g_autoptr(FpvTrace) trace = g_new0(FpvTrace, 1);
    trace->config = *config;
    trace->places = fpv_code_places(config->programs, may_be_site);
    if (trace->places->len == 0 || fpv_place_at(trace->places, 0).file)
        g_array_prepend_val(trace->places, (FpvPlace){ 0 });
    g_array_set_size(trace->places, MIN(trace->places->len, (unsigned)FPV_MAX_SITES));
    trace->lines = g_new0(FpvLineTrace, trace->places->len);
    Tracer tracer = { trace, elements, CLAMP(limit_ulps, 1, ordinary_function_ulps),
                      FPV_SIMD_PICK(fpv_vote) };
    const FpvObserver observer = { &tracer, new_worker, observe, free_worker };
    trace->run =
        fpv_run_traced(config, &observer, config->has_given_draws ? fpv_keep_draws : NULL, elements, error);
    return trace->run ? g_steal_pointer(&trace) : NULL;
}

void fpv_trace_free(FpvTrace *trace)
{
    g_array_unref(trace->places);
    g_free(trace->lines);
    fpv_exact_run_free(trace->run);
    g_free(trace);
}
