// Reads of memory that nothing wrote. They are faults only where an output depends on them.

// Only the first `rows` threads fill their slot, but all of them read one.
__global__ void spare_threads(const float *x, float *y, int rows, int kept)
{
    __shared__ float staged[32];
    if (threadIdx.x < rows)
        staged[threadIdx.x] = x[threadIdx.x];
    const float nothing = 0 * staged[threadIdx.x];
    y[threadIdx.x] = threadIdx.x < kept ? nothing : 1;
}

struct Flags {
    unsigned is_even : 1, lane : 5;
};

// Setting a bit field reads the word around it.
__global__ void bit_fields(const float *x, float *y)
{
    Flags flags;
    flags.lane = threadIdx.x;
    flags.is_even = threadIdx.x % 2 == 0;
    y[threadIdx.x] = flags.is_even ? x[flags.lane] : 0;
}

// The sum has no first value unless `starts` is set.
__global__ void bare_sum(const float *x, float *y, int starts)
{
    float sum;
    if (starts)
        sum = 0;
    for (int i = 0; i < 32; i++)
        sum += x[i];
    y[threadIdx.x] = sum;
}

struct Padded {
    char tag;
    double value;
};

// Whole structs are copied, with their padding and a member that nobody sets.
__global__ void copies_structs(const float *x, float *y, int reads_w)
{
    __shared__ float4 points[32];
    __shared__ Padded records[32];
    float4 point;
    point.x = point.y = point.z = x[threadIdx.x] / 3;
    points[threadIdx.x] = point;
    records[threadIdx.x].tag = 1;
    records[threadIdx.x].value = point.x;
    __syncthreads();
    const float4 other = points[threadIdx.x ^ 1];
    const Padded record = records[threadIdx.x ^ 1];
    y[threadIdx.x] = record.tag * record.value + (reads_w ? other.w : other.z);
}

// The outputs are undecided because of a tie, and not because most lanes copy an unset variable.
__global__ void reserves_slots(const float *x, float *y)
{
    static __device__ int taken = 0;
    int base, copies[1];
    if (threadIdx.x % 16 == 0)
        base = atomicAdd(&taken, 16);
    copies[0] = base;
    y[__shfl_sync(~0u, copies[0], 0, 16) + threadIdx.x % 16] = expf(logf(x[0] + 2)) > x[0] + 2;
}

// Lane `n - 1` reads the lane after it, which takes no part.
__global__ void ragged_shuffle(const float *x, float *y, int n, int kept)
{
    const unsigned members = __ballot_sync(~0u, threadIdx.x < n);
    const float next = threadIdx.x < n ? __shfl_down_sync(members, x[threadIdx.x], 1) : 0;
    y[threadIdx.x] = threadIdx.x < kept ? next : 0;
}
