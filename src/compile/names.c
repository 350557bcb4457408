/* From the names that a user gives to kernels in the PTX, which may take several tries of the compiler. */
#include "compile/binary.h"

#include "base/error.h"
#include "nvcc/headers.h"
#include "nvcc/translate.h"

#include <string.h>

enum { MOST_KERNELS_SHOWN = 20 };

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

typedef struct {
    FpvBinary *binary;
    const FpvBinaryRequest *request;
    const FpvFlags *flags;
    bool is_exact;
    /* For each launch: NULL if we resolve its name, or else where the compiler does: "", "ns". */
    GPtrArray *scopes;
} NameSearch;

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

/* Gives the binary the module of the source followed by `trailer`. If `declared` is not NULL, it gets the
 * source's kernel names, as in nvcc/preprocessed.h. */
static bool translate(const NameSearch *search, const char *trailer, char ***declared, GError **error)
{
    const FpvBinaryRequest *request = search->request;
    FpvBinary *binary = search->binary;
    FpvTranslationRequest wanted = { request->source, request->text, trailer, search->flags,
                                     search->is_exact };
    g_auto(FpvTranslation) translation = { 0 };
    if (!fpv_translate(&translation, request->nvcc, &wanted, error))
        return false;
    if (declared)
        *declared = g_steal_pointer(&translation.kernel_names);
    g_ptr_array_extend_and_steal(binary->files_read, g_steal_pointer(&translation.files_read));
    g_free(binary->code_digest);
    binary->code_digest = g_strconcat(translation.code_digest, search->flags->dialect->str, NULL);
    g_free(binary->stubs);
    binary->stubs = g_steal_pointer(&translation.stubs);
    g_free(binary->left_out);
    binary->left_out = *translation.left_out ? g_steal_pointer(&translation.left_out) : NULL;
    binary->exact_kind = translation.has_library ? FPV_EXACT_LIBRARY_BODIES : FPV_EXACT_LIBRARY_CALLS;
    g_autofree char *name = g_strdup_printf("the PTX of %s", request->source->path);
    return set_ptx(binary, translation.ptx, name, translation.toolkit_headers, error);
}

static bool choose_kernels(const NameSearch *search, GError **error)
{
    const FpvModule *module = search->binary->module;
    g_autoptr(GPtrArray) kernels = fpv_kernels_of(module);
    g_ptr_array_set_size(search->binary->kernels, 0);
    for (size_t launch = 0; launch < search->request->kernel_count; launch++) {
        const char *name = search->request->kernels[launch];
        g_autoptr(GPtrArray) matches = fpv_kernels_matching(kernels, name);
        const FpvEntry *entry = NULL;
        if (search->scopes && search->scopes->pdata[launch])
            entry = fpv_kernel_instantiated(module, launch);
        else if (matches->len == 1)
            entry = fpv_module_find_entry(module, ((FpvKernel *)matches->pdata[0])->entry);
        if (!entry)
            return fail_to_choose(search->request, name, kernels, matches, error);
        g_ptr_array_add(search->binary->kernels, fpv_kernel_new(entry));
    }
    return true;
}

static bool take_given_ptx(const NameSearch *search, GError **error)
{
    const FpvSource *source = search->request->source;
    if (!source->embedded)
        g_ptr_array_add(search->binary->files_read, g_strdup(source->path));
    search->binary->exact_kind = FPV_EXACT_PTX_AS_GIVEN;
    return set_ptx(search->binary, search->request->text, source->path, NULL, error) &&
           choose_kernels(search, error);
}

static bool translate_and_choose(const NameSearch *search, GError **error)
{
    g_autoptr(GString) trailer = g_string_new(NULL);
    for (size_t i = 0; i < search->request->kernel_count; i++)
        if (search->scopes->pdata[i])
            fpv_kernel_instantiate(trailer, search->scopes->pdata[i], search->request->kernels[i], i);
    return translate(search, trailer->str, NULL, error) && choose_kernels(search, error);
}

/* The namespaces that the user left out before `name`: "" if none, or if it fits nothing that is declared. */
static char *find_scope(const FpvSource *source, const char *name, char *const *declared, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strndup(name, strcspn(name, "<(")));
    g_autofree char *ending = g_strconcat("::", bare, NULL);
    const char *found = NULL;
    for (char *const *whole = declared; !g_strv_contains((const char *const *)declared, bare) && *whole;
         whole++) {
        if (!g_str_has_suffix(*whole, ending))
            continue;
        if (found)
            return fpv_fail_null(error, FPV_ERROR_INPUT,
                                 "%s has both %s and %s: give --kernel '%s' its namespace", source->path,
                                 found, *whole, name);
        found = *whole;
    }
    return g_strndup(found ? found : "", found ? strlen(found) - strlen(ending) : 0);
}

/* Leaves to the compiler the names that fit no kernel in the PTX: it knows templates, macros, typedefs, and
 * other spellings of a type. */
static bool find_scopes(const NameSearch *search, char *const *declared, GError **error)
{
    g_autoptr(GPtrArray) kernels = fpv_kernels_of(search->binary->module);
    for (size_t i = 0; i < search->request->kernel_count; i++) {
        const char *name = search->request->kernels[i];
        g_autoptr(GPtrArray) matches = fpv_kernels_matching(kernels, name);
        g_clear_pointer(&search->scopes->pdata[i], g_free);
        if (!name || (matches->len > 0 && !strchr(name, '<')))
            continue;
        /* That one namespace has it instantiated does not make it the one that is meant. */
        g_autofree char *scope = find_scope(search->request->source, name, declared, error);
        if (!scope)
            return false;
        if (matches->len == 0)
            search->scopes->pdata[i] = g_steal_pointer(&scope);
    }
    return true;
}

bool fpv_find_kernels(FpvBinary *binary, const FpvBinaryRequest *request, const FpvFlags *flags,
                      bool is_exact, GError **error)
{
    NameSearch search = { binary, request, flags, is_exact, NULL };
    if (fpv_source_is_ptx(request->source))
        return take_given_ptx(&search, error);
    g_autoptr(GPtrArray) scopes = search.scopes = g_ptr_array_new_with_free_func(g_free);
    bool has_template = false;
    for (size_t i = 0; i < request->kernel_count; i++) {
        const bool is_template = request->kernels[i] && strchr(request->kernels[i], '<');
        g_ptr_array_add(scopes, is_template ? g_strdup("") : NULL);
        has_template |= is_template;
    }
    /* Most names are right as they stand, and then one compilation is enough. */
    g_autoptr(GError) failure = NULL;
    if (translate_and_choose(&search, &failure))
        return true;
    const bool is_about_name =
        failure->code != FPV_ERROR_COMPILER || strstr(failure->message, FPV_TRAILER_NAME "(");
    if (is_about_name) {
        g_auto(GStrv) declared = NULL;
        if (!translate(&search, "", &declared, error) || !find_scopes(&search, declared, error))
            return false;
        /* Of a plain name, the file's kernels tell more than the compiler's words do. */
        if (has_template)
            return translate_and_choose(&search, error);
        if (translate_and_choose(&search, NULL))
            return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
