/* Values that hang on questions which no enclosure answers: whether a comparison holds, or which way a tie
 * rounds.
 *
 * Each set of answers is a world. Such a lane is open, and all code that knows no better treats it so. But it
 * is also listed: beside it lie its questions, and its value in each world. Instructions run in each world in
 * turn, and a question is dropped, for the hull, as soon as its two answers give values that meet. One world
 * is the true one, so a value with no question left is enclosed like any other.
 *
 * World 0 has the likelier answers, which are those of an open predicate's bits. An estimate goes by it. */
#pragma once

#include "tools/reals/state.h"

enum { FPV_MAX_QUESTIONS = 4, FPV_MAX_WORLDS = 1 << FPV_MAX_QUESTIONS };

/* Set in the name of a question about a rounding. Either answer to that is right. */
#define FPV_QUESTION_OF_TIE (UINT64_C(1) << 63)

typedef struct {
    unsigned count;
    uint64_t names[FPV_MAX_QUESTIONS];
} FpvQuestions;

/* A lane is unknown, or plain, or whole. */
typedef struct {
    uint64_t bits[FPV_WARP_SIZE];
    FpvLanes known, whole;
    FpvType type; /* of the whole lanes */
    FpvRow *row;
} FpvWorld;

/* A question's place among some, or else their count. */
static inline unsigned fpv_question_place(const FpvQuestions *questions, uint64_t name)
{
    unsigned place = 0;
    while (place < questions->count && questions->names[place] != name)
        place++;
    return place;
}

/* In each lane, bit i of a world's index answers question i. An ordinary value has no question. */
struct FpvWorlds {
    FpvWorker *worker;
    FpvQuestions questions[FPV_WARP_SIZE];
    FpvWorld at[FPV_MAX_WORLDS];
};

/* The lanes in which a value of no known sign is taken as likely to be positive: see signs.c. */
typedef struct {
    uint64_t first_name;
    FpvLanes asked, positive;
    FpvLanes sure; /* a test has shown that it is */
} FpvLeaning;

/* The names of a logarithm that no ball bounds, and of its argument: see entropy.c. */
typedef struct {
    uint64_t name, argument;
} FpvLogarithm;

/* A recent store of zero to global memory. */
typedef struct {
    uint64_t address, block;
    unsigned size;
} FpvClearing;

enum { FPV_CLEARED_REGIONS = 16, FPV_CLEARED_WORDS = 128 };

/* What a worker keeps for all this. */
struct FpvWorldRoom {
    GPtrArray *spare_worlds, *spare_stand_ins;
    const FpvTier *stand_in_tier;                             /* that the spare stand-ins' rows suit */
    FpvLeaning leanings[FPV_RECORDS][2];                      /* by name, and for its opposite */
    FpvLogarithm logarithms[FPV_RECORDS * FPV_WARP_SIZE / 4]; /* by name */
    bool has_logarithms;
    FpvClearing clearings[FPV_CLEARED_REGIONS][FPV_CLEARED_WORDS]; /* by address */
    uint64_t blocks;                                               /* how many it has begun */
    uint64_t blind_stores; /* how many have gone to addresses that are not known */
};

FpvWorldRoom *fpv_world_room_new(void);
void fpv_world_room_free(FpvWorldRoom *room);

/* worlds.c. Everything leaves the lanes outside `lanes` alone. */

/* Unknown in every lane. */
FpvWorlds *fpv_worlds_new(FpvWorker *worker);
void fpv_worlds_free(FpvWorlds *worlds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvWorlds, fpv_worlds_free)

FpvRow *fpv_world_row(const FpvWorker *worker, FpvWorld *one);
/* Makes these lanes of its row a world's only real values, each with its nearest bits. */
void fpv_world_adopt_row(FpvWorld *one, FpvType type, FpvLanes lanes);
void fpv_worlds_copy(FpvWorlds *to, const FpvWorlds *from, FpvLanes lanes);
/* Fills in an unknown lane from any lane of others. */
void fpv_worlds_copy_lane(FpvWorlds *to, unsigned lane, const FpvWorlds *from, unsigned from_lane);
void fpv_worlds_forget(FpvWorlds *worlds, FpvLanes lanes);
/* Gives these lanes one new question and no other. The caller fills in worlds 0 and 1. */
void fpv_worlds_ask(FpvWorlds *worlds, bool is_of_tie, FpvLanes lanes);
/* A truth value that hangs on one new question. */
void fpv_worlds_ask_truth(FpvWorlds *worlds, FpvLanes likely, FpvLanes lanes);

