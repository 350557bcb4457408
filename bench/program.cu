// A host for the launches that other rows make through `run`. Macros choose the work: PRODUCT, HEAT or
// CONDUCT is a size, and LAUNCHES a count.
#include <random>
#include <utility>
#include <vector>

#include "../tests/cases/tiled-product/kernel.cu"
#include "simulation.cu"

template <class T> static T *random_square(int n)
{
    static std::mt19937 bits;
    std::vector<T> host(n * n);
    for (T &value : host)
        value = std::uniform_real_distribution<T>(0, 1)(bits);
    T *device;
    cudaMalloc(&device, host.size() * sizeof(T));
    cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

int main()
{
#if defined PRODUCT
    float *a = random_square<float>(PRODUCT), *b = random_square<float>(PRODUCT), *c;
    cudaMalloc(&c, PRODUCT * PRODUCT * sizeof(float));
    for (int i = 0; i < LAUNCHES; i++)
        tiled<<<dim3(PRODUCT / 20, PRODUCT / 20), dim3(20, 20)>>>(a, b, c, PRODUCT);
#elif defined HEAT
    double *u = random_square<double>(HEAT), *next = random_square<double>(HEAT);
    for (int i = 0; i < LAUNCHES; i++, std::swap(u, next))
        heat<<<dim3(HEAT / 32, HEAT / 8), dim3(32, 8)>>>(u, next, HEAT);
#else
    float *u = random_square<float>(CONDUCT), *next = random_square<float>(CONDUCT);
    for (int i = 0; i < LAUNCHES; i++, std::swap(u, next))
        conduct<<<CONDUCT, CONDUCT>>>(u, next, 0.2f);
#endif
    return cudaDeviceSynchronize();
}
