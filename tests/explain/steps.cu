// Schemes that run for many steps. tests/cli/test_explain_steps.py gives their launches, and finds the line
// of each update by its comment.

#define T threadIdx.x
#define LEFT ((T + blockDim.x - 1) % blockDim.x)
#define RIGHT ((T + 1) % blockDim.x)

template <typename Real> __device__ Real logistic(Real x, Real rate)
{
    return rate * x * (1 - x); // breed
}

__global__ void breed(float *x, float rate)
{
    x[T] = logistic(x[T], rate);
}

__global__ void breed_doubles(double *x, double rate)
{
    x[T] = logistic(x[T], rate);
}

__global__ void breed_and_halve(float *x, float *half)
{
    x[T] = logistic(x[T], 4.0f);
    half[T] /= 2;
}

__global__ void breed_in_a_loop(float *y, int rounds)
{
    float x = 0.1f + 0.02f * T, total = 0;
    for (int i = 0; i < rounds; i++) {
        x = 3.99f * x * (1 - x); // breed_in_a_loop
        total += x;
    }
    y[T] = total / rounds;
}

__global__ void henon(float *x, float *y)
{
    const float next = 1 - 1.4f * x[T] * x[T] + y[T]; // henon
    y[T] = 0.3f * x[T];
    x[T] = next;
}

__global__ void tent(float *x)
{
    const float nearer = x[T] < 0.5f ? x[T] : 1 - x[T];
    x[T] = 1.9f * nearer; // tent
}

__global__ void lorenz(float3 *state, float dt, int rounds)
{
    float3 p = state[T];
    for (int i = 0; i < rounds; i++) {
        const float3 d = { 10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0f / 3 * p.z };
        p = { p.x + dt * d.x, p.y + dt * d.y, p.z + dt * d.z }; // lorenz
    }
    state[T] = p;
}

__device__ float3 slope(float3 p)
{
    return { 10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0f / 3 * p.z };
}

__device__ float3 advance(float3 p, float dt, float3 d)
{
    return { p.x + dt * d.x, p.y + dt * d.y, p.z + dt * d.z };
}

__global__ void lorenz_by_midpoints(float3 *state, float dt, int rounds)
{
    float3 p = state[T];
    for (int i = 0; i < rounds; i++) {
        const float3 middle = advance(p, dt / 2, slope(p));
        p = advance(p, dt, slope(middle)); // lorenz_by_midpoints
    }
    state[T] = p;
}

__global__ void diffuse(const float *u, float *next, float r)
{
    const float curvature = u[LEFT] - 2 * u[T] + u[RIGHT];
    next[T] = u[T] + r * curvature; // diffuse
}

__global__ void diffuse_from_rest(const float *u, float *next, float r)
{
    const float source = 0.01f * sinpif(2.0f * T / blockDim.x);
    next[T] = u[T] + r * (u[LEFT] - 2 * u[T] + u[RIGHT]) + source; // diffuse_from_rest
}

__global__ void wave(float *old, const float *u, float dt, float dx)
{
    const float courant = dt / dx, curvature = u[LEFT] - 2 * u[T] + u[RIGHT];
    old[T] = 2 * u[T] - old[T] + courant * courant * curvature; // wave
}

__global__ void wave_in_a_loop(const float *start, float *end, int rounds)
{
    __shared__ float u[32];
    float old = u[T] = start[T];
    for (int i = 0; i < rounds; i++) {
        __syncthreads();
        const float now = u[T], curvature = u[LEFT] - 2 * now + u[RIGHT];
        __syncthreads();
        u[T] = 2 * now - old + 0.9f * curvature; // wave_in_a_loop
        old = now;
    }
    end[T] = u[T];
}

__global__ void wave_with_intensity(float *old, const float *u, float *intensity)
{
    const float curvature = u[LEFT] - 2 * u[T] + u[RIGHT];
    old[T] = 2 * u[T] - old[T] + 0.5f * curvature; // wave_with_intensity
    intensity[T] = old[T] * old[T];
}

