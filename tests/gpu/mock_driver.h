/* What the parts of the mock driver share, and what it tells the tests. */
#pragma once

#include "gpu/driver.h"

#pragma GCC visibility push(default)
#define CU_DECLARE(name, ...) CuResult name(__VA_ARGS__);
CU_FUNCTIONS(CU_DECLARE)
CU_MAPPING_FUNCTIONS(CU_DECLARE)
CU_DECLARE(cuMemcpyDtoD_v2, CuAddress to, CuAddress from, size_t size)

unsigned mock_cuda_objects_alive(void);
unsigned mock_mappings_alive(void);
size_t mock_cuda_mapped_bytes(void);
/* In all, so far. */
unsigned mock_cuda_modules_loaded(void);
unsigned mock_cuda_mappings_made(void);
const char *mock_cublas_last_call(void);
#pragma GCC visibility pop

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_FAILED = 719,
    UNKNOWN = 999
};
enum { MEMORY_BYTES = 1 << 30 };

CuResult mock_begin_call(void);
bool mock_is_mapped(CuAddress address, size_t size);

#define BEGIN_CALL()                                                                                         \
    do {                                                                                                     \
        CuResult result = mock_begin_call();                                                                 \
        if (result != CU_SUCCESS)                                                                            \
            return result;                                                                                   \
    } while (0)
