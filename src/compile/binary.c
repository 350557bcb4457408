#include "compile/binary.h"

#include "base/error.h"
#include "compile/assemble.h"
#include "compile/headers.h"
#include "compile/kernel.h"
#include "compile/templates.h"
#include "compile/translate.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS_SHOWN = 20 };

typedef struct {
    const FpvBinaryRequest *request;
    FpvBinary *binary;
    FpvFlags *flags;
    bool is_exact;
    bool *is_instantiated; /* for each launch: the compiler resolves its name, and not we */
    FpvExactKind exact_kind;
} Builder;

static bool set_ptx(FpvBinary *binary, GBytes *ptx, const char *name, const char *toolkit_headers,
                    GError **error)
{
    g_clear_pointer(&binary->ptx, g_bytes_unref);
    g_clear_pointer(&binary->module, fpv_module_free);
    g_strfreev(binary->header_folders);
    binary->ptx = g_bytes_ref(ptx);
    binary->header_folders = fpv_header_folders(ptx, toolkit_headers);
    binary->module = fpv_module_parse(name, g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx), error);
    return binary->module != NULL;
}

/* The first group of the first match, or NULL. */
static char *find_in(GBytes *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(regex, g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, 0, &match, NULL);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

static int arch_number(const char *arch)
{
    return strtol(arch + strlen("sm_"), NULL, 10);
}

static bool take_given_ptx(Builder *builder, GError **error)
{
    const FpvBinaryRequest *request = builder->request;
    /* The default gives way to a file that needs a later architecture, or one with a suffix. */
    g_autofree char *needed = find_in(request->text, "^\\s*\\.target\\s+(sm_[0-9]{2,3}[af]?)\\b");
    if (needed && !request->source->arch && g_str_equal(builder->flags->arch, FPV_DEFAULT_ARCH) &&
        arch_number(needed) >= arch_number(FPV_DEFAULT_ARCH)) {
        g_free(builder->flags->arch);
        builder->flags->arch = g_steal_pointer(&needed);
    }
    if (!request->source->embedded)
        g_ptr_array_add(builder->binary->files_read, g_strdup(request->source->path));
    builder->exact_kind = FPV_EXACT_PTX_AS_GIVEN;
    return set_ptx(builder->binary, request->text, request->source->path, NULL, error);
}

static bool translate(Builder *builder, GError **error)
{
    const FpvBinaryRequest *request = builder->request;
    g_autoptr(GString) trailer = g_string_new(NULL);
    for (size_t i = 0; i < request->kernel_count; i++)
        if (builder->is_instantiated[i])
            fpv_kernel_instantiate(trailer, request->kernels[i], i);
    FpvTranslationRequest wanted = { request->source, request->text, trailer->str, builder->flags,
                                     builder->is_exact };
    g_auto(FpvTranslation) translation = { 0 };
    if (!fpv_translate(&translation, request->nvcc, &wanted, error))
        return false;
    g_ptr_array_extend_and_steal(builder->binary->files_read, g_steal_pointer(&translation.files_read));
    builder->exact_kind = translation.has_library ? FPV_EXACT_LIBRARY_BODIES : FPV_EXACT_LIBRARY_CALLS;
    g_autofree char *name = g_strdup_printf("the PTX of %s", request->source->path);
    return set_ptx(builder->binary, translation.ptx, name, translation.toolkit_headers, error);
}

static void append_choices(GString *message, const GPtrArray *kernels, const GPtrArray *templates)
{
    for (unsigned i = 0; i < MIN(kernels->len, MOST_KERNELS_SHOWN); i++)
        g_string_append_printf(message, "%s %s", i ? ";" : "", ((FpvKernel *)kernels->pdata[i])->signature);
    if (kernels->len > MOST_KERNELS_SHOWN)
        g_string_append_printf(message, "; and %u more", kernels->len - MOST_KERNELS_SHOWN);
    for (unsigned i = 0; templates && i < MIN(templates->len, MOST_KERNELS_SHOWN); i++)
        g_string_append_printf(message, "%s %s", i || kernels->len ? ";" : "", (char *)templates->pdata[i]);
    if (templates && templates->len > 0)
        g_string_append(message, ". A template needs its arguments, as in --kernel 'name<float>'");
}

static bool fail_to_choose(const FpvBinaryRequest *request, const char *name, const GPtrArray *kernels,
                           const GPtrArray *matches, GError **error)
{
    g_autoptr(GString) message = g_string_new(request->source->path);
    g_autoptr(GPtrArray) templates = fpv_find_kernel_templates(request->text);
    if (name && matches->len > 1) {
        g_string_append_printf(message, " has several kernels named '%s'. Give --kernel one of:", name);
        append_choices(message, matches, NULL);
    } else if (kernels->len + templates->len == 0) {
        g_string_append(message, " has no kernel");
    } else {
        if (name)
            g_string_append_printf(message, " has no kernel named '%s'. It has:", name);
        else
            g_string_append(message, " needs --kernel. It has:");
        append_choices(message, kernels, templates);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "%s", message->str);
}

static bool choose_kernel(Builder *builder, size_t launch, const GPtrArray *kernels, GError **error)
{
    const FpvModule *module = builder->binary->module;
    const char *name = builder->request->kernels[launch];
    g_autoptr(GPtrArray) matches = fpv_kernels_matching(kernels, name);
    const FpvEntry *entry = NULL;
    if (builder->is_instantiated[launch])
        entry = fpv_kernel_instantiated(module, launch);
    else if (matches->len == 1)
        entry = fpv_module_find_entry(module, ((FpvKernel *)matches->pdata[0])->entry);
    if (!entry)
        return fail_to_choose(builder->request, name, kernels, matches, error);
    g_ptr_array_add(builder->binary->kernels, fpv_kernel_new(entry));
    return true;
}

static bool choose_kernels(Builder *builder, GError **error)
{
    g_autoptr(GPtrArray) kernels = fpv_kernels_of(builder->binary->module);
    g_ptr_array_set_size(builder->binary->kernels, 0);
    for (size_t i = 0; i < builder->request->kernel_count; i++)
        if (!choose_kernel(builder, i, kernels, error))
            return false;
    return true;
}

/* Leaves to the compiler the names that fit no kernel in the PTX: it knows macros, typedefs, and other
 * spellings of a type. Returns whether there are any. */
static bool instantiate_unknown_names(Builder *builder)
{
    g_autoptr(GPtrArray) kernels = fpv_kernels_of(builder->binary->module);
    bool any = false;
    for (size_t i = 0; i < builder->request->kernel_count; i++) {
        const char *name = builder->request->kernels[i];
        g_autoptr(GPtrArray) matches = fpv_kernels_matching(kernels, name);
        if (name && matches->len == 0 && !builder->is_instantiated[i])
            any = builder->is_instantiated[i] = true;
    }
    return any;
}

static bool translate_and_choose(Builder *builder, GError **error)
{
    for (size_t i = 0; i < builder->request->kernel_count; i++)
        builder->is_instantiated[i] =
            builder->request->kernels[i] && strchr(builder->request->kernels[i], '<');
    if (!translate(builder, error))
        return false;
    g_autoptr(GError) unknown_name = NULL;
    if (choose_kernels(builder, &unknown_name))
        return true;
    if (instantiate_unknown_names(builder) && translate(builder, NULL) && choose_kernels(builder, NULL))
        return true;
    g_propagate_error(error, g_steal_pointer(&unknown_name));
    return false;
}

static bool assemble(Builder *builder, GError **error)
{
    FpvBinary *binary = builder->binary;
    g_autofree char *text = fpv_module_normalised_text(binary->module), *log = NULL;
    /* ptxas refuses a byte order mark, and accents even in comments and paths, where they do not matter. */
    for (char *c = text; *c; c++)
        *c = *c & 0x80 ? ' ' : *c;
    binary->cubin = fpv_assemble(&log, builder->request->nvcc, text, builder->flags, error);
    if (!binary->cubin && fpv_source_is_ptx(builder->request->source))
        g_prefix_error(error, "%s: ", builder->request->source->path);
    for (unsigned i = 0; binary->cubin && i < binary->kernels->len; i++) {
        FpvKernel *kernel = binary->kernels->pdata[i];
        kernel->resources = fpv_assemble_resources(log, kernel->entry);
    }
    return binary->cubin != NULL;
}

static FpvBuild *exact_build(void)
{
    FpvBuild build = { g_strdup("exact"), g_new0(char *, 1) };
    return g_memdup2(&build, sizeof build);
}

FpvBinary *fpv_binary_new(const FpvBinaryRequest *request, const FpvBuild *build, FpvExactKind *exact_kind,
                          GError **error)
{
    g_autoptr(FpvFlags) flags = fpv_flags_new(request->source, build, error);
    if (!flags)
        return NULL;
    g_autoptr(FpvBinary) binary = g_new0(FpvBinary, 1);
    binary->build = build ? fpv_build_copy(build) : exact_build();
    binary->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_kernel_free);
    binary->files_read = g_ptr_array_new_with_free_func(g_free);
    g_autofree bool *is_instantiated = g_new0(bool, request->kernel_count);
    Builder builder = { request, binary, flags, .is_exact = !build, .is_instantiated = is_instantiated };
    bool has_kernels = fpv_source_is_ptx(request->source)
                           ? take_given_ptx(&builder, error) && choose_kernels(&builder, error)
                           : translate_and_choose(&builder, error);
    if (!has_kernels || (build && !assemble(&builder, error)))
        return NULL;
    binary->flags = fpv_flags_describe(flags);
    binary->target = arch_number(flags->arch);
    if (!build)
        *exact_kind = builder.exact_kind;
    return g_steal_pointer(&binary);
}

void fpv_binary_free(FpvBinary *binary)
{
    if (!binary)
        return;
    fpv_build_free(binary->build);
    g_free(binary->flags);
    g_bytes_unref(binary->ptx);
    g_bytes_unref(binary->cubin);
    g_clear_pointer(&binary->module, fpv_module_free);
    g_ptr_array_unref(binary->kernels);
    g_ptr_array_unref(binary->files_read);
    g_strfreev(binary->header_folders);
    g_free(binary);
}
