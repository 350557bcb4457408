#include "gpu/stack.h"

/* Twice the depth that the emulator promises, and the most local memory that a thread can have. */
enum { CALLS_ALLOWED = 256, MOST_STACK_BYTES = 511 << 10 };

typedef enum { UNSEEN, ENTERED, LEFT } VisitState;

static bool recurses(const FpvProgram *program, unsigned function, VisitState *visits)
{
    if (visits[function] != UNSEEN)
        return visits[function] == ENTERED;
    visits[function] = ENTERED;
    const GArray *code = ((const FpvFunction *)program->functions->pdata[function])->code;
    for (unsigned i = 0; i < code->len; i++) {
        const FpvInstruction *call = fpv_code_at(code, i);
        if (call->opcode == FPV_OP_CALL && recurses(program, call->sources[0].value, visits))
            return true;
    }
    visits[function] = LEFT;
    return false;
}

static size_t wanted_bytes(const FpvBinary *binary, size_t kernel)
{
    const FpvResources *resources = &((const FpvKernel *)binary->kernels->pdata[kernel])->resources;
    g_autoptr(FpvProgram) program =
        resources->call_frame_bytes ? fpv_binary_exact_program(binary, kernel, NULL, NULL) : NULL;
    g_autofree VisitState *visits = program ? g_new0(VisitState, program->functions->len) : NULL;
    for (unsigned function = 0; program && function < program->functions->len; function++)
        if (recurses(program, function, visits))
            return resources->stack_bytes + (size_t)CALLS_ALLOWED * resources->call_frame_bytes;
    return 0;
}

bool fpv_gpu_grow_stack(size_t *before_bytes, const FpvGpu *gpu, const FpvBinary *binary, GError **error)
{
    size_t bytes = 0, limit_bytes = 0;
    *before_bytes = 0;
    for (unsigned i = 0; i < binary->kernels->len; i++) {
        const size_t own_bytes = wanted_bytes(binary, i);
        bytes = MAX(bytes, MIN(own_bytes, MOST_STACK_BYTES));
    }
    if (bytes && !fpv_driver_check(gpu->driver->cuCtxGetLimit(&limit_bytes, CU_LIMIT_STACK_SIZE),
                                   "tell the size of its stack", error))
        return false;
    /* The driver sets that much aside for every thread that the GPU can hold, so it may not fit. */
    for (; bytes > limit_bytes; bytes /= 2) {
        const CuResult result = gpu->driver->cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes);
        if (result == CU_ERROR_OUT_OF_MEMORY)
            continue;
        *before_bytes = limit_bytes;
        return fpv_driver_check(result, "make room for recursion", error);
    }
    return true;
}

void fpv_gpu_restore_stack(const FpvGpu *gpu, size_t before_bytes)
{
    if (before_bytes)
        gpu->driver->cuCtxSetLimit(CU_LIMIT_STACK_SIZE, before_bytes);
}
