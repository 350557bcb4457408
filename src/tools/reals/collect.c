/* From memory and its shadow to exact values. */
#include "base/crew.h"
#include "base/mpfr_range.h"
#include "base/spans.h"
#include "real/interval.h"
#include "tools/reals/choices/world_table.h"
#include "tools/reals/operation.h"
#include "tools/reals/shadow_runs.h"

enum { CHUNK_ELEMENTS = 4096 };

/* One thread's way to an allocation's values. */
typedef struct {
    const FpvReals *reals;
    const FpvRegion *region;
    FpvTier *tier;
    FpvPool pool;
    FpvRow *row;
    const FpvRowKernels *kernels;
    FpvInterval interval;
    double radius_share; /* that must lie within 2^-10 ULP */
    bool blames;         /* the blocks that wrote hard elements */
    FpvHardness hardness;
} ValueReader;

static void reader_init(ValueReader *reader, const FpvReals *reals, const FpvRegion *region)
{
    *reader = (ValueReader){ reals, region, .tier = fpv_tier_new(reals->options.precision),
                             .radius_share = reals->options.mode != FPV_MODE_PROVE ? 0
                                             : reals->options.estimates            ? 1 / FPV_ESTIMATE_MARGIN
                                                                                   : 1 };
    reader->row = fpv_row_new(reader->tier);
    reader->kernels = FPV_SIMD_PICK(fpv_row_kernels)();
    reader->pool =
        (FpvPool){ reader->tier, .stride_bytes = sizeof(FpvReal) + reals->fine_words * sizeof(uint64_t) };
    reader->pool.values = g_malloc_n(FPV_POOL_VALUES, reader->pool.stride_bytes);
    fpv_interval_init(&reader->interval,
                      reals->options.precision ? reals->options.precision : FPV_BALL_PRECISION);
}

static void reader_clear(ValueReader *reader)
{
    fpv_interval_clear(&reader->interval);
    g_free(reader->pool.values);
    fpv_row_free(reader->row);
    fpv_tier_free(reader->tier);
}

static FpvBytes read_element(ValueReader *reader, FpvType type, size_t index)
{
    const FpvRegion *region = reader->region;
    const unsigned size = (unsigned)fpv_types[type].size_bytes;
    FpvBytes bytes = { 0 };
    memcpy(&bytes.bits, region->data + index * size, size);
    if (fpv_shadow_is_used(fpv_region_shadow(region)))
        fpv_shadow_read(&bytes, &reader->pool, fpv_region_shadow(region), index * size, size);
    return bytes;
}

/* These two return whether it is known well enough. */
static bool set_ball(const ValueReader *reader, FpvExact *exact, size_t slot, FpvBall ball)
{
    if (isnan(ball.hi) && ball.lo == 0 && ball.radius == 0) {
        exact->state[slot] = FPV_EXACT_INPUT_NAN;
        return true;
    }
    return fpv_exact_set_enclosure(exact, slot, ball.hi, isnan(ball.hi) ? 0 : ball.lo,
                                   reader->radius_share ? ball.radius * reader->radius_share : 0);
}

static bool set_real(ValueReader *reader, FpvExact *exact, size_t slot, const FpvReal *value)
{
    if (!reader->tier->fine_words || !value->fine[0])
        return set_ball(reader, exact, slot, value->ball);
    fpv_interval_unpack(&reader->interval, value->ball, value->fine);
    if (reader->radius_share < 1)
        fpv_interval_narrow(&reader->interval, reader->radius_share);
    return fpv_exact_set_interval(exact, slot, fpv_lower(&reader->interval), fpv_upper(&reader->interval));
}

static void blame(const ValueReader *reader, const FpvReal *value)
{
    if (reader->blames)
        fpv_escalation_blame(reader->reals->escalation, value->origin);
}

/* Bytes of reals that do not make up one value of the buffer's type are being used as an integer. */
static FpvMark mark_of_bits(const ValueReader *reader, const FpvBytes *bytes)
{
    FpvMark worst = FPV_MARK_PLAIN;
    for (unsigned byte = 0; reader->reals->options.mode == FPV_MODE_PROVE && byte < sizeof bytes->marks;
         byte++) {
        FpvMark mark = bytes->marks[byte];
        if (fpv_mark_is_real(mark) &&
            (mark = fpv_value_as_integer(bytes->values[byte], mark)) == FPV_MARK_OPEN)
            blame(reader, bytes->values[byte]);
        worst = MAX(worst, mark);
    }
    return worst;
}

static void note_other_float(FpvExact *exact, FpvMark mark)
{
    const FpvType type = fpv_mark_type(mark);
    if (fpv_mark_is_real(mark) && !fpv_mark_is_derived(mark) && type < FPV_TYPE_COUNT &&
        fpv_types[type].is_float && !fpv_is_sub_byte(type) && type != fpv_real_type(exact->type) &&
        !(__atomic_load_n(&exact->other_floats, __ATOMIC_RELAXED) >> type & 1))
        __atomic_fetch_or(&exact->other_floats, 1U << type, __ATOMIC_RELAXED);
}

