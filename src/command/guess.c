/* The search for a launch that runs: sizes and blocks until one has no fault, a grid that grows while it
 * reaches more, and buffers cut to what is reached. Each trial is made from the text that would be printed.
 */
#include "command/guess.h"

#include "command/spec.h"
#include "emu/access.h"
#include "emu/emu.h"
#include "nvcc/words.h"
#include "tools/memcheck/checker.h"

#include <math.h>

enum {
    SEED = 1,
    MOST_FAILURES = 40,
    MOST_INSTRUCTIONS = 1 << 19, /* of a block */
    THREAD_COUNT = 1024,         /* the size of a problem with one axis */
    FEWEST_BLOCKS = 4,           /* so that blocks can be seen to race */
    DEFAULT_SHARED_BYTES = 48 << 10,
    SHARED_ALIGN_BYTES = 16,
};

typedef struct {
    GArray *uses; /* FpvBufferUse */
    size_t shared_bytes, shared_reach_bytes;
    size_t coverage; /* it grows with what is reached and written */
    bool has_ended, strays, writes, is_finite;
    char *trouble; /* NULL if there was none */
} Trial;

static void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->uses, g_array_unref);
    g_clear_pointer(&trial->trouble, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static void watch_access(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    const FpvMachine *machine = warp->block->machine;
    Trial *trial = machine->tools[machine->tool_count - 1].context;
    const FpvRegion *region = access->region;
    size_t end = 0;
    FPV_EACH_LANE(lane, region ? access->lanes : 0)
        end = MAX(end, access->start + access->offset[lane] + MAX(step->access_bytes, 1));
    if (region && region->space == FPV_SPACE_SHARED && region->size_bytes == trial->shared_bytes)
        trial->shared_reach_bytes = MAX(trial->shared_reach_bytes, end);
    if (!region || region->space != FPV_SPACE_GLOBAL || region->allocation < 0)
        return;
    FpvBufferUse *use = &g_array_index(trial->uses, FpvBufferUse, region->allocation);
    use->reach_bytes = MAX(use->reach_bytes, end);
    use->is_read |= step->instruction->opcode != FPV_OP_ST && step->instruction->opcode != FPV_OP_ATOM;
}

static FpvJob *job_of(const FpvGuessed *kernel, const FpvGuess *guess, GError **error)
{
    g_auto(FpvGuessText) text = fpv_guess_text(kernel, guess);
    g_autoptr(FpvJob) job = fpv_job_new();
    const FpvLaunch *launch = fpv_job_add_launch(job, NULL, guess->grid, guess->block, guess->shared_bytes);
    FPV_EACH(const char, argument, text.arguments) {
        g_autoptr(FpvSpec) spec = fpv_spec_parse_argument(argument, NULL, error);
        if (!spec || !fpv_job_pass_spec(job, spec, SEED, 1, error))
            return NULL;
    }
    FPV_EACH(const char, symbol, text.symbols) {
        g_autoptr(FpvSpec) spec = fpv_spec_parse_symbol(symbol, NULL, error);
        if (!spec || !fpv_job_set_symbol(job, spec, SEED, 1, error))
            return NULL;
    }
    return fpv_job_check(job, error) && fpv_launch_check(job, launch, "the kernel", kernel->program, NULL,
                                                         kernel->parameters, error)
               ? g_steal_pointer(&job)
               : NULL;
}

static void count_writes(Trial *trial, const FpvOutcome *outcome, const FpvChecker *checker)
{
    for (unsigned buffer = 0; buffer < trial->uses->len; buffer++) {
        FpvBufferUse *use = &g_array_index(trial->uses, FpvBufferUse, buffer);
        const uint8_t *written = fpv_checker_written(checker, buffer);
        const FpvArray *result = written ? fpv_outcome_buffer(outcome, buffer) : NULL;
        for (size_t i = 0; result && i < result->count; i++) {
            use->written_elements += written[i] != 0;
            trial->is_finite &= !written[i] || isfinite(fpv_array_get(result, i));
        }
        trial->coverage += use->reach_bytes + use->written_elements;
        trial->writes |= use->written_elements > 0;
    }
}

static Trial try_guess(const FpvGuessed *kernel, const FpvGuess *guess)
{
    Trial trial = { g_array_new(false, true, sizeof(FpvBufferUse)), guess->shared_bytes, .is_finite = true };
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvJob) job = job_of(kernel, guess, &error);
    g_autoptr(FpvRecording) recording = job ? fpv_job_record(job) : NULL;
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    const FpvTool *checking = fpv_checker_tool(checker);
    const FpvTool watcher = { &trial, (checking->slot + 1) % FPV_MAX_TOOLS, .access = watch_access };
    const FpvEmuOptions options = { .threads = 1,
                                    .max_instructions = MOST_INSTRUCTIONS,
                                    .tools = { checking, &watcher } };
    g_array_set_size(trial.uses, job ? job->buffers->len : 0);
    g_autoptr(FpvOutcome) outcome =
        job ? fpv_emulate(recording, &kernel->program, &options, NULL, &error) : NULL;
    const GArray *faults = fpv_checker_faults(checker);
    trial.has_ended = outcome;
    trial.strays = faults->len && g_array_index(faults, FpvFault, 0).kind == FPV_FAULT_OUT_OF_BOUNDS;
    if (outcome)
        count_writes(&trial, outcome, checker);
    if (error || faults->len)
        trial.trouble =
            error ? g_strdup(error->message) : fpv_fault_describe(&g_array_index(faults, FpvFault, 0));
    return trial;
}

