/* An application's launches, each on a device of its own, on the mock driver and on a real GPU alike. */
#include "tests/gpu/fixture.h"

static FpvGpu *gpu;

static FpvCompilation *open_with(const char *kernel)
{
    g_autoptr(GError) error = NULL;
    gpu = gpu ? gpu : fpv_gpu_open(0, &error);
    FpvCompilation *compilation = gpu ? compile_for(gpu, kernel, &error) : NULL;
    fpv_assert_ok(error);
    return compilation;
}

static void close_gpu(void)
{
    g_clear_pointer(&gpu, fpv_gpu_close);
}

/* The first element of the last buffer. */
static int result_of(const FpvCompilation *compilation, FpvBuffer *const buffers[], unsigned argument_count)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvOutcome) outcome = launch_once(gpu, compilation, buffers, argument_count, &error);
    fpv_assert_ok(error);
    ck_assert_ptr_null(outcome->overrun);
    return (int)fpv_array_get(fpv_outcome_buffer(outcome, outcome->buffers->len - 1), 0);
}

static FpvBuffer *placed_variable(unsigned lot, const char *identity, int value)
{
    FpvBuffer *buffer = placed_buffer(lot, sizeof value, value);
    buffer->variable = g_strdup(identity);
    return buffer;
}

/* The address comes again with other sizes, as it may in the run of another build. */
START_TEST(a_pointer_in_memory_leads_to_its_buffer)
{
    g_autoptr(FpvCompilation) compilation = open_with("follow");
    static const size_t sizes[] = { 4, 4, 3 << 20, 4 };
    for (unsigned i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(FpvBuffer) target = placed_buffer(5, sizes[i], 10 * i), freed = placed_buffer(6, 0, 0),
                             pointer = placed_buffer(4096, sizeof(int *), target->address);
        freed->is_freed = true;
        ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ pointer, freed, target, NULL }, 1),
                         10 * i + 1);
    }
}
END_TEST

START_TEST(a_buffer_takes_pages_that_are_only_kept)
{
    g_autoptr(FpvCompilation) compilation = open_with("count");
    g_autoptr(FpvBuffer) small = placed_buffer(1, 4, 5), across = placed_buffer(1, 6 << 20, 7);
    across->address -= 2 << 20;
    ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ small, NULL }, 1), 6);
    ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ across, NULL }, 1), 8);
    ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ small, NULL }, 1), 6);
}
END_TEST

START_TEST(a_variable_starts_as_given_or_else_as_declared)
{
    g_autoptr(FpvCompilation) compilation = open_with("count");
    g_autoptr(FpvBuffer) total = placed_buffer(0, 4, 0), count = placed_variable(1, "launch_count", 40);
    ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ total, count, NULL }, 1), 41);
    for (int repeat = 0; repeat < 2; repeat++)
        ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ total, NULL }, 1), 1);
}
END_TEST

START_TEST(so_does_a_constant)
{
    g_autoptr(FpvCompilation) compilation = open_with("scale");
    g_autoptr(FpvBuffer) in = placed_buffer(0, 4, 3), out = placed_buffer(1, 4, 99),
                         factor = placed_variable(2, "settings::factor", 5);
    factor->is_constant = true;
    g_autoptr(FpvOutcome) outcome =
        launch_once(gpu, compilation, (FpvBuffer *[]){ in, out, factor, NULL }, 2, NULL);
    ck_assert_ptr_nonnull(outcome);
    ck_assert_double_eq(fpv_array_get(fpv_outcome_buffer(outcome, 1), 0), 15);
    ck_assert_int_eq(result_of(compilation, (FpvBuffer *[]){ in, out, NULL }, 2), 0);
}
END_TEST

FPV_TESTS(placed)
{
    tcase_add_checked_fixture(tests, NULL, close_gpu);
    tcase_add_test(tests, a_pointer_in_memory_leads_to_its_buffer);
    tcase_add_test(tests, a_buffer_takes_pages_that_are_only_kept);
    tcase_add_test(tests, a_variable_starts_as_given_or_else_as_declared);
    tcase_add_test(tests, so_does_a_constant);
}
