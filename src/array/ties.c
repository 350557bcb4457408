/* Elements with several right values. */
#include "array/exact.h"

#include "num/integer.h"

static void copy_value(FpvExact *to, size_t index, const FpvExact *from, size_t from_index)
{
    if (to->integers)
        fpv_array_set_bits(to->integers, index, fpv_array_bits(from->integers, from_index));
    else if (fpv_exact_has_value(from, from_index))
        fpv_exact_set(to, index, fpv_exact_get(from, from_index));
    to->state[index] = from->state[from_index];
}

static FpvExact *answers_of(const FpvExact *exact, size_t index)
{
    return exact->ties ? g_hash_table_lookup(exact->ties, GSIZE_TO_POINTER(index)) : NULL;
}

void fpv_exact_set_either(FpvExact *exact, size_t index, FpvExact *answers)
{
    static GMutex lock;
    copy_value(exact, index, answers, 0);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!exact->ties)
        exact->ties = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fpv_exact_free);
    g_hash_table_insert(exact->ties, GSIZE_TO_POINTER(index), answers);
}

void fpv_exact_copy_element(FpvExact *to, size_t index, const FpvExact *from, size_t from_index)
{
    const FpvExact *answers = answers_of(from, from_index);
    FpvExact *copy = answers ? fpv_exact_copy(answers) : NULL;
    if (copy)
        fpv_exact_set_either(to, index, copy);
    else if (to->ties)
        g_hash_table_remove(to->ties, GSIZE_TO_POINTER(index));
    copy_value(to, index, from, from_index);
    if (answers && !copy)
        to->state[index] = FPV_EXACT_UNDECIDED;
}

static long double distance(const FpvArray *computed, size_t index, const FpvExact *answers, size_t answer)
{
    if (answers->integers)
        return fabsl(
            (long double)(fpv_integer_value(answers->type, fpv_array_bits(computed, index)) -
                          fpv_integer_value(answers->type, fpv_array_bits(answers->integers, answer))));
    const double value = fpv_array_get(computed, index);
    const FpvValue right = fpv_exact_get(answers, answer);
    if (isfinite(value) && isfinite(right.hi))
        return fabsl(fpv_difference(value, right));
    return value == right.hi ? 0 : INFINITY;
}

const FpvExact *fpv_exact_nearest(const FpvExact *exact, size_t *index, const FpvArray *computed)
{
    const FpvExact *answers = answers_of(exact, *index);
    if (!answers || !fpv_exact_has_value(exact, *index))
        return exact;
    size_t best = 0;
    for (size_t answer = 1; answer < answers->count; answer++) {
        if (distance(computed, *index, answers, answer) < distance(computed, *index, answers, best))
            best = answer;
    }
    *index = best;
    return answers;
}

FpvExact *fpv_exact_new_nearest(const FpvExact *exact, const FpvArray *computed)
{
    FpvExact *copy = fpv_exact_new(exact->type, exact->count, NULL);
    for (size_t index = 0; copy && index < exact->count; index++) {
        size_t at = index;
        const FpvExact *from = fpv_exact_nearest(exact, &at, computed);
        copy_value(copy, index, from, at);
        copy->state[index] = exact->state[index];
    }
    return copy;
}

FpvExact *fpv_exact_copy(const FpvExact *exact)
{
    FpvExact *copy = fpv_exact_new(exact->type, exact->count, NULL);
    for (size_t index = 0; copy && index < exact->count; index++)
        fpv_exact_copy_element(copy, index, exact, index);
    return copy;
}