typedef struct {
    const FpvGuessed *kernel;
    bool uses_thread[3], uses_block[3];
    unsigned thread_axes, size_count;
    bool has_integer_buffers, has_one_axis;
    FpvGuess best;
    Trial trial; /* of that */
    unsigned failures;
} Search;

static void take(Search *search, const FpvGuess *guess, Trial *trial)
{
    trial_clear(&search->trial);
    search->best = *guess;
    search->trial = *trial;
    *trial = (Trial){ 0 };
}

static void survey(Search *search)
{
    const FpvProgram *program = search->kernel->program;
    FPV_EACH_INSTRUCTION(instruction, program) {
        const FpvOperand *source = instruction->source_count ? instruction->sources : &FPV_NO_OPERAND;
        for (unsigned axis = 0; source->kind == FPV_OPERAND_SPECIAL && axis < 3; axis++) {
            search->uses_thread[axis] |= source->value == FPV_SPECIAL_TID_X + axis;
            search->uses_block[axis] |= source->value == FPV_SPECIAL_CTAID_X + axis;
        }
    }
    search->thread_axes = search->uses_thread[2] ? 3 : search->uses_thread[1] ? 2 : search->uses_thread[0];
    search->has_one_axis =
        search->thread_axes < 2 && !search->uses_block[1] && !search->uses_block[2] && search->size_count < 2;
    size_t static_bytes = 0;
    bool has_dynamic = false;
    FPV_EACH_IN(const FpvVariable, variable, program->variables) {
        static_bytes +=
            variable->space == FPV_SPACE_SHARED ? fpv_align_up(variable->size_bytes, SHARED_ALIGN_BYTES) : 0;
        has_dynamic |= variable->space == FPV_SPACE_SHARED && !variable->size_bytes;
    }
    search->best.shared_bytes =
        has_dynamic ? DEFAULT_SHARED_BYTES - MIN(static_bytes, DEFAULT_SHARED_BYTES) : 0;
    for (unsigned axis = 0; axis < 3; axis++)
        search->best.grid[axis] = MAX(program->clusters.required[axis], 1);
}

/* An access out of bounds is the likeliest fault to be the guess's, and not the kernel's. */
typedef enum { UNTRIED, STOPS, STRAYS, HAS_FAULT, WRITES_NOTHING, SOUND } Merit;

static Merit merit(const Trial *trial)
{
    if (!trial->has_ended)
        return trial->uses ? STOPS : UNTRIED;
    if (trial->trouble)
        return trial->strays ? STRAYS : HAS_FAULT;
    return trial->writes ? SOUND : WRITES_NOTHING;
}

/* Returns whether the search is over. */
static bool consider(Search *search, unsigned extent, const unsigned block[3])
{
    FpvGuess guess = search->best;
    memcpy(guess.block, block, sizeof guess.block);
    guess.extent = extent == THREAD_COUNT && !search->uses_block[0] && block[0] > 1 ? block[0] : extent;
    for (guess.integers = 0; guess.integers < (search->has_integer_buffers ? FPV_INTEGER_FILLS : 1);
         guess.integers++) {
        g_auto(Trial) trial = try_guess(search->kernel, &guess);
        if (merit(&trial) > merit(&search->trial))
            take(search, &guess, &trial);
        if (merit(&search->trial) == SOUND || ++search->failures == MOST_FAILURES)
            return true;
    }
    return false;
}

/* A block often has a thread for each element of a shared array. */
static bool consider_shared_arrays(Search *search, unsigned extent)
{
    FPV_EACH_IN(const FpvVariable, variable, search->kernel->program->variables) {
        const unsigned words =
            variable->space == FPV_SPACE_SHARED ? variable->size_bytes / MAX(variable->align_bytes, 1) : 0;
        const unsigned side = (unsigned)sqrt(words);
        if (words > 1 && words <= THREAD_COUNT && search->thread_axes &&
            consider(search, extent,
                     search->thread_axes == 1 ? (unsigned[]){ words, 1, 1 } : (unsigned[]){ side, side, 1 }))
            return true;
    }
    return false;
}

