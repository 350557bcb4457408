/* Statements, and the kernel around them. */
#include "tests/exact/loom.h"

#include <string.h>

enum { WARP = 32, MAX_NESTING = 2, MAX_TRIPS = 3 };

/* The threads that reach a statement, and what it may do. */
typedef struct {
    bool runs[WEAVE_THREADS];
    unsigned members; /* the %r with their mask in each warp, or 0 where lanes may not meet */
    bool is_uniform;  /* all living threads of a block come here, or none */
    unsigned nesting;
} Scope;

#define EACH_RUNNING(t, loom, scope)                                                                         \
    EACH_THREAD(t)                                                                                           \
        if ((scope)->runs[t] && (loom)->alive[t])

static void statements(Loom *loom, const Scope *scope, unsigned count);

static unsigned new_number(Loom *loom)
{
    return loom_truth(loom).reg;
}

static Number *any_variable(Loom *loom)
{
    return loom->variables[loom_draw(loom, WEAVE_VARIABLES)];
}

/* Half of the time, makes the next instruction depend on a condition. Returns the threads that run it. */
static Scope guard(Loom *loom, const Scope *scope, char prefix[16])
{
    Scope inner = *scope;
    prefix[0] = 0;
    if (loom_draw(loom, 2))
        return inner;
    const Truth test = loom->is_simple ? loom_thread_condition(loom) : loom_condition(loom);
    g_snprintf(prefix, 16, "@%%p%u ", test.reg);
    EACH_THREAD(t)
        inner.runs[t] &= test.at[t];
    return inner;
}

static void assign(Loom *loom, const Scope *scope)
{
    char prefix[16];
    const Number *value = loom_expression(loom, 2);
    Number *variable = any_variable(loom);
    const Scope inner = guard(loom, scope, prefix);
    loom_emit(loom, "%smov.f32 %%f%u, %%f%u;", prefix, variable->reg, value->reg);
    EACH_RUNNING(t, loom, &inner)
        mpq_set(variable->at[t], value->at[t]);
}

static void store_private(Loom *loom, const Scope *scope)
{
    unsigned at[WEAVE_THREADS];
    const Number *value = loom_expression(loom, 1);
    const unsigned address = loom_address(loom, "%stack", loom_index(loom, LOOM_PRIVATES, at));
    loom_emit(loom, "st.local.f32 [%%a%u], %%f%u;", address, value->reg);
    EACH_RUNNING(t, loom, scope)
        mpq_set(loom->privates[at[t]]->at[t], value->at[t]);
}

static void emit_swap_loop(Loom *loom, const char *space, unsigned address, const Number *term)
{
    const unsigned n = new_number(loom);
    loom_emit(loom,
              "ld%s.b32 %%one, [%%a%u]; L%u: mov.b32 %%two, %%one; add.f32 %%f%u, %%two, %%f%u;"
              "atom%s.cas.b32 %%one, [%%a%u], %%two, %%f%u; setp.ne.u32 %%p%u, %%one, %%two; @%%p%u bra L%u;",
              space, address, n, n, term->reg, space, address, n, n, n, n);
}

static void add_atomically(Loom *loom, const Scope *scope, const Common *common, unsigned slots)
{
    char prefix[16];
    unsigned at[WEAVE_THREADS];
    const Number *term = loom_expression(loom, 1);
    unsigned index = new_number(loom);
    if (!loom->is_simple && loom_draw(loom, 3) == 0) {
        index = loom_index(loom, slots, at);
    } else {
        const unsigned mask = loom_draw(loom, slots);
        loom_emit(loom, "and.b32 %%r%u, %%thread, %u;", index, mask);
        EACH_THREAD(t)
            at[t] = t & mask;
    }
    const unsigned address = loom_address(loom, common ? common->base : "%buffer4", index);
    const char *space = common ? common->space : ".global";
    const Scope inner = guard(loom, scope, prefix);
    if (!*prefix && loom_draw(loom, 4) == 0)
        emit_swap_loop(loom, space, address, term);
    else
        loom_emit(loom, "%sred%s.add.f32 [%%a%u], %%f%u;", prefix, space, address, term->reg);
    EACH_RUNNING(t, loom, &inner) {
        mpq_ptr total = common ? loom_slot(common, t, at[t]) : loom->weave->arrays[WEAVE_SUMS].values[at[t]];
        mpq_add(total, total, term->at[t]);
    }
}

