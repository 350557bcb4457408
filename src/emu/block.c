/* A block: its memory and its special registers. */
#include "emu/control.h"
#include "emu/cues.h"
#include "emu/undo.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 64, LOCAL_ALIGNMENT = 32, RUNS_AHEAD_PER_WARP = 64 };

static uint32_t special_value(const FpvWarp *warp, FpvSpecial special, unsigned lane)
{
    const FpvBlock *block = warp->block;
    const FpvMachine *machine = block->machine;
    const FpvLanes below = fpv_lane_bit(lane) - 1;
    unsigned thread[3];
    fpv_split_index(thread, warp->index * FPV_WARP_SIZE + lane, machine->block);
    switch (special) {
    case FPV_SPECIAL_TID_X: return thread[0];
    case FPV_SPECIAL_TID_Y: return thread[1];
    case FPV_SPECIAL_TID_Z: return thread[2];
    case FPV_SPECIAL_NTID_X: return machine->block[0];
    case FPV_SPECIAL_NTID_Y: return machine->block[1];
    case FPV_SPECIAL_NTID_Z: return machine->block[2];
    case FPV_SPECIAL_NCTAID_X: return machine->grid[0];
    case FPV_SPECIAL_NCTAID_Y: return machine->grid[1];
    case FPV_SPECIAL_NCTAID_Z: return machine->grid[2];
    case FPV_SPECIAL_CLUSTER_NCTAID_X: return machine->cluster[0];
    case FPV_SPECIAL_CLUSTER_NCTAID_Y: return machine->cluster[1];
    case FPV_SPECIAL_CLUSTER_NCTAID_Z: return machine->cluster[2];
    case FPV_SPECIAL_CLUSTER_NCTARANK: return machine->cluster_blocks;
    case FPV_SPECIAL_CLUSTER_CTARANK: return block->rank;
    case FPV_SPECIAL_IS_EXPLICIT_CLUSTER: return machine->has_clusters;
    case FPV_SPECIAL_LANEID: return lane;
    case FPV_SPECIAL_LANEMASK_EQ: return fpv_lane_bit(lane);
    case FPV_SPECIAL_LANEMASK_LE: return below | fpv_lane_bit(lane);
    case FPV_SPECIAL_LANEMASK_LT: return below;
    case FPV_SPECIAL_LANEMASK_GE: return ~below;
    case FPV_SPECIAL_LANEMASK_GT: return ~below & ~fpv_lane_bit(lane);
    case FPV_SPECIAL_DYNAMIC_SMEM_SIZE: return (uint32_t)machine->dynamic_shared_bytes;
    case FPV_SPECIAL_TOTAL_SMEM_SIZE: {
        size_t total = 0;
        for (unsigned slot = 0; slot < block->shared_count; slot++)
            total += block->shared[slot].size_bytes;
        return (uint32_t)total;
    }
    case FPV_SPECIAL_GRID_WORKSPACE_HIGH:
        return machine->is_plain_launch ? 0 : (uint32_t)(fpv_region_start(FPV_REGION_GRID_WORKSPACE) >> 32);
    case FPV_SPECIAL_GRID_WORKSPACE_LOW: return 0; /* regions start at multiples of 2^32 */
    case FPV_SPECIAL_WARPID: return warp->index;
    default: return 0; /* the clock, and the block's coordinates until it starts */
    }
}

/* Returns the bytes that the variables take together. */
static size_t describe_shared_variables(FpvBlock *block)
{
    const GArray *variables = block->code->program->variables;
    FPV_EACH_IN(const FpvVariable, variable, variables)
        if (variable->space == FPV_SPACE_SHARED)
            block->shared_count = MAX(block->shared_count, (variable->address >> FPV_SHARED_SHIFT) + 1);
    block->shared = g_new0(FpvRegion, block->shared_count + 1);
    size_t total = 0;
    FPV_EACH_IN(const FpvVariable, variable, variables) {
        if (variable->space != FPV_SPACE_SHARED)
            continue;
        const unsigned slot = (unsigned)(variable->address >> FPV_SHARED_SHIFT);
        const size_t size =
            variable->size_bytes ? variable->size_bytes : block->machine->dynamic_shared_bytes;
        block->shared[slot] = (FpvRegion){ .size_bytes = size,
                                           .address = variable->address,
                                           .space = FPV_SPACE_SHARED,
                                           .name = variable->name,
                                           .allocation = -1,
                                           .is_unset = !variable->initial };
        total += fpv_align_up(size, LINE_BYTES);
    }
    return total;
}

static void make_warp(FpvBlock *block, unsigned index, uint8_t *memory, size_t local_bytes)
{
    const FpvCode *code = block->code;
    FpvWarp *warp = &block->warps[index];
    *warp = (FpvWarp){
        .registers = memory,
        .block = block,
        .index = index,
        .local = { .data = memory + code->register_bytes,
                   .size_bytes = local_bytes,
                   .space = FPV_SPACE_LOCAL,
                   .name = "the thread's local memory",
                   .allocation = -1 },
        .control = g_new0(struct FpvWarpControl, 1),
    };
    warp->control->calls = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    memcpy(warp->registers, code->constants, code->fixed_bytes);
    for (FpvSpecial special = 0; special < G_N_ELEMENTS(code->special_slots); special++) {
        if (!code->special_slots[special])
            continue;
        FPV_ALL_LANES(lane)
            fpv_words(warp, code->special_slots[special])[lane] = special_value(warp, special, lane);
    }
}

