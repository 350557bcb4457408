// A host for the launches that other rows make through `run`. Its arguments are a kernel, a size and a count.
#include <cstdlib>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "../tests/cases/tiled-product/kernel.cu"
#include "simulation.cu"

template <class T> static T *random_array(int count)
{
    static std::mt19937 bits;
    std::vector<T> host(count);
    for (T &value : host)
        value = std::uniform_real_distribution<T>(0, 1)(bits);
    T *device;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <class T, class Step> static void take_steps(int elements, int launches, Step step)
{
    T *u = random_array<T>(elements), *next = random_array<T>(elements);
    for (int i = 0; i < launches; i++, std::swap(u, next))
        step(u, next);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    const std::string kernel = argv[1];
    const int n = std::stoi(argv[2]), launches = std::stoi(argv[3]);
    if (kernel == "tiled") {
        float *a = random_array<float>(n * n), *b = random_array<float>(n * n), *c;
        cudaMalloc(&c, n * n * sizeof(float));
        for (int i = 0; i < launches; i++)
            tiled<<<dim3(n / 20, n / 20), dim3(20, 20)>>>(a, b, c, n);
    } else if (kernel == "heat") {
        take_steps<double>(n * n, launches, [=](double *u, double *next) {
            heat<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(u, next, n);
        });
    } else if (kernel == "conduct") {
        // At this rate it does not come to rest, from when on its launches would be repeats.
        take_steps<float>(n * n, launches, [=](float *u, float *next) { conduct<<<n, n>>>(u, next, 0.01f); });
    } else if (kernel == "relax") {
        float *change = random_array<float>(1);
        take_steps<float>(n, launches,
                          [=](float *u, float *next) { relax<<<n / 128, 128>>>(u, next, change); });
    } else {
        return EXIT_FAILURE;
    }
    return cudaDeviceSynchronize();
}
