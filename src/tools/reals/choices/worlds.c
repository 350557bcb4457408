/* The algebra of listed values. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/operation.h"

FpvWorlds *fpv_worlds_new(FpvWorker *worker)
{
    GPtrArray *spare = worker->room->spare_worlds;
    FpvWorlds *worlds = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : g_new0(FpvWorlds, 1);
    worlds->worker = worker;
    for (FpvWorld *one = worlds->at; one < worlds->at + FPV_MAX_WORLDS; one++)
        one->known = one->whole = 0;
    FPV_ALL_LANES(lane)
        worlds->questions[lane].count = 0;
    return worlds;
}

void fpv_worlds_free(FpvWorlds *worlds)
{
    if (worlds)
        g_ptr_array_add(worlds->worker->room->spare_worlds, worlds);
}

/* It outlives the block, so it suits the finest tier. */
FpvRow *fpv_world_row(const FpvWorker *worker, FpvWorld *one)
{
    if (!one->row)
        one->row = fpv_row_new(worker->tiers[worker->tiers[1] != NULL]);
    return one->row;
}

void fpv_world_adopt_row(FpvWorld *one, FpvType type, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes)
        one->bits[lane] = fpv_float_from_double(type, one->row->hi[lane], FPV_ROUND_NEAREST);
    one->type = type;
    one->whole = lanes;
}

static void copy_world(const FpvWorker *worker, FpvWorld *to, const FpvWorld *from, FpvLanes lanes)
{
    to->whole &= ~lanes;
    const FpvLanes misfits = to->whole && to->type != from->type ? from->whole : 0;
    const FpvLanes whole = from->whole & lanes & ~misfits;
    to->known = (to->known & ~lanes) | (from->known & lanes & ~misfits);
    FPV_ALL_LANES(lane)
        to->bits[lane] = lanes >> lane & 1 ? from->bits[lane] : to->bits[lane];
    if (!whole)
        return;
    to->whole |= whole;
    to->type = from->type;
    fpv_row_copy(worker->tier, fpv_world_row(worker, to), (FpvInput){ .row = from->row }, whole);
}

FpvLanes fpv_worlds_having(const FpvWorlds *worlds, unsigned index, FpvLanes lanes)
{
    FpvLanes having = 0;
    FPV_EACH_LANE(lane, index ? lanes : 0)
        having |= (FpvLanes)(index >> worlds->questions[lane].count == 0) << lane;
    return index ? having : lanes;
}

void fpv_worlds_copy(FpvWorlds *to, const FpvWorlds *from, FpvLanes lanes)
{
    fpv_worlds_forget(to, lanes);
    FPV_EACH_LANE(lane, lanes)
        to->questions[lane] = from->questions[lane];
    FPV_EACH_WORLD(index, having, from, lanes)
        copy_world(to->worker, &to->at[index], &from->at[index], having);
}

void fpv_worlds_copy_lane(FpvWorlds *to, unsigned lane, const FpvWorlds *from, unsigned from_lane)
{
    to->questions[lane] = from->questions[from_lane];
    for (unsigned index = 0; index < 1U << to->questions[lane].count; index++) {
        const FpvWorld *giver = &from->at[index];
        FpvWorld *taker = &to->at[index];
        taker->bits[lane] = giver->bits[from_lane];
        taker->known |= (giver->known >> from_lane & 1) << lane;
        if (!(giver->whole >> from_lane & 1))
            continue;
        fpv_row_put(to->worker->tier, fpv_world_row(to->worker, taker), lane,
                    fpv_lane_value(to->worker, giver->row, from_lane));
        taker->type = giver->type;
        taker->whole |= fpv_lane_bit(lane);
    }
}

void fpv_worlds_forget(FpvWorlds *worlds, FpvLanes lanes)
{
    for (FpvWorld *one = worlds->at; one < worlds->at + FPV_MAX_WORLDS; one++) {
        one->known &= ~lanes;
        one->whole &= ~lanes;
    }
    FPV_EACH_LANE(lane, lanes)
        worlds->questions[lane].count = 0;
}

void fpv_worlds_ask(FpvWorlds *worlds, bool is_of_tie, FpvLanes lanes)
{
    const uint64_t first = fpv_history_next_name(&worlds->worker->history);
    fpv_worlds_forget(worlds, lanes);
    FPV_EACH_LANE(lane, lanes)
        worlds->questions[lane] =
            (FpvQuestions){ 1, { (first + lane) | (is_of_tie ? FPV_QUESTION_OF_TIE : 0) } };
    worlds->at[0].known |= lanes;
    worlds->at[1].known |= lanes;
}

void fpv_worlds_ask_truth(FpvWorlds *worlds, FpvLanes likely, FpvLanes lanes)
{
    fpv_worlds_ask(worlds, false, lanes);
    FPV_EACH_LANE(lane, lanes) {
        worlds->at[0].bits[lane] = likely >> lane & 1;
        worlds->at[1].bits[lane] = ~likely >> lane & 1;
    }
}

