/* `fpverify list`. */
#include "command/command.h"

char *fpv_request_list_kernels(const FpvRequest *request, GError **error)
{
    g_autoptr(FpvListing) listing = fpv_list_kernels(&request->source, error);
    if (!listing)
        return NULL;
    GString *text = g_string_new(NULL);
    FPV_EACH(FpvKernel, kernel, listing->kernels) {
        g_string_append_printf(text, "%s\n", kernel->signature);
        for (char **type = kernel->parameter_types; type && *type; type++) {
            g_autofree char *pattern = fpv_argument_pattern(*type);
            g_string_append_printf(text, "%s--arg %s%s", type == kernel->parameter_types ? "    " : "",
                                   pattern, type[1] ? " " : "\n");
        }
    }
    FPV_EACH(char, declaration, listing->templates)
        g_string_append_printf(text, "%s\n    a template: give its arguments, as in --kernel 'NAME<float>'\n",
                               declaration);
    if (text->len == 0)
        g_string_printf(text, "%s has no kernels\n", request->source.path);
    return g_string_free(text, false);
}
