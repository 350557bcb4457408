#include "command/pipeline.h"
#include "tests/support/test.h"

static const unsigned one[3] = { 1, 1, 1 };

/* `specs` is separated by blanks; @ marks a symbol and ~ a swap. They may read a.csv, which holds 1, 2, 3. */
static FpvJob *parse_job(const char *specs, uint64_t seed, GError **error)
{
    g_autofree char *path = fpv_test_write_file("a.csv", "1,2,3\n", -1), *folder = g_path_get_dirname(path);
    g_autoptr(FpvRequest) request = fpv_request_new(folder);
    request->verify.seed = seed;
    fpv_request_add_line(request, "run k.cu --grid 1 --block 1", NULL);
    g_auto(GStrv) words = g_strsplit(specs, " ", -1);
    for (char **word = words; *word; word++) {
        const char *option = **word == '@' ? "symbol" : **word == '~' ? "swap" : "arg";
        if (strcmp(*word, "then") == 0)
            fpv_request_add_line(request, "--then --grid 1 --block 1", NULL);
        else if (!fpv_request_set(request, fpv_option_find(option), *word + strspn(*word, "@~"), error))
            return NULL;
    }
    g_autoptr(FpvJob) job = fpv_request_finish(request, error) ? fpv_request_job(request, error) : NULL;
    return job && fpv_job_check(job, error) ? g_steal_pointer(&job) : NULL;
}

static FpvJob *job_from(const char *specs)
{
    g_autoptr(GError) error = NULL;
    FpvJob *job = parse_job(specs, 1, &error);
    fpv_assert_ok(error);
    return job;
}

START_TEST(buffers_get_names_roles_and_types)
{
    g_autoptr(FpvJob) job =
        job_from("in:a.csv:bf16 i32:3 u=INOUT:a.csv:f32:3x1 then out:f64:2x5 {i32:1,in:a.csv} "
                 "{in:a.csv,null,w=in:rand:u8:4:uniform(1,2),out:i8:1}");
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(job, i);
        g_autofree char *shape = fpv_shape_text(buffer->initial->rank, buffer->initial->shape);
        g_string_append_printf(text, "%s=%c:%s:%s ", buffer->name, "ibo"[buffer->role],
                               fpv_types[buffer->initial->type].name, shape);
    }
    ck_assert_str_eq(text->str,
                     "0=i:bf16:3 u=b:f32:3x1 3=o:f64:2x5 4=i:f64:3 5.0=i:f64:3 w=i:u8:4 5.3=o:i8:1 ");
}
END_TEST

static uint64_t address_of(G_GNUC_UNUSED const FpvDevice *device, unsigned allocation)
{
    return 0x1000 * (allocation + UINT64_C(1));
}

START_TEST(structs_are_laid_out_as_the_compiler_does)
{
    struct {
        uint64_t buffer;
        struct {
            int8_t tag;
            struct {
                int16_t count;
                double weight;
                float last;
            } inner;
            uint8_t flag;
            uint64_t pointer, nothing;
        } value;
    } wanted, block;
    memset(&wanted, 0, sizeof wanted);
    memset(&block, 0, sizeof block);
    wanted.buffer = 0x1000;
    wanted.value.tag = -1;
    wanted.value.inner.count = 7;
    wanted.value.inner.weight = 0.1;
    wanted.value.inner.last = 0.1F;
    wanted.value.flag = 1;
    wanted.value.pointer = 0x1000 + 2 * sizeof(float);

    g_autoptr(FpvJob) job = job_from("x=out:f32:4 {i8:-1,{i16:7,f64:0.1,f32:0.1},u8:true,use:x+2,null}");
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(FpvParameter));
    g_array_append_vals(
        parameters,
        (FpvParameter[]){ { .size_bytes = 8 }, { .offset_bytes = 8, .size_bytes = sizeof block.value } }, 2);
    fpv_device_fill_parameters(&block, &(FpvDevice){ .class = &(FpvDeviceClass){ .address = address_of } },
                               fpv_job_launch(job, 0), parameters);
    ck_assert_mem_eq(&block, &wanted, sizeof block);
}
END_TEST