static void write_common(Loom *loom, const Scope *scope)
{
    const Common *common = &loom->commons[loom_draw(loom, LOOM_COMMONS)];
    if (common->sharing != SHARING_OWN) {
        const bool adds = common->sharing == SHARING_ADD;
        add_atomically(loom, scope, adds ? common : NULL, adds ? WEAVE_BLOCK_THREADS : WEAVE_TOTALS);
        return;
    }
    char prefix[16];
    unsigned at[WEAVE_THREADS];
    const Number *value = loom_expression(loom, 1);
    const unsigned address = loom_own_address(loom, common, at);
    const Scope inner = guard(loom, scope, prefix);
    if (loom_draw(loom, 4))
        loom_emit(loom, "%sst%s.f32 [%%a%u], %%f%u;", prefix, common->space, address, value->reg);
    else
        loom_emit(loom, "%satom%s.exch.b32 %%one, [%%a%u], %%f%u;", prefix, common->space, address,
                  value->reg);
    EACH_RUNNING(t, loom, &inner)
        mpq_set(loom_slot(common, t, at[t]), value->at[t]);
}

/* Half of the time only a few threads can go, so that most stay to feel their absence. */
static void leave(Loom *loom, const Scope *scope)
{
    const unsigned pattern = loom_draw(loom, 2) ? loom_draw(loom, WEAVE_BLOCK_THREADS) : 0;
    const Truth test = loom_condition(loom);
    const unsigned n = new_number(loom);
    loom_emit(loom, "and.b32 %%one, %%thread, %u; setp.eq.and.u32 %%p%u, %%one, 0, %%p%u; @%%p%u %s;",
              pattern, n, test.reg, n, loom_draw(loom, 2) ? "exit" : "bra END");
    EACH_RUNNING(t, loom, scope)
        loom->alive[t] = !test.at[t] || t & pattern;
}

static unsigned count_group(const Loom *loom, const Scope *scope, unsigned thread, unsigned size,
                            const Truth *test)
{
    unsigned count = 0;
    for (unsigned t = thread / size * size; t < (thread / size + 1) * size; t++)
        count += scope->runs[t] && loom->alive[t] && (!test || test->at[t]);
    return count;
}

static void take_count(Loom *loom, const Scope *scope, unsigned size, const Truth *test)
{
    Number *variable = any_variable(loom);
    loom_emit(loom, "cvt.rn.f32.u32 %%f%u, %%one;", variable->reg);
    EACH_RUNNING(t, loom, scope)
        mpq_set_ui(variable->at[t], count_group(loom, scope, t, size, test), 1);
}

static void barrier(Loom *loom, const Scope *scope)
{
    if (loom_draw(loom, 3)) {
        loom_emit(loom, "bar.sync 0;");
    } else {
        const Truth test = loom_draw(loom, 2) ? loom_thread_condition(loom) : loom_condition(loom);
        loom_emit(loom, "bar.red.popc.u32 %%one, 0, %%p%u;", test.reg);
        take_count(loom, scope, WEAVE_BLOCK_THREADS, &test);
    }
    for (Common *common = loom->commons; common < loom->commons + LOOM_COMMONS; common++) {
        common->sharing = loom_draw(loom, SHARING_COUNT);
        common->turn = loom_draw(loom, WEAVE_BLOCK_THREADS);
    }
}

/* A lane whose partner takes no part keeps its own value. */
static void shuffle(Loom *loom, const Scope *scope)
{
    const unsigned distance = 1 + loom_draw(loom, WARP - 1);
    const Number *value = loom_expression(loom, 1);
    Number *got = loom_number(loom), *variable = any_variable(loom);
    loom_emit(
        loom,
        "vote.sync.ballot.b32 %%one, %%yes, %%r%u; xor.b32 %%two, %%lane, %u; bfe.u32 %%r%u, %%one, %%two, 1;"
        "setp.ne.u32 %%p%u, %%r%u, 0; selp.u32 %%two, %%two, %%lane, %%p%u;"
        "shfl.sync.idx.b32 %%f%u, %%f%u, %%two, 31, %%one;",
        scope->members, distance, got->reg, got->reg, got->reg, got->reg, variable->reg, value->reg);
    EACH_THREAD(t)
        mpq_set(got->at[t],
                value->at[scope->runs[t ^ distance] && loom->alive[t ^ distance] ? t ^ distance : t]);
    EACH_RUNNING(t, loom, scope)
        mpq_set(variable->at[t], got->at[t]);
}

