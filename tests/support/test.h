/* What every Check test file needs. A file ends with its list of tests:
 *
 *     FPV_TESTS(rounding) { tcase_add_test(tests, ties_go_to_even); }
 *
 * and CK_RUN_CASE=rounding runs that file alone. */
#pragma once

#include <check.h>
#include <glib.h>

void fpv_test_register(const char *name, void (*add_tests)(TCase *tests));

#define FPV_TESTS(name)                                                                                      \
    static void add_##name##_tests(TCase *tests);                                                            \
    __attribute__((constructor)) static void register_##name##_tests(void)                                   \
    {                                                                                                        \
        fpv_test_register(#name, add_##name##_tests);                                                        \
    }                                                                                                        \
    static void add_##name##_tests(TCase *tests)

/* The full path of a file given relative to the top of the source tree. The caller frees it. */
char *fpv_test_source_path(const char *relative);

/* Writes a file (length -1: up to the NUL) into a folder that is removed when the tests end, and
 * returns its path, which the caller frees. Each test has a folder of its own. */
char *fpv_test_write_file(const char *name, const void *contents, gssize length);

/* A path in that folder. The caller frees it. */
char *fpv_test_scratch_path(const char *name);

/* `usual`, or FPV_TEST_ROUNDS for a longer search. */
int fpv_test_rounds(int usual);

#define fpv_assert_ok(error) ck_assert_msg(!(error), "%s", (error) ? (error)->message : "")

/* Asserts that `error` is set and that its message holds `words`. */
#define fpv_assert_error(error, words)                                                                       \
    ck_assert_msg((error) && strstr((error)->message, (words)), "wanted an error with \"%s\", got: %s",      \
                  (words), (error) ? (error)->message : "none")
