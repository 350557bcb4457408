/* The one error domain. Its codes say whose fault an error is, and so decide the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FPV_ERROR (fpv_error_quark())
GQuark fpv_error_quark(void);

typedef enum {
    FPV_ERROR_INPUT,       /* bad usage, a bad file, a stated limit: exit status 2 */
    FPV_ERROR_UNSUPPORTED, /* valid, but beyond what we model: exit status 2 */
    FPV_ERROR_COMPILER,    /* nvcc or ptxas is missing or failed: exit status 3 */
    FPV_ERROR_DEVICE,      /* no GPU, or a launch failed, trapped, hung or never ended: exit status 3 */
} FpvErrorCode;

typedef enum {
    FPV_STOP_TRAP,
    FPV_STOP_MISALIGNED,
    FPV_STOP_ASSERT,
    FPV_STOP_OUT_OF_STACK,
    FPV_STOP_NO_VIEW,
    FPV_STOP_ENDLESS
} FpvStopKind;

/* Why and where the emulator stopped a kernel. Both strings are interned, and NULL in any other error. */
typedef struct {
    FpvStopKind kind;
    const char *file, *what;
    int line;
} FpvStop;

/* Of an error in our domain. */
FpvStop *fpv_error_stop(const GError *error);

/* Sets *error and returns false, so that a failing function can `return fpv_fail(...)`. */
bool fpv_fail(GError **error, FpvErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same where a pointer is returned: it gives NULL. */
#define fpv_fail_null(...) (fpv_fail(__VA_ARGS__), NULL)
