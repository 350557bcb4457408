#include "array/file.h"
#include "base/ledger.h"
#include "verify/stages.h"

/* The files are gone through twice, so that none is written unless all may be. */
typedef struct {
    const char *folder, *exact_name;
    bool only_lists;
} SavePass;

/* `what` tells apart files that come to one name, as with a build called "exact". */
static bool save_array(SavePass pass, const FpvArray *array, const char *what, const char *prefix,
                       const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s_%s.npy", pass.folder, prefix, name);
    g_autofree char *writer = g_strdup_printf("--save (%s of %s)", what, name);
    fpv_ledger_add_output(path, writer);
    return pass.only_lists || fpv_array_save(array, path, error);
}

static bool save_exact(SavePass pass, const FpvExact *exact, const char *name, GError **error)
{
    g_autoptr(FpvArray) rows = pass.only_lists ? NULL : fpv_exact_to_array(exact, error);
    return (pass.only_lists || rows) && save_array(pass, rows, "the exact values",
                                                   pass.exact_name ? pass.exact_name : "exact", name, error);
}

bool fpv_save_exact(const FpvExact *exact, const char *folder, const char *name, GError **error)
{
    return save_exact((SavePass){ .folder = folder }, exact, name, error);
}

static bool save_all(SavePass pass, const FpvVerification *verification, GError **error)
{
    for (unsigned i = 0; i < verification->job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(verification->job, i);
        const bool is_shown =
            buffer->variable ? verification->exact->pdata[i] != NULL : buffer->role != FPV_ROLE_OUT;
        if (is_shown && !save_array(pass, buffer->initial, "the start", "input", buffer->name, error))
            return false;
    }
    FPV_EACH_IN(const unsigned, buffer, verification->outputs) {
        const char *name = fpv_job_buffer(verification->job, *buffer)->name;
        FPV_EACH(const FpvBuildRun, run, verification->runs)
            if (!save_array(pass, fpv_outcome_buffer(run->outcome, *buffer), "a build's result", run->name,
                            name, error))
                return false;
        if (!save_exact(pass, verification->exact->pdata[*buffer], name, error))
            return false;
    }
    return true;
}

bool fpv_verification_save(const FpvVerification *verification, const char *folder, GError **error)
{
    const char *exact_name = verification->options->exact_name;
    return save_all((SavePass){ folder, exact_name, .only_lists = true }, verification, error) &&
           save_all((SavePass){ folder, exact_name, .only_lists = false }, verification, error);
}
