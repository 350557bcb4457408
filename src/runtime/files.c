#include "runtime/files.h"

const FpvEmbeddedFile fpv_runtime_files[] = {
#include "src/runtime/files.inc"
    { NULL, NULL },
};