__global__ void wave_in_doubles(float *old, const float *u)
{
    const double curvature = (double)u[LEFT] - 2.0 * u[T] + u[RIGHT];
    old[T] = 2.0 * u[T] - old[T] + 0.3 * curvature; // wave_in_doubles
}

// Sound in a gas. The pressure is large and so accurate, but its roundings drive the error of the velocity.
template <typename Real> __device__ void sound_step(float *pressure, Real *velocity)
{
    const Real squeeze = velocity[T] - velocity[LEFT];
    pressure[T] -= 0.25f * squeeze; // sound_with_doubles
    __syncthreads();
    velocity[T] -= 0.25f * ((Real)pressure[RIGHT] - pressure[T]); // sound
}

__global__ void sound(float *pressure, float *velocity)
{
    sound_step(pressure, velocity);
}

__global__ void sound_with_doubles(float *pressure, double *velocity)
{
    sound_step(pressure, velocity);
}

// The same, where no operation reads the pressure before it is made.
__global__ void sound_from_a_copy(float *pressure, float *velocity)
{
    const float old = pressure[T], right = pressure[RIGHT];
    __syncthreads();
    pressure[T] = 1000 + (velocity[T] - velocity[LEFT]);
    __syncthreads();
    velocity[T] = 0.5f * velocity[T] + 0.125f * (right - old);
}

// The steps are stable, and one of their terms is computed badly.
__global__ void relax_to_a_poor_target(float *x, const float *angle)
{
    const float target = (1 - cosf(angle[T])) / (angle[T] * angle[T]); // relax_to_a_poor_target
    x[T] += 0.1f * (target - x[T]);
}

__global__ void relax_to_a_long_sum(float *x, const float *term)
{
    float sum = 0;
    for (int i = 0; i < 3000; i++)
        sum += term[T]; // relax_to_a_long_sum
    x[T] += 0.5f * (sum - x[T]);
}

// Newton's iterate is carried from round to round, but is no state.
__global__ void relax_to_a_poor_root(float *x, const float *small)
{
    float root = 1;
    for (int i = 0; i < 4; i++)
        root = 0.5f * (root + (1 + (double)small[T]) / root);
    x[T] += 0.1f * ((root - 1) - x[T]);
}

__global__ void spin(float *x, const float *phase)
{
    const float push = __sinf(phase[T]); // spin
    x[T] += 0.1f * (2 + push - x[T]);
}

// The integrals of x^n e^(x - 1) over [0, 1].
__global__ void moments(float *integral, int count)
{
    float value = 1 - expf(-1);
    for (int n = 1; n <= count; n++) {
        value = 1 - n * value; // moments
        integral[n - 1] = value;
    }
}

// The powers of 1/3, by a recurrence whose other solution is the powers of 4.
__global__ void thirds(const float *start, float *y)
{
    float before = start[T], now = before / 3;
    for (int n = 0; n < 14; n++) {
        const float next = (13 * now - 4 * before) / 3; // thirds
        before = now;
        now = next;
    }
    y[T] = now;
}

__global__ void compound(float *x, float rate)
{
    x[T] += rate * x[T]; // compound
}

__global__ void orbit(float4 *body, float dt)
{
    float4 b = body[T];
    const float pull = dt / powf(b.x * b.x + b.y * b.y, 1.5f);
    b.z -= pull * b.x, b.w -= pull * b.y;
    b.x += dt * b.z, b.y += dt * b.w;
    body[T] = b;
}

// Each round makes a larger error than the last, but does not multiply it.
__global__ void polygon(float *pi)
{
    float tangent = rsqrtf(3), sides = 6;
    for (int i = 0; i < 9; i++, sides *= 2)
        tangent = (sqrtf(tangent * tangent + 1) - 1) / tangent; // polygon
    *pi = sides * tangent;
}

__global__ void series(const float *x, float *y)
{
    float term = 1, sum = 1;
    for (int n = 1; n < 60; n++) {
        term *= -x[T] / n;
        sum += term;
    }
    y[T] = sum;
}
