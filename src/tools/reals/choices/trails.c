#include "tools/reals/choices/trails.h"

void fpv_trail_free(const FpvExplorer *explorer, FpvTrail *path)
{
    for (unsigned place = 0; place < fpv_live_at(explorer, path->node)->len; place++)
        fpv_worlds_free(path->registers[place]);
    for (unsigned spot = 0; spot < explorer->spot_count; spot++)
        fpv_worlds_free(path->contents[spot]);
    g_free(path);
}

FpvWorlds *fpv_trail_content(const FpvExplorer *explorer, const FpvTrail *path, unsigned spot, FpvLanes lanes)
{
    FpvWorlds *content = fpv_worlds_new(explorer->worker);
    lanes &= explorer->spots[spot].lanes;
    fpv_worlds_load_unstored(content, &explorer->spots[spot], lanes & ~path->stored[spot]);
    if (lanes & path->stored[spot])
        fpv_worlds_copy(content, path->contents[spot], lanes & path->stored[spot]);
    return content;
}

/* Lanes that `to` has already get what either has. */
static void merge_values(FpvWorlds **to, const FpvWorlds *from, const FpvWorlds *test, FpvLanes lanes,
                         FpvLanes twice)
{
    if (!*to)
        *to = fpv_worlds_new(from->worker);
    fpv_worlds_copy(*to, from, lanes & ~twice);
    if (twice)
        fpv_worlds_choose(*to, test, from, *to, twice);
}

static void merge_spot(const FpvExplorer *explorer, FpvTrail *to, const FpvTrail *from, unsigned spot,
                       const FpvWorlds *test, FpvLanes lanes)
{
    const FpvLanes twice = lanes & to->lanes, stored = lanes & (from->stored[spot] | to->stored[spot]);
    to->certain[spot] =
        (to->certain[spot] & ~lanes) | (lanes & from->certain[spot] & (to->certain[spot] | ~twice));
    if (!stored)
        return;
    g_autoptr(FpvWorlds) content = fpv_trail_content(explorer, from, spot, stored);
    FpvWorlds *other = fpv_trail_content(explorer, to, spot, to->stored[spot] | (stored & twice));
    fpv_worlds_free(to->contents[spot]);
    to->contents[spot] = other;
    merge_values(&to->contents[spot], content, test, stored, stored & twice);
    to->stored[spot] |= stored;
}

FpvTrail *fpv_trail_at(FpvExplorer *explorer, unsigned node)
{
    FPV_EACH(FpvTrail, path, explorer->paths)
        if (path->node == node)
            return path;
    FpvTrail *path = g_malloc0(sizeof(FpvTrail) + fpv_live_at(explorer, node)->len * sizeof(FpvWorlds *));
    path->node = node;
    g_ptr_array_add(explorer->paths, path);
    return path;
}

void fpv_trail_go(FpvExplorer *explorer, unsigned node, const FpvWarp *warp, const FpvTrail *from,
                  FpvLanes lanes, FpvLanes likely)
{
    if (!(lanes &= explorer->lanes))
        return;
    FpvTrail *to = fpv_trail_at(explorer, node);
    const FpvLanes twice = lanes & to->lanes;
    g_autoptr(FpvWorlds) test = fpv_worlds_new(explorer->worker);
    g_autoptr(FpvWorlds) value = fpv_worlds_new(explorer->worker);
    fpv_worlds_ask_truth(test, likely, twice);
    FPV_EACH_LANE(lane, lanes & ~twice)
        to->assumed[lane] = from->assumed[lane];
    FPV_EACH_LANE(lane, twice)
        fpv_assumptions_merge(&to->assumed[lane], &from->assumed[lane], test, lane);
    for (unsigned place = 0; place < fpv_live_at(explorer, node)->len; place++) {
        const FpvWeb *web = fpv_live_at(explorer, node)->pdata[place];
        if (!(explorer->uses[web->number] & FPV_REGISTER_WRITTEN))
            continue;
        fpv_worlds_take(value, fpv_web_holder(warp, web), lanes);
        merge_values(&to->registers[place], value, test, lanes, twice);
        if (web->is_shadowed && fpv_is_wide_float(web->float_type))
            fpv_worlds_simplify(to->registers[place], web->float_type, twice);
        if (!web->is_shadowed)
            explorer->lanes &= ~twice | fpv_worlds_decided(to->registers[place], twice);
    }
    for (unsigned spot = 0; spot < explorer->spot_count; spot++)
        merge_spot(explorer, to, from, spot, test, lanes);
    to->lanes |= lanes;
    to->likely |= lanes & likely;
}
