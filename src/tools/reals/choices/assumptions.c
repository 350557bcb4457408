/* What a path says about the questions on which values hang, so that a merge can pair each with its world. */
#include "tools/reals/choices/worlds.h"

static void add(FpvAssumptions *assumed, uint64_t name, unsigned answer)
{
    FpvQuestions *questions = &assumed->questions;
    if (questions->count == FPV_MAX_QUESTIONS || fpv_question_place(questions, name) < questions->count)
        return;
    assumed->answers |= answer << questions->count;
    questions->names[questions->count++] = name;
}

void fpv_assume(FpvAssumptions *assumed, const FpvWorlds *truth, bool holds, unsigned lane)
{
    const FpvQuestions *questions = &truth->questions[lane];
    unsigned may_be[2] = { 0 }; /* by answer: the questions that have it in some world that fits */
    for (unsigned index = 0; index < 1U << questions->count; index++) {
        const FpvWorld *world = &truth->at[index];
        if (!(world->known >> lane & 1) || world->bits[lane] == holds) {
            may_be[0] |= ~index;
            may_be[1] |= index;
        }
    }
    for (unsigned place = 0; place < questions->count; place++) {
        if ((may_be[0] ^ may_be[1]) >> place & 1)
            add(assumed, questions->names[place], may_be[1] >> place & 1);
    }
}

void fpv_assumptions_merge(FpvAssumptions *to, const FpvAssumptions *from, FpvWorlds *test, unsigned lane)
{
    FpvAssumptions shared = { 0 };
    for (unsigned place = 0; place < from->questions.count; place++) {
        const uint64_t name = from->questions.names[place];
        const unsigned answer = from->answers >> place & 1, other = fpv_question_place(&to->questions, name);
        if (other == to->questions.count)
            continue;
        if ((to->answers >> other & 1) == answer) {
            add(&shared, name, answer);
        } else {
            test->questions[lane].names[0] = name;
            test->at[answer].bits[lane] = 1;
            test->at[!answer].bits[lane] = 0;
        }
    }
    *to = shared;
}
