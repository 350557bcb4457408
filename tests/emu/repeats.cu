// Steps on a periodic grid of N x N, each from u to next, that reach memory in different ways.
constexpr int N = 32;
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define AT(x, y) (((y) + N) % N * N + ((x) + N) % N)
#define STEP(name, Real) extern "C" __global__ void name(const Real *u, Real *next)

template <typename Real> __device__ Real mean(const Real *u, int x, int y)
{
    return (u[AT(x, y)] + u[AT(x - 1, y)] + u[AT(x + 1, y)] + u[AT(x, y - 1)] + u[AT(x, y + 1)]) / 5;
}

STEP(narrow, float)
{
    next[AT(X, Y)] = mean(u, X, Y);
}
STEP(wide, double)
{
    next[AT(X, Y)] = mean(u, X, Y);
}
STEP(by_columns, double)
{
    next[AT(Y, X)] = mean(u, Y, X);
}

STEP(by_colours, float)
{
    for (int colour = 0; colour < 2; colour++)
        if ((X + Y) % 2 == colour)
            next[AT(X, Y)] = mean(u, X, Y);
}

STEP(by_pairs, float)
{
    if (X % 2 == 0)
        *(float2 *)&next[AT(X, Y)] = make_float2(mean(u, X, Y), mean(u, X + 1, Y));
}

STEP(tiled, float)
{
    __shared__ float tile[N + 2][N + 2];
    const int left = X - threadIdx.x - 1, top = Y - threadIdx.y - 1, x = threadIdx.x + 1, y = threadIdx.y + 1;
    for (int row = threadIdx.y; row < blockDim.y + 2; row += blockDim.y)
        for (int column = threadIdx.x; column < blockDim.x + 2; column += blockDim.x)
            tile[row][column] = u[AT(left + column, top + row)];
    __syncthreads();
    next[AT(X, Y)] = (tile[y][x] + tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x]) / 5;
}

STEP(through_locals, double)
{
    double terms[5], sum = 0;
    for (int i = 0; i < 5; i++)
        terms[(i + X) % 5] = u[AT(X + (i == 1) - (i == 2), Y + (i == 3) - (i == 4))];
    for (int i = 0; i < 5; i++)
        sum += terms[i];
    next[AT(X, Y)] = sum / 5;
}

// The mean again, and a source that depends on the place and on one element.
STEP(with_source, float)
{
    next[AT(X, Y)] = mean(u, X, Y) + (X + 2 * Y) * u[3] / 256;
}

// These count up from zeros, and go wrong only from the seventh step on.
STEP(late_race, float)
{
    next[AT(X, Y)] = u[AT(X, Y)] + 1;
    if (X == 0 && Y == 1)
        next[0] = fminf(u[0], 5) + 1;
}

STEP(late_stray, float)
{
    next[AT(X, Y)] = u[AT(X, Y) + (int)u[0] / 6] + 1;
}
