/* Holds the emulator to a GPU on generated kernels: see doc/builds.md. */
#include "nvcc/nvcc.h"
#include "tools/fuzz/batch.h"

#include <stdio.h>

enum { EXIT_DIFFERENT = 1, EXIT_ERROR, EXIT_SKIPPED = 77 };
enum { FORMULA_THREADS = 128, FORMULAS_PER_FILE = 150, PROBES_PER_FILE = 600 };

static struct {
    int seed, formulas;
    gboolean instructions, outputs, excused, print;
    char *builds, *record, *replay, *only;
} options = { .seed = 1, .formulas = 100 };

static const GOptionEntry entries[] = {
    { "seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Of the formulas and the data (1)", "N" },
    { "formulas", 0, 0, G_OPTION_ARG_INT, &options.formulas, "How many random kernels (100)", "N" },
    { "instructions", 0, 0, G_OPTION_ARG_NONE, &options.instructions, "Each PTX instruction alone instead",
      NULL },
    { "build", 0, 0, G_OPTION_ARG_STRING, &options.builds, "The builds (all four)", "A,B" },
    { "record", 0, 0, G_OPTION_ARG_FILENAME, &options.record, "Only run the GPU, and keep its checksums",
      "FILE" },
    { "outputs", 0, 0, G_OPTION_ARG_NONE, &options.outputs, "Keep whole outputs in the record too", NULL },
    { "replay", 0, 0, G_OPTION_ARG_FILENAME, &options.replay, "Take the GPU's results from a record",
      "FILE" },
    { "excused", 0, 0, G_OPTION_ARG_NONE, &options.excused, "Also show runs that are not bit-exact", NULL },
    { "only", 0, 0, G_OPTION_ARG_STRING, &options.only, "Emulate just this kernel", "NAME" },
    { "print", 0, 0, G_OPTION_ARG_NONE, &options.print, "Print the kernels, and run nothing", NULL },
    { 0 },
};

static int report(const GError *error)
{
    fprintf(stderr, "fuzz: %s\n", error->message);
    return EXIT_ERROR;
}

static bool run_batches(const Campaign *campaign, const GPtrArray *kernels, GError **error)
{
    unsigned size = options.instructions ? PROBES_PER_FILE : FORMULAS_PER_FILE;
    bool ok = true;
#pragma omp parallel for schedule(dynamic)
    for (unsigned first = 0; first < kernels->len; first += size) {
        g_autoptr(GError) failure = NULL;
        if (run_batch(campaign, (Kernel **)kernels->pdata + first, MIN(size, kernels->len - first), &failure))
            continue;
#pragma omp critical
        if (ok) {
            ok = false;
            g_propagate_error(error, g_steal_pointer(&failure));
        }
    }
    return ok;
}

static int summarise(const Campaign *campaign)
{
    int different = 0;
    for (unsigned build = 0; build < campaign->builds->len; build++) {
        for (const DataSet *data = campaign->data; data < campaign->data + campaign->data_count; data++) {
            const Tally *tally = &data->tallies[build];
            printf("%s, %s data: %d same, %d different, %d not bit-exact (of which %d differ)\n",
                   ((FpvBuild *)campaign->builds->pdata[build])->name, data_style_names[data->style],
                   tally->same, tally->different, tally->excused, tally->excused_and_different);
            different += tally->different;
        }
    }
    return different ? EXIT_DIFFERENT : 0;
}

static void add_data(Campaign *campaign, DataStyle style)
{
    campaign->data[campaign->data_count++] =
        (DataSet){ style, make_operands(style, campaign->threads, options.seed),
                   g_new0(Tally, campaign->builds->len) };
}

static int run_campaign(Campaign *campaign, const GPtrArray *kernels)
{
    g_autoptr(GError) error = NULL;
    add_data(campaign, options.instructions ? DATA_PAIRED : DATA_ORDINARY);
    if (!options.instructions)
        add_data(campaign, DATA_SPECIAL);
    bool ok = run_batches(campaign, kernels, &error) &&
              (!options.record || g_key_file_save_to_file(campaign->record->file, options.record, &error));
    int status = !ok ? report(error) : campaign->emulates ? summarise(campaign) : 0;
    for (unsigned i = 0; i < campaign->data_count; i++) {
        fpv_array_unref(campaign->data[i].operands);
        g_free(campaign->data[i].tallies);
    }
    return status;
}

static int replay(Campaign *campaign, const GPtrArray *kernels, const char *nvcc_version)
{
    g_autoptr(GError) error = NULL;
    GKeyFile *file = campaign->record->file;
    if (!g_key_file_load_from_file(file, options.replay, G_KEY_FILE_NONE, &error))
        return report(error);
    g_autofree char *recorded_version = g_key_file_get_value(file, "about", "nvcc", &error);
    if (!recorded_version)
        return report(error);
    /* Another compiler may fuse other things, but one instruction alone gives the same bits. */
    if (options.instructions || g_str_equal(recorded_version, nvcc_version))
        return run_campaign(campaign, kernels);
    printf("the record is of nvcc %s, and this is %s\n", recorded_version, nvcc_version);
    return EXIT_SKIPPED;
}

static int run_on_gpu(Campaign *campaign, const GPtrArray *kernels, const char *nvcc_version)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvGpu) gpu = campaign->gpu = fpv_gpu_open(0, &error);
    if (!gpu)
        return report(error);
    printf("%s, nvcc %s, seed %d, %u kernels\n", fpv_gpu_name(gpu), nvcc_version, options.seed, kernels->len);
    g_key_file_set_value(campaign->record->file, "about", "device", fpv_gpu_name(gpu));
    g_key_file_set_value(campaign->record->file, "about", "nvcc", nvcc_version);
    g_key_file_set_integer(campaign->record->file, "about", "seed", options.seed);
    return run_campaign(campaign, kernels);
}

static int run(const GPtrArray *kernels, unsigned threads)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(&error);
    if (!nvcc || !fpv_build_parse_list(
                     builds, options.builds ? options.builds : "fmad-on,fmad-off,debug,fast-math", &error))
        return report(error);
    g_autoptr(GKeyFile) file = g_key_file_new();
    Campaign campaign = { .threads = threads,
                          .rows = options.instructions ? PROBE_ROWS : FORMULA_ROWS,
                          .builds = builds,
                          .record = &(Record){ .file = file },
                          .keeps_outputs = options.outputs || !options.record,
                          .emulates = !options.record,
                          .shows_excused = options.excused,
                          .only = options.only };
    return options.replay ? replay(&campaign, kernels, nvcc->version)
                          : run_on_gpu(&campaign, kernels, nvcc->version);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context =
        g_option_context_new("- compare the emulator with a GPU on generated kernels");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return report(error);
    g_autoptr(GPtrArray) kernels =
        options.instructions ? generate_probes() : generate_formulas(options.seed, MAX(options.formulas, 1));
    unsigned threads = options.instructions ? PAIRED_THREADS : FORMULA_THREADS;
    if (!options.print)
        return run(kernels, threads);
    g_autofree char *source = source_of((Kernel **)kernels->pdata, kernels->len, threads);
    return fputs(source, stdout) == EOF;
}
