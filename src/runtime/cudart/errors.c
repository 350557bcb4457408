/* The lock, each thread's last error, and the refused launches that nobody has asked about. */
#include "runtime/cudart/call.h"

#include <pthread.h>

typedef struct {
    FpvAsk ask;
    char *sentence;
} Refusal;

_Thread_local FpvThread fpv_thread;
cudaError_t fpv_sticky_error;

static pthread_mutex_t the_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static FpvList refusals;
static _Thread_local Refusal *own_refusal;

/* Neither may wait for it: a callback's caller holds it, and a fork may have left its holder behind. */
bool fpv_lock(void)
{
    return !fpv_thread.is_in_callback && !fpv_is_forked() && pthread_mutex_lock(&the_lock) == 0;
}

void fpv_unlock(const bool *is_locked)
{
    if (*is_locked)
        pthread_mutex_unlock(&the_lock);
}

static void drop_refusal(Refusal *refusal, bool is_reported)
{
    if (!fpv_list_remove(&refusals, refusal))
        return;
    if (is_reported)
        fpv_tell(&refusal->ask, refusal->sentence);
    free(refusal->sentence);
    free(refusal);
}

static void drop_own_refusal(bool is_reported)
{
    if (!own_refusal)
        return;
    FPV_LOCK;
    if (is_locked)
        drop_refusal(own_refusal, is_reported);
    own_refusal = NULL;
}

void fpv_watch_refusal(uint32_t kernel, const char *sentence)
{
    own_refusal = fpv_zeroed(sizeof *own_refusal);
    own_refusal->ask = (FpvAsk){ .kind = FPV_ASK_NOTE_UNCHECKED,
                                 .payload_bytes = strlen(sentence) + 1,
                                 .launch.kernel = kernel };
    own_refusal->sentence = fpv_duplicate(sentence, own_refusal->ask.payload_bytes);
    fpv_find_callers(own_refusal->ask.callers);
    fpv_list_add(&refusals, own_refusal);
}

void fpv_report_refusals(void)
{
    while (refusals.count)
        drop_refusal(refusals.items[0], true);
}

cudaError_t fpv_error(cudaError_t error)
{
    if (error != cudaSuccess && !fpv_thread.is_in_library) {
        drop_own_refusal(true);
        fpv_thread.last_error = error;
    }
    return error;
}

cudaError_t cudaPeekAtLastError(void)
{
    drop_own_refusal(false);
    return fpv_thread.last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = cudaPeekAtLastError();
    fpv_thread.last_error = cudaSuccess;
    return error;
}

static const FpvErrorText *text_of_error(cudaError_t error)
{
    const FpvErrorText *row = fpv_error_texts;
    while (row->code != -1 && row->code != (int)error)
        row++;
    return row;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return text_of_error(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return text_of_error(error)->text;
}
