/* The tensor-core model against the machine's own GPU. FPV_TENSOR_TILES says how many tiles of each kind. */
#include "gpu/gpu.h"
#include "tests/emu/tiles.h"

enum { TILES_PER_LAUNCH = 1 << 16, FIRST_SEED = 2 };

START_TEST(model_gives_the_gpus_bits)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvGpu) gpu = fpv_gpu_open(0, &error);
    fpv_assert_ok(error);
    const char *line = recorded_kernels()[_i], *wanted = g_getenv("FPV_TENSOR_TILES");
    const unsigned tiles = wanted ? (unsigned)g_ascii_strtoull(wanted, NULL, 10) : RECORDED_TILES;
    for (unsigned done = 0; done < tiles; done += TILES_PER_LAUNCH) {
        g_autoptr(Trial) trial = trial_of_tiles(line, MIN(tiles - done, TILES_PER_LAUNCH), FIRST_SEED + done);
        trial_run(trial, (FpvEmuOptions){ 0 }, false);
        g_autoptr(FpvRecording) recording = fpv_job_record(trial->job);
        g_autoptr(FpvDevice) device =
            fpv_gpu_device_new(gpu, trial->compilation->binaries->pdata[0], 0, &error);
        g_autoptr(FpvOutcome) outcome = device ? fpv_replay(recording, device, NULL, &error) : NULL;
        fpv_assert_ok(error);
        const FpvArray *ours = trial_result(trial), *theirs = fpv_outcome_buffer(outcome, 0);
        size_t differing = 0;
        for (size_t index = 0; index < ours->count; index++)
            differing += fpv_array_bits(ours, index) != fpv_array_bits(theirs, index);
        ck_assert_msg(differing == 0, "%s: %zu words differ in the tiles from %u", line, differing, done);
    }
}
END_TEST

FPV_TESTS(tensor_on_gpu)
{
    tcase_add_loop_test(tests, model_gives_the_gpus_bits, 0, (int)g_strv_length(recorded_kernels()));
}
