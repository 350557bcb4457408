/* CUDA C++ to PTX, through the cache. */
#pragma once

#include "nvcc/flags.h"
#include "nvcc/nvcc.h"

typedef struct {
    const FpvSource *source;
    GBytes *text;        /* of the source */
    const char *trailer; /* C++ that is compiled after it */
    const FpvFlags *flags;
    bool without_library; /* leave libdevice out, if this nvcc can */
} FpvTranslationRequest;

typedef struct {
    GBytes *ptx;
    char *toolkit_headers; /* the folder of cuda_runtime.h */
    bool has_library;
    char *code_digest;     /* as in nvcc/preprocessed.h */
    char **kernel_names;   /* likewise */
    char *stubs;           /* as in nvcc/stubs.h; empty unless the library is left out */
    char *left_out;        /* the note of nvcc/omissions.h */
    GPtrArray *files_read; /* char * */
} FpvTranslation;

/* The file in which the compiler sees the trailer. */
#define FPV_TRAILER_NAME "--kernel"

bool fpv_translate(FpvTranslation *result, FpvNvcc *nvcc, const FpvTranslationRequest *request,
                   GError **error);
void fpv_translation_clear(FpvTranslation *translation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvTranslation, fpv_translation_clear)
