#include "emu/access.h"

#include "base/demangle.h"
#include "emu/realign.h"
#include "emu/tool.h"

static void fail_misaligned(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                            int64_t offset)
{
    g_autofree char *name = region->space == FPV_SPACE_LOCAL ? NULL : fpv_plain_variable_name(region->name);
    const unsigned lead_bytes = (unsigned)(region->address % step->access_bytes);
    g_autofree char *lead =
        lead_bytes
            ? g_strdup_printf(", which ptxas put %u bytes past such a multiple; declare it __align__(%u)",
                              lead_bytes, step->access_bytes)
            : g_strdup("");
    fpv_warp_stop(warp, step, lane, FPV_STOP_MISALIGNED,
                  "misaligned address: %s needs a multiple of %u bytes, and is at byte %" G_GINT64_FORMAT
                  " of '%s'%s",
                  step->instruction->spelling, step->access_bytes, offset, name ? name : region->name, lead);
}

void fpv_access_stray(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                      uint64_t address, int64_t offset, size_t size_bytes)
{
    if (region && (uint64_t)offset < size_bytes && address % step->access_bytes) {
        if (!fpv_realign_later(warp, step, address))
            fail_misaligned(warp, step, lane, region, offset);
        return;
    }
    fpv_warp_doubt(warp, step, FPV_TOPIC_STRAY, "it reaches out of bounds");
    FpvRegion variable = warp->local; /* as if each thread had only the local variable that was missed */
    variable.size_bytes = FPV_WARP_SIZE * size_bytes;
    FPV_TELL_TOOLS(warp->block->machine, out_of_bounds, warp, step, lane,
                   region == &warp->local ? &variable : region, offset);
}
