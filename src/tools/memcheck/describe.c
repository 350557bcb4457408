/* How a fault reads. */
#include "base/demangle.h"
#include "tools/memcheck/checker.h"

#include <string.h>

static void append_thread(GString *text, const FpvFaultAccess *access)
{
    g_string_append_printf(text, "thread (%u,%u,%u) of block (%u,%u,%u) ", access->thread[0],
                           access->thread[1], access->thread[2], access->block[0], access->block[1],
                           access->block[2]);
}

static void append_access(GString *text, const FpvFaultAccess *access)
{
    append_thread(text, access);
    g_string_append(text, access->frees           ? "frees"
                          : access->uses_mbarrier ? "arrives or waits at"
                          : access->atomic        ? "atomically updates"
                          : access->writes        ? "writes"
                                                  : "reads");
}

static void append_means(GString *text, const FpvFaultAccess *access)
{
    if (access->means)
        g_string_append_printf(text, " by %s", access->means);
}

static char *describe_lanes(const FpvFault *fault)
{
    const FpvLaneFault *how = &fault->lanes;
    GString *text = g_string_new(NULL);
    append_thread(text, &fault->access);
    g_string_append_printf(text, "runs %s with the mask 0x%08x", how->spelling, how->mask);
    if (how->trouble == FPV_LANE_OUTSIDE_MASK)
        g_string_append_printf(text, ", which leaves out its own lane, %u", how->lane);
    else if (how->trouble == FPV_LANE_READS_IDLE)
        g_string_append_printf(text, " and reads lane %u, which takes no part", how->lane);
    else if (how->trouble == FPV_LANE_GOES_ROUND)
        g_string_append_printf(text, ", which names lane %u, though that skips the call and works on",
                               how->lane);
    else
        g_string_append_printf(text, " and waits for lane %u, which never comes with that mask", how->lane);
    return g_string_free(text, FALSE);
}

static void append_region(GString *text, const FpvFault *fault)
{
    if (fault->space == FPV_SPACE_LOCAL) {
        g_string_append(text, "a local variable");
        return;
    }
    if (fault->malloc_line) {
        g_string_append_printf(text, "what malloc gave at line %d", fault->malloc_line);
        return;
    }
    g_autofree char *name =
        !fault->is_buffer ? fpv_plain_variable_name(fault->region) : g_strdup(fault->region);
    g_string_append_printf(text, "%s '%s'",
                           fault->is_buffer                   ? "buffer"
                           : fault->space == FPV_SPACE_SHARED ? "shared array"
                                                              : "variable",
                           name);
}

char *fpv_fault_describe(const FpvFault *fault)
{
    if (fault->kind == FPV_FAULT_WARP_MASK)
        return describe_lanes(fault);
    GString *text = g_string_new(NULL);
    append_access(text, &fault->access);
    if (!fault->region) {
        g_string_append_printf(
            text, " %zu bytes at address %#" G_GINT64_MODIFIER "x, which is near no buffer or variable",
            fault->access_bytes, fault->offset_bytes);
        return g_string_free(text, FALSE);
    }
    if (fault->kind == FPV_FAULT_UNINITIALISED && fault->space == FPV_SPACE_LOCAL)
        return g_string_free(g_string_append(text, " a local variable, which nothing has written"), FALSE);
    if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS)
        g_string_append_printf(text, " %zu bytes at", fault->access_bytes);
    g_string_append_printf(text, " byte %" G_GINT64_FORMAT " of ", fault->offset_bytes);
    append_region(text, fault);
    if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS && fault->free_line) {
        g_string_append_printf(text, ", which was freed at line %d", fault->free_line);
    } else if (fault->is_freed) {
        g_string_append(text, ", which has been freed");
    } else if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS) {
        g_string_append_printf(text, ", which has %zu bytes", fault->region_bytes);
    } else if (fault->kind == FPV_FAULT_UNINITIALISED) {
        g_string_append(text, ", which nothing has written");
    } else if (fault->may_outlive_block) {
        g_string_append_printf(text, " in block (%u,%u,%u), and nothing keeps that block from exiting first",
                               fault->other.block[0], fault->other.block[1], fault->other.block[2]);
    } else {
        append_means(text, &fault->access);
        g_string_append(text,
                        fault->access.pending ? " by a copy that it has not waited for, and " : ", and ");
        append_access(text, &fault->other);
        g_string_append(text, " it");
        append_means(text, &fault->other);
        g_string_append_printf(text, " at line %d", fault->other.place.line);
        if (fault->kind == FPV_FAULT_RACE)
            g_string_append_printf(text, ", with %s to order the two",
                                   fault->missing ? fault->missing : "nothing");
        else
            g_string_append(
                text, fault->other.read_only
                          ? " through the read-only cache, as for a texture, __ldg or a __restrict__ pointer"
                          : ", and two parameters point to the buffer though one is __restrict__");
    }
    return g_string_free(text, FALSE);
}