static void meet_in_warp(Loom *loom, const Scope *scope)
{
    const unsigned kind = loom_draw(loom, 5);
    if (kind < 3) {
        shuffle(loom, scope);
        return;
    }
    const Truth test = loom_condition(loom);
    if (kind == 3)
        loom_emit(loom, "vote.sync.ballot.b32 %%one, %%p%u, %%r%u; popc.b32 %%one, %%one;", test.reg,
                  scope->members);
    else
        loom_emit(loom, "selp.u32 %%one, 1, 0, %%p%u; redux.sync.add.u32 %%one, %%one, %%r%u;", test.reg,
                  scope->members);
    take_count(loom, scope, WARP, &test);
}

static void branch(Loom *loom, const Scope *scope)
{
    const Truth test = loom_condition(loom);
    const bool meets = scope->members && loom_draw(loom, 2);
    Scope sides[2];
    for (unsigned side = 0; side < 2; side++) {
        sides[side] =
            (Scope){ .members = meets ? MAX(new_number(loom), 1U) : 0, .nesting = scope->nesting + 1 };
        EACH_THREAD(t)
            sides[side].runs[t] = scope->runs[t] && test.at[t] != side;
        if (meets)
            loom_emit(loom, "vote.sync.ballot.b32 %%r%u, %s%%p%u, %%r%u;", sides[side].members,
                      side ? "!" : "", test.reg, scope->members);
    }
    const unsigned other = new_number(loom), join = new_number(loom);
    loom_emit(loom, "@!%%p%u bra L%u;", test.reg, other);
    statements(loom, &sides[0], 1 + loom_draw(loom, 3));
    loom_emit(loom, "bra L%u; L%u:", join, other);
    statements(loom, &sides[1], loom_draw(loom, 3));
    loom_emit(loom, "L%u:", join);
}

/* A thread's own slot of a common array, if `common` is one's number and allows it, or else a variable. */
typedef struct {
    Number *variable;
    unsigned common;
} Target;

static void set_target(Loom *loom, const Scope *scope, const Target *target, const Number *value)
{
    char prefix[16] = "";
    const Common *common = target->common < LOOM_COMMONS ? &loom->commons[target->common] : NULL;
    unsigned at[WEAVE_THREADS];
    const Scope inner = loom_draw(loom, 4) ? *scope : guard(loom, scope, prefix);
    const bool stores = common && common->sharing == SHARING_OWN;
    if (stores)
        loom_emit(loom, "%sst%s.f32 [%%a%u], %%f%u;", prefix, common->space,
                  loom_own_address(loom, common, at), value->reg);
    else
        loom_emit(loom, "%smov.f32 %%f%u, %%f%u;", prefix, target->variable->reg, value->reg);
    EACH_RUNNING(t, loom, &inner)
        mpq_set(stores ? loom_slot(common, t, at[t]) : target->variable->at[t], value->at[t]);
}

/* Nested branches, most of whose sides give a target much the same value. */
static void twins(Loom *loom, const Scope *scope, const Target *target, const Number *value)
{
    const bool sets_first = loom_draw(loom, 3) == 0;
    if (sets_first)
        set_target(loom, scope, target, value);
    const Truth test = loom_condition(loom);
    const unsigned other = new_number(loom), join = new_number(loom);
    loom_emit(loom, "@!%%p%u bra L%u;", test.reg, other);
    for (unsigned side = 0; side < (sets_first ? 1U : 2U); side++) {
        Scope inner = { .nesting = scope->nesting + 1 };
        EACH_THREAD(t)
            inner.runs[t] = scope->runs[t] && test.at[t] != side;
        statements(loom, &inner, loom_draw(loom, 4) == 0);
        if (inner.nesting <= MAX_NESTING && loom_draw(loom, 3) == 0)
            twins(loom, &inner, target, value);
        else
            set_target(loom, &inner, target, loom_twin(loom, value));
        statements(loom, &inner, loom_draw(loom, 4) == 0);
        if (side == 0)
            loom_emit(loom, "bra L%u; L%u:", join, other);
    }
    loom_emit(loom, "L%u:", join);
}

