/* A kernel of our cuBLAS becomes a call of the real library, which here is the mock. */
#include "tests/gpu/fixture.h"
#include "tests/gpu/mock_driver.h"

#include <dlfcn.h>
#include <unistd.h>

static const char ptx[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".visible .entry fpverify_cublas() { ret; }\n"
    ".visible .entry cublasSger_f32(.param .u32 m, .param .u32 n, .param .align 8 .b8 alpha[16],\n"
    ".param .u64 x, .param .u32 incx, .param .u64 y, .param .u32 incy, .param .u64 A,\n"
    ".param .u32 lda, .param .align 4 .b8 modes[8]) { ret; }\n";

/* The headers' folder of a toolkit, whose cuBLAS is the mock. */
static char **mock_toolkit(const char *folder)
{
    Dl_info mock;
    dladdr(mock_cublas_last_call(), &mock);
    g_autofree char *libraries = g_build_filename(folder, "lib", NULL),
                    *link = g_build_filename(libraries, "libcublas.so", NULL),
                    *target = g_canonicalize_filename(mock.dli_fname, NULL);
    ck_assert(g_mkdir_with_parents(libraries, 0700) == 0 && symlink(target, link) == 0);
    return g_strdupv((char *[]){ libraries, NULL });
}

static const struct {
    const char *start, *call;
} cases[] = {
    { "i32:2 i32:3 {null,f32:1.5}", "math 3, atomics 1, on the host: 2 3 1.5 1 -1 0 4 1 5" },
    { "i32:2 i32:3 {in:rand:f32:1:ones,f32:0}", "math 3, atomics 1, on the device: 2 3 1 1 -1 0 4 1 5" },
    { "i32:-2 i32:3 {null,f32:1.5}", NULL },
};

START_TEST(a_routine_gets_its_kernels_arguments)
{
    g_autofree char
        *path = fpv_test_write_file("cublas.ptx", ptx, -1),
        *folder = g_path_get_dirname(path),
        *arguments = g_strconcat(
            cases[_i].start,
            " in:rand:f32:2:ones i32:-1 out:f32:9 i32:4 inout:rand:f32:15:ones i32:5 {i32:3,i32:1}", NULL);
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvCompilation) compilation = fpv_compile(
        &(FpvSource){ .path = path }, (const char *[]){ "cublasSger_f32" }, 1, builds, false, &error);
    fpv_assert_ok(error);
    FpvBinary *binary = compilation->binaries->pdata[0];
    g_strfreev(binary->header_folders);
    binary->header_folders = mock_toolkit(folder);

    FpvGpu *gpu = fpv_gpu_open(0, NULL);
    g_autoptr(FpvJob) job = job_of(NULL, 1, 1, arguments);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    FpvDevice *device = fpv_gpu_device_new(gpu, binary, 0, NULL);
    const bool has_run = fpv_replay_calls(recording, device, &error);
    if (cases[_i].call)
        ck_assert_str_eq(has_run ? mock_cublas_last_call() : error->message, cases[_i].call);
    else
        ck_assert(!has_run && error->code == FPV_ERROR_UNSUPPORTED &&
                  strstr(error->message, "cublasSger gave status 7"));
    fpv_device_free(device);
    fpv_gpu_close(gpu);
    ck_assert_str_eq(mock_cublas_last_call(), "destroy");
}
END_TEST

FPV_TESTS(library)
{
    tcase_add_loop_test(tests, a_routine_gets_its_kernels_arguments, 0, G_N_ELEMENTS(cases));
}
