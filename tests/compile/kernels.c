#include "base/error.h"
#include "nvcc/headers.h"
#include "tests/compile/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

static const char kernels[] =
    "typedef float Real;\n"
    "namespace outer { namespace inner { __global__ void copy(const float *in, "
    "float *out) { *out = *in; } } }\n"
    "namespace { __global__ void hidden(void (*f)(int, int), int n) {} }\n"
    "__global__ void twice(float *x) { *x = expf(*x); }\n"
    "__global__ void twice(double *x) { *x *= 2; }\n"
    "extern \"C\" __global__ void table(int *x, int i)\n"
    "{ __shared__ volatile int s[8]; volatile int t[32]; t[i] = s[i]; *x = t[*x]; }\n"
    "// template <int> __global__ void commented() {}\n"
    "template <class T, int N = (2 > 1)>\n"
    "__global__ void __launch_bounds__(32) scale(T *x,\n  T by) { *x *= by * N; }\n"
    "template <class T> __global__ void fill(T *x) { *x = 1; }\n"
    "template __global__ void fill<int>(int *);\n";

#define SOURCE ONE_FILE("kernels.cu", kernels)

static const struct {
    const char *name, *signature;
} names[] = {
    { "copy", "outer::inner::copy(float const*, float*)" },
    { "inner::copy", "outer::inner::copy(float const*, float*)" },
    { "::outer::inner::copy", "outer::inner::copy(float const*, float*)" },
    { "hidden", "hidden(void (*)(int, int), int)" },
    { "twice(double *)", "twice(double*)" },
    { "_Z5twicePf", "twice(float*)" },
    { "twice(Real *)", "twice(float*)" },
    { "table", "table(u64, u32)" },
    { "fill", "fill<int>(int*)" },
    { "scale<double,4>", "scale<double, 4>(double*, double)" },
};

START_TEST(name_finds_its_kernel)
{
    g_autoptr(FpvCompilation) compilation = compile_ok(SOURCE, names[_i].name, "fmad-on");
    ck_assert_str_eq(first_kernel(compilation)->signature, names[_i].signature);
}
END_TEST

static const struct {
    const char *name, *words;
} bad_names[] = {
    { NULL, "needs --kernel. It has: twice(float*); " },
    { "twice", "Give --kernel one of: twice(float*); twice(double*)" },
    { "scale", "A template needs its arguments" },
    { "scael<float>", "identifier \"scael\" is undefined" },
};

START_TEST(bad_name_gets_the_choices)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_compile(SOURCE, bad_names[_i].name, "fmad-on", &error));
    fpv_assert_error(error, bad_names[_i].words);
}
END_TEST

START_TEST(each_launch_has_its_kernel_and_resources)
{
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    g_autoptr(FpvCompilation) compilation =
        fpv_compile(SOURCE, (const char *[]){ "table", "hidden", "twice(float*)" }, 3, builds, true, NULL);
    const FpvKernel *table = first_kernel(compilation),
                    *hidden = binary_at(compilation, 0)->kernels->pdata[1];
    ck_assert_uint_eq(table->resources.stack_bytes, 128);
    ck_assert_uint_eq(table->resources.shared_bytes, 32);
    ck_assert_uint_gt(table->resources.registers, 0);
    ck_assert_ptr_null(table->parameter_types);
    ck_assert_uint_eq(hidden->resources.stack_bytes + hidden->resources.shared_bytes, 0);
    ck_assert(g_strv_equal((const char **)hidden->parameter_types,
                           (const char *[]){ "void (*)(int, int)", "int", NULL }));
    ck_assert_int_eq(compilation->exact_kind, FPV_EXACT_LIBRARY_CALLS);
    ck_assert(ptx_holds(compilation->exact, "__nv_expf") && !ptx_holds(compilation->exact, "ex2.approx"));
}
END_TEST

START_TEST(listing_shows_templates_too)
{
    g_autoptr(FpvListing) listing = fpv_list_kernels(SOURCE, NULL, NULL);
    ck_assert_uint_eq(listing->kernels->len, 6);
    ck_assert_uint_eq(listing->templates->len, 2);
    ck_assert_str_eq(listing->templates->pdata[0], "template <class T, int N = (2 > 1)> scale(T *x, T by)");
}
END_TEST

START_TEST(compiler_errors_come_whole)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(
        try_compile(ONE_FILE("bad.cu", "int a = one;\nint b = two;\n"), NULL, "fmad-on", &error));
    fpv_assert_error(error, "\nbad.cu(1): error: identifier \"one\"");
    fpv_assert_error(error, "\nbad.cu(2): error: identifier \"two\"");
    ck_assert_int_eq(error->code, FPV_ERROR_COMPILER);
}
END_TEST

START_TEST(ptx_may_declare_a_later_version)
{
    g_autoptr(FpvCompilation) compilation =
        compile_ok(ONE_FILE("k.ptx", ".version 9.9\n.target sm_90a\n.address_size 64\n.entry k() { ret; }\n"),
                   NULL, "fmad-on");
    ck_assert_str_eq(binary_at(compilation, 0)->flags, "-arch=sm_90a --fmad=true");
}
END_TEST

START_TEST(ptx_may_be_saved_by_any_editor)
{
    const char *text =
        "\xef\xbb\xbf// café\r\n.version 8.0\r\n.target sm_80\r\n.address_size 64\r\n.entry k() { ret; }";
    g_autoptr(FpvCompilation) compilation = compile_ok(ONE_FILE("K.PTX", text), NULL, "fmad-on");
    ck_assert_str_eq(first_kernel(compilation)->signature, "k()");
}
END_TEST

