/* A program that is linked with the toolkit's own runtime, and prints its names and texts of errors as the
 * table that ours includes. That needs no GPU. */
#include <cuda_runtime_api.h>

#include <stdio.h>
#include <string.h>

static void print_string(const char *text)
{
    printf(", \"");
    for (; *text; text++)
        printf("\\%03o", (unsigned char)*text);
    printf("\"");
}

static void print_row(int code)
{
    printf("{ %d", code);
    print_string(cudaGetErrorName((cudaError_t)code));
    print_string(cudaGetErrorString((cudaError_t)code));
    printf(" },\n");
}

int main(void)
{
    enum { UNKNOWN = -1 };
    printf("const FpvErrorText fpv_error_texts[] = {\n");
    for (int code = 0; code <= cudaErrorUnknown; code++)
        if (strcmp(cudaGetErrorName((cudaError_t)code), cudaGetErrorName((cudaError_t)UNKNOWN)) != 0)
            print_row(code);
    print_row(UNKNOWN);
    printf("};\n");
    return 0;
}