static void choose_block(Search *search)
{
    static const unsigned blocks[][8][3] = {
        { { 1, 1, 1 }, { 32, 1, 1 } },
        { { 256, 1, 1 },
          { 128, 1, 1 },
          { 64, 1, 1 },
          { 32, 1, 1 },
          { 512, 1, 1 },
          { 1024, 1, 1 },
          { 16, 1, 1 } },
        { { 16, 16, 1 }, { 32, 32, 1 }, { 32, 8, 1 }, { 8, 8, 1 }, { 32, 4, 1 }, { 128, 4, 1 }, { 4, 4, 1 } },
        { { 8, 8, 4 }, { 8, 8, 8 }, { 4, 4, 4 } },
    };
    static const unsigned of_one_axis[] = { THREAD_COUNT, 32, 0 }, of_few[] = { 32, 128, 8, 0 },
                          of_many[] = { 8, 32, 4, 0 };
    const FpvProgram *program = search->kernel->program;
    const unsigned *required = program->required_threads;
    for (const unsigned *extent = search->has_one_axis      ? of_one_axis
                                  : search->size_count <= 3 ? of_few
                                                            : of_many;
         *extent; extent++) {
        if (required[0] ? consider(search, *extent,
                                   (unsigned[]){ required[0], MAX(required[1], 1), MAX(required[2], 1) })
                        : program->max_threads && search->thread_axes == 1 &&
                              consider(search, *extent, (unsigned[]){ program->max_threads, 1, 1 }))
            return;
        for (const unsigned(*block)[3] = blocks[search->thread_axes]; !required[0] && (*block)[0]; block++)
            if (consider(search, *extent, *block))
                return;
        if (!required[0] && consider_shared_arrays(search, *extent))
            return;
    }
}

/* A block may take a row, so only threads along an axis of their own are held to its size. */
static unsigned most_blocks(const Search *search, unsigned axis)
{
    const FpvGuess *guess = &search->best;
    if (search->has_one_axis)
        return MAX(guess->extent, THREAD_COUNT) / guess->block[0];
    if (search->size_count == 0)
        return 2;
    const unsigned threads = search->thread_axes > 1 && search->uses_thread[axis] ? guess->block[axis] : 1;
    return (guess->extent + threads - 1) / threads;
}

static bool grow_grid(Search *search, unsigned axis)
{
    FpvGuess guess = search->best;
    const bool is_small = guess.grid[0] * guess.grid[1] * guess.grid[2] < FEWEST_BLOCKS;
    guess.grid[axis] *= 2;
    if (!search->uses_block[axis] || guess.grid[axis] > most_blocks(search, axis))
        return false;
    g_auto(Trial) trial = try_guess(search->kernel, &guess);
    const bool is_better =
        merit(&trial) >= merit(&search->trial) && (trial.coverage > search->trial.coverage || is_small);
    if (is_better)
        take(search, &guess, &trial);
    return is_better;
}

static void refine(Search *search)
{
    for (bool grows[3] = { true, true, true }; grows[0] || grows[1] || grows[2];)
        for (unsigned axis = 0; axis < 3; axis++)
            grows[axis] = grows[axis] && grow_grid(search, axis);
    if (search->trial.is_finite)
        return;
    FpvGuess guess = search->best;
    guess.is_positive = true;
    g_auto(Trial) trial = try_guess(search->kernel, &guess);
    if (merit(&trial) >= merit(&search->trial) && trial.is_finite)
        take(search, &guess, &trial);
}

static void append_dimensions(GString *text, const char *option, const unsigned size[3])
{
    g_string_append_printf(text, " %s %u", option, size[0]);
    for (unsigned axis = 1; axis < (size[2] > 1 ? 3 : size[1] > 1 ? 2 : 1); axis++)
        g_string_append_printf(text, ",%u", size[axis]);
}

static void append_each(GString *text, const char *option, const GPtrArray *values)
{
    FPV_EACH(const char, value, values) {
        g_autofree char *word = fpv_shell_word(value);
        g_string_append_printf(text, " %s %s", option, word);
    }
}

static char *options_of(const FpvGuessed *kernel, const FpvGuess *guess)
{
    g_auto(FpvGuessText) specs = fpv_guess_text(kernel, guess);
    GString *text = g_string_new(NULL);
    append_dimensions(text, "--grid", guess->grid);
    append_dimensions(text, "--block", guess->block);
    if (guess->shared_bytes)
        g_string_append_printf(text, " --shared %zu", guess->shared_bytes);
    append_each(text, "--arg", specs.arguments);
    append_each(text, "--symbol", specs.symbols);
    return g_string_free(text, false);
}

char *fpv_guess_launch(char **doubt, const FpvGuessed *kernel)
{
    g_auto(FpvGuessText) first = fpv_guess_text(kernel, &(FpvGuess){ .extent = 1 });
    if ((*doubt = g_strdup(first.obstacle)))
        return NULL;
    Search search = { kernel, .size_count = first.size_count,
                      .has_integer_buffers = first.has_integer_buffers };
    survey(&search);
    choose_block(&search);
    if (search.trial.has_ended)
        refine(&search);
    g_auto(Trial) large = search.trial;
    FpvGuess cut = search.best;
    cut.uses = large.has_ended ? large.uses : NULL;
    if (large.has_ended)
        cut.shared_bytes = fpv_align_up(large.shared_reach_bytes, SHARED_ALIGN_BYTES);
    g_auto(Trial) last = try_guess(kernel, &cut);
    const bool keeps_cut = merit(&last) >= merit(&large);
    *doubt = g_strdup(keeps_cut ? last.trouble : large.trouble);
    return options_of(kernel, keeps_cut ? &cut : &search.best);
}
