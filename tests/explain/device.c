/* The emulator's outputs stand in for a GPU's, with and without a wrong bit. */
#include "array/file.h"
#include "explain/explain.h"
#include "tests/support/test.h"

enum { COUNT = 64, FLIPPED = 5 };

typedef struct {
    FpvJob *job;
    GPtrArray *builds;
    FpvVerifyOptions options;
    char *path, *folder;
    FpvVerification *verification;
} Fixture;

static void clear_fixture(Fixture *fixture)
{
    fpv_verification_free(fixture->verification);
    fpv_job_free(fixture->job);
    g_ptr_array_unref(fixture->builds);
    g_free(fixture->path);
    g_free(fixture->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, clear_fixture)

static FpvJob *new_job(const char *kernel)
{
    FpvJob *job = fpv_job_new();
    fpv_job_add_launch(job, kernel, (unsigned[]){ 1, 1, 1 }, (unsigned[]){ COUNT, 1, 1 }, 0);
    g_autoptr(FpvArray) x = fpv_array_new(FPV_F32, 1, (size_t[]){ COUNT }, NULL),
                        y = fpv_array_new_like(FPV_F32, x, NULL);
    for (size_t i = 0; i < COUNT; i++)
        fpv_array_set(x, i, (double)i);
    fpv_job_pass_buffer(job, "x", FPV_ROLE_IN, x);
    fpv_job_pass_buffer(job, "y", FPV_ROLE_OUT, y);
    return job;
}

static const GPtrArray *explain(Fixture *fixture, const char *kernel, bool flips)
{
    fixture->job = new_job(kernel);
    fixture->builds = fpv_build_array_new();
    g_ptr_array_add(fixture->builds, fpv_build_parse("fmad-on", NULL));
    fixture->options = (FpvVerifyOptions){ .builds = fixture->builds, .limits = { NAN, NAN, NAN, NAN } };
    fixture->path = fpv_test_source_path("data/examples/twins.cu");
    fixture->folder = fpv_test_scratch_path("reproducer");
    g_autoptr(GError) error = NULL;
    FpvVerification *verification = fixture->verification =
        fpv_verify_job(&(FpvSource){ .path = fixture->path }, fixture->job, &fixture->options, &error);
    fpv_assert_ok(error);

    verification->gpu = (FpvGpu *)fixture; /* only ever compared with NULL from here on */
    FpvArray *y = ((FpvBuildRun *)verification->runs->pdata[0])->outcome->buffers->pdata[1];
    fpv_array_set_bits(y, FLIPPED, fpv_array_bits(y, FLIPPED) ^ flips);
    fpv_explain(verification, &(FpvExplainOptions){ .reproducer_folder = fixture->folder }, &error);
    fpv_assert_ok(error);
    return verification->result->findings;
}

static uint64_t saved_bits(const Fixture *fixture, const char *name)
{
    g_autofree char *path = g_build_filename(fixture->folder, name, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvArray) array = fpv_array_load(path, NULL, &error);
    fpv_assert_ok(error);
    return fpv_array_bits(array, FLIPPED);
}

START_TEST(a_wrong_bit_is_reported_with_a_reproducer)
{
    g_auto(Fixture) fixture;
    const GPtrArray *findings = explain(&fixture, "mirror_mended", true);
    ck_assert_uint_eq(findings->len, 1);
    const FpvFinding *finding = findings->pdata[0];
    ck_assert_int_eq(finding->cause, FPV_CAUSE_DEVICE_MISMATCH);
    ck_assert_uint_eq(finding->affected, 1);
    ck_assert_ptr_nonnull(strstr(finding->remedy, fixture.folder));
    ck_assert_uint_eq(saved_bits(&fixture, "fmad-on_y.npy") ^ saved_bits(&fixture, "fmad-on.emulated_y.npy"),
                      1);
    static const char *const names[] = { "source.cu", "fmad-on.ptx", "fmad-on.cubin", "fmad-on.txt",
                                         "input_x.npy" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(fixture.folder, names[i], NULL);
        ck_assert_msg(g_file_test(path, G_FILE_TEST_IS_REGULAR), "no %s", names[i]);
    }
}
END_TEST

START_TEST(equal_bits_leave_nothing_behind)
{
    g_auto(Fixture) fixture;
    ck_assert_uint_eq(explain(&fixture, "mirror_mended", false)->len, 0);
    ck_assert(!g_file_test(fixture.folder, G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_race_excuses_the_device)
{
    g_auto(Fixture) fixture;
    const GPtrArray *findings = explain(&fixture, "mirror", true);
    ck_assert_uint_eq(findings->len, 1);
    ck_assert_int_eq(((const FpvFinding *)findings->pdata[0])->cause, FPV_CAUSE_RACE);
}
END_TEST

FPV_TESTS(device)
{
    tcase_add_test(tests, a_wrong_bit_is_reported_with_a_reproducer);
    tcase_add_test(tests, equal_bits_leave_nothing_behind);
    tcase_add_test(tests, a_race_excuses_the_device);
}