static void add_hardness(FpvHardness *total, FpvHardness more)
{
    *total = (FpvHardness){ total->count + more.count, MAX(total->widest, more.widest),
                            MAX(total->widest_hard, more.widest_hard), MAX(total->largest, more.largest) };
}

/* Puts element `index` in `slot`. */
static void collect_element(ValueReader *reader, FpvExact *exact, size_t slot, size_t index, bool is_written)
{
    const FpvType type = fpv_real_type(exact->type);
    if (!is_written &&
        (reader->reals->machine->options.blocks || !fpv_shadow_is_used(fpv_region_shadow(reader->region))))
        return;
    const FpvBytes bytes = read_element(reader, exact->type, index);
    const FpvReal *value = fpv_bytes_value(&bytes, 0, type);
    const FpvMark mark = value ? FPV_MARK_PLAIN : mark_of_bits(reader, &bytes);
    if (value) {
        const bool is_hard = !set_real(reader, exact, slot, value);
        const double radius = fpv_ball_is_known(value->ball) ? value->ball.radius : 0;
        add_hardness(&reader->hardness, (FpvHardness){ is_hard, radius, is_hard ? radius : 0,
                                                       radius != 0 ? fabs(value->ball.hi) : 0 });
        if (is_hard)
            blame(reader, value);
    } else if (mark) {
        const bool is_tie =
            is_written && fpv_world_table_settle(reader->reals->world_table, exact, slot, &bytes,
                                                 reader->region->data + index * fpv_types[type].size_bytes);
        exact->state[slot] = is_tie ? FPV_EXACT_PROVEN : FPV_EXACT_UNDECIDED;
        reader->hardness.count += !is_tie && mark != FPV_MARK_HOPELESS;
        if (!is_tie)
            note_other_float(exact, bytes.marks[0]);
    } else if (is_written && fpv_types[type].is_float) {
        set_ball(reader, exact, slot, fpv_bits_ball(type, bytes.bits));
    } else if (is_written) {
        fpv_exact_set_integer(exact, slot, bytes.bits);
    }
    /* Even an exact value may lie on a path that estimates chose. */
    if (reader->reals->options.estimates && exact->state[slot] == FPV_EXACT_PROVEN)
        exact->state[slot] = FPV_EXACT_ESTIMATED;
}

/* Nearly every element is a narrow ball. Puts those among `lanes` from `first` on in the slots from `slot`
 * on, as collect_element would, and returns them. */
static FpvLanes collect_row(ValueReader *reader, FpvExact *exact, size_t slot, size_t first, FpvLanes lanes)
{
    const FpvShadow *shadow = fpv_region_shadow(reader->region);
    if (!fpv_is_wide_float(exact->type) || !fpv_shadow_is_used(shadow) || shadow->fine_words ||
        reader->reals->machine->options.blocks)
        return 0;
    FpvRow *row = reader->row;
    lanes = FPV_SIMD_PICK(fpv_shadow_load_row)(row, shadow, first, exact->type, lanes);
    lanes = reader->kernels->settled(&reader->hardness.widest, row, exact->type, reader->radius_share, lanes);
    const FpvExactState state = reader->reals->options.estimates ? FPV_EXACT_ESTIMATED : FPV_EXACT_PROVEN;
    if (lanes == FPV_EVERY_LANE) {
        memcpy(exact->hi + slot, row->hi, sizeof row->hi);
        memcpy(exact->lo + slot, row->lo, sizeof row->lo);
        memset(exact->state + slot, state, FPV_WARP_SIZE);
        return lanes;
    }
    FPV_EACH_LANE(lane, lanes) {
        exact->hi[slot + lane] = row->hi[lane];
        exact->lo[slot + lane] = row->lo[lane];
        exact->state[slot + lane] = state;
    }
    return lanes;
}

/* At most CHUNK_ELEMENTS elements in a row, and where they go. */
typedef struct {
    size_t first, count, slot;
} Chunk;

typedef struct {
    const FpvReals *reals;
    const FpvRegion *region;
    const uint8_t *written;
    FpvExact *exact;
    GArray *chunks;
    double strictness;
    unsigned next; /* atomic */
    GMutex lock;
    FpvHardness hardness;
} Collection;

static void add_chunks(GArray *chunks, size_t first, size_t count, size_t slot)
{
    for (size_t done = 0; done < count; done += CHUNK_ELEMENTS)
        g_array_append_vals(chunks, &(Chunk){ first + done, MIN(count - done, CHUNK_ELEMENTS), slot + done },
                            1);
}

static void collect_chunk(ValueReader *reader, const Collection *all, Chunk chunk)
{
    for (size_t done = 0; done < chunk.count; done += FPV_WARP_SIZE) {
        const size_t start = chunk.first + done, slot = chunk.slot + done;
        const FpvLanes lanes =
            (FpvLanes)fpv_low_bits(FPV_EVERY_LANE, (unsigned)MIN(chunk.count - done, FPV_WARP_SIZE));
        FPV_EACH_LANE(lane, lanes & ~collect_row(reader, all->exact, slot, start, lanes))
            collect_element(reader, all->exact, slot + lane, start + lane,
                            all->region->written && (!all->written || all->written[start + lane]));
    }
}

