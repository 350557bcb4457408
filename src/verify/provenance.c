/* What was run, on what, and where its source lines are. */
#include "base/ledger.h"
#include "verify/stages.h"

static char *load_source(const FpvEmbeddedFile *embedded, const char *file)
{
    for (; embedded && embedded->name; embedded++)
        if (g_str_equal(embedded->name, file))
            return g_strdup(embedded->text);
    /* A PTX file may name anything as its source, a device included. */
    char *text = NULL;
    fpv_ledger_add_input(file, NULL);
    if (g_file_test(file, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(file, &text, NULL, NULL);
    return text;
}

GHashTable *fpv_source_cache_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
}

char **fpv_source_cache_lines(GHashTable *cache, const FpvEmbeddedFile *embedded, const char *file)
{
    char **lines = g_hash_table_lookup(cache, file);
    if (!lines) {
        g_autofree char *text = load_source(embedded, file);
        lines = g_strsplit(text ? text : "", "\n", -1);
        for (char **line = lines; *line; line++)
            g_strchomp(*line);
        g_hash_table_insert(cache, g_strdup(file), lines);
    }
    return lines;
}

const char *const *fpv_verification_lines(const FpvVerification *verification, const char *file)
{
    return (const char *const *)fpv_source_cache_lines(verification->source_lines,
                                                       verification->task.source.embedded, file);
}

/* The compiler makes paths absolute. Those beside the source get back the folder that the user wrote. */
static char *path_as_written(const FpvSource *source, const char *file)
{
    if (source->embedded || !g_path_is_absolute(file))
        return g_strdup(file);
    g_autofree char *written = g_path_get_dirname(source->path);
    g_autofree char *folder = g_canonicalize_filename(written, NULL);
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    const size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || path[length] != '/')
        return g_steal_pointer(&path);
    return g_build_filename(g_str_equal(written, ".") ? "" : written, path + length + 1, NULL);
}

void fpv_verification_locate(char **file, uint64_t *line, char **source, const FpvVerification *verification,
                             FpvPlace place)
{
    if (!place.file)
        return;
    const char *const *lines = fpv_verification_lines(verification, place.file);
    const bool has_text = place.line > 0 && (unsigned)place.line <= g_strv_length((char **)lines);
    *file = path_as_written(&verification->task.source, place.file);
    *line = place.line;
    *source = has_text ? g_strdup(lines[place.line - 1]) : NULL;
}

void fpv_add_remarks(GPtrArray *strings, const FpvVerification *verification, const GArray *remarks)
{
    FPV_EACH_IN(const FpvRemark, remark, remarks) {
        g_autofree char *file =
            remark->place.file ? path_as_written(&verification->task.source, remark->place.file) : NULL;
        if (file)
            fpv_strings_add(strings, "%s:%d: %s", file, remark->place.line, remark->text);
        else
            fpv_strings_add(strings, "%s", remark->text);
    }
}

void fpv_add_run_warnings(const FpvVerification *verification, const GArray *warnings)
{
    fpv_add_remarks(verification->result->warnings, verification, warnings);
    FPV_EACH_IN(const FpvRemark, warning, warnings)
        verification->result->lacks_fence |= warning->topic == FPV_TOPIC_NO_FENCE;
}

static void hash_file(GChecksum *hash, const FpvVerification *verification, const char *file)
{
    for (const char *const *line = fpv_verification_lines(verification, file); *line; line++)
        g_checksum_update(hash, (const guchar *)*line, (gssize)strlen(*line) + 1);
}

/* Of the main file, and of every header of the user's that the kernels have code from. */
static char *source_hash(const FpvVerification *verification)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    hash_file(hash, verification, verification->task.source.path);
    for (const FpvEmbeddedFile *file = verification->task.source.embedded; file && file->name; file++)
        if (g_str_has_suffix(file->name, ".cuh"))
            hash_file(hash, verification, file->name);
    for (unsigned i = 0; verification->exact_programs && i < verification->exact_programs->len; i++)
        FPV_EACH_INSTRUCTION(instruction, (const FpvProgram *)verification->exact_programs->pdata[i])
            if (instruction->place.file && g_hash_table_add(seen, (void *)instruction->place.file))
                hash_file(hash, verification, instruction->place.file);
    return g_strdup(g_checksum_get_string(hash));
}

