// One explicit step of heat conduction in a square plate, whose edges are held at their temperature.
__global__ void conduct(const float *t, float *next, int n, float diffusivity, float dt_over_h2)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int at = y * n + x;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
        next[at] = t[at];
        return;
    }
    const float r = diffusivity * dt_over_h2;
#ifdef INCREMENTS
    next[at] =
        t[at] + r * ((t[at - 1] - t[at]) + (t[at + 1] - t[at]) + (t[at - n] - t[at]) + (t[at + n] - t[at]));
#else
    next[at] = (1 - 4 * r) * t[at] + r * (t[at - 1] + t[at + 1] + t[at - n] + t[at + n]);
#endif
}
