#include "nvcc/flags.h"
#include "tests/compile/fixture.h"

#define WORDS(...) ((const char *[]){ __VA_ARGS__, NULL })

START_TEST(list_keeps_commas_within_flags)
{
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    ck_assert(fpv_build_parse_list(builds, "FMAD-off, mine=-G -Xptxas -O1,-v,fast-math,bare=", NULL));
    ck_assert_uint_eq(builds->len, 4);
    const FpvBuild *first = builds->pdata[0], *mine = builds->pdata[1];
    ck_assert_str_eq(first->name, "fmad-off");
    ck_assert(g_strv_equal((const char **)mine->flags, WORDS("-G", "-Xptxas", "-O1,-v")));
    ck_assert(fpv_build_is_debug(mine) && !fpv_build_is_debug(first));
}
END_TEST

static const struct {
    const char *text, *words;
} bad_builds[] = {
    { "fmad", "unknown build 'fmad'" },
    { "", "unknown build ''" },
    { "debug,debug", "named twice" },
    { "debug=-G", "is taken" },
    { "exact=-G", "is taken" },
    { "../x=-G", "cannot name a build" },
    { "-ftz=true", "cannot name a build" },
    { "a=-DN=4", "build 'a': a build may not hold -D" },
    { "a=-G -I inc", "may not hold -I" },
    { "a=--pre-include=x.h", "may not hold --pre-include" },
    { "a=-Xcompiler -DN", "may not hold -Xcompiler" },
    { "a=-ftz", "-ftz needs a value" },
    { "a='-G", "unmatched quote" },
};

START_TEST(bad_build_is_refused)
{
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    g_autoptr(GError) error = NULL;
    ck_assert(!fpv_build_parse_list(builds, bad_builds[_i].text, &error));
    fpv_assert_error(error, bad_builds[_i].words);
}
END_TEST

/* The flags, or the error. */
static void assert_flags(const FpvSource *source, const char *build_text, const char *expected)
{
    g_autoptr(FpvBuild) build = build_text ? fpv_build_parse(build_text, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvFlags) flags = fpv_flags_new(source, build, build ? FPV_FOR_BUILD : FPV_FOR_EXACT, &error);
    g_autofree char *text = flags ? fpv_flags_describe(flags) : NULL;
    if (flags)
        ck_assert_str_eq(text, expected);
    else
        fpv_assert_error(error, expected);
}

START_TEST(exact_build_drops_what_changes_arithmetic)
{
    g_setenv("NVCC_APPEND_FLAGS", "-ftz true -DE", true);
    FpvSource source = { .path = "k.cu",
                         .nvcc_flags = WORDS("--use_fast_math -std=c++20", "-Xptxas", "-O1", "-I/a b", "-D",
                                             "T=long long"),
                         .arch = "80" };
    assert_flags(&source, "fmad-off",
                 "-arch=sm_80 --use_fast_math -std=c++20 -Xptxas=-O1 -ftz=true --fmad=false -I'/a b' "
                 "-D'T=long long' -DE");
    assert_flags(&source, NULL, "-arch=sm_80 -std=c++20 -G -I'/a b' -D'T=long long' -DE -U__CUDACC_DEBUG__");
}
END_TEST

START_TEST(flags_of_a_ptx_file_are_for_ptxas)
{
    FpvSource source = { .path = "k.PTX" };
    assert_flags(&source, "a=-O1 --fmad=false -arch sm_90a", "-arch=sm_90a -Xptxas=-O1 --fmad=false");
    assert_flags(&source, "a=-ftz=true", "-ftz has no effect on a PTX file");
}
END_TEST

START_TEST(no_flag_reaches_the_shell)
{
    assert_flags(&(FpvSource){ .path = "k.cu" }, "a=-Xptxas=$HOME", "would hand to a shell");
    assert_flags(&(FpvSource){ .path = "k.cu", .arch = "hopper" }, "debug",
                 "'hopper' is not an architecture");
}
END_TEST