FpvBlock *fpv_block_new(FpvMachine *machine, unsigned worker, FpvBlock **cluster, unsigned rank,
                        GError **error)
{
    g_autoptr(FpvBlock) block = g_new0(FpvBlock, 1);
    block->machine = machine;
    block->code = machine->code;
    block->cluster = cluster;
    block->rank = rank;
    block->undo_log = machine->undo ? &machine->undo->logs[worker] : NULL;
    FpvAccessHook *hook = block->access_hooks;
    FPV_EACH_TOOL(tool, machine)
        if (tool->access)
            *hook++ = tool->access;
    block->control = g_new0(struct FpvBlockControl, 1);
    if (machine->scripting == FPV_SCRIPTING_RECORDS) {
        block->control->cues = g_array_new(FALSE, FALSE, sizeof(FpvCue));
        block->control->patterns = g_array_new(FALSE, FALSE, sizeof(FpvAccess));
    }
    const bool needs_one_warp =
        machine->scripting == FPV_SCRIPTING_PLAYS && machine->script->slice->warps_are_alike;
    const unsigned warp_count =
        needs_one_warp ? 1 : (machine->block_threads + FPV_WARP_SIZE - 1) / FPV_WARP_SIZE;
    const size_t local_bytes =
        FPV_WARP_SIZE * fpv_align_up(block->code->program->local_bytes, LOCAL_ALIGNMENT);
    const size_t warp_bytes = block->code->register_bytes + local_bytes;
    const size_t total_bytes = warp_count * warp_bytes + describe_shared_variables(block);
    uint8_t *memory = block->control->memory = aligned_alloc(LINE_BYTES, total_bytes);
    if (!memory)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "out of memory: a block needs %zu MiB",
                             total_bytes >> 20);
    block->control->doubted = g_new0(uint8_t, block->code->step_count);
    block->warps = g_new(FpvWarp, warp_count);
    for (; block->warp_count < warp_count; memory += warp_bytes)
        make_warp(block, block->warp_count++, memory, local_bytes);
    for (FpvRegion *region = block->shared; region < block->shared + block->shared_count; region++) {
        region->data = memory;
        memory += fpv_align_up(region->size_bytes, LINE_BYTES);
    }
    FPV_CALL_TOOLS(machine, new_block, block);
    return g_steal_pointer(&block);
}

void fpv_block_free(FpvBlock *block)
{
    if (!block)
        return;
    if (block->warps)
        FPV_CALL_TOOLS(block->machine, free_block, block);
    for (unsigned index = 0; index < block->warp_count; index++) {
        g_array_unref(block->warps[index].control->calls);
        g_free(block->warps[index].control);
    }
    g_clear_error(&block->error);
    free(block->control->memory);
    g_clear_pointer(&block->control->cues, g_array_unref);
    g_clear_pointer(&block->control->patterns, g_array_unref);
    g_free(block->control->doubted);
    g_free(block->control);
    g_free(block->warps);
    g_free(block->shared);
    g_free(block);
}

/* Whatever a thread could read before writing it starts as zeros, so that no result depends on which block
 * the worker ran before. */
static void start_warp(FpvWarp *warp)
{
    const FpvBlock *block = warp->block;
    const FpvCode *code = block->code;
    memset(warp->registers + code->fixed_bytes, 0,
           code->register_bytes - code->fixed_bytes + warp->local.size_bytes);
    static const FpvSpecial coordinates[] = { FPV_SPECIAL_CTAID_X, FPV_SPECIAL_CTAID_Y, FPV_SPECIAL_CTAID_Z };
    for (unsigned axis = 0; axis < 3; axis++) {
        const FpvSlot slot = code->special_slots[coordinates[axis]];
        const uint32_t coordinate = block->coordinates[axis];
        uint32_t *lanes = fpv_words(warp, slot);
        for (unsigned lane = 0; slot && lane < FPV_WARP_SIZE; lane++)
            lanes[lane] = coordinate;
    }
    warp->alive =
        (FpvLanes)fpv_low_bits(FPV_EVERY_LANE, block->machine->block_threads - warp->index * FPV_WARP_SIZE);
    struct FpvWarpControl *control = warp->control;
    control->path_count = 0;
    control->polls = control->previous_polls = 0;
    control->paused_at = NULL;
    control->idle_turns = 0;
    control->product_groups = 0;
    control->cluster_arrived = control->cluster_released = 0;
    memset(control->depth, 0, sizeof control->depth);
    fpv_warp_add_path(warp, code->entry, warp->alive, FPV_PATH_READY);
}

void fpv_block_start(FpvBlock *block, uint64_t number)
{
    block->number = number;
    fpv_split_index(block->coordinates, number, block->machine->grid);
    block->control->budget = (int64_t)fpv_instruction_budget(block->machine);
    for (unsigned id = 0; id < FPV_BARRIER_COUNT; id++) {
        if (block->control->barriers[id].first)
            block->control->barriers[id] = (FpvBarrierState){ 0 };
    }
    for (unsigned slot = 0; slot < block->shared_count; slot++)
        memset(block->shared[slot].data, 0, block->shared[slot].size_bytes);
    const bool needs_start = block->machine->scripting != FPV_SCRIPTING_PLAYS ||
                             !block->control->has_started || block->machine->script->slice->reads_start;
    for (unsigned index = 0; needs_start && index < block->warp_count; index++)
        start_warp(&block->warps[index]);
    block->control->has_started = true;
    block->stride_bytes = 0;
    block->control->waits = 0;
    block->control->runs_ahead_left = RUNS_AHEAD_PER_WARP * block->warp_count;
    block->control->cluster_phase = block->control->vain_tests = 0;
    FPV_CALL_TOOLS(block->machine, begin_block, block);
}

uint64_t fpv_block_instructions(const FpvBlock *block)
{
    return fpv_instruction_budget(block->machine) - (uint64_t)block->control->budget;
}
