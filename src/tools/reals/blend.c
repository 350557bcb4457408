/* The exclusive or of two words that are not both plain, from which either brings back the other.
 *
 * A shadow has room for one value in a byte, so the two words go into a ring of the worker's, and each byte
 * of the result points to a stand-in whose name finds them. One that has dropped out of the ring, or has come
 * from another block, is an integer like any other. */
#include "tools/reals/handlers.h"

/* Enough for each thread of a block to hold several. Plain bytes part the words, so that no two run together.
 */
enum { RING_BLENDS = 8192, WORD_STRIDE_BYTES = 16, BLEND_BYTES = 2 * WORD_STRIDE_BYTES };

typedef struct {
    uint64_t name, bits[2];
    uint32_t block;
} Blend;

struct FpvBlends {
    FpvShadow *words;
    unsigned next;
    Blend ring[RING_BLENDS];
};

void fpv_blends_free(FpvBlends *blends)
{
    if (blends)
        fpv_shadow_free(blends->words);
    g_free(blends);
}

/* The stand-in's number is its place in the ring. A little is added to it unless the bits of both words are
 * the truth, so that its own count as the truth just when theirs do. */
const FpvReal *fpv_blend(const FpvBytes in[2], unsigned size, FpvWorker *worker, const FpvStep *step)
{
    if (!worker->blends) {
        worker->blends = g_new0(FpvBlends, 1);
        worker->blends->words = fpv_shadow_new((size_t)RING_BLENDS * BLEND_BYTES, worker->reals->fine_words);
    }
    FpvBlends *blends = worker->blends;
    const size_t place = blends->next++ % RING_BLENDS;
    FpvReal *stand_in = fpv_pool_take(&worker->pool);
    const bool is_true = !fpv_use_both_as_integers(worker, step, in, 0, size);
    *stand_in = (FpvReal){ { (double)place + 1, is_true ? 0 : 0x1p-60, 0 },
                           .name = fpv_history_next_name(&worker->history) };
    if (worker->tier->fine_words)
        stand_in->fine[0] = 0;
    blends->ring[place] = (Blend){ stand_in->name, { in[0].bits, in[1].bits }, worker->dependencies.block };
    for (size_t side = 0; side < 2; side++)
        fpv_shadow_write(blends->words, place * BLEND_BYTES + side * WORD_STRIDE_BYTES, size, &in[side],
                         worker->tier, 0);
    return stand_in;
}

bool fpv_unblend(FpvBytes sides[2], const FpvBytes *bytes, unsigned byte, FpvWorker *worker)
{
    if (!fpv_mark_is_blend(bytes->marks[byte]) || !worker->blends)
        return false;
    const FpvReal *stand_in = bytes->values[byte];
    const size_t place = ((size_t)stand_in->ball.hi - 1) % RING_BLENDS;
    const Blend *blend = &worker->blends->ring[place];
    if (blend->name != stand_in->name || blend->block != worker->dependencies.block)
        return false;
    const unsigned from = fpv_mark_byte(bytes->marks[byte]);
    for (size_t side = 0; side < 2; side++) {
        sides[side] = (FpvBytes){ .bits = (uint8_t)(blend->bits[side] >> 8 * from) };
        fpv_shadow_read(&sides[side], &worker->pool, worker->blends->words,
                        place * BLEND_BYTES + side * WORD_STRIDE_BYTES + from, 1);
    }
    return true;
}