static void set_by_twins(Loom *loom, const Scope *scope)
{
    Number *variable = any_variable(loom);
    const Target target = { variable, loom_draw(loom, 2 * LOOM_COMMONS) };
    twins(loom, scope, &target, loom_expression(loom, 1));
}

/* Each lane comes straight from a vote, where the warp is together, so the mask is that of the branch. */
static void count_active(Loom *loom, const Scope *scope)
{
    const Truth test = loom_condition(loom);
    Scope inner = *scope;
    EACH_THREAD(t)
        inner.runs[t] &= test.at[t];
    const unsigned join = new_number(loom);
    loom_emit(loom,
              "vote.sync.any.pred %%p%u, %%yes, %%r%u; @!%%p%u bra L%u; activemask.b32 %%one; popc.b32 "
              "%%one, %%one;",
              join, scope->members, test.reg, join);
    take_count(loom, &inner, WARP, NULL);
    loom_emit(loom, "L%u:", join);
}

/* Threads drop out when a condition fails. If they do so by whole blocks, the body has barriers. */
static void loop(Loom *loom, const Scope *scope, bool is_uniform)
{
    const unsigned trips = 1 + loom_draw(loom, MAX_TRIPS), top = new_number(loom), end = new_number(loom);
    const guint32 seed = g_rand_int(loom->rng);
    GRand *outer = loom->rng;
    const bool was_silent = loom->is_silent;
    Scope inner = { .members = is_uniform ? scope->members : 0, is_uniform, scope->nesting + 1 };
    memcpy(inner.runs, scope->runs, sizeof inner.runs);
    loom_emit(loom, "mov.u32 %%r%u, 0; L%u:", top, top);
    for (unsigned trip = 0; trip < trips; trip++, loom->is_silent = true) {
        g_autoptr(GRand) rng = loom->rng = g_rand_new_with_seed(seed);
        const Truth test = is_uniform ? loom_uniform_condition(loom) : loom_condition(loom);
        loom_emit(loom, "@!%%p%u bra L%u;", test.reg, end);
        EACH_THREAD(t)
            inner.runs[t] &= test.at[t];
        Common before[LOOM_COMMONS];
        memcpy(before, loom->commons, sizeof before);
        statements(loom, &inner, 1 + loom_draw(loom, 4));
        if (is_uniform)
            loom_emit(loom, "bar.sync 0;");
        memcpy(loom->commons, before, sizeof before);
    }
    loom->rng = outer;
    loom->is_silent = was_silent;
    loom_emit(loom, "add.u32 %%r%u, %%r%u, 1; setp.lt.u32 %%p%u, %%r%u, %u; @%%p%u bra L%u; L%u:", top, top,
              top, top, trips, top, top, end);
}

static Statement draw_statement(Loom *loom)
{
    unsigned total = 0;
    for (Statement kind = 0; kind < STATEMENT_COUNT; kind++)
        total += loom->weights[kind];
    Statement kind = 0;
    for (unsigned left = loom_draw(loom, total); left >= loom->weights[kind]; kind++)
        left -= loom->weights[kind];
    return kind;
}

static void statement(Loom *loom, const Scope *scope)
{
    const Statement kind = draw_statement(loom);
    const bool nests = scope->nesting < MAX_NESTING;
    if (kind == STATEMENT_BARRIER && scope->is_uniform)
        barrier(loom, scope);
    else if (kind == STATEMENT_BRANCH && nests)
        branch(loom, scope);
    else if (kind == STATEMENT_TWINS && nests)
        set_by_twins(loom, scope);
    else if (kind == STATEMENT_LOOP && nests)
        loop(loom, scope, loom_draw(loom, 2) && scope->is_uniform);
    else if (kind == STATEMENT_LEAVE)
        leave(loom, scope);
    else if (kind == STATEMENT_MEET && scope->members)
        meet_in_warp(loom, scope);
    else if (kind == STATEMENT_ACTIVE_MASK && scope->is_uniform)
        count_active(loom, scope);
    else if (kind == STATEMENT_PRIVATE)
        store_private(loom, scope);
    else
        (kind == STATEMENT_ASSIGN ? assign : write_common)(loom, scope);
}

