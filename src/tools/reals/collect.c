/* From memory and its shadow to exact values. */
#include "base/crew.h"
#include "base/mpfr_range.h"
#include "real/interval.h"
#include "tools/reals/operation.h"

enum { CHUNK_ELEMENTS = 4096 };

/* One thread's way to an allocation's values. */
typedef struct {
    const FpvReals *reals;
    const FpvRegion *region;
    FpvTier *tier;
    FpvPool pool;
    FpvInterval interval;
} ValueReader;

static void reader_init(ValueReader *reader, const FpvReals *reals, const FpvRegion *region)
{
    *reader = (ValueReader){ reals, region, .tier = fpv_tier_new(reals->options.precision) };
    reader->pool =
        (FpvPool){ reader->tier, .stride_bytes = sizeof(FpvReal) + reals->fine_words * sizeof(uint64_t) };
    reader->pool.values = g_malloc_n(FPV_POOL_VALUES, reader->pool.stride_bytes);
    fpv_interval_init(&reader->interval, MAX(reals->options.precision, (unsigned)FPV_BALL_PRECISION));
}

static void reader_clear(ValueReader *reader)
{
    fpv_interval_clear(&reader->interval);
    g_free(reader->pool.values);
    fpv_tier_free(reader->tier);
}

static FpvBytes read_element(ValueReader *reader, size_t index)
{
    const FpvRegion *region = reader->region;
    const unsigned size = (unsigned)fpv_types[region->array->type].size_bytes;
    FpvBytes bytes = { 0 };
    memcpy(&bytes.bits, region->data + index * size, size);
    if (fpv_shadow_is_used(fpv_region_shadow(region)))
        fpv_shadow_read(&bytes, &reader->pool, fpv_region_shadow(region), index * size, size);
    return bytes;
}

/* Returns whether it is proven. */
static bool set_ball(FpvExact *exact, size_t index, FpvBall ball, FpvMode mode)
{
    if (isnan(ball.hi) && ball.lo == 0 && ball.radius == 0) {
        exact->state[index] = FPV_EXACT_INPUT_NAN;
        return true;
    }
    return fpv_exact_set_enclosure(exact, index, ball.hi, isnan(ball.hi) ? 0 : ball.lo,
                                   mode == FPV_MODE_PROVE ? ball.radius : 0);
}

static bool set_real(ValueReader *reader, FpvExact *exact, size_t index, const FpvReal *value)
{
    if (!reader->tier->fine_words || !value->fine[0])
        return set_ball(exact, index, value->ball, reader->reals->options.mode);
    fpv_interval_unpack(&reader->interval, value->ball, value->fine);
    return fpv_exact_set_interval(exact, index, fpv_lower(&reader->interval), fpv_upper(&reader->interval));
}

/* Bytes of reals that do not make up one value of the buffer's type are being used as an integer. */
static FpvMark mark_of_bits(const FpvReals *reals, const FpvBytes *bytes)
{
    FpvMark worst = FPV_MARK_PLAIN;
    for (unsigned byte = 0; reals->options.mode == FPV_MODE_PROVE && byte < sizeof bytes->marks; byte++) {
        FpvMark mark = bytes->marks[byte];
        if (fpv_mark_is_real(mark) &&
            (mark = fpv_value_as_integer(bytes->values[byte], mark)) == FPV_MARK_OPEN)
            fpv_escalation_blame(reals->escalation, bytes->values[byte]->origin);
        worst = MAX(worst, mark);
    }
    return worst;
}

/* Returns whether more precision may help. `written` may be NULL for all. */
static bool collect_element(ValueReader *reader, FpvExact *exact, const uint8_t *written, size_t index)
{
    const FpvType type = fpv_real_type(exact->type);
    const bool is_written = reader->region->written && (!written || written[index]);
    if (!is_written &&
        (reader->reals->machine->options.blocks || !fpv_shadow_is_used(fpv_region_shadow(reader->region))))
        return false;
    const FpvBytes bytes = read_element(reader, index);
    const FpvReal *value = fpv_bytes_value(&bytes, 0, type);
    if (value && set_real(reader, exact, index, value))
        return false;
    if (value) {
        fpv_escalation_blame(reader->reals->escalation, value->origin);
        return true;
    }
    const FpvMark mark = mark_of_bits(reader->reals, &bytes);
    if (mark)
        exact->state[index] = FPV_EXACT_UNDECIDED;
    else if (is_written && fpv_types[type].is_float)
        set_ball(exact, index, fpv_bits_ball(type, bytes.bits), reader->reals->options.mode);
    else if (is_written)
        fpv_exact_set_integer(exact, index, bytes.bits);
    return mark == FPV_MARK_OPEN;
}

typedef struct {
    const FpvReals *reals;
    const FpvRegion *region;
    const uint8_t *written;
    FpvExact *exact;
    size_t next, open; /* atomic */
} Collection;

static void collect_chunks(void *context, G_GNUC_UNUSED unsigned worker)
{
    Collection *all = context;
    FPV_WIDEST_MPFR_RANGE;
    ValueReader reader;
    reader_init(&reader, all->reals, all->region);
    size_t open = 0;
    for (size_t first = 0;
         (first = __atomic_fetch_add(&all->next, CHUNK_ELEMENTS, __ATOMIC_RELAXED)) < all->exact->count;)
        for (size_t index = first; index < MIN(first + CHUNK_ELEMENTS, all->exact->count); index++)
            open += collect_element(&reader, all->exact, all->written, index);
    __atomic_fetch_add(&all->open, open, __ATOMIC_RELAXED);
    reader_clear(&reader);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

/* It comes between launches, so it uses their threads: OpenMP's would go on spinning beside them. */
bool fpv_reals_read(FpvExact **exact, uint64_t *hard, FpvReals *reals, unsigned allocation,
                    const uint8_t *written, GError **error)
{
    const FpvRegion *region = fpv_machine_allocation(reals->machine, allocation);
    *exact = NULL;
    if (!region->written && !fpv_shadow_is_used(fpv_region_shadow(region)))
        return true;
    if (!(*exact = fpv_exact_new(region->array->type, region->array->count, error)))
        return false;
    Collection all = { reals, region, written, .exact = *exact };
    FpvCrew crew = { collect_chunks, &all,
                     .size = (unsigned)MIN(reals->machine->options.threads - 1,
                                           (*exact)->count / CHUNK_ELEMENTS / 2) };
    fpv_crew_call(&crew);
    collect_chunks(&all, 0);
    fpv_crew_dismiss(&crew);
    *hard += all.open;
    return true;
}

void fpv_reals_each_tag(const FpvReals *reals, unsigned allocation,
                        void (*visit)(void *context, size_t index, uint32_t tag), void *context)
{
    const FpvRegion *region = fpv_machine_allocation(reals->machine, allocation);
    ValueReader reader;
    reader_init(&reader, reals, region);
    for (size_t index = 0; fpv_shadow_is_used(fpv_region_shadow(region)) && index < region->array->count;
         index++) {
        const FpvBytes bytes = read_element(&reader, index);
        const FpvReal *value = fpv_bytes_value(&bytes, 0, fpv_real_type(region->array->type));
        if (value && value->tag)
            visit(context, index, value->tag);
    }
    reader_clear(&reader);
}
