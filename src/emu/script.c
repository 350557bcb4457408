/* Which launches get a script, and when it is played. */
#include "emu/cues.h"
#include "emu/tool.h"
#include "emu/undo.h"

enum { LEAST_ROOM_BYTES = 16 << 20, ROOM_BYTES_PER_ELEMENT = 32 };

struct FpvScripts {
    GHashTable *by_launch; /* GBytes -> FpvScript */
    GHashTable *slices;    /* FpvCode -> FpvSlice, or NULL */
    int64_t used_bytes, room_before;
    /* While one is played, the machine's list is `players`, and these keep the whole one. */
    FpvTool players[FPV_MAX_TOOLS], *tools;
    unsigned tool_count;
};

static void drop_cues(FpvScript *script)
{
    for (uint64_t number = 0; script->blocks && number < script->block_count; number++)
        g_aligned_free(script->blocks[number]);
    g_clear_pointer(&script->blocks, g_free);
    g_clear_pointer(&script->roles, g_free);
}

static void free_script(void *data)
{
    FpvScript *script = data;
    drop_cues(script);
    g_ptr_array_unref(script->written);
    g_free(script);
}

FpvScripts *fpv_scripts_new(void)
{
    FpvScripts *scripts = g_new0(FpvScripts, 1);
    scripts->by_launch =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, free_script);
    scripts->slices = g_hash_table_new(NULL, NULL);
    return scripts;
}

void fpv_scripts_free(FpvScripts *scripts)
{
    g_hash_table_unref(scripts->by_launch);
    g_hash_table_unref(scripts->slices);
    g_free(scripts);
}

void fpv_scripts_forget(FpvScripts *scripts)
{
    g_hash_table_remove_all(scripts->by_launch);
    scripts->used_bytes = 0;
}

/* All that a launch's guards and addresses may follow from, but for constant memory. */
static GBytes *describe(const FpvMachine *machine)
{
    GByteArray *key = g_byte_array_new();
    const uintptr_t code = (uintptr_t)machine->code;
    g_byte_array_append(key, (const guint8 *)&code, sizeof code);
    g_byte_array_append(key, (const guint8 *)&machine->options.schedule, sizeof machine->options.schedule);
    g_byte_array_append(key, (const guint8 *)machine->grid, sizeof machine->grid);
    g_byte_array_append(key, (const guint8 *)machine->block, sizeof machine->block);
    g_byte_array_append(key, (const guint8 *)&machine->dynamic_shared_bytes,
                        sizeof machine->dynamic_shared_bytes);
    g_byte_array_append(key, machine->regions[FPV_REGION_PARAMETERS]->data,
                        (guint)machine->code->program->parameter_bytes);
    return g_byte_array_free_to_bytes(key);
}

bool fpv_script_is_ready(const FpvScript *script)
{
    return script->state == FPV_SCRIPT_READY;
}

static gboolean is_not_ready(G_GNUC_UNUSED void *key, void *script, G_GNUC_UNUSED void *unused)
{
    return !fpv_script_is_ready(script);
}

/* NULL the first time that a launch comes. */
static FpvScript *find_script(FpvScripts *scripts, const FpvMachine *machine)
{
    g_autoptr(GBytes) key = describe(machine);
    FpvScript *script = g_hash_table_lookup(scripts->by_launch, key);
    if (script)
        return script->first_launch < machine->launch_number ? script : NULL;
    if (g_hash_table_size(scripts->by_launch) == FPV_MAX_SCRIPTS &&
        !g_hash_table_foreach_remove(scripts->by_launch, is_not_ready, NULL))
        return NULL;
    const FpvScript seen = { .first_launch = machine->launch_number,
                             .block_count = machine->block_count,
                             .written = g_ptr_array_new() };
    g_hash_table_insert(scripts->by_launch, g_steal_pointer(&key), g_memdup2(&seen, sizeof seen));
    return NULL;
}