/* The lanes that have a world of this index. */
FpvLanes fpv_worlds_having(const FpvWorlds *worlds, unsigned index, FpvLanes lanes);

#define FPV_EACH_WORLD(index, having, worlds, lanes)                                                         \
    for (FpvLanes index = 0, having; ((having) = fpv_worlds_having(worlds, index, lanes)); (index)++)

/* Those that are known in every world. */
FpvLanes fpv_worlds_known(const FpvWorlds *worlds, FpvLanes lanes);

static inline FpvLanes fpv_worlds_decided(const FpvWorlds *worlds, FpvLanes lanes)
{
    return lanes & worlds->at[0].known & ~fpv_worlds_having(worlds, 1, lanes);
}

/* The lanes in which two have the same questions, and in each world are the same or both unknown. */
FpvLanes fpv_worlds_alike(const FpvWorlds *a, const FpvWorlds *b, FpvLanes lanes);

/* The lanes in which a world of a truth value holds. */
FpvLanes fpv_world_truth(const FpvWorld *one, FpvLanes lanes);

/* Adds as many of the questions of `from` as there is room for. Returns the lanes that had too little. */
FpvLanes fpv_worlds_add_questions(FpvWorlds *to, const FpvWorlds *from, FpvLanes lanes);
/* What `from` is in world `index` of `frame`. That is unknown if it there hangs on a question which the frame
 * lacks. */
void fpv_worlds_pick(FpvWorld *to, const FpvWorlds *from, const FpvWorlds *frame, unsigned index,
                     FpvLanes lanes);
/* Drops the questions whose answers meet. Plain bits are compared as floats of `type`, if it is one. */
void fpv_worlds_simplify(FpvWorlds *worlds, FpvType type, FpvLanes lanes);
/* test ? yes : no. `out` may be an operand. */
void fpv_worlds_pair(FpvWorlds *out, const FpvWorlds *test, const FpvWorlds *yes, const FpvWorlds *no,
                     FpvLanes lanes);
/* The same, simplified. */
void fpv_worlds_choose(FpvWorlds *out, const FpvWorlds *test, const FpvWorlds *yes, const FpvWorlds *no,
                       FpvLanes lanes);

/* world_registers.c */

typedef struct {
    void *bits;
    unsigned width;
    FpvShadowRegister *shadow;
} FpvHolder;

FpvHolder fpv_source_holder(const FpvWarp *warp, const FpvStep *step, unsigned source);
FpvHolder fpv_destination_holder(const FpvWarp *warp, const FpvStep *step, unsigned destination);
FpvHolder fpv_web_holder(const FpvWarp *warp, const FpvWeb *web);

void fpv_world_take(const FpvWorker *worker, FpvWorld *one, FpvHolder from, FpvLanes lanes);
void fpv_world_put(FpvWorker *worker, const FpvWorld *one, FpvHolder to, FpvLanes lanes);
void fpv_worlds_take(FpvWorlds *worlds, FpvHolder from, FpvLanes lanes);
/* The same for a predicate. Where it is open, it is first listed with a new question if need be. */
void fpv_worlds_take_truth(FpvWorlds *worlds, FpvHolder from, FpvLanes lanes);
/* Lanes that are not decided keep their bits, but for an estimated predicate's, which become those of world
 * 0. */
void fpv_worlds_put(const FpvWorlds *worlds, FpvHolder to, FpvLanes lanes);
/* The same for a register that has been written in the usual way: it leaves what it cannot improve. */
void fpv_worlds_improve(const FpvWorlds *worlds, FpvHolder to, FpvLanes lanes);

/* A stand-in for a warp, with registers of its own, which hold anything. */
typedef struct {
    FpvWarp warp;
    FpvWarpShadow shadow;
} FpvStandIn;

