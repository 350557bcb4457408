#include "nvcc/cache.h"
#include "tests/compile/fixture.h"

#include <glib/gstdio.h>

/* A PTX file takes only ptxas, which is quick. */
#define QUICK_SOURCE ONE_FILE("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n")

static unsigned runs_of(const FpvSource *source, const char *expected_in_ptx)
{
    g_autoptr(FpvCompilation) compilation = compile_ok(source, NULL, "fmad-on");
    ck_assert_msg(ptx_holds(binary_at(compilation, 0), expected_in_ptx), "no %s", expected_in_ptx);
    return compilation->compiler_runs;
}

#define ODD_FOLDER "it's \"$HOME\" `x` #\\é,1"

START_TEST(odd_paths_work_and_any_change_is_seen)
{
    g_autofree char *cache = use_empty_cache(), *headers = fpv_test_scratch_path(ODD_FOLDER "/inc");
    ck_assert_int_eq(g_mkdir_with_parents(headers, 0700), 0);
    g_free(fpv_test_write_file(ODD_FOLDER "/inc/n.h", "#define N 1100\n", -1));
    g_autofree char *path = fpv_test_write_file(
        ODD_FOLDER "/k $1.cuh",
        "\xef\xbb\xbf#include \"n.h\"\r\n__global__ void k(int *x) { *x = N + sizeof(TEXT) + MORE; }", -1);
    FpvSource source = { .path = path,
                         .include_dirs = (const char *[]){ headers, NULL },
                         .nvcc_flags = (const char *[]){ "-D", "TEXT=\"$x, `y`\"", NULL } };
    g_setenv("NVCC_APPEND_FLAGS", "-DMORE=0", true);
    ck_assert_uint_gt(runs_of(&source, "1108"), 0);
    ck_assert_uint_eq(runs_of(&source, "1108"), 0);

    g_autoptr(FpvCompilation) compilation = compile_ok(&source, NULL, "fmad-on");
    g_autoptr(FpvProgram) program = fpv_binary_program_unoptimised(binary_at(compilation, 0), 0, NULL);
    const GArray *code = ((FpvFunction *)program->functions->pdata[0])->code;
    ck_assert_str_eq(fpv_code_at(code, code->len / 2)->place.file, path);

    g_free(fpv_test_write_file(ODD_FOLDER "/inc/n.h", "#define N 2200\n", -1));
    runs_of(&source, "2208");
    g_free(fpv_test_write_file(ODD_FOLDER "/n.h", "#define N 3300\n", -1)); /* hides the other */
    runs_of(&source, "3308");
    g_setenv("NVCC_APPEND_FLAGS", "-DMORE=1", true);
    runs_of(&source, "3309");
}
END_TEST

static void damage_entries(const char *folder, bool truncates)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *contents = NULL;
        gsize length;
        ck_assert(g_file_get_contents(path, &contents, &length, NULL));
        contents[length - 2] ^= 1;
        ck_assert(g_file_set_contents(path, contents, truncates ? 10 : length, NULL));
    }
}

START_TEST(damaged_entries_are_made_again)
{
    g_autofree char *cache = use_empty_cache();
    unsigned cold_runs = runs_of(QUICK_SOURCE, "ret");
    damage_entries(cache, _i);
    ck_assert_uint_eq(runs_of(QUICK_SOURCE, "ret"), cold_runs);
    ck_assert_uint_eq(runs_of(QUICK_SOURCE, "ret"), 0);
}
END_TEST

START_TEST(unwritable_cache_does_no_harm)
{
    g_setenv("FPVERIFY_CACHE", "/dev/null/cache", true);
    ck_assert_uint_gt(runs_of(QUICK_SOURCE, "ret"), 0);
    ck_assert_uint_gt(runs_of(QUICK_SOURCE, "ret"), 0);
}
END_TEST

static void *compile_quickly(G_GNUC_UNUSED void *unused)
{
    return try_compile(QUICK_SOURCE, NULL, "fmad-on,fmad-off", NULL);
}

START_TEST(runs_may_fill_the_cache_at_once)
{
    g_autofree char *cache = use_empty_cache();
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, compile_quickly, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autoptr(FpvCompilation) compilation = g_thread_join(threads[i]);
        ck_assert(compilation && binary_at(compilation, 1)->cubin);
    }
    ck_assert_uint_eq(runs_of(QUICK_SOURCE, "ret"), 0);
}
END_TEST

static bool is_cached(const char *kind)
{
    g_usleep(12000); /* past the tick of file times */
    g_autoptr(FpvCacheKey) key = fpv_cache_key_new(kind);
    g_autoptr(GVariant) value = fpv_cache_load(key, "s");
    return value != NULL;
}

static void store_400_kib(const char *kind)
{
    ck_assert(!is_cached(kind));
    g_autoptr(FpvCacheKey) key = fpv_cache_key_new(kind);
    g_autoptr(GVariant) value = g_variant_ref_sink(g_variant_new_take_string(g_strnfill(400 << 10, 'x')));
    fpv_cache_store(key, value);
}

START_TEST(least_recently_used_entry_goes_first)
{
    g_autofree char *cache = use_empty_cache(), *megabytes = g_strnfill(2 << 20, 'x');
    g_setenv("FPVERIFY_CACHE_MIB", "1", true);
    store_400_kib("a");
    g_autofree char *own_file = fpv_test_write_file("cache/notes.fpv", megabytes, -1);
    store_400_kib("b");
    ck_assert(is_cached("a"));
    store_400_kib("c");
    ck_assert(is_cached("a") && !is_cached("b") && is_cached("c"));
    ck_assert(g_file_test(own_file, G_FILE_TEST_EXISTS));
}
END_TEST

FPV_TESTS(cache)
{
    tcase_add_test(tests, odd_paths_work_and_any_change_is_seen);
    tcase_add_loop_test(tests, damaged_entries_are_made_again, 0, 2);
    tcase_add_test(tests, unwritable_cache_does_no_harm);
    tcase_add_test(tests, runs_may_fill_the_cache_at_once);
    tcase_add_test(tests, least_recently_used_entry_goes_first);
}
