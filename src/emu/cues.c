/* Writing down what a block does, and playing it. */
#include "emu/cues.h"

#include "emu/control.h"
#include "emu/ops/handlers.h"

enum { MOST_PREFETCHED_BYTES = 4096, RECENT_PATTERNS = 32 };

static bool has_room(FpvBlock *block, size_t size_bytes)
{
    if ((int64_t)size_bytes > __atomic_load_n(&block->machine->script->room_bytes, __ATOMIC_RELAXED))
        fpv_machine_refuse_script(block->machine);
    return !__atomic_load_n(&block->machine->refuses_script, __ATOMIC_RELAXED);
}

static size_t script_bytes(size_t pattern_count, size_t cue_count)
{
    return sizeof(FpvBlockScript) + pattern_count * sizeof(FpvAccess) + cue_count * sizeof(FpvCue);
}

static FpvCue *cues_of(FpvBlockScript *part)
{
    return (FpvCue *)(part->patterns + part->pattern_count);
}

static void add_cue(FpvBlock *block, FpvCue cue)
{
    struct FpvBlockControl *control = block->control;
    if (has_room(block, script_bytes(control->patterns->len, control->cues->len)))
        g_array_append_val(control->cues, cue);
}

static void record_run(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    add_cue(warp->block, (FpvCue){ step->index, warp->index, FPV_CUE_NO_PLACE, .lanes = active });
    warp->block->machine->script->roles[step->index].run(warp, step, active);
}

/* Returns the index of the pattern, and adds to *start what it has taken off the offsets. */
static uint32_t add_pattern(GArray *patterns, size_t *start, const FpvStep *step, const FpvAccess *access)
{
    uint32_t lowest = UINT32_MAX;
    FPV_EACH_LANE(lane, access->lanes)
        lowest = MIN(lowest, access->offset[lane]);
    *start += lowest;
    FpvAccess pattern = { .lanes = access->lanes };
    FPV_EACH_LANE(lane, access->lanes)
        pattern.offset[lane] = access->offset[lane] - lowest;
    FPV_SIMD_PICK(fpv_runs_of)(&pattern.runs, pattern.offset, pattern.lanes, step->access_bytes);
    /* The array's elements are not aligned as the type is, so they are only bytes. */
    for (unsigned index = patterns->len;
         index-- > patterns->len - MIN(patterns->len, (unsigned)RECENT_PATTERNS);) {
        if (memcmp(patterns->data + index * sizeof pattern, (const char *)&pattern,
                   offsetof(FpvAccess, runs) + sizeof pattern.runs) == 0)
            return index;
    }
    g_array_append_val(patterns, pattern);
    return patterns->len - 1;
}

static void record_access(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    FpvBlock *block = warp->block;
    const FpvRegion *region = access->region;
    if (access->suspect || region->size_bytes > UINT32_MAX)
        fpv_machine_refuse_script(block->machine);
    if (has_room(block, 0)) {
        size_t start = access->start;
        FpvCue cue = { step->index, warp->index, FPV_CUE_LOCAL,
                       .lanes = add_pattern(block->control->patterns, &start, step, access) };
        cue.start = (uint32_t)start;
        if (region->space == FPV_SPACE_SHARED) {
            cue.place = FPV_CUE_SHARED;
            cue.region = (uint32_t)(region - block->shared);
        } else if (region->space != FPV_SPACE_LOCAL) {
            cue.place = FPV_CUE_OUTSIDE;
            cue.region = region->number;
        }
        add_cue(block, cue);
    }
    const FpvMover moved = block->machine->script->roles[step->index].moved;
    if (moved)
        moved(warp, step, access);
}

void fpv_cues_begin_recording(FpvScript *script, FpvCode *code)
{
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        const FpvMover move = step->access_bytes ? FPV_SIMD_PICK(fpv_memory_mover)(step->instruction) : NULL;
        script->roles[step->index] = (FpvStepRole){ step->run, move, step->moved };
        if (script->slice->is_needed[step->index] && move)
            step->moved = record_access;
        else if (script->slice->is_needed[step->index])
            step->run = record_run;
    }
}

