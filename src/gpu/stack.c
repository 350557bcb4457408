/* Room for recursion. ptxas cannot size the stack of a kernel that recurses, and the driver's own 1 KiB holds
 * far fewer calls than the emulator allows. */
#include "gpu/device.h"

/* Twice the depth that the emulator promises, and the most local memory that a thread can have. */
enum { CALLS_ALLOWED = 256, MOST_STACK_BYTES = 511 << 10 };

typedef enum { UNSEEN, ENTERED, LEFT } VisitState;

static bool recurses(const FpvProgram *program, unsigned function, VisitState *visits)
{
    if (visits[function] != UNSEEN)
        return visits[function] == ENTERED;
    visits[function] = ENTERED;
    const FpvFunction *caller = program->functions->pdata[function];
    FPV_EACH_IN(const FpvInstruction, call, caller->code)
        if (call->opcode == FPV_OP_CALL && recurses(program, call->sources[0].value, visits))
            return true;
    visits[function] = LEFT;
    return false;
}

size_t fpv_gpu_stack_bytes(const FpvProgram *program, const FpvResources *resources)
{
    g_autofree VisitState *visits = g_new0(VisitState, program->functions->len);
    for (unsigned function = 0; resources->call_frame_bytes && function < program->functions->len; function++)
        if (recurses(program, function, visits))
            return resources->stack_bytes + (size_t)CALLS_ALLOWED * resources->call_frame_bytes;
    return 0;
}

bool fpv_gpu_grow_stack(FpvGpuDevice *self, GError **error)
{
    size_t bytes = 0, limit_bytes = 0;
    FPV_EACH(const FpvKernel, kernel, self->binary->kernels) {
        const size_t own_bytes = fpv_gpu_kernel(self, kernel)->stack_bytes;
        bytes = MAX(bytes, MIN(own_bytes, MOST_STACK_BYTES));
    }
    if (bytes && !fpv_driver_check(self->driver->cuCtxGetLimit(&limit_bytes, CU_LIMIT_STACK_SIZE),
                                   "tell the size of its stack", error))
        return false;
    /* The driver sets that much aside for every thread that the GPU can hold, so it may not fit. */
    for (; bytes > limit_bytes; bytes /= 2) {
        const CuResult result = self->driver->cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes);
        if (result == CU_ERROR_OUT_OF_MEMORY)
            continue;
        self->usual_stack_bytes = limit_bytes;
        return fpv_driver_check(result, "make room for recursion", error);
    }
    return true;
}
