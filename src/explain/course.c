#include "explain/course.h"

/* The next sample is taken after this part of the rounds so far. */
enum { SPACING_DIVISOR = 64 };

static int channel_of(void *context, const FpvInstruction *instruction)
{
    const GArray *updates = ((const FpvCourse *)context)->updates;
    for (unsigned i = 0; i < updates->len; i++)
        if (g_array_index(updates, FpvUpdate, i).key == fpv_update_key(instruction))
            return (int)i;
    return -1;
}

static void hear_trail(FpvCourseTrail *trail, FpvBall value, uint64_t step)
{
    const uint64_t round = trail->rounds++;
    if (!trail->samples)
        trail->samples = g_array_new(false, false, sizeof(FpvCourseSample));
    const unsigned count = trail->samples->len;
    const uint64_t last = count ? g_array_index(trail->samples, FpvCourseSample, count - 1).round : 0;
    if (round >= last + last / SPACING_DIVISOR && round <= UINT32_MAX)
        g_array_append_val(trail->samples,
                           ((FpvCourseSample){ value.hi, value.lo, (uint32_t)round, (uint32_t)step }));
}

/* A trail is one thread's, so it needs no lock. An odd stride does not keep to one column of a grid. */
static void hear(void *context, unsigned channel, const FpvWarp *warp, FpvLanes lanes,
                 const FpvBall values[FPV_WARP_SIZE])
{
    const FpvCourse *course = context;
    const FpvMachine *machine = warp->block->machine;
    const uint64_t threads = machine->block_count * machine->block_threads,
                   stride = (threads + FPV_TRAILS - 1) / FPV_TRAILS | 1,
                   first =
                       warp->block->number * machine->block_threads + (uint64_t)warp->index * FPV_WARP_SIZE;
    for (uint64_t trail = (first + stride - 1) / stride, lane = trail * stride - first; lane < FPV_WARP_SIZE;
         trail++, lane += stride)
        if (lanes >> lane & 1)
            hear_trail(&course->trails[(size_t)channel * FPV_TRAILS + trail], values[lane],
                       machine->launch_number / course->launches_per_step);
}

FpvCourse *fpv_course_new(const FpvRunConfig *config, FpvNudge nudge, const GArray *updates)
{
    g_autoptr(FpvCourse) course = g_new(FpvCourse, 1);
    *course = (FpvCourse){ updates, g_new0(FpvCourseTrail, (size_t)updates->len * FPV_TRAILS),
                           .launches_per_step = config->run->job->launches->len };
    course->run = fpv_run_nudged(config, nudge, &(FpvTap){ course, channel_of, .hear = hear });
    return course->run ? g_steal_pointer(&course) : NULL;
}

void fpv_course_free(FpvCourse *course)
{
    for (size_t i = 0; i < (size_t)course->updates->len * FPV_TRAILS; i++)
        g_clear_pointer(&course->trails[i].samples, g_array_unref);
    g_free(course->trails);
    fpv_exact_run_free(course->run);
    g_free(course);
}
