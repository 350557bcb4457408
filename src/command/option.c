#include "command/request.h"
#include "num/parse.h"

enum {
    MATMUL = 1 << FPV_COMMAND_MATMUL,
    STENCIL = 1 << FPV_COMMAND_STENCIL,
    ZERO = 1 << FPV_COMMAND_ZERO,
    RUN = 1 << FPV_COMMAND_RUN,
    LIST = 1 << FPV_COMMAND_LIST,
    EXPLAIN = 1 << FPV_COMMAND_EXPLAIN,
    COMPARE = 1 << FPV_COMMAND_COMPARE,
    SWEEP = 1 << FPV_COMMAND_SWEEP,
    REGRESS = 1 << FPV_COMMAND_REGRESS,
    REPORT = 1 << FPV_COMMAND_REPORT,
    PROGRAM = 1 << FPV_COMMAND_PROGRAM,
    BUILD = 1 << FPV_COMMAND_BUILD,
    APPS = FPV_COMMANDS_OF_APPS,
    BUILTINS = MATMUL | STENCIL | ZERO,
    KERNELS = FPV_COMMANDS_OF_KERNELS,
    BUILT = KERNELS | APPS | SWEEP,
    MEASURED = BUILT | COMPARE,
    PLOTTED = MEASURED | REGRESS | REPORT,
    ALL = FPV_COMMANDS_ALL,
};

/* Values with a syntax of their own. */

/* The position of `text` among `count` names, in any letter case. An error lists them. */
static bool choose(unsigned *choice, const char *option, const char *text, const char *const *names,
                   unsigned count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (*choice = 0; *choice < count; ++*choice) {
        if (g_ascii_strcasecmp(text, names[*choice]) == 0)
            return true;
        g_string_append(list, *choice == 0 ? "" : *choice + 1 < count ? ", " : " or ");
        g_string_append(list, names[*choice]);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "%s must be %s, not '%s'", option, list->str, text);
}

static bool read_size(FpvRequest *request, const char *text, GError **error)
{
    FpvBuiltinOptions *builtin = &request->builtin;
    g_auto(GStrv) parts = g_strsplit_set(text, ",xX", -1);
    builtin->size_text = text;
    builtin->size_count = g_strv_length(parts);
    for (unsigned i = 0; i < MIN(builtin->size_count, FPV_MAX_SIZES); i++) {
        g_autofree char *bare = g_strstrip(g_strdup(parts[i]));
        uint64_t size;
        if (!fpv_number_parse(&size, FPV_U64, bare, NULL) || size < 1 || size > FPV_MAX_ELEMENTS)
            return fpv_fail(error, FPV_ERROR_INPUT, "--size needs a whole number from 1 to %zu, not '%s'",
                            FPV_MAX_ELEMENTS, parts[i]);
        builtin->sizes[i] = size;
    }
    return true;
}

static bool read_variant(FpvRequest *request, const char *text, GError **error)
{
    request->builtin.has_variant = true;
    return choose(&request->builtin.variant, "--variant", text, fpv_variant_names, FPV_VARIANT_COUNT, error);
}

static bool read_points(FpvRequest *request, const char *text, GError **error)
{
    unsigned has_corners;
    const bool is_known = choose(&has_corners, "--points", text, (const char *[]){ "5", "9" }, 2, error);
    request->builtin.points = has_corners ? 9 : 5;
    return is_known;
}

static bool read_epsilon(FpvRequest *request, const char *text, GError **error)
{
    uint64_t wide, narrow;
    if (!fpv_number_parse(&wide, FPV_F64, text, error)) {
        g_prefix_error(error, "--epsilon: ");
        return false;
    }
    const double epsilon = request->builtin.epsilon_f64 = fpv_bits_double(wide);
    request->builtin.epsilon_f32 =
        fpv_number_parse(&narrow, FPV_F32, text, NULL) ? fpv_float_to_double(FPV_F32, narrow) : INFINITY;
    return (isfinite(epsilon) && epsilon >= 0) ||
           fpv_fail(error, FPV_ERROR_INPUT, "--epsilon must be finite and not negative, not '%s'", text);
}

