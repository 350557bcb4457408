/* Questions about the sign of a value that may be zero.
 *
 * Such a question is named after the value. So a test, and an operation that is bounded only on one side of
 * it, hang on the same one in whichever order they run. Whether x is negative is whether -x is positive. */
#include "emu/ops/relation.h"
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { MAX_DEPTH = 4 };

/* Every value's name has both bits set. A question's lacks them to say these things. */
#define POSITIVE_IN_WORLD_1 (UINT64_C(1) << 62)
#define OF_THE_OPPOSITE (UINT64_C(1) << 61)

static bool is_scale(uint64_t name)
{
    return isfinite(fpv_bits_double(name)) && fpv_bits_double(name) != 0;
}

/* The name of a value with the same sign: what is left of a product without its machine numbers. */
static uint64_t unscaled(const FpvHistory *history, uint64_t name, unsigned lane)
{
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        const FpvRecord *record = fpv_history_maker(history, name & ~FPV_NAME_NEGATED, lane);
        if (!record || record->op != FPV_REAL_MUL)
            break;
        const uint64_t a = record->operands[0][lane], b = record->operands[1][lane];
        if (is_scale(a) == is_scale(b))
            break;
        name = ((is_scale(a) ? b : a) & ~FPV_NAME_NEGATED) | ((name ^ a ^ b) & FPV_NAME_NEGATED);
    }
    return isnan(fpv_bits_double(name)) ? name : 0;
}

static uint64_t subject_of(const FpvWorker *worker, uint64_t name, unsigned lane)
{
    const uint64_t subject = unscaled(&worker->history, name, lane);
    return subject ? subject : name;
}

static uint64_t question_about(uint64_t subject, unsigned positive_world)
{
    return (subject & ~FPV_NAME_NEGATED) ^ (subject & FPV_NAME_NEGATED ? OF_THE_OPPOSITE : 0) ^
           (positive_world ? POSITIVE_IN_WORLD_1 : 0);
}

static FpvLeaning *leaning_slot(const FpvWorker *worker, uint64_t subject)
{
    return &worker->room->leanings[subject / FPV_WARP_SIZE % FPV_RECORDS][subject >> 63];
}

static FpvLeaning *leaning_of(const FpvWorker *worker, uint64_t subject, unsigned lane)
{
    FpvLeaning *leaning = leaning_slot(worker, subject);
    if (leaning->first_name != subject - lane)
        *leaning = (FpvLeaning){ .first_name = subject - lane };
    return leaning;
}

bool fpv_sign_was_tested(const FpvWorker *worker, uint64_t name, unsigned lane)
{
    const uint64_t subject = subject_of(worker, name, lane);
    const FpvLeaning *leaning = leaning_slot(worker, subject);
    return leaning->first_name == subject - lane && (leaning->asked | leaning->sure) >> lane & 1;
}

void fpv_ask_sign(FpvWorlds *truth, uint64_t name, bool seems_positive, bool tests_positive, unsigned lane)
{
    const FpvLanes bit = fpv_lane_bit(lane);
    const uint64_t subject = subject_of(truth->worker, name, lane);
    FpvLeaning *leaning = leaning_of(truth->worker, subject, lane);
    if (leaning->sure & bit) {
        truth->at->bits[lane] = tests_positive;
        truth->at->known |= bit;
        return;
    }
    leaning->positive |= seems_positive ? bit & ~leaning->asked : 0;
    leaning->asked |= bit;
    const unsigned positive_world = !(leaning->positive & bit);
    truth->questions[lane] = (FpvQuestions){ 1, { question_about(subject, positive_world) } };
    for (unsigned index = 0; index < 2; index++) {
        truth->at[index].bits[lane] = (index == positive_world) == tests_positive;
        truth->at[index].known |= bit;
    }
}

void fpv_ask_signs(FpvWorlds *truth, const FpvRow *row, FpvSignTest test, FpvLanes lanes)
{
    const FpvOrdering middle = fpv_real_compare_midpoints(truth->worker->tier, (FpvInput){ .row = row },
                                                          fpv_constant(truth->worker, 0), lanes);
    FPV_EACH_LANE(lane, lanes)
        fpv_ask_sign(truth, row->name[lane] ^ (test.of_opposite ? FPV_NAME_NEGATED : 0),
                     (test.of_opposite ? middle.less : middle.greater) >> lane & 1, test.holds_if_positive,
                     lane);
}

static bool is_made_not_negative(const FpvHistory *history, uint64_t name, unsigned lane, unsigned depth)
{
    if (fpv_name_is_not_negative(name))
        return true;
    const FpvRecord *record = depth < MAX_DEPTH ? fpv_history_maker(history, name, lane) : NULL;
    if (!record || record->op == FPV_REAL_SUB)
        return false;
    const uint64_t a = record->operands[0][lane], b = record->operands[1][lane];
    return ((a == b && record->op != FPV_REAL_ADD) || (is_made_not_negative(history, a, lane, depth + 1) &&
                                                       is_made_not_negative(history, b, lane, depth + 1))) &&
           (record->op != FPV_REAL_FMA ||
            is_made_not_negative(history, record->operands[2][lane], lane, depth + 1));
}