FpvLanes fpv_worlds_known(const FpvWorlds *worlds, FpvLanes lanes)
{
    FpvLanes known = lanes;
    FPV_EACH_WORLD(index, having, worlds, lanes)
        known &= worlds->at[index].known | ~having;
    return known;
}

static bool are_alike(const FpvWorld *x, const FpvWorld *y, unsigned lane)
{
    if (((x->known ^ y->known) | (x->whole ^ y->whole)) >> lane & 1)
        return false;
    return !(x->known >> lane & 1) ||
           (x->whole >> lane & 1 ? x->row->name[lane] == y->row->name[lane] : x->bits[lane] == y->bits[lane]);
}

FpvLanes fpv_worlds_alike(const FpvWorlds *a, const FpvWorlds *b, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes) {
        const FpvQuestions *x = &a->questions[lane], *y = &b->questions[lane];
        if (x->count != y->count || memcmp(x->names, y->names, x->count * sizeof *x->names) != 0)
            lanes &= ~fpv_lane_bit(lane);
    }
    FPV_EACH_WORLD(index, having, a, lanes) {
        FPV_EACH_LANE(lane, having)
            lanes &= ~((FpvLanes)!are_alike(&a->at[index], &b->at[index], lane) << lane);
    }
    return lanes;
}

FpvLanes fpv_world_truth(const FpvWorld *one, FpvLanes lanes)
{
    FpvLanes holds = 0;
    FPV_ALL_LANES(lane)
        holds |= (FpvLanes)(one->bits[lane] & 1) << lane;
    return holds & lanes;
}

FpvLanes fpv_worlds_add_questions(FpvWorlds *to, const FpvWorlds *from, FpvLanes lanes)
{
    FpvLanes crowded = 0;
    FPV_EACH_LANE(lane, lanes) {
        FpvQuestions *all = &to->questions[lane];
        const FpvQuestions *some = &from->questions[lane];
        for (unsigned place = 0; place < some->count; place++) {
            if (fpv_question_place(all, some->names[place]) < all->count)
                continue;
            if (all->count < FPV_MAX_QUESTIONS)
                all->names[all->count++] = some->names[place];
            else
                crowded |= fpv_lane_bit(lane);
        }
    }
    return crowded;
}

void fpv_worlds_pick(FpvWorld *to, const FpvWorlds *from, const FpvWorlds *frame, unsigned index,
                     FpvLanes lanes)
{
    FpvLanes takers[FPV_MAX_WORLDS] = { 0 }, lacking = 0;
    FPV_EACH_LANE(lane, lanes) {
        const FpvQuestions *all = &frame->questions[lane], *own = &from->questions[lane];
        unsigned answers = 0, unanswered = 0;
        for (unsigned question = 0; question < own->count; question++) {
            const unsigned place = fpv_question_place(all, own->names[question]);
            unanswered |= (unsigned)(place == all->count) << question;
            answers |= (index >> place & 1) << question;
        }
        for (unsigned others = unanswered; others; others = (others - 1) & unanswered)
            lacking |= (FpvLanes)!are_alike(&from->at[answers], &from->at[answers | others], lane) << lane;
        takers[answers] |= fpv_lane_bit(lane);
    }
    for (unsigned answers = 0; answers < FPV_MAX_WORLDS; answers++) {
        if (takers[answers])
            copy_world(from->worker, to, &from->at[answers], takers[answers]);
    }
    to->known &= ~lacking;
    to->whole &= ~lacking;
}

/* Puts the plain lanes in the row too, where they are otherwise unused. */
static FpvInput as_numbers(const FpvWorker *worker, FpvWorld *one, FpvType type, FpvLanes lanes)
{
    FpvRow *row = fpv_world_row(worker, one);
    FPV_EACH_LANE(lane, lanes & ~one->whole) {
        const FpvBall number = fpv_bits_ball(type, one->bits[lane]);
        fpv_row_put_ball(worker->tier, row, lane, number);
        row->name[lane] = isnan(number.hi) ? 0 : fpv_double_bits(number.hi);
    }
    return (FpvInput){ .row = row };
}

static FpvLanes take_hull(FpvWorker *worker, FpvWorld *out, FpvWorld *a, FpvWorld *b, FpvType type,
                          FpvLanes lanes)
{
    const FpvInput x = as_numbers(worker, a, type, lanes), y = as_numbers(worker, b, type, lanes);
    FpvRow *row = fpv_world_row(worker, out);
    const FpvLanes met = fpv_real_hull(worker->tier, row, x, y, lanes);
    fpv_history_name(&worker->history, row, met);
    FPV_EACH_LANE(lane, met) {
        row->tag[lane] = 0;
        if (a->whole & b->whole & fpv_lane_bit(lane) && x.row->name[lane] == y.row->name[lane])
            row->name[lane] = x.row->name[lane];
        out->bits[lane] = isnan(row->hi[lane])
                              ? a->bits[lane]
                              : fpv_float_from_double(type, row->hi[lane], FPV_ROUND_NEAREST);
    }
    out->type = type;
    out->whole |= met;
    return met;
}

