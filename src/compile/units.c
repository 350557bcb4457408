#include "compile/binary.h"

#include "base/error.h"
#include "nvcc/headers.h"
#include "nvcc/translate.h"
#include "ptx/units.h"

#include <string.h>

/* One unit in one build. */
typedef struct {
    const FpvBinaryRequest *request;
    const FpvUnit *unit;
    bool is_exact;
    FpvFlags *flags;
    FpvNvccCode code;
    FpvTranslation translation;
    char *text, *log; /* to ptxas and from it */
    GBytes *cubin;
    GError *error;
} Part;

static void clear_part(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->flags, fpv_flags_free);
    fpv_code_clear(&part->code);
    fpv_translation_clear(&part->translation);
    g_free(part->log);
    g_bytes_unref(part->cubin);
    g_clear_error(&part->error);
}

static bool for_each_part(GArray *parts, GFunc work, GError **error)
{
    GThreadPool *pool =
        g_thread_pool_new(work, NULL, (int)MIN(parts->len, g_get_num_processors()), true, NULL);
    FPV_EACH_IN(Part, part, parts)
        g_thread_pool_push(pool, part, NULL);
    g_thread_pool_free(pool, false, true);
    FPV_EACH_IN(Part, part, parts)
        if (part->error) {
            g_propagate_prefixed_error(error, g_steal_pointer(&part->error), "%s: ", part->unit->source.path);
            return false;
        }
    return true;
}

static char *const *words_of(const FpvUnit *unit)
{
    static char *const none[] = { NULL };
    return unit->source.nvcc_flags ? (char *const *)unit->source.nvcc_flags : none;
}

bool fpv_unit_code(FpvNvccCode *code, const FpvUnit *unit, const FpvBuild *build, const char *device,
                   GError **error)
{
    if (fpv_code_choose(code, build && fpv_words_name_code(build->flags) ? build->flags : words_of(unit),
                        device, error))
        return true;
    g_prefix_error(error, "%s: ", unit->source.path);
    return false;
}

static void add_to_preprocessor(FpvFlags *flags, const char *name, char *value)
{
    g_ptr_array_add(flags->preprocessor, g_strdup(name));
    g_ptr_array_add(flags->preprocessor, value);
}

/* The code must see what it saw when the host was compiled. Thrust and CUB put the list of architectures in
 * their kernels' names, and choose their kernels by it. */
