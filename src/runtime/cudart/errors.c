/* The lock, each thread's last error, and the refused launches that nobody has asked about. */
#include "runtime/cudart/call.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local FpvThread fpv_thread;
cudaError_t fpv_sticky_error;

static pthread_mutex_t the_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local bool is_last_error_noted;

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

void fpv_watch_refusal(uint32_t kernel, const char *sentence)
{
    FpvAsk ask = { .kind = FPV_ASK_NOTE_UNCHECKED,
                   .timeline = (uint32_t)syscall(SYS_gettid),
                   .payload_bytes = strlen(sentence) + 1,
                   .launch.kernel = kernel };
    fpv_find_callers(ask.callers);
    fpv_tell(&ask, sentence);
    is_last_error_noted = true;
}

cudaError_t fpv_error(cudaError_t error)
{
    if (error != cudaSuccess && !fpv_thread.is_in_library) {
        fpv_thread.last_error = error;
        is_last_error_noted = false;
    }
    return error;
}

void fpv_library_keep_errors(bool keeps)
{
    fpv_thread.is_in_library = keeps;
}

cudaError_t cudaPeekAtLastError(void)
{
    if (is_last_error_noted) {
        FPV_LOCK;
        if (is_locked)
            fpv_tell(&(FpvAsk){ .kind = FPV_ASK_WITHDRAW_NOTE, .timeline = (uint32_t)syscall(SYS_gettid) },
                     NULL);
        is_last_error_noted = false;
    }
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