static void statements(Loom *loom, const Scope *scope, unsigned count)
{
    while (count--)
        statement(loom, scope);
}

static void begin_kernel(Loom *loom)
{
    loom_emit(loom,
              ".version 8.0\n.target sm_90\n.address_size 64\n"
              ".entry k(.param .u64 b0, .param .u64 b1, .param .u64 b2, .param .u64 b3, .param .u64 b4) {\n"
              ".reg .b32 %%f<%d>, %%r<%d>, %%one, %%two, %%thread, %%lane; .reg .b16 %%h; .reg .pred "
              "%%p<%d>, %%yes, %%up;\n"
              ".reg .b64 %%a<%d>, %%buffer<5>, %%first<5>, %%mine<5>, %%stack, %%tile;\n"
              ".shared .f32 tile[%d]; .local .f32 stack[%d]; mov.u64 %%tile, tile; mov.u64 %%stack, stack;\n"
              "mov.u32 %%thread, %%tid.x; mov.u32 %%lane, %%laneid; mov.u32 %%one, %%ctaid.x;\n"
              "setp.eq.u32 %%yes, %%one, %%one; mov.u32 %%r1, -1;",
              LOOM_REGISTERS, LOOM_REGISTERS, LOOM_REGISTERS, LOOM_REGISTERS, WEAVE_BLOCK_THREADS,
              LOOM_PRIVATES);
    for (unsigned b = 0; b < WEAVE_BUFFER_COUNT; b++)
        loom_emit(loom,
                  "ld.param.u64 %%buffer%u, [b%u]; mad.wide.u32 %%first%u, %%one, %d, %%buffer%u;"
                  "mad.wide.u32 %%mine%u, %%thread, 4, %%first%u;",
                  b, b, b, 4 * WEAVE_BLOCK_THREADS, b, b, b);
    for (unsigned k = 0; k < WEAVE_VARIABLES; k++) {
        Number *variable = loom->variables[k] = loom_number(loom);
        loom_emit(loom, "ld.global.f32 %%f%u, [%%mine0+%u];", variable->reg, 4 * WEAVE_THREADS * k);
        EACH_THREAD(t)
            mpq_set(variable->at[t], loom->weave->arrays[WEAVE_DATA].values[k * WEAVE_THREADS + t]);
    }
    for (unsigned k = 0; k < LOOM_PRIVATES; k++) {
        loom->privates[k] = loom_number(loom);
        loom_emit(loom, "st.local.f32 [%%stack+%u], 0f00000000;", 4 * k);
    }
    const bool is_generic = loom_draw(loom, 2);
    unsigned at[WEAVE_THREADS];
    loom_emit(loom, "%s", is_generic ? "cvta.shared.u64 %tile, %tile;" : "");
    loom->commons[0] =
        (Common){ is_generic ? "" : ".shared", "%tile", loom_number(loom)->at, SHARING_OWN, 0 };
    loom->commons[1] = (Common){ is_generic ? "" : ".global", "%first2",
                                 loom->weave->arrays[WEAVE_FIELD].values, SHARING_OWN, 0 };
    loom_emit(loom, "st%s.f32 [%%a%u], 0f00000000;", loom->commons->space,
              loom_own_address(loom, loom->commons, at));
}

/* Each thread that is left writes its variables, with its slot of shared memory in place of the first. */
static void end_kernel(Loom *loom, const Scope *scope)
{
    unsigned at[WEAVE_THREADS];
    loom_emit(loom, "bar.sync 0;");
    const unsigned address = loom_own_address(loom, loom->commons, at);
    loom_emit(loom, "ld%s.f32 %%f%u, [%%a%u];", loom->commons->space, loom->variables[0]->reg, address);
    for (unsigned k = 0; k < WEAVE_VARIABLES; k++) {
        loom_emit(loom, "st.global.f32 [%%mine3+%u], %%f%u;", 4 * WEAVE_THREADS * k, loom->variables[k]->reg);
        EACH_RUNNING(t, loom, scope)
            mpq_set(loom->weave->arrays[WEAVE_RESULTS].values[k * WEAVE_THREADS + t],
                    k ? loom->variables[k]->at[t] : loom_slot(loom->commons, t, at[t]));
    }
    loom_emit(loom, "END: ret; }");
}

