/* Chooses the blocks that are worth tracing. */
#include "emu/access.h"
#include "explain/trial.h"
#include "tools/slots.h"

/* Work is counted in float instructions of a warp. Tracing this much takes a fraction of a second. */
enum { FREE_WORK = 1 << 15, LEAST_BLOCKS = 2 };
/* Beyond that, the part of a launch that is traced. A built-in's exact result costs less to begin with. */
enum { KERNEL_DIVISOR = 8, BUILTIN_DIVISOR = 64 };

/* A run on bits that notes which block writes each element. */
typedef struct {
    const FpvJob *job;
    GPtrArray *writers; /* by buffer: NULL, or uint64_t for each element, the block's number plus 1 */
    uint64_t work;
    bool blocks_interact;
} WriterSurvey;

typedef struct {
    uint64_t number;
    double score;
} Candidate;

static void count_and_run(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    enum { MMA_WORK = 16 }; /* for each register of sums */
    const FpvHandler *handlers = warp->block->code->tool[FPV_SLOT_EXPERIMENT];
    *(uint64_t *)warp->block->tool[FPV_SLOT_EXPERIMENT] +=
        step->instruction->opcode == FPV_OP_MMA ? MMA_WORK * step->instruction->destination_count : 1;
    handlers[step->index](warp, step, active);
}

static void note_store(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const WriterSurvey *survey = step->extra;
    const int buffer = access->region ? access->region->allocation : -1;
    uint64_t *writers = buffer < 0 ? NULL : survey->writers->pdata[buffer];
    if (!writers)
        return;
    const size_t size = fpv_types[fpv_job_buffer(survey->job, (unsigned)buffer)->initial->type].size_bytes;
    const uint64_t writer = warp->block->number + 1;
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t start = access->start + access->offset[lane];
        for (size_t index = start / size; index * size < start + step->access_bytes; index++) {
            uint64_t known = __atomic_load_n(&writers[index], __ATOMIC_RELAXED);
            while (known < writer && !__atomic_compare_exchange_n(&writers[index], &known, writer, true,
                                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                continue;
        }
    }
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    WriterSurvey *survey = context;
    FpvHandler *handlers = code->tool[FPV_SLOT_EXPERIMENT] = g_new(FpvHandler, code->step_count);
    g_ptr_array_add(code->owned, handlers);
    survey->blocks_interact = code->blocks_interact;
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        handlers[step->index] = step->run;
        step->extra = survey;
        if (step->instruction->opcode == FPV_OP_ST && step->instruction->space != FPV_SPACE_SHARED)
            step->moved = note_store;
        if (step->run && fpv_is_float_work(step->instruction))
            step->run = count_and_run;
    }
    return true;
}

static bool wants_block(void *context, G_GNUC_UNUSED const FpvMachine *machine, G_GNUC_UNUSED uint64_t number)
{
    return !((const WriterSurvey *)context)->blocks_interact;
}

static void new_block(G_GNUC_UNUSED void *context, FpvBlock *block)
{
    block->tool[FPV_SLOT_EXPERIMENT] = g_new0(uint64_t, 1);
}

static void free_block(void *context, FpvBlock *block)
{
    __atomic_fetch_add(&((WriterSurvey *)context)->work, *(uint64_t *)block->tool[FPV_SLOT_EXPERIMENT],
                       __ATOMIC_RELAXED);
    g_free(block->tool[FPV_SLOT_EXPERIMENT]);
}

static int worst_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->number > b->number) - (a->number < b->number);
}

static int ascending(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t writer_of(const WriterSurvey *survey, const FpvElement *element)
{
    return ((const uint64_t *)survey->writers->pdata[element->buffer])[element->index];
}

static GArray *choose_blocks(const WriterSurvey *survey, const FpvCriterion *criterion, GArray *elements,
                             uint64_t most)
{
    /* Errors that are large in scale come before any that are not. */
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Candidate));
    FPV_EACH_IN(FpvElement, element, elements) {
        const double bits = log2(MIN(element->miss.ulps, DBL_MAX));
        const Candidate candidate = { writer_of(survey, element),
                                      bits + (fpv_element_is_large(criterion, element) ? DBL_MAX_EXP : 0) };
        g_array_append_val(ranked, candidate);
    }
    g_array_sort(ranked, worst_first);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    GArray *blocks = g_array_new(false, false, sizeof(uint64_t));
    for (unsigned i = 0; i < ranked->len && blocks->len < most; i++) {
        const uint64_t writer = g_array_index(ranked, Candidate, i).number, number = writer - 1;
        if (g_hash_table_add(chosen, GSIZE_TO_POINTER(writer)))
            g_array_append_val(blocks, number);
    }
    g_array_sort(blocks, ascending);
    unsigned kept = 0;
    FPV_EACH_IN(FpvElement, element, elements)
        if (g_hash_table_contains(chosen, GSIZE_TO_POINTER(writer_of(survey, element))))
            g_array_index(elements, FpvElement, kept++) = *element;
    g_array_set_size(elements, kept);
    return blocks;
}

GArray *fpv_focus(const FpvRunConfig *config, const FpvCriterion *criterion, GArray *elements)
{
    const FpvJob *job = config->run->job;
    const uint64_t blocks =
        config->blocks ? config->blocks->len : fpv_launch_block_count(fpv_job_launch(job, 0));
    if (config->run->recording->launch_count > 1 || blocks <= LEAST_BLOCKS)
        return NULL;
    g_autoptr(GPtrArray) writers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(writers, (int)job->buffers->len);
    FPV_EACH_IN(FpvElement, element, elements)
        if (!writers->pdata[element->buffer])
            writers->pdata[element->buffer] =
                g_new0(uint64_t, fpv_job_buffer(job, element->buffer)->initial->count);
    WriterSurvey survey = { .job = job, .writers = writers };
    const FpvTool tool = { &survey,
                           FPV_SLOT_EXPERIMENT,
                           .takes_steps = true,
                           .bind = bind,
                           .wants_block = wants_block,
                           .new_block = new_block,
                           .free_block = free_block };
    g_autoptr(FpvOutcome) outcome = fpv_run_on_bits(config, &tool, NULL);
    if (!outcome || survey.work <= FREE_WORK)
        return NULL;
    /* An element that no block writes is wrong because a branch went the other way, which may be in any. */
    FPV_EACH_IN(FpvElement, element, elements)
        if (!writer_of(&survey, element))
            return NULL;
    const double divisor = config->verification->task.reference.runs_code ? KERNEL_DIVISOR : BUILTIN_DIVISOR;
    const double part = MAX(FREE_WORK / (double)survey.work, 1 / divisor);
    return choose_blocks(&survey, criterion, elements, (uint64_t)MAX(part * (double)blocks, LEAST_BLOCKS));
}
