/* --only: the outputs that are judged, where the user has named some. */
#include "result/words.h"
#include "verify/stages.h"

bool fpv_buffer_is_wanted(const FpvVerification *verification, unsigned buffer)
{
    const char *const *only = verification->options->only;
    return !only || g_strv_contains(only, fpv_job_buffer(verification->job, buffer)->name);
}

static bool is_given_as_output(const FpvVerification *verification, unsigned buffer)
{
    return fpv_job_buffer(verification->job, buffer)->role != FPV_ROLE_IN;
}

static bool is_output(const FpvVerification *verification, unsigned buffer)
{
    return verification->exact->pdata[buffer] != NULL;
}

static bool refuse(const FpvVerification *verification, const char *name,
                   bool (*is_listed)(const FpvVerification *, unsigned), GError **error)
{
    g_autoptr(GString) outputs = g_string_new(NULL);
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++)
        if (is_listed(verification, buffer))
            fpv_append_item(outputs, ", ", "%s", fpv_job_buffer(verification->job, buffer)->name);
    return fpv_fail(error, FPV_ERROR_INPUT, "--only: '%s' is not an output; %s%s", name,
                    outputs->len ? "the outputs are " : "there are none", outputs->str);
}

/* An in: buffer passes here, since it is an output if the kernel turns out to write it. */
bool fpv_check_wanted_names(FpvVerification *verification, GError **error)
{
    for (const char *const *name = verification->options->only; name && *name; name++) {
        const int buffer = fpv_job_find_buffer(verification->job, *name);
        if (buffer < 0 || fpv_job_is_scratch(verification->job, buffer))
            return refuse(verification, *name, is_given_as_output, error);
    }
    return true;
}

bool fpv_drop_unwanted_outputs(FpvVerification *verification, GError **error)
{
    const FpvJob *job = verification->job;
    for (const char *const *name = verification->options->only; name && *name; name++)
        if (!is_output(verification, fpv_job_find_buffer(job, *name)))
            return refuse(verification, *name, is_output, error);
    for (unsigned buffer = 0; buffer < job->buffers->len; buffer++) {
        if (!is_output(verification, buffer) || fpv_buffer_is_wanted(verification, buffer))
            continue;
        fpv_strings_add(verification->result->unjudged_outputs, "%s", fpv_job_buffer(job, buffer)->name);
        g_clear_pointer(&verification->exact->pdata[buffer], fpv_exact_free);
    }
    return true;
}