static void free_number(void *element)
{
    Number *number = element;
    EACH_THREAD(t)
        mpq_clear(number->at[t]);
    g_free(number);
}

static void run_step(Weave *weave, guint32 seed, bool is_silent)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) numbers = g_ptr_array_new_with_free_func(free_number);
    Loom loom = { weave, rng, is_silent, .registers = 1, .numbers = numbers };
    Scope scope = { .members = 1, .is_uniform = true };
    EACH_THREAD(t)
        scope.runs[t] = loom.alive[t] = true;
    begin_kernel(&loom);
    /* One undecided value hides another, so a kernel has few kinds of statement, and some have plain values.
     */
    static const unsigned weights[STATEMENT_COUNT] = {
        [STATEMENT_BARRIER] = 3, [STATEMENT_TWINS] = 1, [STATEMENT_COMMON] = 4
    };
    for (Statement kind = 0; kind < STATEMENT_COUNT; kind++)
        loom.weights[kind] = weights[kind] + (loom_draw(&loom, 3) ? 0 : 3);
    loom.is_simple = loom_draw(&loom, 2);
    if (loom_draw(&loom, 2))
        leave(&loom, &scope);
    statements(&loom, &scope, 3 + loom_draw(&loom, 12));
    if (loom_draw(&loom, 2)) {
        const Number *tie = loom_tie(&loom);
        set_target(&loom, &scope, &(Target){ loom.variables[1], loom_draw(&loom, 2 * LOOM_COMMONS) }, tie);
    }
    end_kernel(&loom, &scope);
}

/* Most nudges are large enough for floats to see. The others need 256 bits, or more than are allowed. */
static float draw_nudge(GRand *rng, double close_share)
{
    static const float close[] = { 0, 0x1p-40F, 0x1p-70F, 0x1p-140F, 0x1p-140F };
    const float size =
        g_rand_double(rng) < close_share ? close[g_rand_int_range(rng, 0, G_N_ELEMENTS(close))] : 0.5F;
    return g_rand_boolean(rng) ? size : -size;
}

Weave *weave_new(unsigned seed)
{
    static const size_t counts[WEAVE_BUFFER_COUNT] = { (size_t)WEAVE_VARIABLES * WEAVE_THREADS, WEAVE_THREADS,
                                                       WEAVE_THREADS, (size_t)WEAVE_VARIABLES * WEAVE_THREADS,
                                                       WEAVE_TOTALS };
    static const double close_shares[] = { 0, 0.02, 0.05, 0.3 };
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    Weave *weave = g_new(Weave, 1);
    *weave = (Weave){ .ptx = g_string_new(NULL), .steps = g_rand_int_range(rng, 0, 4) ? 1 : 2 };
    for (unsigned b = 0; b < WEAVE_BUFFER_COUNT; b++) {
        WeaveArray *array = &weave->arrays[b];
        *array = (WeaveArray){ counts[b], g_new(float, counts[b]), g_new(mpq_t, counts[b]) };
        for (size_t i = 0; i < array->count; i++) {
            array->initial[i] = b == WEAVE_NUDGES
                                    ? draw_nudge(rng, close_shares[seed % G_N_ELEMENTS(close_shares)])
                                    : (float)g_rand_double_range(rng, -2, 2);
            mpq_init(array->values[i]);
            mpq_set_d(array->values[i], array->initial[i]);
        }
    }
    const guint32 code_seed = g_rand_int(rng);
    for (unsigned step = 0; step < weave->steps; step++)
        run_step(weave, code_seed, step > 0);
    return weave;
}

void weave_free(Weave *weave)
{
    for (WeaveArray *array = weave->arrays; array < weave->arrays + WEAVE_BUFFER_COUNT; array++) {
        for (size_t i = 0; i < array->count; i++)
            mpq_clear(array->values[i]);
        g_free(array->values);
        g_free(array->initial);
    }
    g_string_free(weave->ptx, TRUE);
    g_free(weave);
}
