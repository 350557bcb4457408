#include "array/file.h"
#include "builtin/task.h"
#include "command/pipeline.h"
#include "tests/support/test.h"

/* Files are looked for in the test's own folder. */
static FpvBuiltin *try_to_make(const char *command, GError **error)
{
    g_autofree char *path = fpv_test_scratch_path("u.npy"), *folder = g_path_get_dirname(path);
    g_autoptr(FpvRequest) request = fpv_request_new(folder);
    return fpv_request_add_line(request, command, error) && fpv_request_finish(request, error)
               ? fpv_request_builtin(request, error)
               : NULL;
}

static FpvBuiltin *make(const char *command)
{
    g_autoptr(GError) error = NULL;
    FpvBuiltin *builtin = try_to_make(command, &error);
    fpv_assert_ok(error);
    return builtin;
}

static const FpvArray *array(const FpvBuiltin *builtin, unsigned buffer)
{
    return fpv_job_buffer(builtin->jobs[0], buffer)->initial;
}

static const struct {
    const char *command;
    const char *title, *kernel, *shapes;
} accepted[] = {
    { "matmul --size 3,4,5", "matmul 3x4x5, tiled, f32, uniform input", "matmul_tiled_f32_plain",
      "3x5 5x4 3x4" },
    { "matmul --size 2 --type BF16", "matmul 2x2x2, tensor, bf16, uniform input", "matmul_tensor_bf16",
      "2x2 2x2 2x2" },
    { "stencil --size 7x5 --points 9 --steps 1 --arith 'fma, mul-add' --input Wide",
      "stencil 7x5, 9 points, 1 step, f32, wide input", "stencil_9_f32_mul_add", "5x7 3x3 5x7" },
    { "zero --size 6 --type f64 --epsilon 0x1p-2", "zero 6, epsilon 0.25, f64, uniform input",
      "zero_f64_plain", "4x6 6 6" },
};

START_TEST(options_choose_the_kernel_and_shapes)
{
    g_autoptr(FpvBuiltin) builtin = make(accepted[_i].command);
    ck_assert_str_eq(builtin->title, accepted[_i].title);
    ck_assert_str_eq(fpv_job_launch(builtin->jobs[0], 0)->kernel, accepted[_i].kernel);
    g_auto(GStrv) shapes = g_strsplit(accepted[_i].shapes, " ", -1);
    for (unsigned k = 0; k < 3; k++) {
        g_autofree char *shape = fpv_shape_text(array(builtin, k)->rank, array(builtin, k)->shape);
        ck_assert_str_eq(shape, shapes[k]);
    }
    ck_assert_uint_eq(builtin->outputs[builtin->output_count - 1], 2);
}
END_TEST

static const struct {
    const char *command;
    const char *words;
} refused[] = {
    { "matmul --size 0", "--size needs a whole number" },
    { "matmul --size ''", "--size needs a value" },
    { "matmul --size 3,4", "N or M,N,K" },
    { "matmul --size 2147483648", "2^31" },
    { "matmul --variant tile", "naive, tiled or tensor" },
    { "matmul --variant naive --type f16", "needs --variant tensor" },
    { "matmul --variant tensor --type f64", "f16, bf16 or tf32" },
    { "matmul --variant tensor --arith fma", "--arith does not apply" },
    { "matmul --a a.npy", "--a and --b go together" },
    { "matmul --steps 2", "it is for stencil" },
    { "stencil --points 7", "5 or 9" },
    { "stencil --steps 1000001", "--steps needs a whole number" },
    { "stencil --input random", "cancelling or ones" },
    { "stencil --input missing.npy", "missing.npy" },
    { "zero --arith ''", "--arith needs a value" },
    { "zero --epsilon -1", "not negative" },
    { "zero --epsilon small", "--epsilon" },
    { "zero --epsilon 1e39", "too large for f32" },
    { "zero --type real", "f32 or f64, not 'real'" },
};

START_TEST(bad_options_name_their_cause)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_to_make(refused[_i].command, &error));
    fpv_assert_error(error, refused[_i].words);
}
END_TEST

