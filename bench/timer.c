/* Times one piece of work on one core, for bench.py, and prints its processor seconds.
 *
 *     timer matmul|stencil SIZE TYPE INPUT [FILE]   a built-in's exact result; FILE gets its inputs as
 * doubles timer mpfr-matmul|mpfr-stencil SIZE           the same sums as a plain mpfr_fma loop, per term */
#include "builtin/task.h"
#include "command/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BASELINE_BITS = 256 };

static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static const FpvArray *input(const FpvBuiltin *builtin, unsigned k)
{
    return fpv_job_buffer(builtin->jobs[0], k)->initial;
}

static mpfr_ptr numbers_of(const FpvArray *array, long bits)
{
    mpfr_ptr numbers = g_new(__mpfr_struct, array->count);
    for (size_t i = 0; i < array->count; i++) {
        mpfr_init2(numbers + i, bits);
        mpfr_set_d(numbers + i, fpv_array_get(array, i), MPFR_RNDN);
    }
    return numbers;
}

static void numbers_free(mpfr_ptr numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mpfr_clear(numbers + i);
    g_free(numbers);
}

/* Each of these returns how many terms it summed. b goes by columns, which spares MPFR the cache misses. */
static double sum_product(mpfr_ptr c, mpfr_srcptr a, mpfr_srcptr b, size_t n)
{
    for (size_t i = 0; i < n * n; i++) {
        mpfr_srcptr row = a + i / n * n, column = b + i % n * n;
        mpfr_set_zero(c + i, 1);
        for (size_t k = 0; k < n; k++)
            mpfr_fma(c + i, row + k, column + k, c + i, MPFR_RNDN);
    }
    return (double)(n * n * n);
}

static double sum_step(mpfr_ptr result, mpfr_srcptr u, mpfr_srcptr weights, size_t n)
{
    static const size_t five_points[] = { 1, 3, 4, 5, 7 };
    for (size_t y = 1; y < n - 1; y++) {
        for (size_t x = 1; x < n - 1; x++) {
            mpfr_ptr sum = result + y * n + x;
            mpfr_set_zero(sum, 1);
            for (size_t i = 0; i < G_N_ELEMENTS(five_points); i++) {
                const size_t k = five_points[i];
                mpfr_fma(sum, weights + k, u + (y + k / 3 - 1) * n + x + k % 3 - 1, sum, MPFR_RNDN);
            }
        }
    }
    return (double)((n - 2) * (n - 2) * G_N_ELEMENTS(five_points));
}

static double time_mpfr(const FpvBuiltin *builtin)
{
    const size_t n = input(builtin, 0)->shape[0];
    /* Inputs that are only read have no more bits than they need, which makes MPFR's products cheaper. */
    const long input_bits = fpv_types[builtin->type].precision;
    mpfr_ptr grids[2] = { numbers_of(input(builtin, 0),
                                     builtin->kind == FPV_BUILTIN_MATMUL ? input_bits : BASELINE_BITS),
                          numbers_of(input(builtin, 0), BASELINE_BITS) };
    mpfr_ptr second = numbers_of(input(builtin, 1), input_bits);
    const double start = processor_seconds();
    double terms = 0;
    if (builtin->kind == FPV_BUILTIN_MATMUL)
        terms = sum_product(grids[1], grids[0], second, n);
    else
        for (unsigned step = 0; step < builtin->jobs[0]->steps; step++)
            terms += sum_step(grids[(step + 1) % 2], grids[step % 2], second, n);
    const double seconds = processor_seconds() - start;
    numbers_free(grids[0], n * n);
    numbers_free(grids[1], n * n);
    numbers_free(second, input(builtin, 1)->count);
    return seconds / terms;
}

static bool time_exact(double *seconds, const FpvBuiltin *builtin, GError **error)
{
    const double start = processor_seconds();
    const FpvReference reference = fpv_builtin_reference(builtin);
    g_autoptr(FpvRecording) recording = fpv_job_record(builtin->jobs[0]);
    g_autoptr(FpvExactRun) run =
        fpv_reference_run(&reference, recording, NULL, &(FpvExactOptions){ .emulation.threads = 1 }, error);
    *seconds = processor_seconds() - start;
    return run != NULL;
}

static bool save_inputs(const FpvBuiltin *builtin, const char *path, GError **error)
{
    const FpvArray *a = input(builtin, 0), *b = input(builtin, 1);
    g_autofree double *values = g_new(double, a->count + b->count);
    fpv_array_get_range(values, a, 0, a->count);
    fpv_array_get_range(values + a->count, b, 0, b->count);
    return g_file_set_contents(path, (const char *)values, (gssize)((a->count + b->count) * sizeof(double)),
                               error);
}

static bool run(double *seconds, int count, char **words, GError **error)
{
    const bool is_mpfr = count == 3 && g_str_has_prefix(words[1], "mpfr-");
    const char *name = count > 1 ? words[1] + (is_mpfr ? strlen("mpfr-") : 0) : "";
    if ((!is_mpfr && count < 5) || (!g_str_equal(name, "matmul") && !g_str_equal(name, "stencil")))
        return fpv_fail(error, FPV_ERROR_INPUT, "see the top of bench/timer.c for its arguments");
    g_autofree char *line = is_mpfr ? g_strdup_printf("%s --threads 1 --size %s", name, words[2])
                                    : g_strdup_printf("%s --threads 1 --size %s --type %s --input %s", name,
                                                      words[2], words[3], words[4]);
    g_autoptr(FpvRequest) request = fpv_request_new(NULL);
    if (!fpv_request_add_line(request, line, error) || !fpv_request_finish(request, error))
        return false;
    g_autoptr(FpvBuiltin) builtin = fpv_request_builtin(request, error);
    if (!builtin)
        return false;
    if (!is_mpfr)
        return time_exact(seconds, builtin, error) && (count == 5 || save_inputs(builtin, words[5], error));
    *seconds = time_mpfr(builtin);
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    double seconds = 0;
    if (!run(&seconds, argc, argv, &error)) {
        fprintf(stderr, "timer: %s\n", error->message);
        return EXIT_FAILURE;
    }
    printf("%g\n", seconds);
    return EXIT_SUCCESS;
}