/* Each command refuses the types that it does not take, and so an unknown one too. */
static bool read_type(FpvRequest *request, const char *text, G_GNUC_UNUSED GError **error)
{
    request->type_name = text;
    request->form.has_type = true;
    if (!fpv_type_parse(&request->form.type, text))
        request->form.type = FPV_TYPE_COUNT;
    return true;
}

static bool read_shape(FpvRequest *request, const char *text, GError **error)
{
    return fpv_shape_parse(&request->form.rank, request->form.shape, text, error);
}

static bool read_arith(FpvRequest *request, const char *text, GError **error)
{
    const char *names[FPV_ARITH_COUNT + 1] = { [FPV_ARITH_COUNT] = "all" };
    memcpy(names, fpv_arith_names, sizeof fpv_arith_names);
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    request->builtin.ariths = 0;
    for (char **part = parts; *part; part++) {
        unsigned choice;
        if (!choose(&choice, "--arith", g_strstrip(*part), names, G_N_ELEMENTS(names), error))
            return false;
        request->builtin.ariths |= choice == FPV_ARITH_COUNT ? ~0U : 1U << choice;
    }
    return true;
}

/* A name, unless it looks like a path. */
static bool read_input(FpvRequest *request, const char *text, GError **error)
{
    FpvBuiltinOptions *builtin = &request->builtin;
    builtin->has_input = !strpbrk(text, "./");
    builtin->file_count = 0;
    if (builtin->has_input)
        return choose(&builtin->input, "--input, unless it names files,", text, fpv_input_names,
                      FPV_INPUT_COUNT, error);
    g_auto(GStrv) files = g_strsplit(text, ",", -1);
    builtin->file_count = g_strv_length(files);
    for (unsigned k = 0; k < MIN(builtin->file_count, FPV_MAX_INPUTS); k++)
        if (!fpv_request_name_array(request, &builtin->files[k], files[k], error))
            return false;
    return true;
}

static bool read_range(FpvRequest *request, const char *text, GError **error)
{
    double *ends = request->sweep.ends;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    bool valid = g_strv_length(words) == 2 ||
                 fpv_fail(error, FPV_ERROR_INPUT, "give two numbers with a comma between, such as -10,10");
    for (int i = 0; valid && i < 2; i++) {
        uint64_t bits = 0;
        valid = fpv_number_parse(&bits, FPV_F64, g_strstrip(words[i]), error);
        ends[i] = fpv_bits_double(bits);
    }
    request->sweep.range_text = text;
    if (valid && (ends[0] <= ends[1] ||
                  fpv_fail(error, FPV_ERROR_INPUT, "the first number must be at most the second")))
        return true;
    g_prefix_error(error, "--range %s: ", text);
    return false;
}

static bool read_grid(FpvRequest *request, const char *text, GError **error)
{
    return fpv_dimensions_parse(request->launch.grid, "--grid", text, error);
}

static bool read_cluster(FpvRequest *request, const char *text, GError **error)
{
    return fpv_dimensions_parse(request->launch.cluster, "--cluster", text, error);
}

static bool read_block(FpvRequest *request, const char *text, GError **error)
{
    return fpv_dimensions_parse(request->launch.block, "--block", text, error);
}

static bool read_arg(FpvRequest *request, const char *text, GError **error)
{
    FpvSpec *spec = fpv_spec_parse_argument(text, fpv_request_array_folder(request, text), error);
    if (spec)
        g_ptr_array_add(request->launch.arguments, spec);
    return spec != NULL;
}

static bool read_then(FpvRequest *request, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(request->earlier_launches, g_memdup2(&request->launch, sizeof request->launch));
    request->launch = (FpvLaunchRequest){ .arguments = fpv_spec_list_new() };
    return true;
}

static bool read_swap(FpvRequest *request, const char *text, GError **error)
{
    char *a = fpv_request_keep(request, g_strdup(text)), *comma = strchr(a, ',');
    const char *label = fpv_request_keep(request, fpv_spec_label("--swap", text));
    if (!comma || strchr(comma + 1, ','))
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: write the names of two buffers, as in u,v", label);
    *comma = '\0';
    const FpvSwapRequest swap = { g_strstrip(a), g_strstrip(comma + 1), label };
    g_ptr_array_add(request->swaps, g_memdup2(&swap, sizeof swap));
    return true;
}

