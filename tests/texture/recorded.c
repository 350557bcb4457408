/* The model of the texture unit against what a Hopper GPU gave. */
#include "emu/emu.h"
#include "tests/texture/forms.h"

static FpvArray *emulate(const void *program, const FpvJob *job)
{
    return emulated_results(program, job);
}

START_TEST(model_gives_the_recorded_bits)
{
    g_autoptr(FpvCompilation) compilation = compile_form(_i);
    g_autoptr(FpvProgram) program = fpv_binary_program(compilation->binaries->pdata[0], 0, NULL);
    ck_assert_ptr_nonnull(program);
    check_recorded(_i, emulate, program);
}
END_TEST

START_TEST(another_architecture_is_not_bit_exact)
{
    enum { FILTERED_LINE = 1 };
    g_autoptr(FpvCompilation) compilation = compile_form(FILTERED_LINE);
    g_autoptr(FpvProgram) program = fpv_binary_program(compilation->binaries->pdata[0], 0, NULL);
    program->target = 80;
    g_autoptr(FpvJob) job = job_of_form(FILTERED_LINE, 0, RECORDED_SAMPLES);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvOutcome) outcome =
        fpv_emulate(recording, (const FpvProgram *[]){ program }, &(FpvEmuOptions){ 0 }, NULL, NULL);
    ck_assert_uint_eq(outcome->doubts->len, 1);
}
END_TEST

START_TEST(a_long_volume_is_not_bit_exact)
{
    enum { FILTERED_VOLUME = 27, LONG_ROUND = 15 };
    g_autoptr(FpvCompilation) compilation = compile_form(FILTERED_VOLUME);
    g_autoptr(FpvProgram) program = fpv_binary_program(compilation->binaries->pdata[0], 0, NULL);
    g_autoptr(FpvJob) job = job_of_form(FILTERED_VOLUME, LONG_ROUND, RECORDED_SAMPLES);
    ck_assert_ptr_null(emulated_results(program, job));
}
END_TEST

/* A host makes a view, drops it, and launches with it all the same. A recording does just that again. */
START_TEST(a_dropped_view_is_no_object)
{
    g_autoptr(FpvCompilation) compilation = compile_form(0);
    g_autoptr(FpvProgram) program = fpv_binary_program(compilation->binaries->pdata[0], 0, NULL);
    const FpvProgram *programs[] = { program };
    g_autoptr(FpvJob) job = job_of_form(0, 0, RECORDED_SAMPLES);
    g_autoptr(FpvRecording) recording = fpv_recording_new();
    g_autoptr(FpvDevice) device = fpv_emulator_new(programs, 1, &(FpvEmuOptions){ 0 }, NULL);
    device->recording = recording;
    unsigned number;
    FPV_EACH(const FpvBuffer, buffer, job->buffers)
        ck_assert(fpv_device_allocate(&number, device, buffer, NULL));
    ck_assert(fpv_device_make_view(&number, device, &g_array_index(job->views, FpvView, 0), NULL));
    ck_assert(fpv_device_launch(device, 0, fpv_job_launch(job, 0), NULL));
    ck_assert(fpv_device_drop_view(device, number, NULL));
    ck_assert(!fpv_device_drop_view(device, number, NULL));
    fpv_recording_add(recording, &(FpvCall){ FPV_CALL_LAUNCH, .launch = fpv_job_launch(job, 0) });
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(fpv_emulate(recording, programs, &(FpvEmuOptions){ 0 }, NULL, &error));
    fpv_assert_error(error, "which is no texture object");
}
END_TEST

FPV_TESTS(recorded)
{
    tcase_add_loop_test(tests, model_gives_the_recorded_bits, 0, form_count());
    tcase_add_test(tests, another_architecture_is_not_bit_exact);
    tcase_add_test(tests, a_long_volume_is_not_bit_exact);
    tcase_add_test(tests, a_dropped_view_is_no_object);
}
