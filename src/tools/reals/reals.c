/* The tool's part in memory and in launches. */
#include "emu/undo.h"
#include "real/interval.h"
#include "tools/reals/choices/world_table.h"

static void add_region(void *context, FpvMachine *machine, FpvRegion *region)
{
    FpvReals *reals = context;
    reals->machine = machine;
    if (region->space == FPV_SPACE_GLOBAL)
        region->tool[FPV_SLOT_REALS] = fpv_shadow_new(region->size_bytes, reals->fine_words);
}

static void drop_region(G_GNUC_UNUSED void *context, G_GNUC_UNUSED FpvMachine *machine, FpvRegion *region)
{
    fpv_shadow_free(fpv_region_shadow(region));
}

/* What the host writes is a new input, whatever it was computed from. */
static void host_wrote(G_GNUC_UNUSED void *context, FpvRegion *region, size_t offset, size_t size_bytes)
{
    if (fpv_shadow_is_used(fpv_region_shadow(region)))
        fpv_shadow_erase(fpv_region_shadow(region), offset, size_bytes);
}

/* A constant has no shadow, so there the bits become an input. */
static void copied(void *context, FpvRegion *to, size_t to_offset, const FpvRegion *from, size_t from_offset,
                   size_t size_bytes)
{
    fpv_world_table_drop_range(((FpvReals *)context)->world_table, to->data + to_offset, size_bytes);
    if (fpv_region_shadow(to) && fpv_shadow_is_used(fpv_region_shadow(from)))
        fpv_shadow_copy(fpv_region_shadow(to), to_offset, fpv_region_shadow(from), from_offset, size_bytes);
    else
        host_wrote(context, to, to_offset, size_bytes);
}

static void begin_launch(void *context, FpvMachine *machine)
{
    FpvReals *reals = context;
    fpv_escalation_begin_launch(reals->escalation, machine->block_count, machine->element_count);
}

static void save_page(FpvUndoLog *log, const FpvRegion *region, size_t offset, size_t size_bytes)
{
    if (fpv_region_shadow(region))
        fpv_shadow_save(log, fpv_region_shadow(region), offset, size_bytes);
}

static void exchange(FpvWarp *warp, G_GNUC_UNUSED const FpvStep *step, G_GNUC_UNUSED FpvLanes active)
{
    fpv_worker(warp)->meetings++;
}

static void barrier(FpvBlock *block, G_GNUC_UNUSED unsigned id, G_GNUC_UNUSED const FpvLanes waited[])
{
    fpv_block_worker(block)->meetings++;
}

static void end_launch(void *context, FpvMachine *machine)
{
    FpvReals *reals = context;
    fpv_escalation_end_launch(reals->escalation, !machine->retries);
    reals->work = reals->kept_work = machine->retries ? reals->kept_work : reals->work;
    if (machine->retries)
        fpv_world_table_drop_launch(reals->world_table, machine->launch_number);
    FPV_EACH_STEP(step, machine->code) {
        FpvExactStep *exact = fpv_exact_step(step);
        exact->notes = exact->kept_notes = machine->retries ? exact->kept_notes : exact->notes;
    }
    for (size_t number = 0; reals->poison && !machine->retries && number < machine->region_count; number++) {
        FpvShadow *shadow = machine->regions[number] ? fpv_region_shadow(machine->regions[number]) : NULL;
        if (!shadow)
            continue;
        shadow->poison |= reals->poison;
        fpv_shadow_settle(shadow);
    }
    reals->poison = FPV_MARK_PLAIN;
    for (unsigned i = 0; machine->undo && i < machine->undo->changed->len; i++) {
        FpvShadow *shadow = fpv_region_shadow(g_array_index(machine->undo->changed, FpvChange, i).region);
        if (shadow)
            (machine->retries ? fpv_shadow_revert : fpv_shadow_settle)(shadow);
    }
}

static void end_block(void *context, FpvBlock *block)
{
    const FpvCode *code = block->code;
    __atomic_fetch_add(&((FpvReals *)context)->work,
                       fpv_block_instructions(block) * fpv_exact_code(code)->float_steps / code->step_count +
                           1,
                       __ATOMIC_RELAXED);
    fpv_worker_end(context, block);
}

/* A real value that steers may be decided in one launch or tier, and not in another. */
static bool allows_script(void *context, const FpvCode *code, G_GNUC_UNUSED const GPtrArray *written)
{
    FPV_EACH_STEP(step, code) {
        const FpvExactStep *exact = fpv_exact_step(step);
        if (exact->plan->choice || exact->guard_register != FPV_PLAIN_REGISTER ||
            (step->access_bytes && (exact->sources[0] != FPV_PLAIN_REGISTER || step->run != exact->bits)))
            return false;
    }
    return ((const FpvReals *)context)->options.mode != FPV_MODE_LOCK_STEP;
}

FpvReals *fpv_reals_new(const FpvRealsOptions *options)
{
    FpvReals *reals = g_new(FpvReals, 1);
    *reals = (FpvReals){
        .tool = { .context = reals,
                  .slot = FPV_SLOT_REALS,
                  .takes_steps = true,
                  .may_retry = options->mode == FPV_MODE_PROVE,
                  .add_region = add_region,
                  .drop_region = drop_region,
                  .host_wrote = host_wrote,
                  .copied = copied,
                  .bind = fpv_exact_bind,
                  .suits = fpv_exact_suits,
                  .unbind = fpv_exact_unbind,
                  .begin_launch = begin_launch,
                  .new_block = fpv_worker_new,
                  .begin_block = fpv_worker_begin,
                  .save_page = save_page,
                  .end_block = end_block,
                  .free_block = fpv_worker_free,
                  .end_launch = end_launch,
                  .allows_script = allows_script,
                  .exchange = exchange,
                  .barrier = barrier },
        .options = *options,
        .fine_words = options->precision ? fpv_interval_words(options->precision) : 0,
        .escalation = options->escalation ? options->escalation : fpv_escalation_new(options->precision != 0),
        .world_table = fpv_world_table_new(),
        .codes = g_ptr_array_new(),
    };
    fpv_escalation_begin_replay(reals->escalation);
    return reals;
}

void fpv_reals_free(FpvReals *reals)
{
    if (!reals->options.escalation)
        fpv_escalation_free(reals->escalation);
    fpv_world_table_free(reals->world_table);
    g_ptr_array_unref(reals->codes);
    g_free(reals);
}

const FpvTool *fpv_reals_tool(const FpvReals *reals)
{
    return &reals->tool;
}

uint64_t fpv_reals_work(const FpvReals *reals)
{
    return reals->work;
}

bool fpv_reals_has_stray_marks(const FpvReals *reals)
{
    return reals->has_stray_marks;
}
