/* What only the mock driver can show. The program is linked to it, so that is what dlopen finds. */
#include "tests/gpu/fixture.h"
#include "tests/gpu/mock_driver.h"

START_TEST(time_is_that_of_the_launches)
{
    g_autoptr(FpvJob) job = job_of("count", 1, 1, "out:i32:1");
    job->steps = 1000;
    g_autoptr(FpvOutcome) outcome = run_job(job, NULL, NULL);
    ck_assert_uint_eq(outcome->timing.repeats, 9);
    ck_assert_double_eq_tol(outcome->timing.median_seconds, 1000 * 0.25e-3, 1e-9);
    ck_assert_double_eq_tol(outcome->timing.min_seconds, outcome->timing.max_seconds, 1e-9);
    ck_assert_uint_eq(mock_cuda_objects_alive(), 0);
}
END_TEST

/* From loading the code to the end of the first timed run. */
enum { CALLS_TRIED = 32 };

START_TEST(every_call_is_checked)
{
    g_autoptr(FpvJob) job = job_of("scale", 1, 4, "in:rand:i32:4 out:i32:4");
    set_symbol(job, "settings::factor=i32:0");
    g_autofree char *position = g_strdup_printf("%d", _i);
    g_setenv("MOCK_CUDA_FAIL_AT", position, true);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(run_job(job, NULL, &error));
    fpv_assert_error(error, "mock failure (CUDA error 999)");
    ck_assert_int_eq(error->code, FPV_ERROR_DEVICE);
    ck_assert(strstr(error->message, "finish") || mock_cuda_objects_alive() == 0);
}
END_TEST

START_TEST(lack_of_memory_names_the_buffer)
{
    g_autoptr(FpvJob) job = job_of("store", 1, 1, "big=out:i32:268435456 i64:0");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(run_job(job, NULL, &error));
    fpv_assert_error(error, "GiB for buffer big: out of memory");
}
END_TEST

START_TEST(device_describes_itself)
{
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, NULL);
    ck_assert_str_eq(fpv_gpu_name(gpu), "Mock GPU");
    ck_assert_str_eq(fpv_gpu_arch(gpu), "sm_90");
    ck_assert_uint_eq(fpv_gpu_multiprocessors(gpu), 12);
    ck_assert_uint_eq(fpv_gpu_memory_bytes(gpu), 1 << 30);
    ck_assert(fpv_gpu_runs_arch(gpu, "sm_90a") && !fpv_gpu_runs_arch(gpu, "sm_89") &&
              !fpv_gpu_runs_arch(gpu, "sm_100"));
}
END_TEST

START_TEST(stack_limit_is_put_back)
{
    g_autoptr(FpvJob) job = job_of("descend", 1, 1, "out:i32:1 i32:120");
    g_autoptr(FpvOutcome) outcome = run_job(job, NULL, NULL);
    size_t limit_bytes;
    fpv_driver(NULL)->cuCtxGetLimit(&limit_bytes, CU_LIMIT_STACK_SIZE);
    ck_assert(outcome && limit_bytes == 1024);
}
END_TEST

START_TEST(code_and_memory_are_kept_within_a_bound)
{
    FpvGpu *gpu = fpv_gpu_open(0, NULL);
    g_autoptr(FpvCompilation) compilation = compile_for(gpu, "count", NULL);
    for (unsigned launch = 0; launch < 100; launch++) {
        g_autoptr(FpvBuffer) total = placed_buffer(launch / 2, sizeof(int), 0);
        g_autoptr(FpvOutcome) outcome =
            launch_once(gpu, compilation, (FpvBuffer *[]){ total, NULL }, 1, NULL);
        ck_assert_ptr_nonnull(outcome);
        ck_assert_uint_le(mock_cuda_mapped_bytes(), MEMORY_BYTES / 16);
    }
    ck_assert_uint_eq(mock_cuda_modules_loaded(), 1);
    ck_assert_uint_eq(mock_cuda_mappings_made(), 50);
    fpv_gpu_close(gpu);
    ck_assert_uint_eq(mock_cuda_objects_alive(), 0);
}
END_TEST

START_TEST(an_address_that_is_taken_is_unsupported)
{
    g_autoptr(FpvGpu) holder = fpv_gpu_open(0, NULL), gpu = fpv_gpu_open(0, NULL);
    g_autoptr(FpvCompilation) compilation = compile_for(gpu, "count", NULL);
    g_autoptr(FpvBuffer) total = placed_buffer(0, sizeof(int), 0);
    g_autoptr(FpvOutcome) outcome = launch_once(holder, compilation, (FpvBuffer *[]){ total, NULL }, 1, NULL);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(launch_once(gpu, compilation, (FpvBuffer *[]){ total, NULL }, 1, &error));
    fpv_assert_error(error, "cannot have their addresses on the GPU: the driver offers others");
    ck_assert_int_eq(error->code, FPV_ERROR_UNSUPPORTED);
    ck_assert_uint_eq(mock_mappings_alive(), 2);
}
END_TEST

FPV_TESTS(mocked)
{
    tcase_add_test(tests, code_and_memory_are_kept_within_a_bound);
    tcase_add_test(tests, an_address_that_is_taken_is_unsupported);
    tcase_add_test(tests, stack_limit_is_put_back);
    tcase_add_test(tests, time_is_that_of_the_launches);
    tcase_add_loop_test(tests, every_call_is_checked, 1, CALLS_TRIED + 1);
    tcase_add_test(tests, lack_of_memory_names_the_buffer);
    tcase_add_test(tests, device_describes_itself);
}
