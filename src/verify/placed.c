/* Variables that a job has at stated addresses, as an exported launch does. */
#include "verify/stages.h"

/* Returns the variable, or NULL if this binary has none such. */
static const FpvModuleVariable *place_in(FpvBinary *binary, GHashTable *addresses, const FpvBuffer *buffer)
{
    binary->variable_addresses = addresses;
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(binary->module)) {
        if (!fpv_buffer_is_variable(buffer, variable->name, variable->size_bytes))
            continue;
        g_hash_table_insert(addresses, g_strdup(variable->name), GSIZE_TO_POINTER(buffer->address));
        return variable;
    }
    return NULL;
}

bool fpv_place_stated_variables(FpvVerification *verification, GError **error)
{
    const FpvCompilation *compilation = verification->compilation;
    GHashTable *addresses = verification->variable_addresses =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FPV_EACH(const FpvBuffer, buffer, verification->job->buffers) {
        if (!buffer->variable || !buffer->address)
            continue;
        const FpvModuleVariable *variable = place_in(compilation->exact, addresses, buffer);
        if (!variable || (variable->space == FPV_SPACE_CONST) != buffer->is_constant)
            return fpv_fail(error, FPV_ERROR_INPUT, "--buffer %s: there is no %s variable %s of %zu bytes",
                            buffer->name, buffer->is_constant ? "__constant__" : "__device__",
                            buffer->variable, fpv_array_size_bytes(buffer->initial));
        FPV_EACH(FpvBinary, binary, compilation->binaries)
            place_in(binary, addresses, buffer);
        FPV_EACH(FpvBinary, binary, compilation->other_exact)
            place_in(binary, addresses, buffer);
    }
    return true;
}
