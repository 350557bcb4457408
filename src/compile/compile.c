#include "compile/compile.h"

#include "base/ledger.h"
#include "compile/binary.h"
#include "nvcc/stubs.h"
#include "optimise/optimise.h"
#include "ptxas/ptxas.h"

typedef struct {
    const FpvBinaryRequest *request;
    const FpvBuild *build; /* NULL for the exact one */
    FpvBinary *binary;
    GError *error;
} CompileTask;

static void run_task(void *data, G_GNUC_UNUSED void *context)
{
    CompileTask *task = data;
    task->binary =
        fpv_binary_new(task->request, task->build, task->build ? FPV_FOR_BUILD : FPV_FOR_EXACT, &task->error);
}

/* Takes the tasks' binaries, and the first error of a build, which is named unless all of them failed. It is
 * not known yet whether any of them needs the exact build of the shared flags. */
static bool collect(FpvCompilation *compilation, CompileTask *tasks, size_t count, GError **error)
{
    CompileTask *failed = NULL;
    bool any_built = false;
    for (CompileTask *task = tasks; task < tasks + count; task++) {
        any_built |= task->binary != NULL;
        if (task->build)
            g_ptr_array_add(compilation->binaries, task->binary);
        else
            compilation->exact = task->binary;
        if (failed || (!task->build && count > 1))
            g_clear_error(&task->error);
        else if (task->error)
            failed = task;
    }
    if (failed && any_built && !(tasks->request->units && compilation->binaries->len == 1))
        g_prefix_error(&failed->error, "in the %s build, ", failed->build->name);
    if (failed)
        g_propagate_error(error, failed->error);
    return !failed;
}

/* Also with a warm cache, when nothing has opened them. */
static void list_files_read(const CompileTask *tasks, size_t count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const CompileTask *task = tasks; task < tasks + count; task++)
        if (task->binary)
            FPV_EACH(char, path, task->binary->files_read)
                if (g_hash_table_add(seen, path))
                    fpv_ledger_add_input(path, NULL);
}

FpvCompilation *fpv_compile_request(const FpvBinaryRequest *request, const GPtrArray *builds, bool with_exact,
                                    GError **error)
{
    size_t build_count = builds ? builds->len : 0, count = build_count + with_exact;
    g_autofree CompileTask *tasks = g_new0(CompileTask, count);
    GThreadPool *pool = g_thread_pool_new(run_task, NULL, MIN(count, 2 * g_get_num_processors()), true, NULL);
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (CompileTask){ .request = request, .build = i < build_count ? builds->pdata[i] : NULL };
        g_thread_pool_push(pool, &tasks[i], NULL);
    }
    g_thread_pool_free(pool, false, true);

    g_autoptr(FpvCompilation) compilation = g_new0(FpvCompilation, 1);
    compilation->compiler_version = g_strdup(request->nvcc->version);
    compilation->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_binary_free);
    compilation->other_exact = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_binary_free);
    list_files_read(tasks, count);
    if (!collect(compilation, tasks, count, error) ||
        (with_exact && build_count && !fpv_match_exact_builds(compilation, request, error)))
        return NULL;
    if (compilation->exact)
        compilation->exact_kind = compilation->exact->exact_kind;
    compilation->compiler_runs = request->nvcc->runs;
    return g_steal_pointer(&compilation);
}

FpvCompilation *fpv_compile(const FpvSource *source, const char *const *kernels, size_t kernel_count,
                            const GPtrArray *builds, bool with_exact, GError **error)
{
    g_autoptr(GBytes) text = fpv_source_read(source, error);
    g_autoptr(FpvNvcc) nvcc = text ? fpv_nvcc_find(error) : NULL;
    if (!nvcc)
        return NULL;
    const FpvBinaryRequest request = { nvcc, source, text, kernels, .kernel_count = kernel_count };
    return fpv_compile_request(&request, builds, with_exact, error);
}

void fpv_compilation_free(FpvCompilation *compilation)
{
    if (!compilation)
        return;
    g_free(compilation->compiler_version);
    g_ptr_array_unref(compilation->binaries);
    g_ptr_array_unref(compilation->other_exact);
    fpv_binary_free(compilation->exact);
    g_free(compilation);
}