static bool same_buffers(const FpvJob *a, unsigned in_a, const FpvJob *b, unsigned in_b)
{
    const FpvArray *left = fpv_job_buffer(a, in_a)->initial, *right = fpv_job_buffer(b, in_b)->initial;
    return memcmp(left->data, right->data, fpv_array_size_bytes(left)) == 0;
}

START_TEST(generated_data_follows_seed_and_position)
{
    const char *specs = "in:rand:f32:8 {in:rand:f32:8,in:rand:f32:8}";
    g_autoptr(FpvJob) job = job_from(specs), reseeded = parse_job(specs, 2, NULL),
                      edited = job_from("i32:0 x=in:rand:f32:8");
    ck_assert(!same_buffers(job, 0, job, 1) && !same_buffers(job, 1, job, 2));
    ck_assert(!same_buffers(job, 0, reseeded, 0));
    ck_assert(same_buffers(job, 1, edited, 0));
}
END_TEST

START_TEST(symbols_take_files_scalars_and_structs)
{
    g_autoptr(FpvJob) job = job_from("@ns::w=in:a.csv:f32 @n=i32:5 @pair={f32:1,f32:2} @mixed={u8:1,i32:2}");
    static const struct {
        FpvType type;
        size_t count;
        double first;
    } wanted[] = { { FPV_F32, 3, 1 }, { FPV_I32, 1, 5 }, { FPV_F32, 2, 1 }, { FPV_U8, 8, 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        const FpvArray *data = ((const FpvSymbol *)g_ptr_array_index(job->symbols, i))->data;
        ck_assert(data->type == wanted[i].type && data->count == wanted[i].count &&
                  fpv_array_get(data, 0) == wanted[i].first);
    }
    ck_assert_uint_eq(job->buffers->len, 0);
}
END_TEST

static const char *const bad_specs[][2] = {
    { "48", "--arg 48: '48' is not in:FILE" },
    { "real:1", "f16 bf16 f32" },
    { "i32:1.5", "whole numbers" },
    { "out:f32", "a type and a shape" },
    { "out:real:4", "'real' is not a type" },
    { "out:f32:0", "not a shape" },
    { "out:f32:65536x65536", "2^31" },
    { "in:b.csv", "b.csv: No such file" },
    { "in:f32:64", "rand:TYPE:SHAPE" },
    { "in:a.csv:f32:4", "holds 3 elements" },
    { "in:rand:f32:4:gauss", "not a distribution" },
    { "a=out:f32:4 use:b", "so far there are a" },
    { "a=out:f32:4 use:a+5", "from 0 to 4" },
    { "{out:f32:4,use:}", "needs the name" },
    { "a=out:f32:4 a=out:f32:4", "two buffers are named 'a'" },
    { "../a=out:f32:4", "is not in:FILE" },
    { "{i32:1", "must end with }" },
    { "{i32:1,,i32:2}", "is not in:FILE" },
    { "a=out:f32:4 b=out:f32:5 ~a,b", "must be alike" },
    { "a=out:f32:4 ~a,a", "itself" },
    { "~a", "two buffers" },
    { "@w", "NAME=SPEC" },
    { "@w=out:f32:4", "a symbol takes" },
    { "@w=i32:1 @w=i32:2", "already set" },
};

START_TEST(bad_specs_name_the_cause)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(parse_job(bad_specs[_i][0], 1, &error));
    fpv_assert_error(error, bad_specs[_i][1]);
}
END_TEST

START_TEST(nesting_stops_at_its_limit)
{
    g_autofree char *open = g_strnfill(65, '{'), *close = g_strnfill(65, '}');
    g_autofree char *deepest = g_strconcat(open + 1, close + 1, NULL),
                    *deeper = g_strconcat(open, close, NULL);
    fpv_job_free(job_from(deepest));
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(parse_job(deeper, 1, &error));
    fpv_assert_error(error, "limit of 64");
}
END_TEST

