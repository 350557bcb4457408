/* With --default-stream per-thread, a host calls twins of the calls, for which stream 0 is its thread's own.
 */
#include "runtime/cudart/internal_calls.h"

/* Applies `each` to up to nine types, with a name for each. */
#define NAMED_1(each, type) each(type, a1)
#define NAMED_2(each, type, ...) each(type, a2), NAMED_1(each, __VA_ARGS__)
#define NAMED_3(each, type, ...) each(type, a3), NAMED_2(each, __VA_ARGS__)
#define NAMED_4(each, type, ...) each(type, a4), NAMED_3(each, __VA_ARGS__)
#define NAMED_5(each, type, ...) each(type, a5), NAMED_4(each, __VA_ARGS__)
#define NAMED_6(each, type, ...) each(type, a6), NAMED_5(each, __VA_ARGS__)
#define NAMED_7(each, type, ...) each(type, a7), NAMED_6(each, __VA_ARGS__)
#define NAMED_8(each, type, ...) each(type, a8), NAMED_7(each, __VA_ARGS__)
#define NAMED_9(each, type, ...) each(type, a9), NAMED_8(each, __VA_ARGS__)
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define NAMED(each, ...)                                                                                     \
    TENTH(__VA_ARGS__, NAMED_9, NAMED_8, NAMED_7, NAMED_6, NAMED_5, NAMED_4, NAMED_3, NAMED_2, NAMED_1)      \
    (each, __VA_ARGS__)
#define AS_PARAMETER(type, name) type name
#define AS_ARGUMENT(type, name) name

#define DEFINE_TWIN(call, suffix, ...)                                                                       \
    _Static_assert(__builtin_types_compatible_p(__typeof__(call), cudaError_t(__VA_ARGS__)), #call);         \
    __typeof__(call) call##suffix;                                                                           \
    cudaError_t call##suffix(NAMED(AS_PARAMETER, __VA_ARGS__))                                               \
    {                                                                                                        \
        fpv_thread.defaults_to_own_stream = true;                                                            \
        const cudaError_t error = call(NAMED(AS_ARGUMENT, __VA_ARGS__));                                     \
        fpv_thread.defaults_to_own_stream = false;                                                           \
        return error;                                                                                        \
    }
/* The toolkit makes some names macros for later versions, which must be expanded first. */
#define TWIN(...) DEFINE_TWIN(__VA_ARGS__)

#include "runtime/cudart/twins.def"