static void collect_chunks(void *context, G_GNUC_UNUSED unsigned worker)
{
    Collection *all = context;
    FPV_WIDEST_MPFR_RANGE;
    ValueReader reader;
    reader_init(&reader, all->reals, all->region);
    reader.blames = true;
    reader.radius_share *= all->strictness;
    for (unsigned index = 0;
         (index = __atomic_fetch_add(&all->next, 1, __ATOMIC_RELAXED)) < all->chunks->len;)
        collect_chunk(&reader, all, g_array_index(all->chunks, Chunk, index));
    g_mutex_lock(&all->lock);
    add_hardness(&all->hardness, reader.hardness);
    g_mutex_unlock(&all->lock);
    reader_clear(&reader);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

/* It comes between launches, so it uses their threads: OpenMP's would go on spinning beside them. */
static FpvHardness collect(Collection all)
{
    FpvCrew crew = { collect_chunks, &all,
                     .size = (unsigned)MIN(all.reals->machine->options.threads - 1,
                                           all.exact->count / CHUNK_ELEMENTS / 2) };
    g_mutex_init(&all.lock);
    fpv_crew_call(&crew);
    collect_chunks(&all, 0);
    fpv_crew_dismiss(&crew);
    g_mutex_clear(&all.lock);
    return all.hardness;
}

bool fpv_reals_read(FpvExact **exact, FpvHardness *hardness, FpvReals *reals, unsigned allocation,
                    const uint8_t *written, GError **error)
{
    const FpvRegion *region = fpv_machine_allocation(reals->machine, allocation);
    *exact = NULL;
    if (!region->written && !fpv_shadow_is_used(fpv_region_shadow(region)))
        return true;
    if (!(*exact = fpv_exact_new(region->array->type, region->array->count, error)))
        return false;
    g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(Chunk));
    const FpvArray *judged = fpv_region_buffer(reals->machine, region)->judged;
    for (size_t first = 0, end = 0; first < region->array->count; first = end + 1) {
        const uint8_t *gap =
            judged ? memchr((const uint8_t *)judged->data + first, 0, judged->count - first) : NULL;
        end = gap ? (size_t)(gap - (const uint8_t *)judged->data) : region->array->count;
        add_chunks(chunks, first, end - first, first);
    }
    Collection all = { reals, region, written, *exact, chunks, .strictness = 1 };
    FpvHardness found = collect(all);
    /* Of many estimates that are wrong, a few look right by chance. So the more fail, the more is asked of
     * the rest, which keeps that chance for the whole buffer what it was for one element. */
    if (reals->options.estimates && found.count > 1) {
        all.strictness = MIN((double)found.count, FPV_ESTIMATE_MARGIN);
        found = collect(all);
    }
    add_hardness(hardness, found);
    return true;
}

void fpv_reals_read_spans(FpvExact *exact, FpvReals *reals, unsigned allocation, const GArray *spans)
{
    const size_t size = fpv_types[exact->type].size_bytes;
    g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(Chunk));
    size_t slot = 0;
    FPV_EACH_IN(const FpvSpan, span, spans) {
        add_chunks(chunks, span->start / size, (span->end - span->start) / size, slot);
        slot += (span->end - span->start) / size;
    }
    collect((Collection){ reals, fpv_machine_allocation(reals->machine, allocation), NULL, exact, chunks,
                          .strictness = 1 });
}

void fpv_reals_probe(FpvHardness *hardness, const FpvReals *reals, unsigned allocation, size_t sample_size)
{
    const FpvRegion *region = fpv_machine_allocation(reals->machine, allocation);
    g_autoptr(FpvExact) one =
        fpv_shadow_is_used(fpv_region_shadow(region)) ? fpv_exact_new(region->array->type, 1, NULL) : NULL;
    if (!one)
        return;
    FPV_WIDEST_MPFR_RANGE;
    ValueReader reader;
    reader_init(&reader, reals, region);
    const size_t stride = region->array->count / sample_size | 1; /* odd, so as to meet every column */
    for (size_t index = 0; index < region->array->count; index += stride)
        collect_element(&reader, one, 0, index, false);
    add_hardness(hardness, reader.hardness);
    reader_clear(&reader);
}

void fpv_reals_each_tag(const FpvReals *reals, unsigned allocation,
                        void (*visit)(void *context, size_t index, uint32_t tag), void *context)
{
    const FpvRegion *region = fpv_machine_allocation(reals->machine, allocation);
    ValueReader reader;
    reader_init(&reader, reals, region);
    for (size_t index = 0; fpv_shadow_is_used(fpv_region_shadow(region)) && index < region->array->count;
         index++) {
        const FpvBytes bytes = read_element(&reader, region->array->type, index);
        const FpvReal *value = fpv_bytes_value(&bytes, 0, fpv_real_type(region->array->type));
        if (value && value->tag)
            visit(context, index, value->tag);
    }
    reader_clear(&reader);
}
