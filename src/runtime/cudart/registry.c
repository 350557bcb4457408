/* The units, kernels and variables that the host registers. fpverify hears of each when it is first used. */
#include "runtime/cudart/device.h"
#include "runtime/cudart/internal_calls.h"
#include "runtime/fatbin.h"

#include <search.h>

/* Past what 32,764 bytes, CUDA's limit, can hold. */
enum { MOST_PARAMETERS = 1 << 15 };

typedef struct {
    int magic, version;
    const unsigned char *fatbin;
    const unsigned char *const *linked; /* in version 2: those of the units, which end with NULL */
} Wrapper;

typedef struct {
    const void *shadow; /* by which the host knows it */
    void **managed;     /* where the host keeps its address, if it is managed */
    const char *name;
    FpvUnit *unit;
    char *start; /* NULL until it is found */
    size_t size_bytes;
} Variable;

struct FpvUnit {
    const Wrapper *wrapper; /* NULL for a library's */
    const char *library_tag;
    bool is_announced;
    uint32_t number;
    FpvList kernels, variables;
};

static FpvList units;
static void *kernels_by_stub; /* a tsearch tree */

static int by_stub(const void *a, const void *b)
{
    const uintptr_t first = (uintptr_t)((const FpvKernel *)a)->stub;
    const uintptr_t second = (uintptr_t)((const FpvKernel *)b)->stub;
    return (first > second) - (first < second);
}

static FpvUnit *add_unit(const Wrapper *wrapper, const char *library_tag)
{
    FpvUnit *unit = fpv_zeroed(sizeof *unit);
    unit->wrapper = wrapper;
    unit->library_tag = library_tag;
    fpv_list_add(&units, unit);
    return unit;
}

static FpvKernel *add_kernel(FpvUnit *unit, const void *stub, const char *name)
{
    FpvKernel *kernel = fpv_zeroed(sizeof *kernel);
    *kernel = (FpvKernel){ .stub = stub, .unit = unit, .name = fpv_duplicate(name, strlen(name) + 1) };
    fpv_list_add(&unit->kernels, kernel);
    return kernel;
}

/* Writes them if there is a place, and returns their length either way. */
static size_t list_tags(char *place, const FpvUnit *unit)
{
    const unsigned char *const alone[] = { unit->wrapper->fatbin, NULL };
    const bool is_linked = unit->wrapper->version == 2 && unit->wrapper->linked;
    size_t total = 0;
    for (const unsigned char *const *fatbin = is_linked ? unit->wrapper->linked : alone; *fatbin; fatbin++) {
        const FpvFatbinTag tag = fpv_fatbin_tag(*fatbin, SIZE_MAX);
        if (place && tag.length)
            memcpy(place + total, tag.text, tag.length);
        total += tag.length + 1;
    }
    return total;
}

static cudaError_t ask_by_name(FpvReply *reply, FpvAsk ask, const char *name, void *into, size_t room_bytes)
{
    ask.payload_bytes = strlen(name) + 1;
    return fpv_ask(reply, &ask, name, into, room_bytes);
}

static cudaError_t locate_variable(Variable *variable)
{
    if (variable->start)
        return cudaSuccess;
    const FpvAsk ask = { .kind = FPV_ASK_VARIABLE, .image = { variable->unit->number, variable->managed } };
    FpvReply reply;
    FPV_TRY(ask_by_name(&reply, ask, variable->name, NULL, 0));
    FpvAllocation *allocation = fpv_adopt(&reply);
    allocation->is_variable = true;
    variable->start = allocation->start;
    variable->size_bytes = allocation->size_bytes;
    if (variable->managed)
        *variable->managed = variable->start;
    return cudaSuccess;
}

/* Managed variables must be mapped before a kernel or the host touches them. */
static cudaError_t announce(FpvUnit *unit)
{
    static uint32_t announced_count;
    if (!unit->is_announced) {
        FpvAsk ask = { .kind = FPV_ASK_IMAGE };
        ask.payload_bytes = unit->wrapper ? list_tags(NULL, unit) : strlen(unit->library_tag) + 1;
        char *tags = unit->wrapper ? fpv_zeroed(ask.payload_bytes) : NULL;
        if (tags)
            list_tags(tags, unit);
        fpv_queue(&ask, tags ? tags : unit->library_tag);
        free(tags);
        unit->is_announced = true;
        unit->number = announced_count++;
    }
    Variable *variable;
    FPV_EACH(variable, unit->variables)
        if (variable->managed)
            FPV_TRY(locate_variable(variable));
    return cudaSuccess;
}

static cudaError_t describe_kernel(FpvKernel *kernel)
{
    static FpvParameterPlace places[MOST_PARAMETERS];
    if (kernel->parameters)
        return cudaSuccess;
    FPV_TRY(announce(kernel->unit));
    const FpvAsk ask = { .kind = FPV_ASK_KERNEL, .image.number = kernel->unit->number };
    FpvReply reply;
    FPV_TRY(ask_by_name(&reply, ask, kernel->name, places, sizeof places));
    kernel->built = reply.kernel;
    kernel->parameters = fpv_duplicate(places, reply.payload_bytes);
    kernel->parameter_count = reply.payload_bytes / sizeof *places;
    for (size_t i = 0; i < kernel->parameter_count; i++)
        kernel->parameter_bytes = places[i].offset_bytes + places[i].size_bytes;
    kernel->settings = fpv_default_settings(kernel);
    return cudaSuccess;
}

