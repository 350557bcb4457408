/* What exploring has found for lanes that are still lost. */
#include "emu/access.h"
#include "tools/reals/choices/worlds.h"

FpvPreview *fpv_preview_new(FpvWarp *warp, FpvLanes lanes)
{
    FpvPreview *preview = g_new(FpvPreview, 1);
    *preview = (FpvPreview){ lanes, g_ptr_array_new(),
                             g_ptr_array_new_with_free_func((GDestroyNotify)fpv_worlds_free),
                             g_array_new(FALSE, FALSE, sizeof(FpvPossibleStore)),
                             fpv_worker(warp)->room->blind_stores };
    g_array_set_clear_func(preview->stores, (GDestroyNotify)fpv_possible_store_clear);
    fpv_warp_shadow(warp)->previews = g_slist_prepend(fpv_warp_shadow(warp)->previews, preview);
    return preview;
}

static void free_preview(void *element)
{
    FpvPreview *preview = element;
    g_ptr_array_unref(preview->webs);
    g_ptr_array_unref(preview->values);
    g_array_unref(preview->stores);
    g_free(preview);
}

FpvLanes fpv_previews_lanes(const FpvWarp *warp)
{
    FpvLanes lanes = 0;
    for (const GSList *link = fpv_warp_shadow(warp)->previews; link; link = link->next)
        lanes |= ((const FpvPreview *)link->data)->lanes;
    return lanes;
}

void fpv_previews_note_store(const FpvWarp *warp, const FpvAccess *access, unsigned size)
{
    for (const GSList *link = fpv_warp_shadow(warp)->previews; link; link = link->next) {
        const FpvPreview *preview = link->data;
        FPV_EACH_IN(FpvPossibleStore, store, preview->stores) {
            const FpvSpot *spot = &store->spot;
            FPV_EACH_LANE(lane,
                          spot->region == access->region ? spot->lanes & preview->lanes & access->lanes : 0) {
                if (spot->offset[lane] - (access->start + access->offset[lane]) < size)
                    store->made |= fpv_lane_bit(lane);
                store->faulty |= store->made & access->suspect;
            }
        }
    }
}

static void apply(FpvWarp *warp, const FpvPreview *preview, FpvLanes lanes)
{
    for (unsigned index = 0; index < preview->webs->len; index++)
        fpv_worlds_improve(preview->values->pdata[index], fpv_web_holder(warp, preview->webs->pdata[index]),
                           lanes);
    const bool is_stale = preview->blind_stores != fpv_worker(warp)->room->blind_stores;
    FPV_EACH_IN(FpvPossibleStore, store, preview->stores) {
        fpv_worlds_forget(store->content, lanes & (store->faulty | (is_stale ? ~store->certain : 0)));
        fpv_commit_store(warp, store, lanes);
    }
}

void fpv_previews_conclude(FpvWarp *warp, FpvLanes lanes)
{
    for (GSList **link = &fpv_warp_shadow(warp)->previews; *link;) {
        FpvPreview *preview = (*link)->data;
        if (preview->lanes & lanes)
            apply(warp, preview, preview->lanes & lanes);
        if (preview->lanes &= ~lanes) {
            link = &(*link)->next;
        } else {
            free_preview(preview);
            *link = g_slist_delete_link(*link, *link);
        }
    }
}

void fpv_previews_drop(FpvWarpShadow *shadow)
{
    g_clear_slist(&shadow->previews, free_preview);
}
