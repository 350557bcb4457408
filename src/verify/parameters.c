/* The names that the source has for a job's buffers. */
#include "verify/stages.h"

static void name_targets(GPtrArray *names, const FpvArgument *argument, const FpvDeclaredParameter *parameter,
                         bool takes_const)
{
    FPV_EACH_IN(const FpvField, field, argument->fields) {
        if (!fpv_field_has_target(field) || !parameter->name || names->pdata[field->target.allocation])
            continue;
        const FpvLeaf *leaf = fpv_layout_leaf(parameter->layout, (int64_t)field->offset_bytes);
        if ((leaf || !argument->is_struct) && (takes_const || !leaf || !leaf->points_to_const))
            names->pdata[field->target.allocation] =
                g_strconcat(parameter->name, leaf ? leaf->path : "", NULL);
    }
}

/* A buffer that is passed several times goes by the first parameter through which it may be written. */
void fpv_name_parameters(FpvVerification *verification, FpvSignatures *signatures)
{
    const FpvJob *job = verification->job;
    const FpvBinary *exact = verification->compilation->exact;
    g_ptr_array_set_size(verification->parameters, (int)job->buffers->len);
    for (int takes_const = 0; takes_const < 2; takes_const++) {
        for (unsigned launch = 0; launch < job->launches->len; launch++) {
            const FpvKernel *kernel = exact->kernels->pdata[launch];
            const GArray *declared =
                fpv_signatures_parameters(signatures, fpv_module_find_entry(exact->module, kernel->entry));
            for (unsigned i = 0; i < declared->len; i++)
                name_targets(verification->parameters, fpv_job_launch(job, launch)->arguments->pdata[i],
                             &g_array_index(declared, FpvDeclaredParameter, i), takes_const);
        }
    }
}

const char *fpv_buffer_parameter(const FpvVerification *verification, unsigned buffer)
{
    return buffer < verification->parameters->len ? verification->parameters->pdata[buffer] : NULL;
}

char *fpv_mention_parameter(char *message, const FpvVerification *verification, const char *buffer_name)
{
    const bool is_position = buffer_name && g_ascii_isdigit(buffer_name[0]);
    const int buffer = is_position ? fpv_job_find_buffer(verification->job, buffer_name) : -1;
    const char *parameter = buffer >= 0 ? fpv_buffer_parameter(verification, buffer) : NULL;
    if (!parameter)
        return message;
    g_autofree char *plain = message;
    const bool has_stop = g_str_has_suffix(plain, ".");
    return g_strdup_printf("%.*s (%s is the parameter %s)%s", (int)strlen(plain) - has_stop, plain,
                           buffer_name, parameter, has_stop ? "." : "");
}