void fpv_cues_end_recording(const FpvScript *script, FpvCode *code)
{
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        step->run = script->roles[step->index].run;
        step->moved = script->roles[step->index].moved;
    }
}

void fpv_script_keep(FpvBlock *block)
{
    FpvScript *script = block->machine->script;
    GArray *patterns = block->control->patterns, *cues = block->control->cues;
    const size_t size_bytes = script_bytes(patterns->len, cues->len);
    if (has_room(block, size_bytes)) {
        __atomic_fetch_sub(&script->room_bytes, (int64_t)size_bytes, __ATOMIC_RELAXED);
        FpvBlockScript *part = script->blocks[block->number] =
            g_aligned_alloc(1, size_bytes, _Alignof(FpvBlockScript));
        *part = (FpvBlockScript){ .pattern_count = patterns->len,
                                  .cue_count = cues->len,
                                  .budget = block->control->budget };
        if (patterns->len)
            memcpy(part->patterns, patterns->data, patterns->len * sizeof(FpvAccess));
        if (cues->len)
            memcpy(cues_of(part), cues->data, cues->len * sizeof(FpvCue));
    }
    g_array_set_size(patterns, 0);
    g_array_set_size(cues, 0);
}

void fpv_cues_list_written(FpvScript *script, const FpvMachine *machine)
{
    for (uint64_t number = 0, earlier = 0; number < script->block_count; number++) {
        FpvBlockScript *part = script->blocks[number];
        uint32_t lowest = UINT32_MAX;
        for (const FpvCue *cue = cues_of(part); cue < cues_of(part) + part->cue_count; cue++) {
            if (cue->place != FPV_CUE_OUTSIDE ||
                machine->code->steps[cue->step].instruction->opcode != FPV_OP_ST)
                continue;
            lowest = MIN(lowest, cue->start);
            if (!g_ptr_array_find(script->written, machine->regions[cue->region], NULL))
                g_ptr_array_add(script->written, machine->regions[cue->region]);
        }
        if (number && lowest != UINT32_MAX && earlier != UINT32_MAX) {
            part->stride_bytes[1] = (ptrdiff_t)earlier - (ptrdiff_t)lowest;
            script->blocks[number - 1]->stride_bytes[0] = -part->stride_bytes[1];
        }
        earlier = lowest;
    }
}

void fpv_script_play(FpvBlock *block)
{
    const FpvMachine *machine = block->machine;
    const FpvStepRole *roles = machine->script->roles;
    const FpvStep *steps = block->code->steps;
    FpvBlockScript *part = machine->script->blocks[block->number];
    block->control->budget = part->budget;
    const bool is_backward = fpv_script_plays_backward(machine);
    const uint64_t count = machine->script->block_count;
    block->stride_bytes = part->stride_bytes[is_backward];
    const uint8_t *next =
        (const uint8_t *)machine->script->blocks[(block->number + (is_backward ? count - 1 : 1)) % count];
    for (size_t at = 0; at < MIN(script_bytes(part->pattern_count, part->cue_count), MOST_PREFETCHED_BYTES);
         at += 64)
        __builtin_prefetch(next + at, 0, 2);
    for (const FpvCue *cue = cues_of(part), *end = cue + part->cue_count; cue < end; cue++) {
        FpvWarp *warp = &block->warps[block->warp_count > 1 ? cue->warp : 0];
        warp->index = cue->warp;
        const FpvStep *step = &steps[cue->step];
        if (cue->place == FPV_CUE_NO_PLACE) {
            warp->control->running = cue->lanes;
            step->run(warp, step, cue->lanes);
            continue;
        }
        FpvAccess *access = &part->patterns[cue->lanes];
        access->start = cue->start;
        access->region = cue->place == FPV_CUE_OUTSIDE  ? machine->regions[cue->region]
                         : cue->place == FPV_CUE_SHARED ? &block->shared[cue->region]
                                                        : &warp->local;
        roles[cue->step].move(warp, step, access);
    }
}
