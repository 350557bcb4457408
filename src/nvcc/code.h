/* The code that nvcc's flags put in a fat binary, and which of it a device takes. Lists end with NULL. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *ptx_arch; /* "sm_75" for compute_75 */
    char *arch;     /* what that is assembled for, by nvcc or by the driver */
} FpvNvccCode;

void fpv_code_clear(FpvNvccCode *code);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvNvccCode, fpv_code_clear)

bool fpv_words_name_code(char *const *words);

/* Whether an -arch stands for whatever GPU there is. */
bool fpv_arch_is_any(const char *value);

/* As the driver chooses for `device`: the latest machine code that runs on it, or else the latest PTX that it
 * can assemble. Words that name none are for the device. */
bool fpv_code_choose(FpvNvccCode *code, char *const *words, const char *device, GError **error);

/* The value of __CUDA_ARCH_LIST__: "750,900". The caller frees it. */
char *fpv_code_arch_list(char *const *words, const char *device, GError **error);