cudaError_t fpv_find_kernel(FpvKernel **kernel, const void *stub)
{
    FpvKernel **found = tfind(&(FpvKernel){ .stub = stub }, &kernels_by_stub, by_stub);
    FPV_REQUIRE_OR(found, stub ? cudaErrorInvalidResourceHandle : cudaErrorInvalidDeviceFunction);
    *kernel = *found;
    return describe_kernel(*kernel);
}

static FpvUnit *library_unit(const char *tag)
{
    FpvUnit *unit;
    FPV_EACH(unit, units)
        if (unit->library_tag && strcmp(unit->library_tag, tag) == 0)
            return unit;
    return add_unit(NULL, tag);
}

cudaError_t fpv_find_library_kernel(FpvKernel **kernel, const char *tag, const char *name)
{
    FpvUnit *unit = library_unit(tag);
    FpvKernel *known;
    FPV_EACH(known, unit->kernels)
        if (strcmp(known->name, name) == 0)
            return describe_kernel(*kernel = known);
    /* A graph's node must tell a function for it. */
    *kernel = add_kernel(unit, NULL, name);
    (*kernel)->stub = *kernel;
    tsearch(*kernel, &kernels_by_stub, by_stub);
    return describe_kernel(*kernel);
}

static cudaError_t find_variable(Variable **found, const void *symbol)
{
    FpvUnit *unit;
    Variable *variable;
    FPV_EACH(unit, units)
        FPV_EACH(variable, unit->variables)
            if (symbol && (variable->shadow == symbol || (variable->managed && variable->start == symbol))) {
                FPV_TRY(announce(unit));
                return locate_variable(*found = variable);
            }
    return fpv_refuse(cudaErrorInvalidSymbol,
                      "the symbol must be a device variable itself, with no & or quotes");
}

cudaError_t fpv_find_symbol(void **address, const void *symbol, size_t offset_bytes, size_t size_bytes)
{
    Variable *variable = NULL;
    FPV_TRY(find_variable(&variable, symbol));
    if (offset_bytes > variable->size_bytes || size_bytes > variable->size_bytes - offset_bytes)
        return fpv_refuse(cudaErrorInvalidValue, "%zu bytes from byte %zu on do not fit a variable of %zu",
                          size_bytes, offset_bytes, variable->size_bytes);
    *address = variable->start + offset_bytes;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **devPtr, const void *symbol)
{
    FPV_ENTER;
    FPV_REQUIRE(devPtr);
    return fpv_find_symbol(devPtr, symbol, 0, 0);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    FPV_ENTER;
    Variable *variable = NULL;
    FPV_REQUIRE(size);
    FPV_TRY(find_variable(&variable, symbol));
    *size = variable->size_bytes;
    return cudaSuccess;
}

void fpv_registry_reset(void)
{
    FpvUnit *unit;
    FpvKernel *kernel;
    Variable *variable;
    FPV_EACH(unit, units) {
        FPV_EACH(kernel, unit->kernels)
            if (kernel->parameters)
                kernel->settings = fpv_default_settings(kernel);
        FPV_EACH(variable, unit->variables)
            variable->start = NULL;
        if (unit->is_announced)
            announce(unit);
    }
}

void **__cudaRegisterFatBinary(void *wrapper)
{
    FPV_LOCK;
    return (void **)add_unit(wrapper, NULL);
}

void __cudaRegisterFatBinaryEnd(void **unit)
{
    (void)unit;
}

void __cudaUnregisterFatBinary(void **handle)
{
    FPV_LOCK;
    FpvUnit *unit = (FpvUnit *)handle, *other;
    FpvKernel *kernel;
    if (!is_locked || !fpv_list_remove(&units, unit))
        return;
    FPV_EACH(kernel, unit->kernels)
        tdelete(kernel, &kernels_by_stub, by_stub);
    /* Several units may have registered one template. */
    FPV_EACH(other, units)
        FPV_EACH(kernel, other->kernels)
            tsearch(kernel, &kernels_by_stub, by_stub);
}

void __cudaRegisterFunction(void **unit, const char *stub, char *unused, const char *name, ...)
{
    FPV_LOCK;
    (void)unused;
    tsearch(add_kernel((FpvUnit *)unit, stub, name), &kernels_by_stub, by_stub);
}

static void add_variable(FpvUnit *unit, const void *shadow, void **managed, const char *name)
{
    FPV_LOCK;
    const Variable variable = { .shadow = shadow, .managed = managed, .name = name, .unit = unit };
    fpv_list_add(&unit->variables, fpv_duplicate(&variable, sizeof variable));
}

void __cudaRegisterVar(void **unit, char *shadow, char *unused, const char *name, ...)
{
    (void)unused;
    add_variable((FpvUnit *)unit, shadow, NULL, name);
}

void __cudaRegisterManagedVar(void **unit, void **address, char *unused, const char *name, ...)
{
    (void)unused;
    add_variable((FpvUnit *)unit, address, address, name);
}

char __cudaInitModule(void **unit)
{
    FPV_LOCK;
    return is_locked && announce((FpvUnit *)unit) == cudaSuccess ? 1 : 0;
}