START_TEST(marks_and_pointers_follow_the_swaps)
{
    g_autoptr(FpvJob) job = job_from("out:f32:1 out:f32:1 out:f32:1 out:f32:1 ~0,1 ~1,2");
    unsigned shown[] = { 0, 1, 2, 3 };
    for (job->steps = 1; job->steps < 9; job->steps++) {
        g_autoptr(FpvRecording) recording = fpv_job_record(job);
        const FpvCall *mark = fpv_recording_last_mark(recording);
        ck_assert_uint_eq(recording->mark_count, job->steps);
        ck_assert_uint_eq(recording->launch_count, job->steps);
        unsigned buffer = 0;
        FPV_EACH_FIELD(field, mark[-1].launch) {
            ck_assert_uint_eq(fpv_mark_shows(mark, buffer), shown[buffer]);
            ck_assert_uint_eq(field->target.allocation, shown[buffer++]);
        }
        ck_assert_uint_eq(buffer, 4);
        memcpy(shown, (unsigned[]){ shown[1], shown[2], shown[0] }, 3 * sizeof *shown);
    }
}
END_TEST

START_TEST(a_recording_does_not_grow_with_the_steps)
{
    g_autoptr(FpvJob) job = job_from("u=in:a.csv v=out:f64:3 ~u,v");
    job->steps = 1000000000;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    ck_assert_uint_eq(recording->launch_count, job->steps);
    ck_assert_uint_eq(recording->calls->len, 6);
}
END_TEST

START_TEST(grids_and_blocks_keep_to_the_limits)
{
    g_autoptr(FpvJob) job = job_from("null");
    FpvLaunch *launch = fpv_job_launch(job, 0);
    g_autoptr(GError) syntax = NULL, threads = NULL, grid = NULL;
    ck_assert(!fpv_dimensions_parse(launch->block, "--block", "1,2,3,4", NULL) &&
              !fpv_dimensions_parse(launch->block, "--block", "0", &syntax));
    fpv_assert_error(syntax, "X[,Y[,Z]]");
    ck_assert(fpv_dimensions_parse(launch->block, "--block", "32, 33", NULL) &&
              !fpv_job_check(job, &threads));
    fpv_assert_error(threads, "1056 threads");
    ck_assert(fpv_dimensions_parse(launch->grid, "--grid", "1x65536", NULL) && !fpv_job_check(job, &grid));
    fpv_assert_error(grid, "65536 in y");
}
END_TEST

#define SCALAR(kind, bytes)                                                                                  \
    {                                                                                                        \
        .type = (kind), .size_bytes = (bytes)                                                                \
    }
#define POINTER SCALAR(FPV_U64, 8)
#define AGGREGATE(bytes)                                                                                     \
    {                                                                                                        \
        .type = FPV_U8, .size_bytes = (bytes), .is_aggregate = true                                          \
    }

static const struct {
    const char *declared;
    FpvParameter parameter;
    const char *specs, *words; /* NULL if it fits */
} signatures[] = {
    { "float const*", POINTER, "out:f32:1", NULL },
    { "float const* restrict", POINTER, "a=in:a.csv",
      "parameter 0 (a) of k is float const* restrict, and its argument is a buffer of f64" },
    { "float*", POINTER, "null", NULL },
    { "float*", POINTER, "i64:1", "a scalar of i64" },
    { "float*", POINTER, "null null", "k takes 1 argument (float*), and got 2" },
    { "float4*", POINTER, "out:f32:4", NULL },
    { "float4*", POINTER, "out:f64:4", "give one of f32" },
    { "__half2*", POINTER, "out:f16:2", NULL },
    { "__nv_bfloat162 const*", POINTER, "out:f16:2", "give one of bf16" },
    { "uint4*", POINTER, "out:f64:2", NULL },
    { "unsigned int*", POINTER, "out:i32:1", NULL },
    { "unsigned int const*", POINTER, "out:i8:4", NULL },
    { "unsigned long*", POINTER, "out:u16:4", NULL },
    { "unsigned long*", POINTER, "out:u32:2", "give one of u64" },
    { "unsigned char*", POINTER, "out:i16:1", "give one of u8" },
    { "float*", POINTER, "out:i8:4", "give one of f32" },
    { "int*", POINTER, "out:i64:1", "give one of i32" },
    { "void*", POINTER, "out:f64:1", NULL },
    { "float**", POINTER, "out:u64:1", NULL },
    { "unsigned long", POINTER, "out:f32:1", "write u64:VALUE" },
    { "unsigned long", POINTER, "i32:1", "write u64:VALUE" },
    { "int", SCALAR(FPV_U32, 4), "f32:1", "write i32:VALUE" },
    { "bool", SCALAR(FPV_U8, 1), "u8:1", NULL },
    { "__half", AGGREGATE(2), "f16:1", NULL },
    { "float2", AGGREGATE(8), "{f32:1,f32:2}", NULL },
    { "Span<float*>", AGGREGATE(16), "{null}", "of 16 bytes, and its argument is a struct of 8 bytes" },
    { "Functor", AGGREGATE(1), "{}", NULL },
    { NULL, POINTER, "out:f64:1", NULL },
    { NULL, SCALAR(FPV_F64, 8), "out:f64:1", "is f64" },
    { NULL, SCALAR(FPV_U32, 4), "f32:1", "a 32-bit integer" },
    { NULL, { .type = FPV_U32, .size_bytes = 4, .is_untyped = true }, "f32:1", NULL },
};

