/* A stand-in for libcuda.so.1 with one device, which runs twins of the kernels in kernels.cu on the host.
 * It is as strict as the driver about contexts, bounds, shared memory and errors that stick.
 *
 * MOCK_CUDA_FAIL_AT=N makes the Nth call from then on fail. MOCK_CUDA_TARGET=86 makes it an sm_86. */
#include "tests/gpu/mock_driver.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum {
    DEFAULT_SHARED_BYTES = 48 << 10,
    MOST_SHARED_BYTES = 227 << 10,
    MOST_RESIDENT_BLOCKS = 1024,
    MOST_STACK_BYTES = 32 << 10,
    FRAME_BYTES = 150
};

typedef struct {
    CuModule *module;
    void **arguments;
    unsigned blocks, threads;
    bool is_cooperative;
} Launch;

struct CuFunction {
    const char *name;
    void (*run)(const Launch *launch);
    CuModule *module;
    unsigned most_shared_bytes;
};

enum { KERNEL_COUNT = 10 };

struct CuModule {
    int factor, launch_count;
    bool prints;
    CuFunction functions[KERNEL_COUNT];
};

struct CuEvent {
    float milliseconds;
};

static GHashTable *allocations; /* start -> size, of everything that a caller must free */
/* Kept off the heap: GCC 12's LeakSanitizer crashes at exit if a loaded library's thread-local block happens
 * to lie 16 bytes into a page. */
static _Thread_local int context_depth __attribute__((tls_model("initial-exec")));
static CuResult stuck_error;
static bool is_stalled;
static unsigned modules_loaded;
static float clock_milliseconds;
static size_t stack_bytes = 1024;

unsigned mock_cuda_objects_alive(void)
{
    return g_hash_table_size(allocations) + mock_mappings_alive();
}

unsigned mock_cuda_modules_loaded(void)
{
    return modules_loaded;
}

CuResult mock_begin_call(void)
{
    const char *countdown = g_getenv("MOCK_CUDA_FAIL_AT");
    if (countdown) {
        long left = strtol(countdown, NULL, 10) - 1;
        g_autofree char *text = g_strdup_printf("%ld", left);
        g_setenv("MOCK_CUDA_FAIL_AT", text, true);
        if (left == 0)
            return UNKNOWN;
    }
    return context_depth == 0 ? INVALID_CONTEXT : stuck_error;
}

static void *allocate(size_t size)
{
    void *start = memset(g_malloc(size), 0xa5, size);
    g_hash_table_insert(allocations, start, GSIZE_TO_POINTER(size));
    return start;
}

static CuResult release(void *start)
{
    g_assert(!is_stalled); /* the driver would never return */
    return g_hash_table_remove(allocations, start) ? CU_SUCCESS : INVALID_VALUE;
}

static bool is_allocated(CuAddress address, size_t size)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, allocations);
    for (void *start, *length; g_hash_table_iter_next(&each, &start, &length);)
        if (address >= (CuAddress)start && address + size <= (CuAddress)start + GPOINTER_TO_SIZE(length))
            return true;
    return mock_is_mapped(address, size);
}

static int *element(const Launch *launch, unsigned argument, int64_t index)
{
    static int nowhere;
    CuAddress address = *(CuAddress *)launch->arguments[argument] + index * sizeof(int);
    if (is_allocated(address, sizeof(int)))
        return (int *)address;
    stuck_error = ILLEGAL_ADDRESS;
    return &nowhere;
}

static void scale(const Launch *launch)
{
    for (unsigned i = 0; i < launch->threads; i++)
        *element(launch, 1, i) = *element(launch, 0, i) * launch->module->factor;
}

static void count(const Launch *launch)
{
    *element(launch, 0, 0) += ++launch->module->launch_count;
}

static void store(const Launch *launch)
{
    *element(launch, 0, *(int64_t *)launch->arguments[1]) = 7;
}

static void through_shared(const Launch *launch)
{
    *element(launch, 0, 0) = *(int *)launch->arguments[1];
}

static void meet(const Launch *launch)
{
    *element(launch, 0, 1) = *element(launch, 0, 0) += launch->blocks * launch->threads;
    if (!launch->is_cooperative)
        stuck_error = LAUNCH_FAILED;
}

static void stall(const Launch *launch)
{
    is_stalled = true;
}