static bool read_symbol(FpvRequest *request, const char *text, GError **error)
{
    FpvSpec *spec = fpv_spec_parse_symbol(text, fpv_request_array_folder(request, text), error);
    if (spec)
        g_ptr_array_add(request->symbols, spec);
    return spec != NULL;
}

/* The files of an exported launch have common names, so none in the working directory may take their place.
 */
static bool read_buffer(FpvRequest *request, const char *text, GError **error)
{
    FpvSpec *spec = fpv_spec_parse_buffer(
        text, request->args_folder ? request->args_folder : request->base_directory, error);
    if (spec)
        g_ptr_array_add(request->buffers, spec);
    return spec != NULL;
}

static bool read_build(FpvRequest *request, const char *text, GError **error)
{
    return fpv_build_parse_list((GPtrArray *)request->verify.builds, text, error);
}

static bool read_device(FpvRequest *request, const char *text, GError **error)
{
    guint64 index = 0;
    const bool is_gpu = g_ascii_strcasecmp(text, "gpu") == 0 ||
                        (g_ascii_strncasecmp(text, "gpu:", 4) == 0 &&
                         g_ascii_string_to_unsigned(text + 4, 10, 0, INT_MAX, &index, NULL));
    const bool is_cpu = g_ascii_strcasecmp(text, "cpu") == 0;
    request->device = (FpvDeviceChoice){ is_gpu   ? FPV_RUN_ON_GPU
                                         : is_cpu ? FPV_RUN_ON_CPU
                                                  : FPV_RUN_ANYWHERE,
                                         index };
    return is_gpu || is_cpu || g_ascii_strcasecmp(text, "auto") == 0 ||
           fpv_fail(error, FPV_ERROR_INPUT, "--device takes auto, cpu, gpu or gpu:N, not '%s'", text);
}

/* In its place among the flags, since the last word on a macro holds. */
static bool read_define(FpvRequest *request, const char *text, G_GNUC_UNUSED GError **error)
{
    fpv_texts_append(&request->source.nvcc_flags, "-D");
    fpv_texts_append(&request->source.nvcc_flags, text);
    return true;
}

static bool read_rounds(FpvRequest *request, const char *text, GError **error)
{
    const char *colon = strrchr(text, ':');
    guint64 line;
    if (!colon || colon == text || !g_ascii_string_to_unsigned(colon + 1, 10, 1, INT_MAX, &line, NULL))
        return fpv_fail(error, FPV_ERROR_INPUT, "--rounds takes FILE:LINE, not '%s'", text);
    g_autofree char *written = g_strndup(text, colon - text);
    /* A file is matched by the end of its path, which ".." never is. */
    g_autofree char *found =
        strstr(written, "../") ? g_canonicalize_filename(fpv_request_path(request, written), NULL) : NULL;
    FpvTruthOptions *truth = &request->verify.truth;
    FpvPlace *rounds = g_renew(FpvPlace, (void *)truth->rounds, truth->round_count + 1);
    rounds[truth->round_count++] = (FpvPlace){ g_intern_string(found ? found : written), (int)line };
    truth->rounds = rounds;
    return true;
}

static bool read_allow(FpvRequest *request, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++) {
        FpvCause cause;
        if (!fpv_cause_parse(&cause, g_strstrip(*name), error)) {
            g_prefix_error(error, "--allow: ");
            return false;
        }
        request->allowed[cause] = true;
    }
    return true;
}

static bool read_shard(FpvRequest *request, const char *text, GError **error)
{
    FpvRegressOptions *regress = &request->regress;
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXUINT, &regress->shard_count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, regress->shard_count, &regress->shard_index, NULL))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--shard is '%s', and must be I/N with I from 1 to N, such as 2/8", text);
    regress->shard_index--;
    regress->shard = text;
    return true;
}

static bool read_launches(FpvRequest *request, const char *text, GError **error)
{
    uint64_t *ends = request->app.launches;
    g_auto(GStrv) parts = g_strsplit(text, "-", 2);
    const char *first = g_strstrip(parts[0]), *last = parts[1] ? g_strstrip(parts[1]) : first;
    ends[0] = 1;
    ends[1] = INT64_MAX;
    return ((*first || *last) &&
            (!*first || g_ascii_string_to_unsigned(first, 10, 1, INT64_MAX, &ends[0], NULL)) &&
            (!*last || g_ascii_string_to_unsigned(last, 10, ends[0], INT64_MAX, &ends[1], NULL))) ||
           fpv_fail(error, FPV_ERROR_INPUT, "--launches takes 7, 1-100 or 500-, counted from 1, not '%s'",
                    text);
}

