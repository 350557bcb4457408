#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 300, OPEN_FOLDERS = 16 };

static Suite *suite;
static char *scratch_root;

void fpv_test_register(const char *name, void (*add_tests)(TCase *tests))
{
    if (!suite)
        suite = suite_create("fpverify");
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

int fpv_test_rounds(int usual)
{
    const char *rounds = g_getenv("FPV_TEST_ROUNDS");
    return rounds ? (int)g_ascii_strtoll(rounds, NULL, 10) : usual;
}

char *fpv_test_source_path(const char *relative)
{
    const char *top = g_getenv("FPV_SOURCE_DIR");
    return g_canonicalize_filename(relative, top);
}

char *fpv_test_scratch_path(const char *name)
{
    /* Check runs each test in a process of its own. */
    g_autofree char *folder = g_strdup_printf("%s/%d", scratch_root, (int)getpid());
    ck_assert_int_eq(g_mkdir_with_parents(folder, 0700), 0);
    return g_build_filename(folder, name, NULL);
}

char *fpv_test_write_file(const char *name, const void *contents, gssize length)
{
    char *path = fpv_test_scratch_path(name);
    ck_assert(g_file_set_contents_full(path, contents, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

int main(void)
{
    scratch_root = g_dir_make_tmp("fpverify-test-XXXXXX", NULL);
    if (!scratch_root)
        return EXIT_FAILURE;
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch_root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