START_TEST(files_give_the_type_shape_and_points)
{
    g_autofree char *grid_path = fpv_test_scratch_path("u.npy");
    g_autoptr(FpvArray) grid = fpv_array_new(FPV_F64, 2, (size_t[]){ 3, 4 }, NULL);
    fpv_array_set(grid, 5, 0.1);
    ck_assert(fpv_array_save(grid, grid_path, NULL));
    g_free(fpv_test_write_file("w.csv", "1,2,3\r\n4,5,6\r\n7,8,9\r\n", -1));
    g_autoptr(FpvBuiltin) builtin = make("stencil --input u.npy,w.csv");
    ck_assert_str_eq(builtin->title, "stencil 4x3, 9 points, 10 steps, f64, file input");
    ck_assert(builtin->notes->len == 0);

    g_autoptr(FpvBuiltin) rounded = make("stencil --input u.npy,w.csv --type f32");
    ck_assert_ptr_nonnull(strstr(rounded->notes->pdata[0], "rounded to f32"));

    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_to_make("stencil --input u.npy,w.csv --points 5", &error));
    fpv_assert_error(error, "w.csv: has corner weights");
    g_clear_error(&error);
    ck_assert_ptr_null(try_to_make("stencil --input u.npy,w.csv --size 3,4", &error));
    fpv_assert_error(error, "has shape 3x4, where 4x3 is needed");
}
END_TEST

/* The median magnitude is below `bound`. */
static bool is_mostly_below(const FpvExact *exact, double bound)
{
    size_t below = 0;
    for (size_t i = 0; i < exact->count; i++)
        below += fabs(exact->hi[i]) < bound;
    return 2 * below > exact->count;
}

START_TEST(named_inputs_do_as_they_say) /* _i chooses the built-in and the type */
{
    for (int i = 0; i < FPV_INPUT_COUNT; i++) {
        const char *name = fpv_input_names[i];
        g_autofree char *command =
            g_strdup_printf("%s --size 41 --type %s --input %s",
                            fpv_command_names[FPV_COMMAND_MATMUL + _i / 2], _i % 2 ? "f64" : "f32", name);
        g_autoptr(FpvBuiltin) builtin = make(command);
        ck_assert_uint_eq(builtin->notes->len, g_str_equal(name, "ones"));
        builtin->jobs[0]->steps = 1;
        g_autoptr(FpvRecording) recording = fpv_job_record(builtin->jobs[0]);
        const FpvReference reference = fpv_builtin_reference(builtin);
        g_autoptr(FpvExactRun) run =
            fpv_reference_run(&reference, recording, NULL, &(FpvExactOptions){ 0 }, NULL);
        const FpvExact *exact = run->buffers->pdata[builtin->outputs[0]];
        ck_assert_uint_le(run->escalated_elements, exact->count / 1000);
        const bool cancels = builtin->kind == FPV_BUILTIN_ZERO || g_str_equal(name, "cancelling");
        if (!g_str_equal(name, "wide"))
            ck_assert_msg(is_mostly_below(exact, _i % 2 ? 0x1p-22 : 0x1p-8) == cancels, "%s", builtin->title);
    }
}
END_TEST

START_TEST(embedded_kernels_are_the_files)
{
    for (const FpvEmbeddedFile *file = fpv_builtin_files; file->name; file++) {
        g_autofree char *relative = g_build_filename("kernels", file->name, NULL);
        g_autofree char *path = fpv_test_source_path(relative), *text = NULL;
        ck_assert(g_file_get_contents(path, &text, NULL, NULL));
        ck_assert_msg(g_str_equal(text, file->text), "%s differs", path);
    }
}
END_TEST

FPV_TESTS(options)
{
    tcase_add_loop_test(tests, options_choose_the_kernel_and_shapes, 0, G_N_ELEMENTS(accepted));
    tcase_add_loop_test(tests, bad_options_name_their_cause, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tests, files_give_the_type_shape_and_points);
    tcase_add_loop_test(tests, named_inputs_do_as_they_say, 0, 6);
    tcase_add_test(tests, embedded_kernels_are_the_files);
}
