/* The lock, each thread's last error, and the refusals that fpverify is told of. */
#include "runtime/cudart/call.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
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

FpvErrand fpv_begin_errand(const char *noun)
{
    const FpvErrand outer = fpv_thread.errand;
    fpv_thread.errand = (FpvErrand){ noun, UINT32_MAX, true };
    return outer;
}

void fpv_end_errand(const FpvErrand *outer)
{
    fpv_thread.errand = *outer;
}

static const FpvErrorText *text_of_error(cudaError_t error)
{
    const FpvErrorText *row = fpv_error_texts;
    while (row->code != -1 && row->code != (int)error)
        row++;
    return row;
}

static void note_refusal(const char *clause, FpvErrand errand, bool can_be_fetched)
{
    FPV_LOCK;
    FpvAsk ask = { .kind = FPV_ASK_NOTE_REFUSAL,
                   .timeline = can_be_fetched ? (uint32_t)syscall(SYS_gettid) : 0,
                   .payload_bytes = strlen(clause) + 1,
                   .refusal = { errand.noun ? errand.kernel : UINT32_MAX, errand.noun != NULL,
                                !errand.noun || errand.has_code } };
    if (!is_locked)
        return;
    fpv_find_callers(ask.callers);
    fpv_tell(&ask, clause);
    is_last_error_noted |= can_be_fetched;
}

static void withdraw_note(void)
{
    if (!is_last_error_noted)
        return;
    FPV_LOCK;
    if (is_locked)
        fpv_tell(&(FpvAsk){ .kind = FPV_ASK_WITHDRAW_NOTE, .timeline = (uint32_t)syscall(SYS_gettid) }, NULL);
    is_last_error_noted = false;
}

cudaError_t fpv_keep_error(cudaError_t error)
{
    if (error != cudaSuccess && !fpv_thread.is_in_library) {
        fpv_thread.last_error = error;
        is_last_error_noted = false;
    }
    return error;
}

cudaError_t fpv_refuse(cudaError_t error, const char *format, ...)
{
    char clause[1024];
    const FpvErrand errand = fpv_thread.errand;
    const int length =
        snprintf(clause, sizeof clause, "CUDA refuses the %s with %s: ", errand.noun ? errand.noun : "call",
                 text_of_error(error)->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(clause + length, sizeof clause - (size_t)length, format, arguments);
    va_end(arguments);
    fpv_keep_error(error);
    note_refusal(clause, errand, !fpv_thread.is_in_library);
    return error;
}

cudaError_t fpv_error(cudaError_t error)
{
    return error == cudaSuccess ? error : fpv_refuse(error, "%s", text_of_error(error)->text);
}

void fpv_library_keep_errors(bool keeps)
{
    fpv_thread.is_in_library = keeps;
}

void fpv_library_refuse(const char *clause)
{
    note_refusal(clause, (FpvErrand){ "routine", UINT32_MAX, true }, false);
}

cudaError_t cudaPeekAtLastError(void)
{
    withdraw_note();
    return fpv_thread.last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = cudaPeekAtLastError();
    fpv_thread.last_error = cudaSuccess;
    return error;
}

/* A host that asks about an error has seen it. */
static const FpvErrorText *look_up_for_host(cudaError_t error)
{
    if (error == fpv_thread.last_error)
        withdraw_note();
    return text_of_error(error);
}

const char *cudaGetErrorName(cudaError_t error)
{
    return look_up_for_host(error)->name;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return look_up_for_host(error)->text;
}
