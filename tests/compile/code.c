#include "nvcc/code.h"
#include "tests/support/test.h"

/* `wanted` is the PTX's architecture, the machine code's and __CUDA_ARCH_LIST__; or words of the error. */
static const struct {
    const char *flags, *device, *wanted;
} choices[] = {
    { "-O3", "sm_86", "sm_86 sm_86 860" },
    { "-arch=native", "sm_90", "sm_90 sm_90 900" },
    { "-arch=sm_75", "sm_90", "sm_75 sm_90 750" },
    { "-arch sm_80", "sm_86", "sm_80 sm_80 800" },
    { "-arch=compute_80", "sm_86", "sm_80 sm_86 800" },
    { "-arch=compute_75 -code=sm_75,sm_90", "sm_90", "sm_75 sm_90 750" },
    { "-arch=sm_90a", "sm_90", "sm_90a sm_90a 900" },
    { "-arch=sm_90a", "sm_100", "sm_90 sm_100 900" },
    { "-gencode arch=compute_86,code=compute_86 -gencode arch=compute_80,code=sm_80", "sm_89",
      "sm_80 sm_80 800,860" },
    { "--generate-code=arch=compute_120,code=[compute_120,sm_120] "
      "--generate-code=arch=compute_80,code=[compute_80]",
      "sm_90", "sm_80 sm_90 800,1200" },
    { "-gencode arch=compute_86,code=sm_86", "sm_90", "give --arch sm_86" },
    { "-arch=sm_100", "sm_90", "give --arch sm_100" },
    { "-gencode arch=compute_90,code=lto_90", "sm_90", "-dlto" },
};

START_TEST(a_device_takes_what_its_driver_would)
{
    g_auto(GStrv) words = g_strsplit(choices[_i].flags, " ", -1);
    g_autoptr(GError) error = NULL;
    g_auto(FpvNvccCode) code = { 0 };
    if (!fpv_code_choose(&code, words, choices[_i].device, &error)) {
        fpv_assert_error(error, choices[_i].wanted);
        return;
    }
    g_autofree char *list = fpv_code_arch_list(words, choices[_i].device, NULL);
    g_autofree char *got = g_strjoin(" ", code.ptx_arch, code.arch, list, NULL);
    ck_assert_str_eq(got, choices[_i].wanted);
}
END_TEST

FPV_TESTS(code)
{
    tcase_add_loop_test(tests, a_device_takes_what_its_driver_would, 0, G_N_ELEMENTS(choices));
}
