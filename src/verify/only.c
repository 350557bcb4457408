/* --only: the outputs that are judged, where the user has named some. */
#include "result/words.h"
#include "verify/stages.h"

/* A parameter's name counts only where no buffer has it as its own. */
static bool is_named(const FpvVerification *verification, unsigned buffer, const char *name)
{
    const int owner = fpv_job_find_buffer(verification->job, name);
    return owner >= 0 ? owner == (int)buffer
                      : g_strcmp0(fpv_buffer_parameter(verification, buffer), name) == 0;
}

bool fpv_buffer_is_wanted(const FpvVerification *verification, unsigned buffer)
{
    const char *const *name = verification->options->only;
    while (name && *name && !is_named(verification, buffer, *name))
        name++;
    return !name || *name;
}

static bool may_be_output(const FpvVerification *verification, unsigned buffer)
{
    return !fpv_job_is_scratch(verification->job, buffer);
}

static bool is_given_as_output(const FpvVerification *verification, unsigned buffer)
{
    return fpv_job_buffer(verification->job, buffer)->role != FPV_ROLE_IN;
}

static bool is_output(const FpvVerification *verification, unsigned buffer)
{
    return verification->exact->pdata[buffer] != NULL;
}

typedef bool BufferTest(const FpvVerification *verification, unsigned buffer);

static bool refuse(const FpvVerification *verification, const char *name, BufferTest *is_listed,
                   GError **error)
{
    g_autoptr(GString) outputs = g_string_new(NULL);
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++) {
        const char *own = fpv_job_buffer(verification->job, buffer)->name;
        const char *parameter = fpv_buffer_parameter(verification, buffer);
        if (!is_listed(verification, buffer))
            continue;
        fpv_append_item(outputs, ", ", "%s", own);
        if (parameter && fpv_job_find_buffer(verification->job, parameter) < 0)
            g_string_append_printf(outputs, " (%s)", parameter);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "--only: '%s' is not an output; %s%s", name,
                    outputs->len ? "the outputs are " : "there are none", outputs->str);
}

static bool check_names(const FpvVerification *verification, BufferTest *is_allowed, BufferTest *is_listed,
                        GError **error)
{
    for (const char *const *name = verification->options->only; name && *name; name++) {
        bool is_found = false;
        for (unsigned buffer = 0; !is_found && buffer < verification->job->buffers->len; buffer++)
            is_found = is_allowed(verification, buffer) && is_named(verification, buffer, *name);
        if (!is_found)
            return refuse(verification, *name, is_listed, error);
    }
    return true;
}

/* An in: buffer passes here, since it is an output if the kernel turns out to write it. */
bool fpv_check_wanted_names(FpvVerification *verification, GError **error)
{
    return check_names(verification, may_be_output, is_given_as_output, error);
}

bool fpv_drop_unwanted_outputs(FpvVerification *verification, GError **error)
{
    const FpvJob *job = verification->job;
    if (!check_names(verification, is_output, is_output, error))
        return false;
    for (unsigned buffer = 0; buffer < job->buffers->len; buffer++) {
        if (!is_output(verification, buffer) || fpv_buffer_is_wanted(verification, buffer))
            continue;
        fpv_strings_add(verification->result->unjudged_outputs, "%s", fpv_job_buffer(job, buffer)->name);
        g_clear_pointer(&verification->exact->pdata[buffer], fpv_exact_free);
    }
    return true;
}
