/* nvcc's optimiser and NVIDIA's device library are the oracle for our own. */
#include "tests/ptx/harness.h"

#include "nvcc/nvcc.h"

static FpvModule *compile(const char *flags)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(&error);
    fpv_assert_ok(error);
    g_autofree char *path = fpv_test_source_path("tests/ptx/kernels.cu"), *source = NULL;
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(NULL);
    ck_assert(g_file_get_contents(path, &source, NULL, NULL) &&
              fpv_workspace_write(workspace, "k.cu", source, -1, NULL));
    g_auto(GStrv) words = g_strsplit(flags, " ", 0);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char **word = words; *word; word++)
        g_ptr_array_add(arguments, *word);
    g_autoptr(GBytes) ptx = fpv_nvcc_run(nvcc, workspace, arguments, "k.cu", NULL, &error);
    fpv_assert_ok(error);
    FpvModule *module = fpv_module_parse("k.ptx", g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), &error);
    fpv_assert_ok(error);
    return module;
}

static FpvArray *run_entry(const FpvModule *module, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) program = fpv_module_link(module, name, NULL, &error);
    fpv_assert_ok(error);
    return run_both(program);
}

static void assert_overrun_is_seen(const FpvModule *debug)
{
    g_autoptr(FpvProgram) linked = fpv_module_link(debug, "overruns", NULL, NULL),
                          program = optimised(linked);
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    g_autoptr(FpvArray) out = try_run(program, checker, 0, NULL);
    ck_assert(out && fpv_checker_faults(checker)->len == 1);
    g_autofree char *text = fpv_fault_describe(&g_array_index(fpv_checker_faults(checker), FpvFault, 0));
    ck_assert_ptr_nonnull(strstr(text, "thread (9,0,0)"));
    ck_assert_ptr_nonnull(strstr(text, "byte 20 of a local variable, which has 20 bytes"));
}

START_TEST(debug_code_without_the_library_gives_the_same_bits)
{
    g_autoptr(FpvModule) release = compile("-ptx -arch=sm_90 --fmad=false");
    g_autoptr(FpvModule) debug = compile("-ptx -arch=sm_90 -G -Xcicc -nvvmir-library,/dev/null");
    const GPtrArray *entries = fpv_module_entries(release);
    ck_assert_uint_eq(entries->len, 4);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *name = ((const FpvEntry *)entries->pdata[i])->name;
        g_autoptr(FpvArray) expected = run_entry(release, name), found = run_entry(debug, name);
        ck_assert_uint_ne(output_word(expected, 5, 1), 0);
        assert_same_words(expected, found, name);
    }
    assert_overrun_is_seen(debug);
}
END_TEST

FPV_TESTS(nvcc)
{
    tcase_add_test(tests, debug_code_without_the_library_gives_the_same_bits);
}