static const struct {
    const char *flags, *expected;
} spellings[] = {
    { "-DA=1,B=2", "-arch=sm_90 -DA=1 -DB=2" },
    { "--define-macro A,B=1<<2,C=8>>1,D", "-arch=sm_90 -DA -D'B=1<<2' -D'C=8>>1' -DD" },
    { "-DT=tuple<a,b,c>,F(x,y,z)=g(x,y,z),L=1,2",
      "-arch=sm_90 -D'T=tuple<a,b,c>' -D'F(x,y,z)=g(x,y,z)' -DL=1,2" },
    { "-DS=\"a,b\",E=x\\,y", "-arch=sm_90 -D'S=\"a,b\"' -DE=x,y" },
    { "-D E=x\\,y", "-arch=sm_90 -DE=x,y" },
    { "-DA=1 -DB=2 -O3", "-arch=sm_90 -O3 -DA=1 -DB=2" },
    { "-DA=b - c", "-arch=sm_90 -D'A=b - c'" },
    { "-I/a -g", "-arch=sm_90 -g -I/a" },
    { "-D A=1 -UA,B -DB", "-arch=sm_90 -DA=1 -UA -UB -DB" },
    { "\"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" -O3", "-arch=sm_80 -O3" },
    { " '-DX=a b'", "-arch=sm_90 -D'X=a b'" },
    { "-DA=1 '-DX=a b'", "-arch=sm_90 -DA=1 -D'X=a b'" },
    { "-I /a,/b -isystem=/c,/d -include x.h,y.h",
      "-arch=sm_90 -I/a -I/b -isystem /c -isystem /d -include x.h -include y.h" },
    { "-forward-unknown-to-host-compiler -O3 \"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" "
      "-Xcompiler=-fPIC -MD -MT k.o -MF k.o.d -x cu -c /src/k.cu -o k.o",
      "-arch=sm_80 -forward-unknown-to-host-compiler -O3 -Xcompiler=-fPIC" },
    { "--compiler-options \"'-fPIC'\" -Xcompiler '-Wall -g' -dc -L/lib -l m -Xlinker -G -Werror all-warnings",
      "-arch=sm_90 --compiler-options=-fPIC -Xcompiler=-Wall,-g -rdc=true" },
    { "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90a,code=sm_90a -gencode "
      "arch=compute_100,code=sm_100",
      "-arch=sm_90a" },
    { "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_86,code=sm_86", "-arch=sm_86" },
    { "-arch compute_80 -code sm_80,sm_86", "-arch=sm_80" },
    { "-arch=native", "-arch=sm_90" },
    { "-gencode arch=compute_80,code=sm_86", "make sm_86 out of compute_80" },
    { "-gencode sm_80", "-gencode takes" },
    { "-x c++", "compiles no kernels" },
    { "-dlto", "when a program is linked" },
    { "--options-file /nowhere", "/nowhere: No such file" },
};

START_TEST(flags_mean_what_they_do_to_nvcc)
{
    assert_flags(&(FpvSource){ .path = "k.cu", .nvcc_flags = WORDS(spellings[_i].flags) },
                 "bare=", spellings[_i].expected);
}
END_TEST

START_TEST(own_options_take_lists_where_that_is_clear)
{
    assert_flags(&(FpvSource){ .path = "k.cu",
                               .nvcc_flags = WORDS("-D", "A,B=1,C=2"),
                               .include_dirs = WORDS("/a,/b") },
                 "bare=", "-arch=sm_90 -I/a -I/b -DA -DB=1 -DC=2");
    assert_flags(&(FpvSource){ .path = "k.cu", .nvcc_flags = WORDS("-D", "T=float,int") },
                 "bare=", "is int a macro");
    assert_flags(&(FpvSource){ .path = "k.cu", .nvcc_flags = WORDS("-D", "SEP=,") },
                 "bare=", "the last comma");
    assert_flags(&(FpvSource){ .path = "k.cu", .nvcc_flags = WORDS("-D", "SEP=\\,") },
                 "bare=", "-arch=sm_90 -DSEP=,");
}
END_TEST

START_TEST(options_file_stands_for_its_words)
{
    g_autofree char *path =
        fpv_test_write_file("a.rsp", "\xef\xbb\xbf-I\"/a b\"\r\n--use_fast_math -DN=4\r\n", -1);
    FpvSource source = { .path = "k.cu", .nvcc_flags = WORDS("--options-file", path) };
    assert_flags(&source, "bare=", "-arch=sm_90 --use_fast_math -I'/a b' -DN=4");
    assert_flags(&source, NULL, "-arch=sm_90 -G -I'/a b' -DN=4 -U__CUDACC_DEBUG__");
    g_autofree char *itself = g_strconcat("-optf ", path, NULL);
    g_free(fpv_test_write_file("a.rsp", itself, -1));
    assert_flags(&source, NULL, "without end");
}
END_TEST

START_TEST(build_may_end_in_a_list)
{
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    ck_assert(fpv_build_parse_list(
        builds, "a=-gencode arch=compute_80,code=[compute_80,sm_80],b=-diag-suppress 177,550,debug", NULL));
    ck_assert_uint_eq(builds->len, 3);
    ck_assert_str_eq(((FpvBuild *)builds->pdata[1])->flags[1], "177,550");
    g_autofree char *arch = fpv_build_arch(&(FpvSource){ .path = "k.cu", .nvcc_flags = WORDS("-arch=sm_90") },
                                           builds->pdata[0], NULL);
    ck_assert_str_eq(arch, "sm_80");
}
END_TEST

START_TEST(cubin_runs_within_its_family)
{
    ck_assert(fpv_arch_runs_on("sm_80", 89) && fpv_arch_runs_on("sm_100f", 103) &&
              fpv_arch_runs_on("sm_120", 121));
    ck_assert(fpv_arch_runs_on("sm_87", 87) && fpv_arch_runs_on("sm_90a", 90));
    ck_assert(!fpv_arch_runs_on("sm_86", 80) && !fpv_arch_runs_on("sm_89", 90) &&
              !fpv_arch_runs_on("sm_120a", 121));
    ck_assert(!fpv_arch_runs_on("sm_80", 87) && !fpv_arch_runs_on("sm_87", 89) &&
              !fpv_arch_runs_on("sm_100f", 101));
}
END_TEST

FPV_TESTS(flags)
{
    tcase_add_loop_test(tests, flags_mean_what_they_do_to_nvcc, 0, G_N_ELEMENTS(spellings));
    tcase_add_test(tests, own_options_take_lists_where_that_is_clear);
    tcase_add_test(tests, options_file_stands_for_its_words);
    tcase_add_test(tests, build_may_end_in_a_list);
    tcase_add_test(tests, cubin_runs_within_its_family);
    tcase_add_test(tests, list_keeps_commas_within_flags);
    tcase_add_loop_test(tests, bad_build_is_refused, 0, G_N_ELEMENTS(bad_builds));
    tcase_add_test(tests, exact_build_drops_what_changes_arithmetic);
    tcase_add_test(tests, flags_of_a_ptx_file_are_for_ptxas);
    tcase_add_test(tests, no_flag_reaches_the_shell);
}
