// The spread of each thermometer's readings, in kelvin.
#include <cmath>
#include <cstdio>

constexpr int SENSORS = 128, SAMPLES = 50;

__global__ void calibrate(float *readings, float gain)
{
    readings[blockIdx.x * SENSORS + threadIdx.x] *= gain;
}

__global__ void variance(const float *readings, float *result)
{
    float sum = 0, squares = 0;
    for (int k = 0; k < SAMPLES; k++) {
        const float x = readings[k * SENSORS + threadIdx.x];
        sum += x;
        squares += x * x;
    }
    result[threadIdx.x] = squares / SAMPLES - (sum / SAMPLES) * (sum / SAMPLES);
}

int main()
{
    float *readings, *result;
    cudaMallocManaged(&readings, SAMPLES * SENSORS * sizeof(float));
    cudaMallocManaged(&result, SENSORS * sizeof(float));
    for (int day = 0; day < 7; day++) {
        for (int i = 0; i < SAMPLES * SENSORS; i++)
            readings[i] = 290 + day + (i * 7919 % 1000) / 500.0f;
        calibrate<<<SAMPLES, SENSORS>>>(readings, 1.003f);
        variance<<<1, SENSORS>>>(readings, result);
        cudaDeviceSynchronize();
    }
    printf("spread %.3f K\n", std::sqrt(result[0]));
}
