#include "job/job.h"

#include "array/generate.h"

typedef struct {
    GHashTable *chosen; /* block numbers, as pointers */
    uint64_t wanted;
    const unsigned *grid;
} Sample;

static void choose(Sample *sample, uint64_t block)
{
    if (g_hash_table_size(sample->chosen) < sample->wanted)
        g_hash_table_add(sample->chosen, GSIZE_TO_POINTER(block));
}

static void choose_at(Sample *sample, const uint64_t at[3])
{
    choose(sample, at[0] + sample->grid[0] * (at[1] + sample->grid[1] * at[2]));
}

static void choose_edges(Sample *sample)
{
    const unsigned *grid = sample->grid;
    /* A bit for each axis: whether it is at its far end. The last block is the likeliest to be partial. */
    static const unsigned corners[] = { 7, 0, 1, 2, 4, 3, 5, 6 };
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++) {
        uint64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = corners[i] >> axis & 1 ? grid[axis] - 1 : 0;
        choose_at(sample, at);
    }
    for (int face = 0; face < 6; face++) {
        uint64_t at[3] = { grid[0] / 2, grid[1] / 2, grid[2] / 2 };
        at[face / 2] = face % 2 ? 0 : grid[face / 2] - 1;
        choose_at(sample, at);
    }
}

static int compare_blocks(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static GArray *in_order(GHashTable *chosen)
{
    GArray *blocks = g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), g_hash_table_size(chosen));
    GHashTableIter iterator;
    void *key;
    for (g_hash_table_iter_init(&iterator, chosen); g_hash_table_iter_next(&iterator, &key, NULL);)
        g_array_append_vals(blocks, &(uint64_t){ GPOINTER_TO_SIZE(key) }, 1);
    g_array_sort(blocks, compare_blocks);
    return blocks;
}

GArray *fpv_sample_blocks(const unsigned grid[3], uint64_t count, uint64_t seed)
{
    uint64_t total = (uint64_t)grid[0] * grid[1] * grid[2];
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    Sample sample = { chosen, MIN(count, total), grid };
    choose_edges(&sample);
    for (uint64_t draw = 0; g_hash_table_size(chosen) < sample.wanted; draw++)
        choose(&sample, count >= total ? draw : fpv_random_bits(seed, draw) % total);
    return in_order(chosen);
}

/* Of a place among those of a box, in which x runs fastest. */
static uint64_t coordinate(uint64_t number, const unsigned box[3], int axis)
{
    for (int before = 0; before < axis; before++)
        number /= box[before];
    return number % box[axis];
}

GArray *fpv_sample_clusters(const unsigned grid[3], const unsigned cluster[3], uint64_t count, uint64_t seed)
{
    const unsigned size = cluster[0] * cluster[1] * cluster[2];
    const unsigned clusters[3] = { grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2] };
    g_autoptr(GArray) numbers = fpv_sample_blocks(clusters, count / size + (count % size > 0), seed);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    Sample sample = { chosen, UINT64_MAX, grid };
    FPV_EACH_IN(const uint64_t, number, numbers) {
        for (unsigned rank = 0; rank < size; rank++) {
            uint64_t at[3];
            for (int axis = 0; axis < 3; axis++)
                at[axis] =
                    coordinate(*number, clusters, axis) * cluster[axis] + coordinate(rank, cluster, axis);
            choose_at(&sample, at);
        }
    }
    return in_order(chosen);
}

GArray *fpv_sample_widen(const unsigned grid[3], const GArray *blocks)
{
    const uint64_t total = (uint64_t)grid[0] * grid[1] * grid[2];
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    Sample sample = { chosen, total, grid };
    for (uint64_t block = 0; block < total; block = MAX(2 * block, 1))
        choose(&sample, block);
    FPV_EACH_IN(const uint64_t, block, blocks) {
        choose(&sample, *block);
        uint64_t stride = 1;
        for (int axis = 0; axis < 3; stride *= grid[axis++])
            if (grid[axis] > 1)
                choose(&sample, *block / stride % grid[axis] > 0 ? *block - stride : *block + stride);
    }
    return in_order(chosen);
}