bool fpv_is_not_negative(const FpvWorker *worker, uint64_t name, unsigned lane)
{
    return is_made_not_negative(&worker->history, name, lane, 0);
}

bool fpv_is_not_negative_if(const FpvWorker *worker, uint64_t name, uint64_t question, unsigned answer,
                            unsigned lane)
{
    if (fpv_is_not_negative(worker, name, lane))
        return true;
    const uint64_t subject = unscaled(&worker->history, name, lane);
    return subject && (question == question_about(subject, answer) ||
                       question == question_about(subject ^ FPV_NAME_NEGATED, !answer));
}

FpvLanes fpv_lanes_around_zero(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
    const bool may_be = shadow->type == step->instruction->type && fpv_worker(warp)->mode == FPV_MODE_PROVE;
    lanes &= may_be ? shadow->whole & ~fpv_warp_shadow(warp)->lost.undecided : 0;
    FpvLanes found = 0;
    FPV_EACH_LANE(lane, lanes) {
        const FpvBall ball = fpv_row_ball(shadow->row, lane);
        found |= (FpvLanes)(!fpv_ball_has_sign(ball) && fpv_ball_is_known(ball)) << lane;
    }
    return found ? fpv_signs(fpv_worker(warp), (FpvInput){ .row = shadow->row }, found).open : 0;
}

static bool is_zero(FpvOperand operand)
{
    return fpv_is_immediate(operand) && operand.value == 0;
}

/* The source that is compared with zero. */
static unsigned tested_source(const FpvStep *step)
{
    return !is_zero(step->instruction->sources[1]);
}

static unsigned relations_of(const FpvStep *comparison)
{
    return fpv_compare_relations(comparison->instruction->variant) & ~FPV_UNORDERED;
}

static FpvSignTest test_of(const FpvStep *step)
{
    const bool is_strict = !(relations_of(step) & FPV_EQUAL), below = relations_of(step) & FPV_LESS;
    return (FpvSignTest){ .of_opposite = (below == is_strict) != tested_source(step),
                          .holds_if_positive = is_strict };
}

/* An estimate of a product may have a sign where that of its factors' sum has none. */
static void note_positive(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister *tested = fpv_source_shadow(warp, step, tested_source(step));
    const FpvLanes holds = *fpv_predicate(warp, step->d);
    lanes &= tested->type == step->instruction->type ? tested->whole : 0;
    FPV_EACH_LANE(lane, lanes & (test_of(step).holds_if_positive ? holds : ~holds)) {
        const uint64_t name = tested->row->name[lane];
        if (tested->row->hi[lane] > 0 && fpv_history_maker(&worker->history, name, lane))
            leaning_of(worker, subject_of(worker, name, lane), lane)->sure |= fpv_lane_bit(lane);
    }
}

static void test_sign(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_exact_compare(warp, step, active);
    const FpvSignTest test = test_of(step);
    const FpvHolder result = fpv_destination_holder(warp, step, 0);
    const FpvLanes open = result.shadow->taint.undecided & active;
    if (fpv_worker(warp)->tier->estimates && !test.of_opposite)
        note_positive(warp, step, active & ~open);
    const FpvLanes lanes = open ? fpv_lanes_around_zero(warp, step, tested_source(step), open) : 0;
    if (!lanes)
        return;
    g_autoptr(FpvWorlds) truth = fpv_worlds_new(fpv_worker(warp));
    const FpvRow *row = fpv_source_shadow(warp, step, tested_source(step))->row;
    truth->at->known = test.of_opposite ? 0 : fpv_products_of_opposites(truth->worker, row, lanes);
    FPV_EACH_LANE(lane, truth->at->known)
        truth->at->bits[lane] = !test.holds_if_positive;
    fpv_ask_signs(truth, row, test, lanes & ~truth->at->known);
    fpv_worlds_put(truth, result, lanes);
}

/* <, <=, > or >=, with zero on one side. */
static bool is_sign_test(const FpvStep *step)
{
    const FpvInstruction *test = step->instruction;
    return test->combine == FPV_COMBINE_NONE && is_zero(test->sources[!tested_source(step)]) &&
           !test->sources[tested_source(step)].negated &&
           !(relations_of(step) & FPV_LESS) != !(relations_of(step) & FPV_GREATER);
}

FpvHandler fpv_sign_handler(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    if (plan->part_count != 1 || plan->policy != FPV_POLICY_EXACT ||
        !fpv_is_wide_float(step->instruction->type) || !step->instruction->destination_count ||
        !plan->destinations[0])
        return NULL;
    if (step->instruction->opcode == FPV_OP_SETP)
        return is_sign_test(step) ? test_sign : NULL;
    if (step->instruction->opcode == FPV_OP_DIV)
        return fpv_harmonic_divide;
    const bool is_root = plan->parts->method == FPV_METHOD_APPLY && plan->parts->op == FPV_REAL_SQRT;
    return is_root && !step->instruction->sources[0].negated ? fpv_guarded_root : NULL;
}
