/* Variables of a module as buffers of a job. */
#include "job/job.h"

/* The last part of the name where that is free, and else all of it. It is also part of a file's name. */
static char *free_name(const FpvJob *job, const char *variable)
{
    g_autofree char *whole =
        g_strcanon(g_strdup(variable), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_:<>", '.');
    const char *scope = g_strrstr(whole, "::");
    GString *name = g_string_new(scope ? scope + strlen("::") : whole);
    if (fpv_job_find_buffer(job, name->str) >= 0)
        g_string_assign(name, whole);
    while (fpv_job_find_buffer(job, name->str) >= 0)
        g_string_prepend(name, "::");
    return g_string_free(name, FALSE);
}

FpvBuffer *fpv_job_add_variable(FpvJob *job, const char *variable, FpvRole role, FpvArray *initial)
{
    g_autofree char *name = free_name(job, variable);
    FpvBuffer *buffer = fpv_job_buffer(job, fpv_job_add_buffer(job, name, role, initial));
    buffer->variable = g_strdup(variable);
    return buffer;
}

int fpv_job_find_variable(const FpvJob *job, const char *ptx_name, size_t size_bytes)
{
    for (unsigned i = 0; i < job->buffers->len; i++)
        if (fpv_buffer_is_variable(fpv_job_buffer(job, i), ptx_name, size_bytes))
            return (int)i;
    return -1;
}