/* Fills in a world that was unknown, where two meet. Two that are unknown do so as well. */
static FpvLanes meet(FpvWorker *worker, FpvWorld *out, FpvWorld *a, FpvWorld *b, FpvType type, FpvLanes lanes)
{
    const FpvLanes both = a->known & b->known & lanes;
    FpvLanes met = 0;
    FPV_EACH_LANE(lane, lanes) {
        out->bits[lane] = a->bits[lane];
        met |= (FpvLanes)(a->bits[lane] == b->bits[lane]) << lane;
    }
    met &= both & ~a->whole & ~b->whole;
    type = a->whole & both ? a->type : b->whole & both ? b->type : type;
    const FpvLanes numbers = both & ~met & ~(b->type == type ? 0 : b->whole);
    if (numbers && type != FPV_TYPE_COUNT && fpv_types[type].is_float && type == fpv_uninverted(type))
        met |= take_hull(worker, out, a, b, type, numbers);
    out->known |= met;
    return met | (lanes & ~a->known & ~b->known);
}

/* As in `x < 0 ? 0 : x`, the question that a hull drops may be what keeps it from being negative. */
static void keep_sign(FpvWorld *hull, const FpvWorlds *worlds, unsigned no, unsigned place, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, hull->whole & lanes) {
        const uint64_t question = worlds->questions[lane].names[place];
        const uint64_t a = worlds->at[no].row->name[lane], b = worlds->at[no | 1U << place].row->name[lane];
        if (hull->row->name[lane] != a && fpv_is_not_negative_if(worlds->worker, a, question, 0, lane) &&
            fpv_is_not_negative_if(worlds->worker, b, question, 1, lane))
            hull->row->name[lane] = fpv_name_as_not_negative(hull->row->name[lane]);
    }
}

static void drop_if_idle(FpvWorlds *worlds, unsigned place, FpvType type, FpvLanes lanes)
{
    g_autoptr(FpvWorlds) rest = fpv_worlds_new(worlds->worker);
    FPV_EACH_LANE(lane, lanes) {
        FpvQuestions *questions = &rest->questions[lane];
        *questions = worlds->questions[lane];
        questions->count--;
        for (unsigned later = place; later < questions->count; later++)
            questions->names[later] = questions->names[later + 1];
    }
    const unsigned bit = 1U << place;
    FPV_EACH_WORLD(index, having, rest, lanes) {
        const unsigned no = (index & (bit - 1)) | (index & ~(bit - 1)) << 1;
        lanes &= ~having |
                 meet(worlds->worker, &rest->at[index], &worlds->at[no], &worlds->at[no | bit], type, having);
        keep_sign(&rest->at[index], worlds, no, place, having);
    }
    fpv_worlds_copy(worlds, rest, lanes);
}

void fpv_worlds_simplify(FpvWorlds *worlds, FpvType type, FpvLanes lanes)
{
    for (unsigned place = FPV_MAX_QUESTIONS; place-- > 0;) {
        const FpvLanes asking = fpv_worlds_having(worlds, 1U << place, lanes);
        if (asking)
            drop_if_idle(worlds, place, type, asking);
    }
}

void fpv_worlds_pair(FpvWorlds *out, const FpvWorlds *test, const FpvWorlds *yes, const FpvWorlds *no,
                     FpvLanes lanes)
{
    g_autoptr(FpvWorlds) chosen = fpv_worlds_new(out->worker);
    fpv_worlds_add_questions(chosen, test, lanes);
    fpv_worlds_add_questions(chosen, yes, lanes);
    fpv_worlds_add_questions(chosen, no, lanes);
    FpvWorld truth = { 0 };
    FPV_EACH_WORLD(index, having, chosen, lanes) {
        fpv_worlds_pick(&truth, test, chosen, index, having);
        const FpvLanes holds = fpv_world_truth(&truth, having);
        fpv_worlds_pick(&chosen->at[index], yes, chosen, index, holds & truth.known);
        fpv_worlds_pick(&chosen->at[index], no, chosen, index, having & ~holds & truth.known);
    }
    fpv_worlds_copy(out, chosen, lanes);
}

void fpv_worlds_choose(FpvWorlds *out, const FpvWorlds *test, const FpvWorlds *yes, const FpvWorlds *no,
                       FpvLanes lanes)
{
    fpv_worlds_pair(out, test, yes, no, lanes);
    fpv_worlds_simplify(out, FPV_TYPE_COUNT, lanes);
}
