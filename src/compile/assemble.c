/* PTX to a cubin, through the cache. */
#include "compile/binary.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define PTX_FILE "kernel.ptx"

/* The cubin, and what its maker said. */
static GVariant *run_for_cubin(FpvNvcc *nvcc, const FpvWorkspace *workspace, const GPtrArray *arguments,
                               const char *input, GError **error)
{
    g_autofree char *log = NULL;
    g_autoptr(GBytes) cubin = fpv_nvcc_run(nvcc, workspace, arguments, input, &log, error);
    if (!cubin)
        return NULL;
    return g_variant_ref_sink(
        g_variant_new("(@ays)", g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, cubin, true), log));
}

static GVariant *run_ptxas(FpvNvcc *nvcc, const char *ptx, const GPtrArray *arguments, GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    if (!workspace || !fpv_workspace_write(workspace, PTX_FILE, ptx, -1, error))
        return NULL;
    return run_for_cubin(nvcc, workspace, arguments, PTX_FILE, error);
}

/* Compilers such as Triton declare the newest PTX that they know, whatever they use. This declares the one
 * that ptxas names in its complaint instead, or is NULL after any other. ptxas still refuses what is new. */
static char *with_older_version(const char *ptx, const char *complaint)
{
    static const char words[] = "; current version is '";
    const char *version = strstr(complaint, words);
    if (!version)
        return NULL;
    version += strlen(words);
    g_autofree char *directive =
        g_strdup_printf(".version %.*s", (int)strspn(version, "0123456789."), version);
    g_autoptr(GRegex) regex = g_regex_new("\\.version[ \\t]+[0-9.]+", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, ptx, -1, 0, directive, 0, NULL);
}

static GVariant *make_entry(FpvNvcc *nvcc, const char *ptx, const GPtrArray *arguments, GError **error)
{
    g_autoptr(GError) failure = NULL;
    GVariant *entry = run_ptxas(nvcc, ptx, arguments, &failure);
    if (entry)
        return entry;
    g_autofree char *older = with_older_version(ptx, failure->message);
    if (older)
        return run_ptxas(nvcc, older, arguments, error);
    if (g_str_has_prefix(nvcc->version, "12.0.") && strstr(failure->message, "Segmentation fault"))
        fpv_fail(error, FPV_ERROR_COMPILER,
                 "ptxas %s crashed, as it is known to for sm_90 when it is asked for a line table: name the "
                 "nvcc of CUDA 12.1 or later in FPVERIFY_NVCC, or give --arch sm_80",
                 nvcc->version);
    else if (g_regex_match_simple(
                 "'(wgmma|setmaxnreg|tensormap.replace)[^']*' not supported on .target 'sm_90'",
                 failure->message, G_REGEX_RAW, 0))
        g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                   "the kernel needs --arch sm_90a, without which ");
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

/* The driver does not load relocatable code. What needs another file to be linked can still be emulated. */
static GVariant *make_linked_entry(FpvNvcc *nvcc, const char *ptx, const GPtrArray *arguments, GError **error)
{
    g_autoptr(GPtrArray) linking = g_ptr_array_new();
    g_ptr_array_extend(linking, (GPtrArray *)arguments, NULL, NULL);
    g_ptr_array_add(linking, (char *)"-dlink");
    GVariant *entry = make_entry(nvcc, ptx, linking, NULL);
    return entry ? entry : make_entry(nvcc, ptx, arguments, error);
}

static GBytes *unpack(char **log, GVariant *entry)
{
    g_autoptr(GVariant) cubin = NULL;
    g_variant_get(entry, "(@ays)", &cubin, log);
    return g_variant_get_data_as_bytes(cubin);
}

static GBytes *assemble(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags, bool links,
                        GError **error)
{
    /* ptxas refuses a byte order mark, and accents even in comments and paths, where they do not matter. */
    g_autofree char *text = g_strdup(ptx);
    for (char *c = text; *c; c++)
        *c = *c & 0x80 ? ' ' : *c;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("-cubin"));
    g_ptr_array_add(arguments, g_strdup("-Xptxas=-v"));
    fpv_flags_add_arguments(arguments, flags);

    g_autoptr(FpvCacheKey) key =
        fpv_nvcc_key(nvcc, flags->is_relocatable && !links ? "unlinked cubin" : "cubin 2", arguments);
    fpv_cache_key_add(key, text);
    g_autoptr(GVariant) entry = fpv_cache_load(key, "(ays)");
    if (!entry) {
        entry = (links ? make_linked_entry : make_entry)(nvcc, text, arguments, error);
        if (!entry)
            return NULL;
        fpv_cache_store(key, entry);
    }
    return unpack(log, entry);
}

GBytes *fpv_assemble(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags, GError **error)
{
    return assemble(log, nvcc, ptx, flags, flags->is_relocatable, error);
}

