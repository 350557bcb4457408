#include "builtin/inputs.h"
#include "builtin/recipe.h"

enum { DEFAULT_SIZE = 256 };
/* As in the kernels. */
enum { TILE = 20, TENSOR_ROWS = 16, TENSOR_COLUMNS = 8, WARP = 32, FIRST_TENSOR_TARGET = 80 };

const char *const fpv_variant_names[FPV_VARIANT_COUNT] = { "naive", "tiled", "tensor" };

/* A type that only tensor cores take asks for them. */
static bool choose_variant(FpvVariant *variant, FpvBuiltinSetup *setup, GError **error)
{
    const FpvBuiltinOptions *options = setup->options;
    const FpvType type = options->type_name ? options->type : FPV_F32;
    const bool is_tensor_type = type == FPV_F16 || type == FPV_BF16 || type == FPV_TF32;
    *variant = options->has_variant ? options->variant
               : is_tensor_type     ? FPV_VARIANT_TENSOR
                                    : FPV_VARIANT_TILED;
    if (*variant != FPV_VARIANT_TENSOR && is_tensor_type)
        return fpv_fail(error, FPV_ERROR_INPUT, "--type %s needs --variant tensor", options->type_name);
    if (*variant != FPV_VARIANT_TENSOR)
        return fpv_setup_type(setup, (FpvType[]){ FPV_F32, FPV_F64 }, 2, error);
    if (setup->builtin->job_count > 1 || setup->builtin->ariths[0] != FPV_ARITH_PLAIN)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--arith does not apply to --variant tensor: tensor cores have their own");
    setup->has_one_arithmetic = true;
    return fpv_setup_type(setup, (FpvType[]){ FPV_F16, FPV_BF16, FPV_TF32 }, 3, error);
}

/* An input is held as given and as doubles; an output exactly and for two builds. */
static bool check_size(const FpvBuiltinSetup *setup, GError **error)
{
    const size_t m = setup->sizes[0], n = setup->sizes[1], k = setup->sizes[2];
    const double element = (double)fpv_types[setup->builtin->type].size_bytes;
    const double size_bytes = (double)(m * k + k * n) * (element + 8) + (double)(m * n) * (2 * element + 17);
    return fpv_setup_check_size(MAX(m * n, MAX(m, n) * k), size_bytes, error);
}

static bool make_inputs(FpvBuiltinSetup *setup, GError **error)
{
    size_t *sizes = setup->sizes;
    const bool has_size = setup->options->size_count;
    if (setup->file_count && setup->file_count != 2)
        return fpv_fail(error, FPV_ERROR_INPUT, "matmul needs two files: --input A,B");
    if (!check_size(setup, error) || !fpv_setup_input(setup, 0, sizes[0], sizes[2], has_size, error) ||
        !fpv_setup_input(setup, 1, sizes[2], sizes[1], has_size, error))
        return false;
    FpvArray *a = setup->inputs[0], *b = setup->inputs[1];
    if (a->shape[1] != b->shape[0])
        return fpv_fail(error, FPV_ERROR_INPUT, "%s has %zu columns, but %s has %zu rows",
                        setup->files[0]->text, a->shape[1], setup->files[1]->text, b->shape[0]);
    sizes[0] = a->shape[0];
    sizes[1] = b->shape[1];
    sizes[2] = a->shape[1];
    if (setup->input == FPV_INPUT_CANCELLING)
        fpv_input_cancel_product(a, b);
    return check_size(setup, error);
}

static bool prepare(FpvBuiltinSetup *setup, GError **error)
{
    FpvBuiltin *builtin = setup->builtin;
    FpvVariant variant;
    if (!fpv_setup_sizes(setup, 3, "N or M,N,K", DEFAULT_SIZE, error) ||
        !choose_variant(&variant, setup, error) || !make_inputs(setup, error))
        return false;
    builtin->source.path = variant == FPV_VARIANT_TENSOR ? "matmul_tensor.cu" : "matmul.cu";
    builtin->source.least_target = variant == FPV_VARIANT_TENSOR ? FIRST_TENSOR_TARGET : 0;
    builtin->title = g_strdup_printf("matmul %zux%zux%zu, %s", setup->sizes[0], setup->sizes[1],
                                     setup->sizes[2], fpv_variant_names[variant]);
    setup->kernel_stem = g_strconcat("matmul_", fpv_variant_names[variant], NULL);
    setup->outputs[0] =
        fpv_array_new(variant == FPV_VARIANT_TENSOR ? FPV_F32 : builtin->type, 2, setup->sizes, error);
    return setup->outputs[0];
}

static void add_launch(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup)
{
    const bool is_tensor = setup->has_one_arithmetic;
    const size_t rows = is_tensor ? TENSOR_ROWS : TILE, columns = is_tensor ? TENSOR_COLUMNS : TILE;
    const size_t tiles = (setup->sizes[0] + rows - 1) / rows * ((setup->sizes[1] + columns - 1) / columns);
    const unsigned block[3] = { is_tensor ? WARP : TILE, is_tensor ? 1 : TILE, 1 };
    fpv_job_add_launch(job, kernel, (unsigned[]){ (unsigned)tiles, 1, 1 }, block, 0);
    fpv_setup_pass_arrays(job, setup);
    for (int i = 0; i < 3; i++)
        fpv_job_pass_scalar(job, FPV_U32, setup->sizes[i]);
}

const FpvRecipe fpv_matmul_recipe = { FPV_INPUT_UNIFORM, prepare, add_launch };
