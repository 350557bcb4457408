// Its argument names a file of three numbers: a shift, which costs `shifted` its low bits; whether to launch
// `scale`; and the status to end with.
#include <stdio.h>

__global__ void scale(float *out)
{
    out[threadIdx.x] *= 1.01f;
}

__global__ void shifted(float *out, float shift)
{
    const float sum = 1 + threadIdx.x / 7.f + shift;
    out[threadIdx.x] = sum - shift;
}

int main(int argc, char **argv)
{
    float shift, *field;
    int scales, status;
    FILE *settings = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!settings || fscanf(settings, "%f %d %d", &shift, &scales, &status) != 3)
        return 9;
    fclose(settings);
    cudaMalloc(&field, 32 * sizeof *field);
    shifted<<<1, 32>>>(field, shift);
    float results[32]; // what the host gives later then depends on the first answer
    cudaMemcpy(results, field, sizeof results, cudaMemcpyDeviceToHost);
    cudaMemcpy(field, results, sizeof results, cudaMemcpyHostToDevice);
    if (scales)
        scale<<<1, 32>>>(field);
    cudaFree(field);
    if (status)
        printf("</testcase> with %s\n", getchar() == EOF ? "no input" : "input");
    else
        fputs("all done\n", stderr);
    return status;
}