static FpvProgram *link_kernel(const FpvBinary *binary, size_t kernel, FpvLinkOptions options, GError **error)
{
    const FpvKernel *chosen = binary->kernels->pdata[kernel];
    options.header_folders = (const char *const *)binary->header_folders;
    options.variable_addresses = binary->variable_addresses;
    options.is_reference = !binary->cubin;
    options.keeps_frame_alignment = binary->cubin;
    FpvProgram *program = fpv_module_link(binary->module, chosen->entry, &options, error);
    if (program)
        program->target = binary->target;
    return program;
}

FpvProgram *fpv_binary_exact_program(const FpvBinary *binary, size_t kernel,
                                     bool (*is_library)(const char *function_name), GError **error)
{
    FpvProgram *program = link_kernel(binary, kernel, (FpvLinkOptions){ .is_library = is_library }, error);
    if (program && binary->stubs)
        fpv_stubs_mark_restricted(program, binary->stubs);
    return program;
}

/* Linking tells which variables there are, and their addresses are then constants all through the code. */
static FpvProgram *link_as_placed(const FpvBinary *binary, size_t kernel, GError **error)
{
    g_autoptr(FpvProgram) program = link_kernel(binary, kernel, (FpvLinkOptions){ 0 }, error);
    if (!program || !binary->cubin || !program->variables->len)
        return g_steal_pointer(&program);
    const FpvKernel *chosen = binary->kernels->pdata[kernel];
    g_autofree size_t *offsets = g_new(size_t, program->variables->len);
    const bool is_known =
        fpv_place_variables(offsets, program, binary->cubin, chosen->resources.shared_bytes);
    FpvProgram *placed = link_kernel(binary, kernel, (FpvLinkOptions){ .variable_offsets = offsets }, error);
    if (placed && !is_known)
        fpv_doubt_shared_alignment(placed);
    return placed;
}

FpvProgram *fpv_binary_program_unoptimised(const FpvBinary *binary, size_t kernel, GError **error)
{
    FpvProgram *program = link_as_placed(binary, kernel, error);
    if (program && binary->cubin)
        fpv_fusion_apply(program, binary->cubin);
    return program;
}

FpvProgram *fpv_binary_program(const FpvBinary *binary, size_t kernel, GError **error)
{
    FpvProgram *program = fpv_binary_program_unoptimised(binary, kernel, error);
    if (program)
        fpv_program_optimise(program);
    return program;
}

static void take_every_kernel(FpvBinary *binary)
{
    g_ptr_array_unref(binary->kernels);
    binary->kernels = fpv_kernels_of(binary->module);
}

FpvListing *fpv_list_kernels(const FpvSource *source, const char *kernel, GError **error)
{
    /* The run which usually follows finds both in the cache. */
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    if (!fpv_source_is_ptx(source))
        fpv_build_parse_list(builds, "fmad-on", NULL);
    g_autoptr(FpvCompilation) compilation = fpv_compile(source, &kernel, kernel != NULL, builds, true, error);
    g_autoptr(GBytes) text = compilation ? fpv_source_read(source, error) : NULL;
    if (!text)
        return NULL;
    FpvBinary *binary = builds->len ? compilation->binaries->pdata[0] : compilation->exact;
    if (!kernel) {
        take_every_kernel(compilation->exact);
        take_every_kernel(binary);
    }
    FpvListing listing = { g_steal_pointer(&compilation), binary, binary->kernels,
                           kernel ? g_ptr_array_new() : fpv_find_kernel_templates(text) };
    return g_memdup2(&listing, sizeof listing);
}

void fpv_listing_free(FpvListing *listing)
{
    fpv_compilation_free(listing->compilation);
    g_ptr_array_unref(listing->templates);
    g_free(listing);
}

char *fpv_build_arch(const FpvSource *source, const FpvBuild *build, GError **error)
{
    g_autoptr(FpvFlags) flags = fpv_flags_new(source, build, FPV_FOR_BUILD, error);
    return flags ? g_steal_pointer(&flags->arch) : NULL;
}