static void hash_array(GChecksum *hash, const FpvArray *array, unsigned threads)
{
    g_autofree char *text = fpv_array_hash(array, threads);
    g_checksum_update(hash, (const guchar *)text, -1);
}

/* Field by field, since the structure has padding. */
static void hash_texture(GChecksum *hash, const FpvTexture *texture)
{
    const uint64_t facts[] = { texture->storage,     texture->type,          texture->channels,
                               texture->rank,        texture->size[0],       texture->size[1],
                               texture->size[2],     texture->layers,        texture->pitch_bytes,
                               texture->is_filtered, texture->is_normalised, texture->reads_as_float,
                               texture->modes[0],    texture->modes[1],      texture->modes[2] };
    g_checksum_update(hash, (const guchar *)facts, sizeof facts);
}

static void hash_view(GChecksum *hash, const FpvView *view)
{
    const uint64_t facts[] = { view->kind, view->start.allocation, view->start.offset_bytes };
    g_checksum_update(hash, (const guchar *)facts, sizeof facts);
    hash_texture(hash, &view->texture);
    g_checksum_update(hash, (const guchar *)&view->map, sizeof view->map); /* which has no padding */
}

static char *input_hash(const FpvJob *job, unsigned threads)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    FPV_EACH(const FpvBuffer, buffer, job->buffers)
        if (buffer->role != FPV_ROLE_OUT && !buffer->variable)
            hash_array(hash, buffer->initial, threads);
    FPV_EACH(const FpvSymbol, symbol, job->symbols)
        hash_array(hash, symbol->data, threads);
    FPV_EACH_IN(const FpvView, view, job->views)
        hash_view(hash, view);
    FPV_EACH(const FpvLaunch, launch, job->launches)
        FPV_EACH(const FpvArgument, argument, launch->arguments)
            g_checksum_update(hash, argument->bytes->data, argument->bytes->len);
    return g_strdup(g_checksum_get_string(hash));
}

static char *kernel_names(const FpvBinary *binary)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvKernel, kernel, binary->kernels)
        fpv_strings_add(names, "%s", kernel->name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static char *target_names(const FpvCompilation *compilation)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvBinary, binary, compilation->binaries)
        fpv_strings_add(names, "sm_%d", binary->target);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static bool is_narrow_product(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MMA && fpv_has_float_type(instruction) &&
           instruction->type != FPV_F64;
}

/* Nothing else that PTX does depends as much on the GPU that it is assembled for. */
static void note_other_tensor_cores(const FpvVerification *verification)
{
    const FpvSource *source = &verification->task.source;
    if (source->arch || !fpv_source_is_ptx(source) ||
        !fpv_exact_programs_have(verification, is_narrow_product))
        return;
    g_autoptr(GBytes) ptx = fpv_source_read(source, NULL);
    g_autofree char *own = ptx ? fpv_arch_of_ptx(ptx) : NULL;
    const int usual = fpv_arch_number(source->gpu_arch ? source->gpu_arch : FPV_DEFAULT_ARCH);
    FPV_EACH(const FpvBinary, binary, verification->compilation->binaries)
        if (!own || binary->target != usual || binary->target == fpv_arch_number(own))
            return;
    fpv_strings_add(verification->result->notes,
                    "The PTX is for %s, but these figures are of the tensor cores of sm_%d, and each "
                    "architecture's round in their own way. Choose another with --arch, as in --arch %s.",
                    own, usual, own);
}

void fpv_record_provenance(FpvVerification *verification)
{
    FpvResult *result = verification->result;
    const FpvBinary *binary = g_ptr_array_index(verification->compilation->binaries, 0);
    result->kernel = kernel_names(binary);
    result->title = verification->task.title
                        ? g_strdup(verification->task.title)
                        : g_strdup_printf("%s in %s", result->kernel, verification->task.source.path);
    result->device = g_strdup(verification->gpu ? "gpu" : "cpu");
    result->device_name = g_strdup(verification->gpu ? fpv_gpu_name(verification->gpu) : "emulator");
    result->nvcc_version = g_strdup(verification->compilation->compiler_version);
    result->arch = target_names(verification->compilation);
    note_other_tensor_cores(verification);
    if (binary->left_out)
        fpv_strings_add(result->notes, "%s", binary->left_out);
    result->has_seed = true;
    result->seed = verification->options->seed;
    result->source_hash = source_hash(verification);
    result->input_hash = input_hash(verification->job, verification->options->threads);
}
