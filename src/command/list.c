/* `fpverify list`. */
#include "command/command.h"
#include "command/guess.h"
#include "nvcc/words.h"

enum { MOST_FIELDS_SHOWN = 32 };

static void append_fields(GString *text, const FpvLayout *layout)
{
    for (unsigned i = 0; layout && i < layout->leaves->len; i++) {
        const FpvLeaf *leaf = &g_array_index(layout->leaves, FpvLeaf, i);
        if (i == MOST_FIELDS_SHOWN) {
            g_string_append(text, "        ...\n");
            return;
        }
        g_autofree char *field = *leaf->path ? fpv_declaration_text(leaf->type_name, leaf->path + 1) : NULL;
        if (field)
            g_string_append_printf(text, "        %s\n", field);
    }
}

static void append_parameters(GString *text, const FpvKernel *kernel, const GArray *parameters)
{
    for (char **type = kernel->parameter_types; type && *type; type++) {
        g_autofree char *pattern = fpv_argument_pattern(*type);
        g_string_append_printf(text, "%s--arg %s%s", type == kernel->parameter_types ? "    " : "", pattern,
                               type[1] ? " " : "\n");
    }
    for (unsigned i = 0; i < parameters->len; i++) {
        const FpvDeclaredParameter *parameter = &g_array_index(parameters, FpvDeclaredParameter, i);
        const FpvLayout *layout = parameter->layout;
        if (!layout)
            continue;
        g_autofree char *declaration = fpv_declaration_text(layout->name, parameter->name);
        g_string_append_printf(text, "    %u: %s\n", i, declaration);
        const FpvLeaf *only = layout->leaves->len == 1 ? &g_array_index(layout->leaves, FpvLeaf, 0) : NULL;
        append_fields(text, only && !*only->path ? only->target : layout);
    }
}

/* The command that was given, for `run`, with the shortest name that picks this kernel. */
static void append_command_start(GString *text, const FpvRequest *request, const GPtrArray *kernels,
                                 const FpvKernel *kernel)
{
    g_autofree char *given = fpv_request_command_line(request);
    g_string_append_printf(text, "    fpverify run%s", given + strlen("fpverify list"));
    bool has_namesake = false;
    FPV_EACH(const FpvKernel, other, kernels)
        has_namesake |= other != kernel && g_str_equal(other->name, kernel->name);
    g_autofree char *name = fpv_shell_word(has_namesake ? kernel->signature : kernel->name);
    if (kernels->len > 1)
        g_string_append_printf(text, " --kernel %s", name);
}

/* NULL if the exact build lacks it. */
static const GArray *declared_parameters(const FpvBinary *exact, const FpvKernel *kernel,
                                         FpvSignatures *signatures)
{
    FPV_EACH(const FpvKernel, own, exact->kernels)
        if (g_str_equal(own->signature, kernel->signature))
            return fpv_signatures_parameters(signatures, fpv_module_find_entry(exact->module, own->entry));
    return NULL;
}

static void append_kernel(GString *text, const FpvRequest *request, const FpvListing *listing, unsigned index,
                          FpvSignatures *signatures)
{
    const FpvKernel *kernel = listing->kernels->pdata[index];
    const GArray *parameters = declared_parameters(listing->compilation->exact, kernel, signatures);
    g_string_append_printf(text, "%s\n", kernel->signature);
    if (!parameters)
        return;
    append_parameters(text, kernel, parameters);
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvProgram) program = fpv_binary_program(listing->binary, index, &error);
    if (parameters->len == 0 && (!program || program->variables->len == 0))
        return;
    g_autofree char *doubt = NULL;
    g_autofree char *options =
        program ? fpv_guess_launch(&doubt, &(FpvGuessed){ program, signatures, parameters }) : NULL;
    const char *why = error ? error->message : doubt;
    if (why)
        g_string_append_printf(text, "    # %s: %.*s\n",
                               !options ? "No command can be made up"
                                        : "No launch that was tried is sound, so adjust this one",
                               (int)strcspn(why, "\n"), why);
    if (!options)
        return;
    append_command_start(text, request, listing->kernels, kernel);
    g_string_append_printf(text, "%s\n", options);
}

char *fpv_request_list_kernels(const FpvRequest *request, GError **error)
{
    g_autoptr(FpvListing) listing = fpv_list_kernels(&request->source, request->launch.kernel, error);
    if (!listing)
        return NULL;
    const FpvBinary *exact = listing->compilation->exact;
    g_autoptr(FpvSignatures) signatures = fpv_signatures_new(exact->module);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < listing->kernels->len; i++)
        append_kernel(text, request, listing, i, signatures);
    FPV_EACH(char, declaration, listing->templates)
        g_string_append_printf(text, "%s\n    a template: give its arguments, as in --kernel 'NAME<float>'\n",
                               declaration);
    if (text->len == 0)
        g_string_printf(text, "%s has no kernels\n", request->source.path);
    if (exact->left_out)
        g_string_append_printf(text, "%s\n", exact->left_out);
    return g_string_free(text, false);
}
