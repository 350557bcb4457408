/* Variables of a module as buffers of a job. */
#include "base/demangle.h"
#include "launch/argument.h"

static void copy_buffer(FpvJob *job, const FpvBuffer *buffer)
{
    FpvBuffer *copy =
        fpv_job_buffer(job, fpv_job_add_buffer(job, buffer->name, buffer->role, buffer->initial));
    copy->unset_bytes = buffer->unset_bytes;
    copy->variable = g_strdup(buffer->variable);
}

void fpv_job_copy_buffers(FpvJob *job, const FpvJob *from)
{
    g_array_append_vals(job->swaps, from->swaps->data, from->swaps->len);
    job->steps = from->steps;
    for (unsigned i = 0; i < from->buffers->len; i++)
        copy_buffer(job, fpv_job_buffer(from, i));
}

FpvJob *fpv_job_extend(const FpvJob *job)
{
    FpvJob *extended = fpv_job_new();
    g_ptr_array_unref(extended->launches);
    g_ptr_array_unref(extended->symbols);
    extended->launches = g_ptr_array_ref(job->launches);
    extended->symbols = g_ptr_array_ref(job->symbols);
    fpv_job_copy_buffers(extended, job);
    return extended;
}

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

/* nvcc puts what has internal linkage into a namespace whose name differs from one build to the next. */
char *fpv_variable_identity(const char *ptx_name)
{
    g_autofree char *plain = fpv_demangle(ptx_name);
    const char *scope = plain && g_str_has_prefix(plain, "_INTERNAL_") ? strstr(plain, "::") : NULL;
    return g_strdup(scope ? scope + strlen("::") : plain ? plain : ptx_name);
}

int fpv_job_find_variable(const FpvJob *job, const char *ptx_name, size_t size_bytes)
{
    g_autofree char *identity = fpv_variable_identity(ptx_name);
    for (unsigned i = 0; i < job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(job, i);
        if (g_strcmp0(buffer->variable, identity) == 0 && fpv_array_size_bytes(buffer->initial) == size_bytes)
            return (int)i;
    }
    return -1;
}