static bool tools_allow(const FpvMachine *machine, const FpvScript *script)
{
    FPV_EACH_TOOL(tool, machine)
        if (!tool->allows_script || !tool->allows_script(tool->context, machine->code, script->written))
            return false;
    return true;
}

static bool begin_recording(FpvMachine *machine, FpvScript *script)
{
    FpvScripts *scripts = machine->scripts;
    if (!g_hash_table_contains(scripts->slices, machine->code))
        g_hash_table_insert(scripts->slices, machine->code, (void *)fpv_slice_new(machine->code));
    script->slice = g_hash_table_lookup(scripts->slices, machine->code);
    scripts->room_before = script->room_bytes =
        (int64_t)MAX(LEAST_ROOM_BYTES, ROOM_BYTES_PER_ELEMENT * machine->element_count) - scripts->used_bytes;
    if (!script->slice || script->block_count > (uint64_t)MAX(script->room_bytes, 0) / sizeof(FpvBlockScript))
        return false;
    script->roles = g_new(FpvStepRole, machine->code->step_count);
    script->blocks = g_new0(FpvBlockScript *, script->block_count);
    fpv_cues_begin_recording(script, machine->code);
    return true;
}

static void end_recording(FpvMachine *machine, FpvScript *script)
{
    fpv_cues_end_recording(script, machine->code);
    if (machine->retries || machine->has_failed || machine->refuses_script) {
        script->state = machine->retries ? FPV_SCRIPT_SEEN : FPV_SCRIPT_REFUSED;
        drop_cues(script);
        return;
    }
    script->state = FPV_SCRIPT_READY;
    machine->scripts->used_bytes += machine->scripts->room_before - script->room_bytes;
    fpv_cues_list_written(script, machine);
}

static void begin_playing(FpvMachine *machine, const FpvScript *script)
{
    FpvScripts *scripts = machine->scripts;
    unsigned count = 0;
    FPV_EACH_TOOL(tool, machine)
        if (tool->takes_steps)
            scripts->players[count++] = *tool;
    scripts->tools = machine->tools;
    scripts->tool_count = machine->tool_count;
    machine->tools = scripts->players;
    machine->tool_count = count;
    for (unsigned index = 0; machine->undo && index < script->written->len; index++)
        fpv_undo_list(machine->undo, script->written->pdata[index]);
}

/* By a copy, or by a kernel that casts its address. */
static bool constants_may_change(const FpvMachine *machine)
{
    FPV_EACH(const FpvRegion, variable, machine->variables)
        if (variable->space == FPV_SPACE_CONST && variable->written)
            return true;
    return machine->regions[FPV_REGION_PARAMETERS]->written;
}

void fpv_script_begin(FpvMachine *machine)
{
    machine->refuses_script = false;
    if (machine->options.blocks || machine->has_clusters || constants_may_change(machine))
        return;
    FpvScript *script = machine->script = find_script(machine->scripts, machine);
    if (!script || script->state == FPV_SCRIPT_REFUSED || !tools_allow(machine, script))
        return;
    if (script->state == FPV_SCRIPT_READY) {
        machine->scripting = FPV_SCRIPTING_PLAYS;
        begin_playing(machine, script);
    } else if (begin_recording(machine, script)) {
        machine->scripting = FPV_SCRIPTING_RECORDS;
    } else {
        script->state = FPV_SCRIPT_REFUSED;
    }
}

void fpv_script_end(FpvMachine *machine)
{
    if (machine->scripting == FPV_SCRIPTING_RECORDS)
        end_recording(machine, machine->script);
    if (machine->scripting == FPV_SCRIPTING_PLAYS) {
        g_assert(!machine->retries);
        machine->tools = machine->scripts->tools;
        machine->tool_count = machine->scripts->tool_count;
    }
    machine->scripting = FPV_SCRIPTING_NONE;
    machine->script = NULL;
}