static void descend(const Launch *launch)
{
    const int depth = *(int *)launch->arguments[1];
    *element(launch, 0, 0) = depth * (depth + 1) / 2;
    if ((size_t)depth * FRAME_BYTES > stack_bytes)
        stuck_error = ILLEGAL_ADDRESS;
}

static void chatter(const Launch *launch)
{
    for (unsigned i = 0; i < launch->threads; i++) {
        if (launch->module->prints)
            printf("chatter %u\n", i);
        *element(launch, 0, i) = 7;
    }
}

/* The last thread draws first. */
static void append(const Launch *launch)
{
    for (unsigned i = launch->threads; i-- > 0;)
        *element(launch, 1, (*element(launch, 0, 0))++) = (int)i;
}

static void follow(const Launch *launch)
{
    void *kept[] = { element(launch, 0, 0) };
    ++*element(&(Launch){ .arguments = kept }, 0, 0);
}

static CuResult run(const CuFunction *function, Launch launch, unsigned shared_bytes)
{
    BEGIN_CALL();
    if (shared_bytes > function->most_shared_bytes || launch.threads > 1024)
        return INVALID_VALUE;
    if (launch.is_cooperative && launch.blocks > MOST_RESIDENT_BLOCKS)
        return CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    function->run(&launch);
    clock_milliseconds += 0.25F;
    return CU_SUCCESS;
}

CuResult cuLaunchKernel(CU_LAUNCH_PARAMETERS, void **extra)
{
    return run(function, (Launch){ function->module, arguments, grid_x, block_x * block_y, false },
               shared_bytes);
}

CuResult cuLaunchCooperativeKernel(CU_LAUNCH_PARAMETERS)
{
    return run(function, (Launch){ function->module, arguments, grid_x, block_x * block_y, true },
               shared_bytes);
}

CuResult cuInit(unsigned flags)
{
    allocations = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    return CU_SUCCESS;
}

CuResult cuGetErrorString(CuResult result, const char **text)
{
    *text = result == ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
            : result == OUT_OF_MEMORY ? "out of memory"
                                      : "mock failure";
    return CU_SUCCESS;
}

CuResult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CU_SUCCESS;
}

CuResult cuDeviceGet(int *device, int index)
{
    *device = index;
    return CU_SUCCESS;
}

CuResult cuDeviceGetName(char *name, int size, int device)
{
    g_strlcpy(name, "Mock GPU", size);
    return CU_SUCCESS;
}

CuResult cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const char *chosen = g_getenv("MOCK_CUDA_TARGET");
    const int target = chosen ? strtol(chosen, NULL, 10) : 90;
    *value = attribute == CU_COMPUTE_CAPABILITY_MAJOR   ? target / 10
             : attribute == CU_COMPUTE_CAPABILITY_MINOR ? target % 10
             : attribute == CU_MAX_SHARED_BYTES_OPT_IN  ? MOST_SHARED_BYTES
             : attribute == CU_MULTIPROCESSOR_COUNT     ? 12
                                                        : 0;
    return CU_SUCCESS;
}

CuResult cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = MEMORY_BYTES;
    return CU_SUCCESS;
}

CuResult cuDevicePrimaryCtxRetain(CuContext **context, int device)
{
    *context = NULL;
    return CU_SUCCESS;
}

CuResult cuDevicePrimaryCtxRelease_v2(int device)
{
    g_assert(!is_stalled);
    return CU_SUCCESS;
}

CuResult cuCtxPushCurrent_v2(CuContext *context)
{
    context_depth++;
    return CU_SUCCESS;
}

CuResult cuCtxPopCurrent_v2(CuContext **context)
{
    context_depth--;
    return CU_SUCCESS;
}

CuResult cuCtxGetLimit(size_t *value, int limit)
{
    *value = stack_bytes;
    return limit == CU_LIMIT_STACK_SIZE ? CU_SUCCESS : INVALID_VALUE;
}

CuResult cuCtxSetLimit(int limit, size_t value)
{
    BEGIN_CALL();
    if (value > MOST_STACK_BYTES)
        return OUT_OF_MEMORY;
    stack_bytes = value;
    return limit == CU_LIMIT_STACK_SIZE ? CU_SUCCESS : INVALID_VALUE;
}

static bool needs_symbol(const char *image, const char *wanted)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols; i++)
            if (g_str_equal(image + sections[table->sh_link].sh_offset + symbols[i].st_name, wanted))
                return true;
    }
    return false;
}

