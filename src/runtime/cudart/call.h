/* What every call of the runtime needs: the lock, errors, handles, and the channel to fpverify. */
#pragma once

#define CUDA_ENABLE_DEPRECATED /* we serve those too */
#include "runtime/library.h"

#include <stdlib.h>
#include <string.h>

#define FPV_COUNT(array) (sizeof(array) / sizeof *(array))
#define FPV_HAS_CUDA(major, minor) (CUDART_VERSION >= (major)*1000 + (minor)*10)

/* For the parameters that CUDA 13 added to older calls. */
#if FPV_HAS_CUDA(13, 0)
#define FPV_SINCE_13(...) __VA_ARGS__
#else
#define FPV_SINCE_13(...)
#endif

/* errors.c. An error becomes the thread's last one where it arises, by fpv_error, and is then passed up. */

/* Both tell fpverify, which reports it unless the host looks at it. The second says why, in a clause. */
cudaError_t fpv_error(cudaError_t error);
cudaError_t fpv_refuse(cudaError_t error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For one that fpverify knows of. */
cudaError_t fpv_keep_error(cudaError_t error);

/* Work that is lost if its call is refused. */
typedef struct {
    const char *noun; /* "copy", or NULL for none */
    uint32_t kernel;  /* or UINT32_MAX */
    bool has_code;
} FpvErrand;

/* Until the block ends. */
#define FPV_ERRAND(noun)                                                                                     \
    __attribute__((cleanup(fpv_end_errand), unused)) const FpvErrand outer = fpv_begin_errand(noun)
FpvErrand fpv_begin_errand(const char *noun);
void fpv_end_errand(const FpvErrand *outer);

#define FPV_TRY(call)                                                                                        \
    do {                                                                                                     \
        const cudaError_t tried = (call);                                                                    \
        if (tried != cudaSuccess)                                                                            \
            return tried;                                                                                    \
    } while (0)
#define FPV_REQUIRE_OR(condition, error) FPV_TRY((condition) ? cudaSuccess : fpv_error(error))
#define FPV_REQUIRE(condition) FPV_REQUIRE_OR(condition, cudaErrorInvalidValue)

/* Holds the one lock, which is recursive, until the block ends. */
#define FPV_LOCK __attribute__((cleanup(fpv_unlock), unused)) const bool is_locked = fpv_lock()
bool fpv_lock(void);
void fpv_unlock(const bool *is_locked);

/* How a call begins. The first is for those that still work after a launch has failed. */
#define FPV_ENTER_ALWAYS                                                                                     \
    FPV_LOCK;                                                                                                \
    FPV_REQUIRE_OR(is_locked,                                                                                \
                   fpv_thread.is_in_callback ? cudaErrorNotPermitted : cudaErrorInitializationError)
#define FPV_ENTER                                                                                            \
    FPV_ENTER_ALWAYS;                                                                                        \
    FPV_TRY(fpv_keep_error(fpv_sticky_error))

typedef struct {
    cudaError_t last_error;
    FpvErrand errand;
    bool is_in_callback;
    bool is_in_library;          /* its errors are not the host's */
    bool defaults_to_own_stream; /* during a call of a twin */
} FpvThread;

extern _Thread_local FpvThread fpv_thread;
extern cudaError_t fpv_sticky_error;

/* The toolkit's own, from print_errors.c. They end with that of an unknown code, which is -1. */
typedef struct {
    int code;
    const char *name, *text;
} FpvErrorText;
extern const FpvErrorText fpv_error_texts[];

/* handles.c */

typedef enum {
    FPV_HANDLE_STREAM,
    FPV_HANDLE_EVENT,
    FPV_HANDLE_ARRAY,
    FPV_HANDLE_POOL,
    FPV_HANDLE_GRAPH,
    FPV_HANDLE_NODE,
    FPV_HANDLE_EXECUTABLE,
} FpvHandleKind;

/* Zeroed memory that is known to be of this kind until it is freed, or until a reset if it is the device's.
 */
void *fpv_handle_new(FpvHandleKind kind, size_t size_bytes);
void fpv_handle_free(void *handle);
bool fpv_handle_is(const void *handle, FpvHandleKind kind);
void fpv_handles_reset(void);

/* These end the run if there is no memory. */
void *fpv_zeroed(size_t size_bytes);
void *fpv_duplicate(const void *bytes, size_t size_bytes);

typedef struct {
    void **items;
    size_t count, room;
} FpvList;

#define FPV_EACH(item, list)                                                                                 \
    for (size_t item##_at = 0; item##_at < (list).count && ((item) = (list).items[item##_at], true);         \
         item##_at++)

void fpv_list_insert(FpvList *list, size_t index, void *item);
void fpv_list_add(FpvList *list, void *item);
void fpv_list_add_once(FpvList *list, void *item);
size_t fpv_list_index(const FpvList *list, const void *item); /* its count if it has none such */
bool fpv_list_has(const FpvList *list, const void *item);
void fpv_list_remove_at(FpvList *list, size_t index);
bool fpv_list_remove(FpvList *list, const void *item);
void fpv_list_assign(FpvList *list, const FpvList *from);
void fpv_list_clear(FpvList *list);

/* channel.c */

/* For requests that have no reply. A queued one goes out with the next of any other kind. */
void fpv_queue(const FpvAsk *ask, const void *payload);
void fpv_tell(const FpvAsk *ask, const void *payload);

/* The reply may be NULL. Its payload goes to `into`, which has `room_bytes`. */
cudaError_t fpv_ask(FpvReply *reply, const FpvAsk *ask, const void *payload, void *into, size_t room_bytes);

/* Gives standard output what kernels have printed. */
void fpv_flush_printed(void);

/* The file of mapped allocations. */
int fpv_memory_file(void);

/* Whether this process was forked from the host, and so has no channel. */
bool fpv_is_forked(void);

/* callers.c */

void fpv_find_callers(FpvCaller callers[FPV_CALLER_COUNT]);

/* guards.c */

/* Takes the place of all earlier ones. */
void fpv_set_guards(const FpvGuard guards[], size_t count);