START_TEST(headers_are_known_by_any_path)
{
    g_autofree char *toolkit = fpv_test_scratch_path("toolkit"), *link = fpv_test_scratch_path("link");
    ck_assert(mkdir(toolkit, 0700) == 0 && symlink(toolkit, link) == 0);
    g_autofree char *text =
        g_strdup_printf(".file 1 \"%s/cub.h\"\n.file 2 \"/home/cuda/include/mine.h\"\n.file 3 "
                        "\"/opt/include/c++/12/cmath\"\n",
                        link);
    g_autoptr(GBytes) ptx = g_bytes_new(text, strlen(text));
    g_auto(GStrv) folders = fpv_header_folders(ptx, toolkit);
    ck_assert(g_strv_equal((const char **)folders, (const char *[]){ link, "/opt/include/c++/12", NULL }));
}
END_TEST

START_TEST(missing_nvcc_is_one_line)
{
    g_setenv("FPVERIFY_NVCC", "/nowhere/nvcc", true);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_compile(SOURCE, "copy", "fmad-on", &error));
    fpv_assert_error(error, "nvcc was not found");
    ck_assert(error->code == FPV_ERROR_COMPILER && !strchr(error->message, '\n'));
}
END_TEST

START_TEST(source_past_the_limit_is_refused)
{
    g_autofree char *path = fpv_test_write_file("huge.cu", "", 0);
    ck_assert_int_eq(truncate(path, FPV_MAX_SOURCE_BYTES + 1), 0);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_compile(&(FpvSource){ .path = path }, NULL, "fmad-on", &error));
    fpv_assert_error(error, "limit of 64 MiB");
}
END_TEST

static const char scoped_kernels[] =
    "namespace a::b { struct Tag {}; const char *text = \"}\";\n"
    "  template <class T, int N> __global__ void __launch_bounds__(32) fill(int *x) { *x = N; } }\n"
    "namespace a { template <int N> __global__ void both() {} template __global__ void both<1>(); }\n"
    "namespace c { template <int N> __global__ void both() {} }\n"
    "__global__ void twin(int *x) { *x = 1; }\n"
    "namespace { __global__ void twin(int *x) { *x = 2; } }\n"
    "extern \"C\" __global__ void plain(int *, float) {}\n"
    "template <class F> __global__ void each(F f) { f(); }\n"
    "static void launch(int *x) { each<<<1, 1>>>([=] __device__() { *x = 3; }); }\n"
    "void (*keep)(int *) = launch;\n";

static const FpvSource scoped_source = { .path = "k.cu",
                                         .embedded =
                                             (const FpvEmbeddedFile[]){ { "k.cu", scoped_kernels }, { 0 } },
                                         .nvcc_flags = (const char *[]){ "--extended-lambda", NULL } };

START_TEST(template_needs_no_namespace_unless_two_have_it)
{
    g_autoptr(FpvCompilation) compilation = compile_ok(&scoped_source, "fill<Tag,3>", "fmad-on");
    ck_assert_str_eq(first_kernel(compilation)->signature, "a::b::fill<a::b::Tag, 3>(int*)");
    g_autoptr(FpvCompilation) again = compile_ok(&scoped_source, "fill<Tag,3>", "fmad-on");
    ck_assert_uint_eq(again->compiler_runs, 0);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(try_compile(&scoped_source, "both<1>", "fmad-on", &error));
    fpv_assert_error(error, "has both a::both and c::both");
}
END_TEST

START_TEST(each_listed_signature_names_its_kernel)
{
    g_autoptr(FpvListing) listing = fpv_list_kernels(&scoped_source, NULL, NULL);
    ck_assert_uint_eq(listing->kernels->len, 5);
    const char *signatures[5];
    for (unsigned i = 0; i < G_N_ELEMENTS(signatures); i++)
        signatures[i] = ((FpvKernel *)listing->kernels->pdata[i])->signature;
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    fpv_build_parse_list(builds, "fmad-on", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvCompilation) compilation =
        fpv_compile(&scoped_source, signatures, G_N_ELEMENTS(signatures), builds, true, &error);
    fpv_assert_ok(error);
    for (unsigned i = 0; i < G_N_ELEMENTS(signatures); i++)
        ck_assert_str_eq(((FpvKernel *)binary_at(compilation, 0)->kernels->pdata[i])->entry,
                         ((FpvKernel *)listing->kernels->pdata[i])->entry);
}
END_TEST

FPV_TESTS(kernels)
{
    tcase_add_test(tests, template_needs_no_namespace_unless_two_have_it);
    tcase_add_test(tests, each_listed_signature_names_its_kernel);
    tcase_add_loop_test(tests, name_finds_its_kernel, 0, G_N_ELEMENTS(names));
    tcase_add_loop_test(tests, bad_name_gets_the_choices, 0, G_N_ELEMENTS(bad_names));
    tcase_add_test(tests, each_launch_has_its_kernel_and_resources);
    tcase_add_test(tests, listing_shows_templates_too);
    tcase_add_test(tests, compiler_errors_come_whole);
    tcase_add_test(tests, ptx_may_declare_a_later_version);
    tcase_add_test(tests, ptx_may_be_saved_by_any_editor);
    tcase_add_test(tests, headers_are_known_by_any_path);
    tcase_add_test(tests, missing_nvcc_is_one_line);
    tcase_add_test(tests, source_past_the_limit_is_refused);
}
