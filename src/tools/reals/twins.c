#include "tools/reals/twins.h"

#include "emu/ops/order.h"

enum { MAX_VALUES = 1 << 20 };

typedef struct {
    uint64_t op, operands[FPV_REAL_MAX_OPERANDS];
} Recipe;

struct FpvTwins {
    GHashTable *firsts; /* Recipe -> the name of the first value made by it */
    GHashTable *elders; /* the name of a later one -> that name */
};

static guint hash_recipe(const void *key)
{
    const Recipe *recipe = key;
    uint64_t hash = recipe->op;
    for (unsigned index = 0; index < FPV_REAL_MAX_OPERANDS; index++)
        hash = fpv_mix_bits(hash + recipe->operands[index]);
    return (guint)hash;
}

static gboolean equal_recipes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Recipe)) == 0;
}

FpvTwins *fpv_twins_new(void)
{
    FpvTwins *twins = g_new(FpvTwins, 1);
    twins->firsts = g_hash_table_new_full(hash_recipe, equal_recipes, g_free, NULL);
    twins->elders = g_hash_table_new(NULL, NULL);
    return twins;
}

void fpv_twins_free(FpvTwins *twins)
{
    g_hash_table_unref(twins->firsts);
    g_hash_table_unref(twins->elders);
    g_free(twins);
}

void fpv_twins_forget(FpvTwins *twins)
{
    g_hash_table_remove_all(twins->firsts);
    g_hash_table_remove_all(twins->elders);
}

static uint64_t eldest(const FpvTwins *twins, FpvInput value, unsigned lane)
{
    const FpvBall ball = fpv_input_ball(value, lane);
    if (isnan(ball.hi))
        return fpv_double_bits(INFINITY) + 1; /* a NaN's own bits could pass for a name */
    if (ball.lo == 0 && ball.radius == 0)
        return fpv_double_bits(ball.hi);
    const uint64_t name = value.row->name[lane];
    const uint64_t elder =
        GPOINTER_TO_SIZE(g_hash_table_lookup(twins->elders, GSIZE_TO_POINTER(name & ~FPV_NAME_NEGATED)));
    return elder ? elder ^ (name & FPV_NAME_NEGATED) : name;
}

/* The operand that x + 0, x * 1 and their kin leave unchanged, or 0. */
static uint64_t unchanged_operand(const Recipe *recipe)
{
    const FpvRealOp op = (FpvRealOp)recipe->op;
    const bool is_sum = op == FPV_REAL_ADD || op == FPV_REAL_SUB,
               commutes = op == FPV_REAL_ADD || op == FPV_REAL_MUL;
    for (unsigned side = !commutes; (is_sum || op == FPV_REAL_MUL || op == FPV_REAL_DIV) && side < 2;
         side++) {
        if (fpv_bits_double(recipe->operands[side]) == (is_sum ? 0 : 1))
            return recipe->operands[1 - side];
    }
    return 0;
}

void fpv_twins_add(FpvTwins *twins, uint64_t name, FpvRealOp op, const FpvInput in[], unsigned lane)
{
    if (g_hash_table_size(twins->firsts) + g_hash_table_size(twins->elders) >= MAX_VALUES)
        return;
    Recipe recipe = { .op = op };
    uint64_t *operands = recipe.operands;
    for (unsigned index = 0; index < fpv_real_op_operands(op); index++)
        operands[index] = eldest(twins, in[index], lane);
    if ((op == FPV_REAL_ADD || op == FPV_REAL_MUL || op == FPV_REAL_FMA) && operands[0] > operands[1]) {
        const uint64_t larger = operands[0];
        operands[0] = operands[1];
        operands[1] = larger;
    }
    const uint64_t unchanged = unchanged_operand(&recipe);
    void *first = unchanged ? GSIZE_TO_POINTER(unchanged) : g_hash_table_lookup(twins->firsts, &recipe);
    if (first)
        g_hash_table_insert(twins->elders, GSIZE_TO_POINTER(name), first);
    else
        g_hash_table_insert(twins->firsts, g_memdup2(&recipe, sizeof recipe), GSIZE_TO_POINTER(name));
}

bool fpv_twins_match(const FpvTwins *twins, FpvInput a, FpvInput b, unsigned lane)
{
    return eldest(twins, a, lane) == eldest(twins, b, lane);
}