GBytes *fpv_assemble_unlinked(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags,
                              GError **error)
{
    return assemble(log, nvcc, ptx, flags, false, error);
}

static GVariant *run_nvlink(FpvNvcc *nvcc, const GPtrArray *cubins, GPtrArray *arguments, GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    for (unsigned i = 0; workspace && i < cubins->len; i++) {
        g_autofree char *name = g_strdup_printf("unit%u.cubin", i + 1);
        if (!fpv_workspace_write(workspace, name, g_bytes_get_data(cubins->pdata[i], NULL),
                                 (gssize)g_bytes_get_size(cubins->pdata[i]), error))
            return NULL;
        g_ptr_array_add(arguments, fpv_workspace_path(workspace, name));
    }
    GVariant *entry = workspace ? run_for_cubin(nvcc, workspace, arguments, NULL, error) : NULL;
    char *figures = !entry && error ? strstr((*error)->message, "\nnvlink info ") : NULL;
    if (figures && g_strstr_len((*error)->message, figures - (*error)->message, "nvlink error"))
        *figures = '\0'; /* of every kernel in CUDA's device runtime */
    return entry;
}

GBytes *fpv_link_cubins(char **log, FpvNvcc *nvcc, const GPtrArray *cubins, const char *arch, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("-dlink"));
    g_ptr_array_add(arguments, g_strdup("-cubin"));
    g_ptr_array_add(arguments, g_strdup("-Xnvlink=-v"));
    g_ptr_array_add(arguments, g_strconcat("-arch=", arch, NULL));
    g_autoptr(FpvCacheKey) key = fpv_nvcc_key(nvcc, "linked cubin", arguments);
    FPV_EACH(GBytes, cubin, cubins)
        fpv_cache_key_add_bytes(key, cubin);
    g_autoptr(GVariant) entry = fpv_cache_load(key, "(ays)");
    if (!entry) {
        entry = run_nvlink(nvcc, cubins, arguments, error);
        if (!entry)
            return NULL;
        fpv_cache_store(key, entry);
    }
    return unpack(log, entry);
}

/* The number before the first `words`, or 0. */
static unsigned figure(const char *text, const char *words)
{
    const char *start = strstr(text, words);
    if (!start)
        return 0;
    while (start > text && g_ascii_isdigit(start[-1]))
        start--;
    return strtoul(start, NULL, 10);
}

/* Relocatable and debug code list their functions apart from the kernels, so those of the whole file count.
 */
static unsigned largest_call_frame(const char *log)
{
    g_autoptr(GRegex) regex =
        g_regex_new("Compiling entry function.*\\n.*\\n.*(*SKIP)(*FAIL)|([0-9]+) bytes stack frame",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    unsigned largest = 0;
    for (bool found = g_regex_match(regex, log, 0, &match); found; found = g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        const unsigned bytes = strtoul(digits, NULL, 10);
        largest = MAX(largest, bytes);
    }
    return largest;
}

static FpvResources resources_of(const char *log, const char *entry)
{
    g_autofree char *heading = g_strdup_printf("Function properties for %s\n", entry);
    const char *start = strstr(log, heading);
    if (!start)
        return (FpvResources){ 0 };
    const char *end = strstr(start, "Compiling entry function");
    g_autofree char *text = end ? g_strndup(start, end - start) : g_strdup(start);
    return (FpvResources){
        .registers = figure(text, " registers"),
        .stack_bytes = figure(text, " bytes stack frame"),
        .spill_store_bytes = figure(text, " bytes spill stores"),
        .shared_bytes = figure(text, " bytes smem"),
    };
}

/* Only the linker knows what the functions that a kernel calls add to it. */
static void add_callees(FpvResources *resources, const char *linker_log, const char *entry, int target)
{
    enum { RESERVED_SHARED_BYTES = 1024, TARGET_THAT_COUNTS_THEM = 90 };
    g_autofree char *heading = g_strdup_printf("Function properties for '%s':\n", entry);
    const char *start = strstr(linker_log, heading);
    if (!start)
        return;
    start += strlen(heading);
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    resources->registers = figure(line, " registers");
    resources->shared_bytes = figure(line, " bytes smem");
    if (target == TARGET_THAT_COUNTS_THEM && resources->shared_bytes >= RESERVED_SHARED_BYTES)
        resources->shared_bytes -= RESERVED_SHARED_BYTES;
    resources->stack_bytes = MAX(resources->stack_bytes, figure(line, " stack"));
}

void fpv_assemble_set_resources(FpvBinary *binary, const char *log, const char *linker_log)
{
    const unsigned call_frame_bytes = largest_call_frame(log);
    FPV_EACH(FpvKernel, kernel, binary->kernels) {
        kernel->resources = resources_of(log, kernel->entry);
        kernel->resources.call_frame_bytes = call_frame_bytes;
        if (linker_log)
            add_callees(&kernel->resources, linker_log, kernel->entry, binary->target);
    }
}