CuResult cuModuleLoadData(CuModule **module, const void *image)
{
    BEGIN_CALL();
    if (memcmp(image, "\177ELF", 4) != 0 || ((const Elf64_Ehdr *)image)->e_type != ET_EXEC)
        return INVALID_IMAGE;
#define KERNEL(name) { #name, name, *module, DEFAULT_SHARED_BYTES }
    modules_loaded++;
    *module = allocate(sizeof **module);
    **module = (CuModule){ .prints = needs_symbol(image, "vprintf"),
                           .functions = { KERNEL(scale), KERNEL(count), KERNEL(store), KERNEL(through_shared),
                                          KERNEL(meet), KERNEL(stall), KERNEL(descend), KERNEL(chatter),
                                          KERNEL(append), KERNEL(follow) } };
    return CU_SUCCESS;
}

CuResult cuModuleUnload(CuModule *module)
{
    return release(module);
}

CuResult cuModuleGetFunction(CuFunction **function, CuModule *module, const char *name)
{
    BEGIN_CALL();
    for (*function = module->functions; *function < module->functions + KERNEL_COUNT; ++*function)
        if (g_str_equal((*function)->name, name))
            return CU_SUCCESS;
    return CU_ERROR_NOT_FOUND;
}

CuResult cuModuleGetGlobal_v2(CuAddress *address, size_t *size, CuModule *module, const char *name)
{
    BEGIN_CALL();
    *address = (CuAddress)(g_str_equal(name, "_ZN8settings6factorE") ? &module->factor
                           : g_str_equal(name, "launch_count")       ? &module->launch_count
                                                                     : NULL);
    if (size)
        *size = sizeof(int);
    return *address ? CU_SUCCESS : CU_ERROR_NOT_FOUND;
}

CuResult cuFuncSetAttribute(CuFunction *function, int attribute, int value)
{
    BEGIN_CALL();
    if (attribute != CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES || value > MOST_SHARED_BYTES)
        return INVALID_VALUE;
    function->most_shared_bytes = value;
    return CU_SUCCESS;
}

CuResult cuMemAlloc_v2(CuAddress *address, size_t size)
{
    BEGIN_CALL();
    if (size > MEMORY_BYTES)
        return OUT_OF_MEMORY;
    *address = (CuAddress)allocate(size);
    return CU_SUCCESS;
}

CuResult cuMemFree_v2(CuAddress address)
{
    return release((void *)address);
}

CuResult cuMemsetD8_v2(CuAddress address, unsigned char value, size_t size)
{
    BEGIN_CALL();
    g_assert(is_allocated(address, size));
    memset((void *)address, value, size);
    return CU_SUCCESS;
}

CuResult cuMemcpyHtoD_v2(CuAddress to, const void *from, size_t size)
{
    BEGIN_CALL();
    g_assert(is_allocated(to, size));
    memcpy((void *)to, from, size);
    return CU_SUCCESS;
}

CuResult cuMemcpyDtoH_v2(void *to, CuAddress from, size_t size)
{
    BEGIN_CALL();
    g_assert(is_allocated(from, size) && !is_stalled);
    memcpy(to, (const void *)from, size);
    return CU_SUCCESS;
}

CuResult cuMemcpyDtoD_v2(CuAddress to, CuAddress from, size_t size)
{
    BEGIN_CALL();
    g_assert(is_allocated(to, size) && is_allocated(from, size) && !is_stalled);
    memcpy((void *)to, (const void *)from, size);
    return CU_SUCCESS;
}

CuResult cuEventCreate(CuEvent **event, unsigned flags)
{
    BEGIN_CALL();
    *event = allocate(sizeof **event);
    return CU_SUCCESS;
}

CuResult cuEventDestroy_v2(CuEvent *event)
{
    return release(event);
}

CuResult cuEventRecord(CuEvent *event, CuStream *stream)
{
    if (stuck_error) /* a fault shows only once the host waits */
        return CU_SUCCESS;
    BEGIN_CALL();
    event->milliseconds = clock_milliseconds;
    return CU_SUCCESS;
}

CuResult cuEventQuery(CuEvent *event)
{
    BEGIN_CALL();
    return is_stalled ? CU_ERROR_NOT_READY : CU_SUCCESS;
}

CuResult cuEventElapsedTime(float *milliseconds, CuEvent *start, CuEvent *end)
{
    BEGIN_CALL();
    *milliseconds = end->milliseconds - start->milliseconds;
    return CU_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
