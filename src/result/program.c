#include "result/program.h"

#include "result/carried.h"
#include "result/words.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

char *fpv_label_of(const char *name, const char *kernel_label, bool is_carried)
{
    return g_strconcat(is_carried ? "carried " : "", name, kernel_label ? " in " : NULL, kernel_label, NULL);
}

char *fpv_output_label(const FpvResult *result, const FpvOutputResult *output)
{
    return fpv_label_of(output->name, fpv_kernel_label(result, output->kernel), output->is_carried);
}

bool fpv_outputs_are_same(const FpvOutputResult *a, const FpvOutputResult *b)
{
    return a->is_carried == b->is_carried && g_strcmp0(a->name, b->name) == 0 &&
           g_strcmp0(a->kernel, b->kernel) == 0;
}

FpvTrouble fpv_output_trouble(const FpvResult *result, const FpvOutputResult *output)
{
    const FpvWorstOrder worst = fpv_output_worst(output);
    const FpvResultLimits *limits = &result->limits;
    const bool is_past_limit = worst.max_ulp > limits->max_ulp ||
                               (worst.missed_zeros && !isnan(limits->max_ulp)) ||
                               worst.max_scaled_ulp > limits->max_scaled_ulp ||
                               worst.violations > output->stats.undecided + worst.non_finite ||
                               (!worst.differing && fpv_carried_fails(result, output));
    return output->is_library        ? FPV_TROUBLE_NOT_JUDGED
           : worst.non_finite        ? FPV_TROUBLE_NON_FINITE
           : is_past_limit           ? FPV_TROUBLE_PAST_LIMIT
           : worst.differing         ? FPV_TROUBLE_WRONG_INTEGERS
           : output->stats.undecided ? FPV_TROUBLE_UNDECIDED
           : worst.missed_zeros      ? FPV_TROUBLE_MISSED_ZEROS
                                     : FPV_TROUBLE_NONE;
}

FpvTrouble fpv_trouble_rank(FpvTrouble trouble)
{
    return trouble == FPV_TROUBLE_MISSED_ZEROS ? FPV_TROUBLE_NONE : trouble;
}

/* In ULPs; a missed zero's are those of the largest value. */
static double largest_error(const FpvOutputResult *output)
{
    const FpvWorstOrder worst = fpv_output_worst(output);
    if (worst.missed_zeros == 0 || !fpv_types[output->stats.type].is_float)
        return worst.max_ulp;
    const double unit = fpv_ulp(output->stats.type, (FpvValue){ .hi = output->stats.max_magnitude });
    return fmax(worst.max_ulp, worst.max_absolute / unit);
}

bool fpv_missed_zero_is_worst(const FpvResult *result, const FpvOutputResult *output)
{
    const double max_ulp = fpv_output_worst(output).max_ulp;
    return output->stats.missed_zeros > 0 &&
           (largest_error(output) > max_ulp || max_ulp <= result->limits.max_ulp);
}

/* Of two with no error, one that was measured has more to say, and then one that could have rounded. */
static int interest(const FpvStats *stats)
{
    return fpv_measured_count(stats) == 0 ? 0 : fpv_types[stats->type].is_float ? 2 : 1;
}

int fpv_outputs_compare(const FpvResult *result, const FpvOutputResult *a, const FpvOutputResult *b)
{
    const int by_trouble = (int)fpv_trouble_rank(fpv_output_trouble(result, b)) -
                           (int)fpv_trouble_rank(fpv_output_trouble(result, a));
    const double error_a = largest_error(a), error_b = largest_error(b);
    return by_trouble           ? by_trouble
           : error_a != error_b ? (error_a > error_b ? -1 : 1)
                                : interest(&b->stats) - interest(&a->stats);
}

static int worst_first(const void *a, const void *b, void *result)
{
    return fpv_outputs_compare(result, *(FpvOutputResult *const *)a, *(FpvOutputResult *const *)b);
}

GPtrArray *fpv_outputs_in_order(const FpvResult *result, const FpvRunResult *run)
{
    GPtrArray *outputs = g_ptr_array_new();
    g_ptr_array_extend(outputs, run->outputs, NULL, NULL);
    if (result->is_of_program)
        g_ptr_array_sort_with_data(outputs, worst_first, (void *)result);
    return outputs;
}

static gboolean are_same(const void *a, const void *b)
{
    return fpv_outputs_are_same(a, b);
}

GPtrArray *fpv_distinct_outputs(const FpvResult *result)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    FPV_EACH(const FpvRunResult, run, result->runs)
        g_ptr_array_extend(all, run->outputs, NULL, NULL);
    g_autoptr(GPtrArray) ordered = fpv_outputs_in_order(result, &(FpvRunResult){ .outputs = all });
    GPtrArray *distinct = g_ptr_array_new();
    FPV_EACH(FpvOutputResult, output, ordered)
        if (!g_ptr_array_find_with_equal_func(distinct, output, are_same, NULL))
            g_ptr_array_add(distinct, output);
    return distinct;
}

static const char *signal_name(uint64_t number)
{
    switch (number) {
    case SIGABRT: return " (SIGABRT: it aborted, as after a failed assert)";
    case SIGBUS: return " (SIGBUS)";
    case SIGFPE: return " (SIGFPE)";
    case SIGILL: return " (SIGILL)";
    case SIGINT: return " (SIGINT)";
    case SIGKILL: return " (SIGKILL)";
    case SIGPIPE: return " (SIGPIPE: nothing read its output)";
    case SIGSEGV: return " (SIGSEGV: a bad address in host code)";
    case SIGTERM: return " (SIGTERM)";
    default: return "";
    }
}

char *fpv_host_failure(const FpvHostResult *host)
{
    if (host->interrupted)
        return g_strdup("the program was interrupted");
    g_autofree char *who =
        g_strconcat("the program", host->failed_build ? " built as " : NULL, host->failed_build, NULL);
    if (host->signal)
        return g_strdup_printf("%s was ended by signal %" PRIu64 "%s", who, host->signal,
                               signal_name(host->signal));
    return host->status ? g_strdup_printf("%s exited with status %" PRIu64, who, host->status) : NULL;
}

char *fpv_first_few(const GPtrArray *names)
{
    const guint most = 3;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, most); i++)
        fpv_append_item(text, i + 1 == names->len ? " and " : ", ", "%s", (char *)names->pdata[i]);
    if (names->len > most)
        g_string_append_printf(text, " and %u more", names->len - most);
    return g_string_free(text, false);
}
