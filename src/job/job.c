#include "job/job.h"

static void free_symbol(void *pointer)
{
    FpvSymbol *symbol = pointer;
    g_free(symbol->name);
    fpv_array_unref(symbol->data);
    g_free(symbol);
}

FpvJob *fpv_job_new(void)
{
    FpvJob *job = g_new0(FpvJob, 1);
    job->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_buffer_free);
    job->launches = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_launch_free);
    job->symbols = g_ptr_array_new_with_free_func(free_symbol);
    job->views = g_array_new(FALSE, FALSE, sizeof(FpvView));
    job->swaps = g_array_new(FALSE, FALSE, sizeof(FpvSwap));
    job->steps = 1;
    return job;
}

FpvJob *fpv_job_copy(const FpvJob *job)
{
    FpvJob *copy = fpv_job_new();
    FPV_EACH(const FpvBuffer, buffer, job->buffers)
        g_ptr_array_add(copy->buffers, fpv_buffer_copy(buffer));
    FPV_EACH(const FpvLaunch, launch, job->launches)
        g_ptr_array_add(copy->launches, fpv_launch_copy(launch));
    FPV_EACH(const FpvSymbol, symbol, job->symbols)
        fpv_job_add_symbol(copy, symbol->name, symbol->data);
    g_array_append_vals(copy->views, job->views->data, job->views->len);
    g_array_append_vals(copy->swaps, job->swaps->data, job->swaps->len);
    copy->steps = job->steps;
    return copy;
}

void fpv_job_free(FpvJob *job)
{
    if (!job)
        return;
    g_ptr_array_unref(job->buffers);
    g_ptr_array_unref(job->launches);
    g_ptr_array_unref(job->symbols);
    g_array_unref(job->views);
    g_array_unref(job->swaps);
    g_free(job);
}

int fpv_job_find_buffer(const FpvJob *job, const char *name)
{
    for (unsigned i = 0; i < job->buffers->len; i++) {
        if (strcmp(fpv_job_buffer(job, i)->name, name) == 0)
            return (int)i;
    }
    return -1;
}

bool fpv_job_require_buffer(unsigned *buffer, const FpvJob *job, const char *name, GError **error)
{
    int found = fpv_job_find_buffer(job, name);
    *buffer = (unsigned)found;
    if (found >= 0)
        return true;
    g_autoptr(GString) names = g_string_new(job->buffers->len ? "so far there are " : "so far there is none");
    for (unsigned i = 0; i < job->buffers->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", fpv_job_buffer(job, i)->name);
    return fpv_fail(error, FPV_ERROR_INPUT, "no buffer is named '%s'; %s", name, names->str);
}

FpvLaunch *fpv_job_add_launch(FpvJob *job, const char *kernel, const unsigned grid[3],
                              const unsigned block[3], size_t shared_bytes)
{
    FpvLaunch *launch = fpv_launch_new(kernel, grid, block, shared_bytes);
    g_ptr_array_add(job->launches, launch);
    return launch;
}

unsigned fpv_job_argument_count(const FpvJob *job)
{
    unsigned count = 0;
    for (unsigned i = 0; i < job->launches->len; i++)
        count += fpv_job_launch(job, i)->arguments->len;
    return count;
}

FpvArgument *fpv_job_new_argument(const FpvJob *job, const char *name)
{
    g_autofree char *position = g_strdup_printf("%u", fpv_job_argument_count(job));
    return fpv_argument_new(name ? name : position);
}

void fpv_job_pass(FpvJob *job, FpvArgument *argument)
{
    g_assert(job->launches->len > 0);
    g_ptr_array_add(fpv_job_launch(job, job->launches->len - 1)->arguments, argument);
}

unsigned fpv_job_add_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial)
{
    FpvBuffer *buffer = g_new(FpvBuffer, 1);
    *buffer = (FpvBuffer){ g_strdup(name), role, fpv_array_ref(initial),
                           .unset_bytes = role == FPV_ROLE_OUT ? fpv_array_size_bytes(initial) : 0 };
    g_ptr_array_add(job->buffers, buffer);
    return job->buffers->len - 1;
}

static FpvArgument *pass_new(FpvJob *job, const char *name)
{
    FpvArgument *argument = fpv_job_new_argument(job, name);
    fpv_job_pass(job, argument);
    return argument;
}

unsigned fpv_job_pass_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial)
{
    FpvArgument *argument = pass_new(job, name);
    unsigned buffer = fpv_job_add_buffer(job, argument->name, role, initial);
    fpv_argument_add_pointer(argument, (FpvPointer){ .allocation = buffer });
    return buffer;
}

void fpv_job_pass_pointer(FpvJob *job, unsigned buffer, size_t offset_bytes)
{
    fpv_argument_add_pointer(pass_new(job, NULL), (FpvPointer){ buffer, offset_bytes });
}

void fpv_job_pass_scalar(FpvJob *job, FpvType type, uint64_t bits)
{
    fpv_argument_add_scalar(pass_new(job, NULL), type, bits);
}

bool fpv_job_add_view(FpvJob *job, FpvArgument *argument, const FpvView *view, GError **error)
{
    if (!fpv_view_check(view, fpv_array_size_bytes(fpv_job_buffer(job, view->start.allocation)->initial),
                        error))
        return false;
    fpv_argument_add_view(argument, job->views->len, view);
    g_array_append_vals(job->views, view, 1);
    return true;
}

void fpv_job_add_symbol(FpvJob *job, const char *name, FpvArray *data)
{
    FpvSymbol *symbol = g_new(FpvSymbol, 1);
    *symbol = (FpvSymbol){ g_strdup(name), fpv_array_ref(data) };
    g_ptr_array_add(job->symbols, symbol);
}

bool fpv_job_add_swap(FpvJob *job, const char *name_a, const char *name_b, GError **error)
{
    FpvSwap swap;
    if (!fpv_job_require_buffer(&swap.a, job, name_a, error) ||
        !fpv_job_require_buffer(&swap.b, job, name_b, error))
        return false;
    if (swap.a == swap.b)
        return fpv_fail(error, FPV_ERROR_INPUT, "'%s' cannot be swapped with itself", name_a);
    const FpvArray *a = fpv_job_buffer(job, swap.a)->initial, *b = fpv_job_buffer(job, swap.b)->initial;
    if (a->type != b->type || a->count != b->count)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "swapped buffers must be alike, but '%s' is %zu %s and '%s' is %zu %s", name_a,
                        a->count, fpv_types[a->type].name, name_b, b->count, fpv_types[b->type].name);
    fpv_job_buffer(job, swap.a)->unset_bytes = fpv_job_buffer(job, swap.b)->unset_bytes = 0;
    g_array_append_val(job->swaps, swap);
    return true;
}
