#include "ir/liveness.h"

FpvLiveness *fpv_liveness_new(const FpvGraph *graph, unsigned count, int64_t *work_left)
{
    FpvLiveness *liveness = g_new0(FpvLiveness, 1);
    liveness->graph = graph;
    liveness->work_left = work_left;
    liveness->mentions = g_array_new(FALSE, FALSE, sizeof(FpvMention));
    liveness->first = g_new0(unsigned, count);
    liveness->last = g_new0(unsigned, count);
    liveness->live_stamps = g_new0(unsigned, graph->node_count);
    liveness->written_stamps = g_new0(unsigned, graph->node_count);
    liveness->live = g_new(unsigned, graph->node_count);
    return liveness;
}

void fpv_liveness_free(FpvLiveness *liveness)
{
    g_array_unref(liveness->mentions);
    g_free(liveness->first);
    g_free(liveness->last);
    g_free(liveness->live_stamps);
    g_free(liveness->written_stamps);
    g_free(liveness->live);
    g_free(liveness);
}

void fpv_liveness_note(FpvLiveness *liveness, unsigned number, FpvMention mention)
{
    g_array_append_val(liveness->mentions, mention);
    unsigned last = liveness->last[number];
    liveness->last[number] = liveness->mentions->len;
    if (last)
        g_array_index(liveness->mentions, FpvMention, last - 1).next = liveness->mentions->len;
    else
        liveness->first[number] = liveness->mentions->len;
}

static void reach(FpvLiveness *liveness, unsigned node)
{
    if (liveness->written_stamps[node] == liveness->stamp || fpv_is_live_in(liveness, node))
        return;
    liveness->live_stamps[node] = liveness->stamp;
    liveness->live[liveness->live_count++] = node;
}

unsigned fpv_liveness_find(FpvLiveness *liveness, unsigned number)
{
    liveness->stamp++;
    liveness->live_count = 0;
    FPV_EACH_MENTION(mention, liveness, number) {
        if (mention->is_write)
            liveness->written_stamps[mention->node] = liveness->stamp;
        else
            reach(liveness, mention->node);
    }
    for (unsigned i = 0; i < liveness->live_count && *liveness->work_left >= 0; i++) {
        FPV_EACH_NEIGHBOUR(previous, liveness->graph, liveness->live[i], FPV_BACKWARD) {
            --*liveness->work_left;
            reach(liveness, *previous);
        }
    }
    return liveness->live_count;
}