FpvStandIn *fpv_stand_in_new(const FpvWarp *warp);
void fpv_stand_in_free(FpvStandIn *stand_in);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvStandIn, fpv_stand_in_free)
/* For any warp's shadow, as its worker ends. */
void fpv_warp_shadow_clear(FpvWarpShadow *shadow);

/* each_world.c */

enum { FPV_MAX_RESULTS = 4 };

/* What a step would leave in its destinations. */
typedef struct {
    FpvWorlds *of[FPV_MAX_RESULTS];
    unsigned count;
} FpvYield;

void fpv_yield_clear(FpvYield *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvYield, fpv_yield_clear)

/* Runs `handler`, which must write only registers, on each world of the sources. It changes nothing. */
void fpv_yield_find(FpvYield *results, FpvWarp *warp, const FpvStep *step, FpvHandler handler,
                    FpvLanes lanes);
/* Makes them those of a step that runs only where `guard` holds. */
void fpv_yield_guard(FpvYield *results, const FpvWarp *warp, const FpvStep *step, const FpvWorlds *guard,
                     FpvLanes lanes);
void fpv_yield_deliver(const FpvYield *results, const FpvWarp *warp, const FpvStep *step, FpvLanes lanes);

/* The worlds of a step's guard, with its `!` applied. */
FpvWorlds *fpv_guard_worlds(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes);

/* world_memory.c */

/* For each lane, `size` bytes of one region. */
typedef struct {
    FpvRegion *region;
    size_t offset[FPV_WARP_SIZE];
    unsigned size;
    FpvLanes lanes;
} FpvSpot;

/* Whether a load or a store does nothing but move values, for one thread. */
bool fpv_is_simple_access(const FpvStep *step);
/* Where an access's first element lies wherever `guard`, which may be NULL, holds. It leaves out lanes with
 * no one such place, or with one that is out of bounds or may be written unseen. No tool is told. */
FpvSpot fpv_locate(const FpvWarp *warp, const FpvStep *step, const FpvWorlds *guard, FpvLanes lanes);
/* Moves it on to the next element. */
void fpv_spot_advance(FpvSpot *spot);

