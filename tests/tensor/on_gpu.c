/* The tensor-core model against the machine's own sm_90 GPU. FPV_TENSOR_TILES says how many tiles of each
 * form, and FPV_TENSOR_FORMS, a regular expression, chooses among them. A wgmma has a tile for each 8
 * columns. */
#include "gpu/gpu.h"
#include "tests/tensor/forms.h"

enum { FORMS_PER_TEST = 32, ROUNDS = 256 };

static void compare(FpvGpu *gpu, const FpvBinary *binary, unsigned kernel, const Form *form,
                    const FpvJob *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvDevice) device = fpv_gpu_device_new(gpu, binary, kernel, &error);
    g_autoptr(FpvOutcome) theirs = device ? fpv_replay(recording, device, NULL, &error) : NULL;
    fpv_assert_ok(error);
    g_autoptr(FpvOutcome) ours = emulate_form(form, binary->target, job, NULL);
    g_autofree char *name = form_name(form), *wanted = digest_of_result(theirs),
                    *got = digest_of_result(ours);
    ck_assert_msg(g_str_equal(wanted, got), "%s: the GPU gives %s, and the model %s", name, wanted, got);
}

START_TEST(model_gives_the_gpus_bits)
{
    const Form *forms = &g_array_index(all_forms(), Form, _i * FORMS_PER_TEST);
    const unsigned count = MIN(all_forms()->len - _i * FORMS_PER_TEST, FORMS_PER_TEST);
    g_autofree char *text = forms_text(forms, count), *path = fpv_test_write_file("forms.ptx", text, -1);
    g_autoptr(GPtrArray) builds = fpv_build_array_new(), kernels = g_ptr_array_new_with_free_func(g_free);
    ck_assert(fpv_build_parse_list(builds, "fmad-on", NULL));
    for (const Form *form = forms; form < forms + count; form++)
        g_ptr_array_add(kernels, g_strdup_printf("form%u", form->number));
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvCompilation) compilation = fpv_compile(
        &(FpvSource){ .path = path }, (const char *const *)kernels->pdata, count, builds, false, &error);
    g_autoptr(FpvGpu) gpu = compilation ? fpv_gpu_open(0, &error) : NULL;
    fpv_assert_ok(error);
    const char *wanted = g_getenv("FPV_TENSOR_TILES"), *chosen = g_getenv("FPV_TENSOR_FORMS");
    const unsigned tiles = wanted ? (unsigned)g_ascii_strtoull(wanted, NULL, 10) : 0;
    for (unsigned index = 0; index < count; index++) {
        g_autofree char *name = form_name(&forms[index]);
        if (chosen && !g_regex_match_simple(chosen, name, 0, 0))
            continue;
        const unsigned each = ROUNDS * (forms[index].family == WGMMA ? forms[index].n / 8 : 1);
        const unsigned blocks = (tiles + each - 1) / each;
        g_autoptr(FpvJob) job =
            blocks ? job_of_form(&forms[index], blocks, ROUNDS, RECORDED_SEED + 1)
                   : job_of_form(&forms[index], RECORDED_BLOCKS, RECORDED_ROUNDS, RECORDED_SEED);
        compare(gpu, compilation->binaries->pdata[0], index, &forms[index], job);
    }
}
END_TEST

FPV_TESTS(products_on_gpu)
{
    tcase_add_loop_test(tests, model_gives_the_gpus_bits, 0,
                        (int)(all_forms()->len + FORMS_PER_TEST - 1) / FORMS_PER_TEST);
}
