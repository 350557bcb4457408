/* Exact builds that see the code which the builds see.
 *
 * Flags define macros, and the source may ask for them. No list of such flags is relied on: each build's
 * preprocessed text is compared with that of the exact build. */
#include "compile/binary.h"

#include "base/error.h"

/* Instructions such as wmma's mean different things on different architectures. */
static gboolean has_same_code(const void *a, const void *b)
{
    const FpvBinary *first = a, *second = b;
    return g_strcmp0(first->code_digest, second->code_digest) == 0 && first->target == second->target;
}

/* Whether -G defines its macro depends on other flags, so both ways may have to be tried. */
static FpvBinary *exact_build_of(const FpvBinary *binary, const FpvBinaryRequest *request, GError **error)
{
    g_autoptr(FpvFlags) flags = fpv_flags_new(request->source, binary->build, FPV_FOR_BUILD, NULL);
    const bool is_debug = flags && flags->is_debug;
    g_autoptr(GError) failure = NULL;
    for (int attempt = 0; attempt < 2; attempt++) {
        const FpvPurpose purpose = is_debug == !attempt ? FPV_FOR_EXACT_OF_DEBUG_CODE : FPV_FOR_EXACT;
        g_autoptr(FpvBinary) exact =
            fpv_binary_new(request, binary->build, purpose, attempt ? NULL : &failure);
        if (exact && has_same_code(exact, binary))
            return g_steal_pointer(&exact);
    }
    if (failure)
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "in the exact (-G) build, ");
    else
        fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                 "the %s build sees other code than an exact (-G) build can be given: either a file changed "
                 "while it was compiled, or one of the flags '%s' sets a macro that the code asks for",
                 binary->build->name, binary->flags);
    return NULL;
}

bool fpv_match_exact_builds(FpvCompilation *compilation, const FpvBinaryRequest *request, GError **error)
{
    GPtrArray *binaries = compilation->binaries, *others = compilation->other_exact;
    if (compilation->exact &&
        !g_ptr_array_find_with_equal_func(binaries, compilation->exact, has_same_code, NULL))
        g_clear_pointer(&compilation->exact, fpv_binary_free);
    FPV_EACH(const FpvBinary, binary, binaries) {
        if (compilation->exact && has_same_code(compilation->exact, binary)) {
            if (!compilation->exact->build)
                compilation->exact->build = fpv_build_copy(binary->build);
        } else if (!g_ptr_array_find_with_equal_func(others, binary, has_same_code, NULL)) {
            FpvBinary *exact = exact_build_of(binary, request, error);
            if (!exact)
                return false;
            g_ptr_array_add(others, exact);
        }
    }
    if (!compilation->exact)
        compilation->exact = g_ptr_array_steal_index(others, 0);
    return true;
}