void fpv_worlds_load(FpvWorlds *worlds, const FpvSpot *spot, FpvLanes lanes);
/* For a store of zero, to global or generic addresses, that these lanes make. */
void fpv_note_clearing(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
/* What stays in a spot where a store is not made. */
void fpv_worlds_load_unstored(FpvWorlds *worlds, const FpvSpot *spot, FpvLanes lanes);
/* From the width of a register to that of an element in memory, and back. */
void fpv_worlds_narrow(FpvWorlds *worlds, unsigned size, FpvLanes lanes);
void fpv_worlds_widen(FpvWorlds *worlds, const FpvStep *load, unsigned element, FpvLanes lanes);
/* A load that no tool sees. */
void fpv_peek(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);

/* What a spot holds after a choice. */
typedef struct {
    FpvSpot spot;
    FpvWorlds *content, *before; /* the second where the store is not certain */
    FpvLanes certain;            /* it is stored to on every side */
    FpvLanes made, faulty;       /* it was on the side that the lane went; and the checker objected */
} FpvPossibleStore;

void fpv_possible_store_clear(FpvPossibleStore *store);
/* Leaves that in memory, once the lanes have gone their way. */
void fpv_commit_store(FpvWarp *warp, FpvPossibleStore *store, FpvLanes lanes);

/* undecided.c */

/* The region that an address is in or near, or NULL. *offset may lie outside it. */
FpvRegion *fpv_region_at(size_t *offset, const FpvWarp *warp, FpvSpace space, unsigned lane,
                         uint64_t address);
/* Whether another thread may have stored there, with nothing to order the two. */
bool fpv_is_contested(const FpvWarp *warp, unsigned lane, const FpvRegion *region, size_t offset,
                      unsigned size);
/* Makes bytes open. Unless what the lane leaves there is settled, they count as a possible store of its. */
void fpv_taint_spot(const FpvWarp *warp, unsigned lane, const FpvRegion *region, size_t offset, unsigned size,
                    bool is_settled);

/* previews.c */

/* What lost lanes will have at the join. */
typedef struct {
    FpvLanes lanes;
    GPtrArray *webs, *values; /* FpvWeb, and the FpvWorlds of each */
    GArray *stores;           /* FpvPossibleStore */
    uint64_t blind_stores;    /* as at the choice */
} FpvPreview;

/* An empty one, which the warp owns. */
FpvPreview *fpv_preview_new(FpvWarp *warp, FpvLanes lanes);
/* The lanes that have one, so that all places where they may store are known. */
FpvLanes fpv_previews_lanes(const FpvWarp *warp);
void fpv_previews_note_store(const FpvWarp *warp, const FpvAccess *access, unsigned size);
/* Gives lanes that have reached the join, or their end, what was found for them. */
void fpv_previews_conclude(FpvWarp *warp, FpvLanes lanes);
void fpv_previews_drop(FpvWarpShadow *shadow);

/* signs.c */

/* Whether a value, or its opposite, is positive; or whether it is not. */
typedef struct {
    bool of_opposite, holds_if_positive;
} FpvSignTest;

/* The handler of a step that tests a sign or may be guarded by such a test, or else NULL. */
FpvHandler fpv_sign_handler(const FpvStep *step);
/* The lanes in which a source is a finite value whose sign is not known. */
FpvLanes fpv_lanes_around_zero(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes);

/* Lists a lane of a truth value under the question whether the value of this name is positive. World 0 is
 * the one that the first to ask finds likely. The question's name tells the two orders apart. */
void fpv_ask_sign(FpvWorlds *truth, uint64_t name, bool seems_positive, bool tests_positive, unsigned lane);
/* The same for a row, whose midpoints say what is likely. */
void fpv_ask_signs(FpvWorlds *truth, const FpvRow *row, FpvSignTest test, FpvLanes lanes);
bool fpv_sign_was_tested(const FpvWorker *worker, uint64_t name, unsigned lane);

/* Whether a finite value is no less than zero by the way it was made; and whether it is so given an answer.
 */
bool fpv_is_not_negative(const FpvWorker *worker, uint64_t name, unsigned lane);
bool fpv_is_not_negative_if(const FpvWorker *worker, uint64_t name, uint64_t question, unsigned answer,
                            unsigned lane);

/* harmonic.c */

void fpv_harmonic_divide(FpvWarp *warp, const FpvStep *step, FpvLanes active);
/* Of some lanes, at least one, those in which a row's value is x times what is identically -x. */
FpvLanes fpv_products_of_opposites(FpvWorker *worker, const FpvRow *row, FpvLanes lanes);

/* roots.c */

void fpv_guarded_root(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* remainders.c */

/* The handler of an `fmod`, or else NULL. */
FpvHandler fpv_remainder_handler(const FpvStep *step);

/* entropy.c */

/* What a step computes from its f32 or f64 sources, in their order; or else FPV_REAL_OP_COUNT. */
FpvRealOp fpv_exact_op(const FpvStep *step);
/* The handler of a logarithm, or else NULL. */
FpvHandler fpv_entropy_handler(const FpvStep *step);
/* The lanes in which a source of a product is the logarithm of the other factor, which vanishes. */
FpvLanes fpv_entropy_lanes(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes);
/* Lists such a source with a stand-in that is good for that product. */
void fpv_bound_logarithm(FpvWorlds *logarithm, FpvLanes lanes);

/* assumptions.c */

/* Answers that a lane is known to have where it takes a path. */
typedef struct {
    FpvQuestions questions;
    unsigned answers; /* a bit for each */
} FpvAssumptions;

/* Adds what follows from a truth value's being `holds`. */
void fpv_assume(FpvAssumptions *assumed, const FpvWorlds *truth, bool holds, unsigned lane);
/* Of two paths, at most one of which is taken. If they answer a question differently, puts that in `test`,
 * which comes from fpv_worlds_ask_truth and is true for `from`. Leaves in `to` what both assume. */
void fpv_assumptions_merge(FpvAssumptions *to, const FpvAssumptions *from, FpvWorlds *test, unsigned lane);

/* explore.c */

/* Makes a preview for a step whose guard is open, if it is a branch, an exit or a store. Returns the lanes
 * that it covers. */
FpvLanes fpv_explore(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
