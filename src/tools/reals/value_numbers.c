#include "tools/reals/value_numbers.h"

#include "emu/ops/order.h"

enum { MAX_VALUES = 1 << 20 };

typedef struct {
    uint64_t op, operands[FPV_REAL_MAX_OPERANDS];
} Recipe;

struct FpvValueNumbers {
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

FpvValueNumbers *fpv_value_numbers_new(void)
{
    FpvValueNumbers *numbers = g_new(FpvValueNumbers, 1);
    numbers->firsts = g_hash_table_new_full(hash_recipe, equal_recipes, g_free, NULL);
    numbers->elders = g_hash_table_new(NULL, NULL);
    return numbers;
}

void fpv_value_numbers_free(FpvValueNumbers *numbers)
{
    g_hash_table_unref(numbers->firsts);
    g_hash_table_unref(numbers->elders);
    g_free(numbers);
}

void fpv_value_numbers_forget(FpvValueNumbers *numbers)
{
    g_hash_table_remove_all(numbers->firsts);
    g_hash_table_remove_all(numbers->elders);
}

static uint64_t eldest(const FpvValueNumbers *numbers, FpvInput value, unsigned lane)
{
    const FpvBall ball = fpv_input_ball(value, lane);
    if (isnan(ball.hi))
        return fpv_double_bits(INFINITY) + 1; /* a NaN's own bits could pass for a name */
    if (ball.lo == 0 && ball.radius == 0)
        return fpv_double_bits(ball.hi);
    const uint64_t name = value.row->name[lane];
    const uint64_t elder =
        GPOINTER_TO_SIZE(g_hash_table_lookup(numbers->elders, GSIZE_TO_POINTER(name & ~FPV_NAME_NEGATED)));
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

void fpv_value_numbers_add(FpvValueNumbers *numbers, uint64_t name, FpvRealOp op, const FpvInput in[],
                           unsigned lane)
{
    if (g_hash_table_size(numbers->firsts) + g_hash_table_size(numbers->elders) >= MAX_VALUES)
        return;
    Recipe recipe = { .op = op };
    uint64_t *operands = recipe.operands;
    for (unsigned index = 0; index < fpv_real_op_operands(op); index++)
        operands[index] = eldest(numbers, in[index], lane);
    if ((op == FPV_REAL_ADD || op == FPV_REAL_MUL || op == FPV_REAL_FMA) && operands[0] > operands[1]) {
        const uint64_t larger = operands[0];
        operands[0] = operands[1];
        operands[1] = larger;
    }
    const uint64_t unchanged = unchanged_operand(&recipe);
    void *first = unchanged ? GSIZE_TO_POINTER(unchanged) : g_hash_table_lookup(numbers->firsts, &recipe);
    if (first)
        g_hash_table_insert(numbers->elders, GSIZE_TO_POINTER(name), first);
    else
        g_hash_table_insert(numbers->firsts, g_memdup2(&recipe, sizeof recipe), GSIZE_TO_POINTER(name));
}

bool fpv_value_numbers_match(const FpvValueNumbers *numbers, FpvInput a, FpvInput b, unsigned lane)
{
    return eldest(numbers, a, lane) == eldest(numbers, b, lane);
}
