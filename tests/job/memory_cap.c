#include "base/memory_cap.h"

#include "tests/support/test.h"

#include <stdint.h>

static void set_limit(const char *folder, const char *file, const char *limit)
{
    g_autofree char *made = fpv_test_scratch_path(folder), *path = g_build_filename(made, file, NULL);
    ck_assert(g_mkdir_with_parents(made, 0777) == 0 && g_file_set_contents(path, limit, -1, NULL));
}

START_TEST(the_least_limit_of_a_group_and_those_above_it_counts)
{
    g_autofree char *root = fpv_test_scratch_path("groups");
    set_limit("groups/jobs/7", "memory.max", "max\n");
    set_limit("groups/jobs", "memory.max", "5000\n");
    set_limit("groups/memory", "memory.limit_in_bytes", "3000\n");
    ck_assert_uint_eq(fpv_cgroup_memory_limit("0::/jobs/7\n", root), 5000);
    ck_assert_uint_eq(fpv_cgroup_memory_limit("0::/\n", root), SIZE_MAX);
    ck_assert_uint_eq(fpv_cgroup_memory_limit("5:cpu:/jobs\n4:memory:/hidden/by/a/container\n0::/\n", root),
                      3000);
}
END_TEST

FPV_TESTS(memory_cap)
{
    tcase_add_test(tests, the_least_limit_of_a_group_and_those_above_it_counts);
}
