/* What the generators of expressions and of statements share. Each writes an instruction and evaluates it at
 * once. A loop is evaluated by drawing its body again from the same seed with the text turned off, so no draw
 * may depend on a value. */
#pragma once

#include "tests/exact/weave.h"

#define EACH_THREAD(t) for (unsigned t = 0; t < WEAVE_THREADS; t++)

typedef struct {
    mpq_t at[WEAVE_THREADS];
    unsigned reg; /* %f */
} Number;

typedef struct {
    bool at[WEAVE_THREADS];
    unsigned reg; /* %p */
} Truth;

/* How threads may use an array until the next barrier. */
typedef enum { SHARING_OWN, SHARING_READ, SHARING_ADD, SHARING_COUNT } Sharing;

typedef struct {
    const char *space, *base; /* the register that points to this block's slots */
    mpq_t *slots;
    Sharing sharing;
    unsigned turn; /* thread t of a block owns slot t ^ turn */
} Common;

typedef enum {
    STATEMENT_ASSIGN,
    STATEMENT_PRIVATE,
    STATEMENT_COMMON,
    STATEMENT_BRANCH,
    STATEMENT_TWINS,
    STATEMENT_LOOP,
    STATEMENT_LEAVE,
    STATEMENT_BARRIER,
    STATEMENT_MEET,
    STATEMENT_ACTIVE_MASK,
    STATEMENT_COUNT
} Statement;

enum { LOOM_COMMONS = 2, LOOM_PRIVATES = 4, LOOM_REGISTERS = 20000 };

typedef struct {
    Weave *weave;
    GRand *rng;
    bool is_silent;
    bool is_simple; /* no value is chosen by a condition or an index */
    unsigned weights[STATEMENT_COUNT];
    unsigned registers; /* and labels, all numbered together */
    GPtrArray *numbers;
    Number *variables[WEAVE_VARIABLES], *privates[LOOM_PRIVATES];
    Common commons[LOOM_COMMONS];
    bool alive[WEAVE_THREADS];
} Loom;

unsigned loom_draw(Loom *loom, unsigned count);
void loom_emit(Loom *loom, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Zeros in a new register. The loom owns it. */
Number *loom_number(Loom *loom);
Truth loom_truth(Loom *loom);

/* These are evaluated for every thread, running or not. */
const Number *loom_expression(Loom *loom, unsigned depth);
Truth loom_condition(Loom *loom);
/* The same value, or one that is only very near it, by another route. */
const Number *loom_twin(Loom *loom, const Number *value);
/* A choice that matters little or not at all where it is close. */
const Number *loom_tie(Loom *loom);
/* One that is always decided. */
Truth loom_thread_condition(Loom *loom);
/* One that all threads of a block agree on. */
Truth loom_uniform_condition(Loom *loom);
/* A whole number below `count`, a power of two, that depends on values. Returns its %r. */
unsigned loom_index(Loom *loom, unsigned count, unsigned at[WEAVE_THREADS]);
/* Returns the %a that points `index`, a %r, floats past `base`. */
unsigned loom_address(Loom *loom, const char *base, unsigned index);
/* The same for each thread's own slot. */
unsigned loom_own_address(Loom *loom, const Common *common, unsigned at[WEAVE_THREADS]);

static inline mpq_ptr loom_slot(const Common *common, unsigned thread, unsigned slot)
{
    return common->slots[thread / WEAVE_BLOCK_THREADS * WEAVE_BLOCK_THREADS + slot];
}
