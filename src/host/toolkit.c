#include "host/toolkit.h"

#include "base/error.h"
#include "base/path.h"
#include "nvcc/words.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

static char *library_in(const char *folder, const char *name)
{
    g_autofree char *plain = g_strdup_printf("lib%s.so", name), *path = g_build_filename(folder, plain, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *file; listing && (file = g_dir_read_name(listing));)
        if (g_str_has_prefix(file, plain) && file[strlen(plain)] == '.')
            return g_build_filename(folder, file, NULL);
    return NULL;
}

char *fpv_toolkit_library(const FpvNvcc *nvcc, const char *folder, const char *name)
{
    /* NVIDIA's installers and conda; wheels of CUDA 13; those of CUDA 12, a folder each; Debian. */
    static const char *const places[] = { "targets/*/lib", "lib64",           "lib",
                                          "../*/lib",      "lib/*-linux-gnu", "../*-linux-gnu" };
    char *found = folder ? library_in(folder, name) : NULL;
    g_autofree char *tools = g_path_get_dirname(nvcc->path), *top = g_path_get_dirname(tools);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(places); i++) {
        if (g_str_has_prefix(places[i], "../*/") && !strstr(top, "/nvidia/"))
            continue;
        g_autofree char *pattern = g_build_filename(top, places[i], NULL);
        glob_t folders = { 0 };
        glob(pattern, 0, NULL, &folders);
        for (size_t k = 0; !found && k < folders.gl_pathc; k++)
            found = library_in(folders.gl_pathv[k], name);
        globfree(&folders);
    }
    return found;
}

char *fpv_tools_folder(const char *purpose, GError **error)
{
    g_autofree char *cache = fpv_cache_folder(), *absolute = fpv_path_resolve(cache);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, purpose, -1);
    g_autofree char *folder = g_strdup_printf("%s/tools/%.16s", absolute, digest);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    return fpv_fail_null(error, FPV_ERROR_COMPILER,
                         "cannot make %s: %s; name another folder in FPVERIFY_CACHE", folder,
                         g_strerror(errno));
}

static bool is_plain(const char *folder)
{
    return fpv_is_shell_safe(folder) && !strchr(folder, ',');
}

bool fpv_toolkit_offer_library(GPtrArray *words, const FpvNvcc *nvcc, const char *name, GError **error)
{
    g_autofree char *path = fpv_toolkit_library(nvcc, NULL, name);
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    if (!path)
        return true;
    if (is_plain(folder) && !g_str_has_suffix(folder, "-linux-gnu"))
        g_ptr_array_add(words, g_strconcat("-Xlinker=-rpath,", folder, NULL));
    g_autofree char *links = g_str_has_suffix(path, ".so") ? g_strdup(folder) : fpv_tools_folder(path, error);
    if (!links)
        return false;
    g_autofree char *link = g_strdup_printf("%s/lib%s.so", links, name);
    if (!g_file_test(link, G_FILE_TEST_EXISTS) && symlink(path, link) != 0 && errno != EEXIST)
        return fpv_fail(error, FPV_ERROR_COMPILER, "cannot make %s: %s", link, g_strerror(errno));
    g_ptr_array_add(words, g_strconcat("-L", links, NULL));
    return true;
}