static bool read_plots(FpvRequest *request, const char *text, GError **error)
{
    return fpv_plot_kinds_parse(&request->plots.kinds, text, error);
}

static bool read_plot_size(FpvRequest *request, const char *text, GError **error)
{
    return fpv_plot_size_parse(&request->plots, text, error);
}

#define FIELD(how, field)                                                                                    \
    .kind = FPV_VALUE_##how, .offset = offsetof(FpvRequest, field),                                          \
    .size = sizeof(((FpvRequest *)NULL)->field)
#define READ(field, reader) .kind = FPV_VALUE_OTHER, .offset = offsetof(FpvRequest, field), .read = reader
#define INPUT .path = FPV_PATH_READ
#define OUTPUT .path = FPV_PATH_WRITTEN
#define PLOTS .shapes_plots = true

/* clang-format off */
const FpvOption fpv_options[] = {
    { "size", "N[,N...]", BUILTINS, "One number for all, or M,N,K for matmul and NX,NY for stencil.",
      READ(builtin.sizes, read_size), .heading = "What to measure" },
    { "variant", "naive|tiled|tensor", MATMUL, "A thread for each element, tiles in shared memory, or tensor cores.",
      READ(builtin.variant, read_variant) },
    { "points", "5|9", STENCIL, "The size of the neighbourhood.", READ(builtin.points, read_points) },
    { "epsilon", "E", ZERO, "Call a value zero up to this magnitude.", READ(builtin.epsilon_f64, read_epsilon) },
    { "type", "@FLOATS@", BUILTINS | COMPARE | SWEEP, "The number format. Default: f32, or a file's own.",
      READ(form.type, read_type) },
    { "shape", "N[xN...]", COMPARE, "The result's shape, for a raw binary file.", READ(form.shape, read_shape) },
    { "arith", "plain|mul-add|fma|compensated|all", BUILTINS,
      "a*b+c; __fmul_rn and __fadd_rn; __fmaf_rn; error-free transforms.", READ(builtin.ariths, read_arith) },
    { "input", "NAME", BUILTINS, "uniform, positive, normal, wide, cancelling, ones; or FILE,FILE.",
      READ(builtin.input, read_input) },
    { "a", "FILE", MATMUL, "The left matrix.", FIELD(ARRAY, builtin.a) },
    { "b", "FILE", MATMUL, "The right matrix.", FIELD(ARRAY, builtin.b) },
    { "result", "FILE", MATMUL, "Judge this product of --a and --b, made elsewhere, and run no kernel.",
      FIELD(ARRAY, result) },
    { "range", "A,B", SWEEP, "Only inputs from A to B.", READ(sweep.ends, read_range) },
    { "kernel", "NAME", RUN | LIST | APPS, "Such as blur or 'reduce<float,256>'. Of a program, check only kernels like 'blur*'.",
      FIELD(TEXT, launch.kernel) },
    { "launches", "A-B", APPS, "Check only these, counted from 1 over all kernels.", READ(app.launches, read_launches) },
    { "carry", NULL, APPS, "Also measure the error that device memory carries from launch to launch.", FIELD(FLAG, app.carries) },
    { "grid", "X[,Y,Z]", RUN, "Blocks in the grid.", READ(launch.grid, read_grid) },
    { "block", "X[,Y,Z]", RUN, "Threads in a block.", READ(launch.block, read_block) },
    { "cluster", "X[,Y,Z]", RUN, "Blocks in a cluster, unless the kernel says.", READ(launch.cluster, read_cluster) },
    { "shared", "BYTES", RUN, "Dynamic shared memory.", FIELD(WHOLE, launch.shared_bytes), .most = UINT32_MAX },
    { "arg", "[NAME=]SPEC", RUN, "One for each parameter, in order.", READ(launch.arguments, read_arg) },
    { "then", NULL, RUN, "Start the next launch, with its own kernel, grid, block and arguments.",
      READ(earlier_launches, read_then) },
    { "steps", "N", STENCIL | RUN, "Run it all N times.", FIELD(WHOLE, steps), .least = 1, .most = INT32_MAX },
    { "swap", "A,B", RUN, "Exchange two buffers between steps.", READ(swaps, read_swap) },
    { "symbol", "NAME=SPEC", RUN, "Set a __constant__ or __device__ variable.", READ(symbols, read_symbol) },
    { "buffer", "NAME=SPEC", RUN, "A buffer for use:NAME; with ,at=ADDRESS, for pointers in memory.", READ(buffers, read_buffer) },
    { "seed", "N", BUILT, "Of generated data. Default: 1.", FIELD(WHOLE, verify.seed), .most = INT64_MAX },
    { "sample", "N", RUN | SWEEP, "Check only N blocks of the launch, or N inputs of a sweep.",
      FIELD(WHOLE, verify.sample), .least = 1, .most = INT64_MAX },

    { "fmad", "on|off|both", BUILT, "Whether a*b+c may be fused. Default: both; for a program, as its flags say.",
      FIELD(CHOICE, fmad), .least = FPV_FMAD_ON, .heading = "Builds and device" },
    { "build", "A,B", BUILT, "fmad-on, fmad-off, debug, fast-math, or your own: 'mine=-ftz=true'.",
      READ(verify.builds, read_build) },
    { "device", "auto|cpu|gpu[:N]", BUILT | REGRESS, "Default: a GPU if there is one, else the emulator.",
      READ(device, read_device), .reaches_cases = true },
    { "arch", "sm_XX", BUILT | BUILD | LIST | REGRESS, "Default: the GPU's, else sm_90; PTX may set its own.",
      FIELD(TEXT, source.arch), .reaches_cases = true },
    { "include-dir", "DIR", PROGRAM | RUN | LIST | SWEEP, "Look for headers here too.",
      FIELD(TEXTS, source.include_dirs), INPUT, .letter = 'I' },
    { "define", "NAME[=VALUE]", PROGRAM | RUN | LIST | SWEEP, "Define a macro.", READ(source.nvcc_flags, read_define), .letter = 'D' },
    { "nvcc-flag", "FLAG", PROGRAM | KERNELS | SWEEP | LIST, "Give this to nvcc in every build.", FIELD(TEXTS, source.nvcc_flags) },

    { "reference", "auto|proven|mpfr", BUILT, "auto estimates what is costly to prove; mpfr proves without the fast tier.",
      FIELD(CHOICE, verify.truth.method), .heading = "The exact result" },
    { "rounds", "FILE:LINE", APPS | RUN | SWEEP, "This line is meant to round, so keep its rounding.",
      READ(verify.truth.rounds, read_rounds) },
    { "max-precision", "BITS", BUILT, "Use up to this many, whatever it costs. Default: 4096, where it is cheap.",
      FIELD(WHOLE, verify.truth.max_precision), .least = 64, .most = 1 << 20 },
    { "max-instructions", "N", BUILT, "Stop a kernel that has not ended by then.",
      FIELD(WHOLE, verify.max_instructions), .least = 1, .most = INT64_MAX },

    { "max-ulp", "X", MEASURED, "On each element's error, in its own ULPs.",
      FIELD(LIMIT, verify.limits.max_ulp), .heading = "Limits (exit status 1 past them)" },
    { "max-scaled-ulp", "X", KERNELS | APPS | COMPARE, "The same, in ULPs of the output's largest value.",
      FIELD(LIMIT, verify.limits.max_scaled_ulp) },
    { "atol", "X", KERNELS | APPS | COMPARE, "Each |error| must be at most atol + rtol * |exact|.", FIELD(LIMIT, verify.limits.atol) },
    { "rtol", "X", KERNELS | APPS | COMPARE, "See --atol. One left out is 0.", FIELD(LIMIT, verify.limits.rtol) },
    { "only", "NAME,...", APPS | RUN, "Judge only these outputs or parameters. Memory faults count everywhere.", FIELD(NAMES, verify.only) },
    { "allow", "CAUSE", KERNELS | APPS, "Do not fail on this kind of finding, such as unwritten.", READ(allowed, read_allow) },

    { "baseline", "FILE", REGRESS, "Default: NAME.baseline.json, beside the suite.",
      FIELD(TEXT, regress.baseline), INPUT, .heading = "The suite" },
    { "update", NULL, REGRESS, "Store this run as the baseline.", FIELD(FLAG, regress.update) },
    { "filter", "PATTERN", REGRESS, "Only cases whose name holds or matches it.", FIELD(TEXTS, regress.filters) },
    { "shard", "I/N", REGRESS, "Only the I-th of N parts, counted from 1.", READ(regress.shard, read_shard) },
    { "merge", "FILE...", REGRESS, "Judge what shards wrote with --json, and run nothing.", FIELD(TEXTS, regress.merge), INPUT },

    { "lines", NULL, EXPLAIN, "Show each line's operations, rounding error and cancelled bits.",
      FIELD(FLAG, explanation.with_lines), .heading = "Output" },
    { "output", "FILE", REPORT, ".html, .svg, .png, .pdf, .csv or .md. Default: the terminal.",
      FIELD(TEXTS, output), OUTPUT, .letter = 'o' },
    { "json", "FILE", MEASURED | REGRESS, "Write the result. With -, it is all that goes to standard output.",
      FIELD(TEXTS, json), OUTPUT },
    { "plot", "FILE", MEASURED | REGRESS, "Draw it, as .svg, .png or .pdf.", FIELD(TEXTS, plot), OUTPUT },
    { "save", "DIR", KERNELS, "Write input_K.npy, BUILD_K.npy and exact_K.npy.", FIELD(TEXT, save), .path = FPV_PATH_SAVED_INTO },
    { "export", "DIR", APPS, "Write the worst launch as a case for run.", FIELD(TEXT, app.export_folder), .path = FPV_PATH_SAVED_INTO },
    { "junit", "FILE", REGRESS, "Write JUnit XML.", FIELD(TEXTS, regress.junit), OUTPUT },
    { "markdown", "FILE", REGRESS, "Write a summary in Markdown.", FIELD(TEXTS, regress.markdown), OUTPUT },
    { "history", "FILE", REGRESS, "Append a line about this run.", FIELD(TEXT, regress.history), OUTPUT },

    { "plots", "KIND,...", MEASURED | REPORT, "Draw only these, such as histogram,map or steps-absolute.",
      READ(plots.kinds, read_plots), PLOTS, .heading = "Plots" },
    { "plot-outputs", "NAME,...", MEASURED | REPORT, "Draw only these outputs.", FIELD(NAMES, plots.outputs), PLOTS },
    { "overlay", "auto|on|off", REPORT, "Whether results share each plot. Default: if they have the same inputs, or --names.",
      FIELD(CHOICE, plots.overlay), PLOTS },
    { "names", "NAME,...", MEASURED | REPORT, "For the legend: one for each result, or for each build. - leaves one out.",
      FIELD(NAMES, plots.names), PLOTS },
    { "title", "TEXT", PLOTTED, "Your own title; ' ' for none.", FIELD(TEXT, plots.title), PLOTS },
    { "x-label", "TEXT", PLOTTED, "Your own label for the x axis.", FIELD(TEXT, plots.x_label), PLOTS },
    { "y-label", "TEXT", PLOTTED, "The same for the y axis.", FIELD(TEXT, plots.y_label), PLOTS },
    { "plot-size", "W[xH][cm|mm|pt]", PLOTTED, "Of each plot, in inches unless it says otherwise, such as 3.4x2.6.",
      READ(plots.width, read_plot_size), PLOTS },
    { "no-caption", NULL, PLOTTED, "Leave out the lines that say what was run.", FIELD(FLAG, plots.no_caption), PLOTS },

    { "threads", "N", MEASURED | REGRESS, "Default: all cores. Results do not depend on it.",
      FIELD(WHOLE, verify.threads), .least = 1, .most = 1024, .reaches_cases = true, .heading = "General" },
    { "args", "FILE", ALL, "Read more options from a file, quoted as in a shell.", FIELD(ARGS, args_folder), INPUT },
    { "help", NULL, ALL, "Show this.", FIELD(FLAG, help), .letter = 'h' },
    { "version", NULL, ALL, "Show the version.", FIELD(FLAG, version) },
    { NULL },
};
/* clang-format on */