START_TEST(arguments_are_checked_against_parameters)
{
    g_autoptr(FpvJob) job = job_from(signatures[_i].specs);
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(FpvParameter));
    FpvProgram program = { .parameters = g_array_append_vals(parameters, &signatures[_i].parameter, 1) };
    const char *types[] = { signatures[_i].declared, NULL };
    g_autoptr(GError) error = NULL;
    fpv_launch_check(job, fpv_job_launch(job, 0), "k", &program, types[0] ? types : NULL, NULL, &error);
    if (signatures[_i].words)
        fpv_assert_error(error, signatures[_i].words);
    else
        fpv_assert_ok(error);
}
END_TEST

START_TEST(launch_bounds_are_kept)
{
    g_autoptr(FpvJob) job = fpv_job_new();
    const FpvLaunch *launch = fpv_job_add_launch(job, NULL, one, (unsigned[]){ 64, 2, 1 }, 0);
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(FpvParameter));
    g_autoptr(GError) bounded = NULL, required = NULL;
    fpv_launch_check(job, launch, "k", &(FpvProgram){ .parameters = none, .max_threads = 64 }, NULL, NULL,
                     &bounded);
    fpv_assert_error(bounded, "launch bounds of k allow 64");
    fpv_launch_check(job, launch, "k", &(FpvProgram){ .parameters = none, .required_threads = { 128 } }, NULL,
                     NULL, &required);
    fpv_assert_error(required, "--block 128,1,1");
}
END_TEST

START_TEST(samples_are_distinct_and_hold_the_corners)
{
    static const uint64_t counts[] = { 4, 20, 69, 1000 };
    g_autoptr(GArray) blocks = fpv_sample_blocks((unsigned[]){ 10, 7, 1 }, counts[_i], 1);
    ck_assert_uint_eq(blocks->len, MIN(counts[_i], 70));
    unsigned corners = 0;
    for (unsigned i = 0; i < blocks->len; i++) {
        uint64_t block = g_array_index(blocks, uint64_t, i);
        ck_assert(block < 70 && (i == 0 || block > g_array_index(blocks, uint64_t, i - 1)));
        corners += block == 0 || block == 9 || block == 60 || block == 69;
    }
    ck_assert_uint_eq(corners, 4);
}
END_TEST

FPV_TESTS(job)
{
    tcase_add_test(tests, buffers_get_names_roles_and_types);
    tcase_add_test(tests, structs_are_laid_out_as_the_compiler_does);
    tcase_add_test(tests, generated_data_follows_seed_and_position);
    tcase_add_test(tests, symbols_take_files_scalars_and_structs);
    tcase_add_loop_test(tests, bad_specs_name_the_cause, 0, G_N_ELEMENTS(bad_specs));
    tcase_add_test(tests, nesting_stops_at_its_limit);
    tcase_add_test(tests, marks_and_pointers_follow_the_swaps);
    tcase_add_test(tests, a_recording_does_not_grow_with_the_steps);
    tcase_add_test(tests, grids_and_blocks_keep_to_the_limits);
    tcase_add_loop_test(tests, arguments_are_checked_against_parameters, 0, G_N_ELEMENTS(signatures));
    tcase_add_test(tests, launch_bounds_are_kept);
    tcase_add_loop_test(tests, samples_are_distinct_and_hold_the_corners, 0, 4);
}