static void translate_part(void *data, G_GNUC_UNUSED void *context)
{
    Part *part = data;
    const FpvUnit *unit = part->unit;
    g_autofree char *list = fpv_code_arch_list(words_of(unit), part->request->device, &part->error);
    g_autoptr(GBytes) text = list ? fpv_source_read(&unit->source, &part->error) : NULL;
    if (!text)
        return;
    add_to_preprocessor(part->flags, "-U", g_strdup("__CUDA_ARCH_LIST__"));
    add_to_preprocessor(part->flags, "-D", g_strconcat("__CUDA_ARCH_LIST__=", list, NULL));
    if (unit->folder && !strchr(unit->folder, '='))
        add_to_preprocessor(part->flags, "", g_strdup_printf("-fmacro-prefix-map=%s/=", unit->folder));
    g_free(part->flags->arch);
    part->flags->arch = g_strdup(part->code.ptx_arch);
    const FpvTranslationRequest wanted = { &unit->source, text, "", part->flags, part->is_exact };
    if (!fpv_translate(&part->translation, part->request->nvcc, &wanted, &part->error))
        return;
    g_autoptr(GRegex) launch = g_regex_new("^\\.extern \\.func .*\\b(?:__cudaCDP2|cuda)LaunchDevice",
                                           G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    GBytes *ptx = part->translation.ptx;
    if (part->flags->is_relocatable && g_regex_match_full(launch, g_bytes_get_data(ptx, NULL),
                                                          (gssize)g_bytes_get_size(ptx), 0, 0, NULL, NULL))
        fpv_fail(&part->error, FPV_ERROR_UNSUPPORTED,
                 "its device code launches kernels, and dynamic parallelism is not supported");
}

static void assemble_part(void *data, G_GNUC_UNUSED void *context)
{
    Part *part = data;
    part->cubin =
        fpv_assemble_unlinked(&part->log, part->request->nvcc, part->text, part->flags, &part->error);
    if (part->error && strstr(part->error->message, "Unresolved extern function"))
        g_prefix_error(&part->error,
                       "a device function of another file needs nvcc's -rdc=true, without which ");
}

static bool assemble(FpvBinary *binary, FpvNvcc *nvcc, GArray *parts, GPtrArray *texts, GError **error)
{
    for (unsigned i = 0; i < parts->len; i++) {
        Part *part = &g_array_index(parts, Part, i);
        part->text = texts->pdata[i];
        g_free(part->flags->arch);
        part->flags->arch = g_strdup(binary->arch);
    }
    if (!for_each_part(parts, assemble_part, error))
        return false;
    g_autoptr(GPtrArray) cubins = g_ptr_array_new();
    g_autoptr(GString) log = g_string_new(NULL);
    FPV_EACH_IN(const Part, part, parts) {
        g_ptr_array_add(cubins, part->cubin);
        g_string_append_printf(log, "%s\n", part->log);
    }
    g_autofree char *linker_log = NULL;
    binary->cubin = parts->len > 1 || g_array_index(parts, Part, 0).flags->is_relocatable
                        ? fpv_link_cubins(&linker_log, nvcc, cubins, binary->arch, error)
                        : g_bytes_ref(cubins->pdata[0]);
    fpv_assemble_set_resources(binary, log->str, linker_log);
    return binary->cubin != NULL;
}

static bool join(FpvBinary *binary, GPtrArray *texts, GArray *parts, GError **error)
{
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(FpvPtxUnit));
    g_autoptr(GString) digests = g_string_new(NULL), stubs = g_string_new(NULL);
    FPV_EACH_IN(Part, part, parts) {
        FpvTranslation *translation = &part->translation;
        g_array_append_val(units, ((FpvPtxUnit){ part->unit->source.path, translation->ptx }));
        g_string_append_printf(digests, "%s%s ", translation->code_digest, part->flags->dialect->str);
        g_string_append(stubs, translation->stubs);
        g_ptr_array_extend_and_steal(binary->files_read, g_steal_pointer(&translation->files_read));
    }
    const Part *first = &g_array_index(parts, Part, 0);
    g_autofree char *name =
        g_strdup_printf("the PTX of %s%s", first->unit->source.path, parts->len > 1 ? " and others" : "");
    binary->module =
        fpv_module_join(&binary->ptx, texts, name, &g_array_index(units, FpvPtxUnit, 0), units->len, error);
    if (!binary->module)
        return false;
    binary->code_digest = g_strdup(digests->str);
    binary->stubs = g_strdup(stubs->str);
    binary->exact_kind = first->translation.has_library ? FPV_EXACT_LIBRARY_BODIES : FPV_EXACT_LIBRARY_CALLS;
    binary->header_folders = fpv_header_folders(binary->ptx, first->translation.toolkit_headers);
    FPV_EACH(const FpvEntry, entry, fpv_module_entries(binary->module))
        g_ptr_array_add(binary->kernels, fpv_kernel_new(entry));
    return true;
}

FpvBinary *fpv_binary_of_units(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                               GError **error)
{
    g_autoptr(GArray) parts = g_array_new(false, true, sizeof(Part));
    g_array_set_clear_func(parts, clear_part);
    g_array_set_size(parts, request->unit_count);
    Part *first = &g_array_index(parts, Part, 0);
    const Part *latest = first; /* nvlink makes code for one architecture */
    for (unsigned i = 0; i < parts->len; i++) {
        const FpvUnit *unit = &request->units[i];
        first[i] = (Part){ request, unit, .is_exact = purpose != FPV_FOR_BUILD };
        first[i].flags = fpv_flags_of_words(&unit->source, words_of(unit), build, purpose, error);
        if (!first[i].flags || !fpv_unit_code(&first[i].code, unit, build, request->device, error))
            return NULL;
        latest = g_strcmp0(first[i].code.arch, latest->code.arch) > 0 ? &first[i] : latest;
    }
    g_autoptr(FpvBinary) binary = g_new0(FpvBinary, 1);
    first->flags->arch = g_strdup(first->code.ptx_arch);
    binary->build = build ? fpv_build_copy(build) : NULL;
    binary->flags = fpv_flags_describe(first->flags);
    binary->arch = g_strdup(latest->code.arch);
    binary->target = fpv_arch_number(binary->arch);
    binary->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_kernel_free);
    binary->files_read = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) texts = first->is_exact ? NULL : g_ptr_array_new_with_free_func(g_free);
    return for_each_part(parts, translate_part, error) && join(binary, texts, parts, error) &&
                   (!texts || assemble(binary, request->nvcc, parts, texts, error))
               ? g_steal_pointer(&binary)
               : NULL;
}

FpvCompilation *fpv_compile_units(FpvNvcc *nvcc, const FpvUnit *units, unsigned count,
                                  const GPtrArray *builds, const char *device, GError **error)
{
    const FpvBinaryRequest request = { nvcc, &units->source, .units = units, .unit_count = count,
                                       .device = device };
    return fpv_compile_request(&request, builds, true, error);
}
