#include "array/file.h"

#include "array/generate.h"
#include "array/reader.h"
#include "tests/support/test.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static FpvArray *load_bytes(const char *name, const char *bytes, size_t size, const FpvArrayHint *hint,
                            GError **error)
{
    g_autofree char *path = fpv_test_write_file(name, bytes, (gssize)size);
    return fpv_array_load(path, hint, error);
}

/* `wanted` is like "f32 2x2 = 1 2 3 4", or is words of an error. */
static void assert_reads_as(const char *name, const char *bytes, size_t size, const FpvArrayHint *hint,
                            const char *wanted)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvArray) array = load_bytes(name, bytes, size, hint, &error);
    if (!strchr(wanted, '=')) {
        fpv_assert_error(error, wanted);
        fpv_assert_error(error, name);
        return;
    }
    fpv_assert_ok(error);
    g_autofree char *shape = fpv_shape_text(array->rank, array->shape);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s =", fpv_types[array->type].name, shape);
    for (size_t i = 0; i < array->count; i++)
        g_string_append_printf(text, " %g", fpv_array_get(array, i));
    ck_assert_str_eq(text->str, wanted);
}

static GString *make_npy(char version, const char *dict, const char *data, size_t size)
{
    GString *file = g_string_new_len((char[]){ '\x93', 'N', 'U', 'M', 'P', 'Y', version, 0 }, 8);
    uint32_t length = (uint32_t)strlen(dict);
    g_string_append_len(file, (const char *)&length, version == 1 ? 2 : 4);
    return g_string_append_len(g_string_append(file, dict), data, (gssize)size);
}

#define DICT(dtype, order, shape)                                                                            \
    "{'descr': '" dtype "', 'fortran_order': " #order ", 'shape': " shape ", }\n"

static const struct {
    char version;
    const char *dict, *data;
    size_t size;
    const char *wanted;
} npy_files[] = {
    { 1, DICT("<f4", False, "(2,)"), BYTES("\0\0\x80\x3f\0\0\0\xc0"), "f32 2 = 1 -2" },
    { 2, DICT(">f4", False, "(2,)"), BYTES("\x3f\x80\0\0\xc0\0\0\0"), "f32 2 = 1 -2" },
    { 3, DICT(">f2", False, "()"), BYTES("\x3e\0"), "f16 1 = 1.5" },
    { 1, DICT("|i1", True, "(2, 3)"), BYTES("\1\4\2\5\3\xfa"), "i8 2x3 = 1 2 3 4 5 -6" },
    { 1, DICT("|u1", True, "(2L, 2L, 2L)"), BYTES("\0\4\2\6\1\5\3\7"), "u8 2x2x2 = 0 1 2 3 4 5 6 7" },
    { 1, DICT("|b1", False, "(2,)"), BYTES("\1\0"), "u8 2 = 1 0" },
    { 1, DICT(">c8", True, "(1,)"), BYTES("\x3f\x80\0\0\xc0\0\0\0"), "f32 1x2 = 1 -2" },
    { 1, DICT("<f8", True, "(0, 3)"), BYTES(""), "f64 0x3 =" },
    { 1, "{\"shape\":(1,),\"fortran_order\":False,\"descr\":\"=u2\"}", BYTES("\1\1"), "u16 1 = 257" },
    { 4, DICT("<f4", False, "()"), BYTES("abcd"), "version is 4.0" },
    { 1, DICT("<f4", False, "(2,)"), BYTES("abcd"), "cut short" },
    { 1, DICT("|u1", False, "(2,)"), BYTES("abcd"), "more than one array" },
    { 1, DICT("|O", False, "(2,)"), BYTES(""), "dtype '|O'" },
    { 1, DICT("|V2", False, "(1,)"), BYTES("ab"), "add :bf16" },
    { 1, DICT("<f4", False, "(99999999999999999999999,)"), BYTES(""), "2^31" },
    { 1, DICT("<f4", False, "(1,1,1,1,1,1,1,1,1,1,1)"), BYTES("abcd"), "8 dimensions" },
    { 1, DICT("<f4", False, "(,)"), BYTES(""), "malformed" },
    { 1, "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,)}", BYTES("abcd"), "plain array" },
};

START_TEST(npy_versions_and_orders)
{
    g_autoptr(GString) file =
        make_npy(npy_files[_i].version, npy_files[_i].dict, npy_files[_i].data, npy_files[_i].size);
    assert_reads_as("a.npy", file->str, file->len, NULL, npy_files[_i].wanted);
}
END_TEST

START_TEST(saved_arrays_read_back)
{
    g_autoptr(GError) error = NULL;
    const FpvType type = fpv_type_list(FPV_LIST_INTEGERS).at[_i];
    g_autoptr(FpvArray) array = fpv_array_new(type, 3, (size_t[]){ 2, 3, 4 }, NULL);
    ck_assert(fpv_array_generate(array, NULL, 1, 1, NULL));
    g_autofree char *path = fpv_test_scratch_path("saved.npy");
    ck_assert(fpv_array_save(array, path, NULL));
    g_autoptr(FpvArray) again = fpv_array_load(path, &(FpvArrayHint){ .has_type = true, .type = type }, NULL);
    g_autofree char *before = fpv_array_hash(array, 1), *after = fpv_array_hash(again, 1);
    ck_assert_str_eq(before, after);

    g_autofree char *nowhere = fpv_test_scratch_path("missing/saved.npy");
    ck_assert(!fpv_array_save(array, nowhere, &error));
    fpv_assert_error(error, "cannot write");
}
END_TEST

START_TEST(hints_give_type_and_shape)
{
    FpvArrayHint bf16 = { .has_type = true, .type = FPV_BF16 },
                 column = { true, FPV_I16, 2, .shape = { 2, 1 } };
    g_autoptr(GString) untyped = make_npy(1, DICT("<V2", False, "(1,)"), BYTES("\xc0\x3f"));
    assert_reads_as("a.npy", untyped->str, untyped->len, &bf16, "bf16 1 = 1.5");
    assert_reads_as("a.BIN", BYTES("\1\0\xff\xff"), &column, "i16 2x1 = 1 -1");
    assert_reads_as("a.raw", BYTES("\1\0"), &column, "the shape 2x1 needs 2");
    assert_reads_as("a.raw", BYTES("\1\0\1"), &column, "not a whole number");
    assert_reads_as("a.dat", BYTES("\1\0\xff\xff"), &column, "i16 2x1 = 1 -1");
    assert_reads_as("a.dat", BYTES("1\n2\n"), &column, "i16 2x1 = 1 2");
    assert_reads_as("a.dat", BYTES("\1\0\2\0\3\0"), &column, "neither .npy nor text");
    assert_reads_as("a.raw", BYTES("\1\0"), NULL, "needs a type");
    assert_reads_as("a.txt", BYTES("1.00390625000000000001"), &bf16, "bf16 1 = 1.00781");
    assert_reads_as("b.csv", BYTES("0,5\n0,25\n"), &(FpvArrayHint){ .has_type = true, .type = FPV_I32 },
                    "i32 2x2 = 0 5 0 25");
    assert_reads_as("a.txt", BYTES("1 2.5"), &column, "line 1, field 2");
    assert_reads_as("a.npz", BYTES("PK\3\4"), NULL, "zip archive");
    assert_reads_as("a.csv", BYTES("0\n\n1.5\n"), &(FpvArrayHint){ .rank = 1, .shape = { 2 } },
                    "f64 2 = 0 1.5");
}
END_TEST

#define TABLE "f64 2x2 = 1.5 -2 3 0.25"

static const struct {
    const char *bytes;
    size_t size;
    const char *wanted;
} text_files[] = {
    { BYTES("1.5,-2\n3,0.25\n"), TABLE },
    { BYTES("\xef\xbb\xbf"
            "1.5, -2\r\n\r\n3, 0x1p-2\r\n,\r\n"),
      TABLE },
    { BYTES("1.5 -2\r  3\t2.5E-1 # a remark\r"), TABLE },
    { BYTES("Results of run 7;\nx;y\n1,5;-2;\n3;0,25;\n"), TABLE },
    { BYTES("# saved by numpy\nx\ty\n1,5\t\u22122\n3\t0,25\n"), TABLE },
    { BYTES("\"x\",\"y\"\n\"1,5\",\"-2\"\n\"3\",\"0,25\"\n"), TABLE },
    { BYTES("\xff\xfe"
            "1\0\t\0"
            "2\0\r\0\n\0"),
      "f64 2 = 1 2" },
    { BYTES("value\nnan\n-inf\n"), "f64 2 = nan -inf" },
    { BYTES("\uff11.5\u00a0\n2\n"), "f64 2 = 1.5 2" },
    { BYTES("0,1\n2,3\n"), "f64 2x2 = 0 1 2 3" },
    { BYTES("0,1\n2.5,3\n"), "could be a heading" },
    { BYTES(",x,y\n0,1.5,2\n"), "numbers the rows" },
    { BYTES("1,2\n3\n"), "line 2: it has 1 numbers" },
    { BYTES("1,2,3\n4,,6\n"), "line 2, field 2: it is empty" },
    { BYTES("1\t2\t3\n4\t\t6\n"), "line 2, field 2: it is empty" },
    { BYTES("1\n#N/A\n"), "line 2, field 1" },
    { BYTES("NA\n1\n"), "line 1" },
    { BYTES("x 2\n3 4\n"), "line 1" },
    { BYTES("about 1.5\n2.5\n"), "line 1" },
    { BYTES("~1.5\n2.5\n"), "line 1" },
    { BYTES("Errors with CUDA 13.0\n1.5 -2\n3 0.25\n"), TABLE },
    { BYTES("Results of run 7\n2.5\n"), "f64 1 = 2.5" },
    { BYTES("Saved 2024-05-01 12:30:05 by v1.2\n,\ncol 1,col 2\n-----\n1.5,-2,\n3,0.25,\n"), TABLE },
    { BYTES("y =\n\n   1.5  -2\n   3   0.25\n"), TABLE },
    { BYTES("\u6e29\u5ea6\n\u221e\n-\u221e\n"), "f64 2 = inf -inf" },
    { BYTES("1.5\r\r\n2\r\r\n"), "f64 2 = 1.5 2" },
    { BYTES("1.5\n\n2\n\n3\n\n"), "f64 3 = 1.5 2 3" },
    { BYTES("1.5\n\n# next part\n2\n"), "f64 2 = 1.5 2" },
    { BYTES("0\n0.5\n1\n"), "f64 3 = 0 0.5 1" },
    { BYTES("100 200\n300 400\n"), "f64 2x2 = 100 200 300 400" },
    { BYTES("1,5\n2,5\n"), "f64 2x2 = 1 5 2 5" },
    { BYTES("1.5\t-2\t\n3\t0.25\t\n"), TABLE },

    /* Data that starts with 0 or counts upward. */
    { BYTES("0\n0.25\n0.5\n"), "f64 3 = 0 0.25 0.5" },
    { BYTES("\"x\"\n0\n1e-04\n"), "f64 2 = 0 0.0001" },
    { BYTES("         0\n    0.2500\n    1.0000\n"), "f64 3 = 0 0.25 1" },
    { BYTES("0\n1.0\n0\n"), "f64 3 = 0 1 0" },
    { BYTES("3\n0.5\n0.25\n0.125\n"), "f64 4 = 3 0.5 0.25 0.125" },
    { BYTES("1 0.5\n2 0.25\n"), "f64 2x2 = 1 0.5 2 0.25" },
    { BYTES("x,y\n0,1.5\n1,2\n"), "f64 2x2 = 0 1.5 1 2" },
    { BYTES("y\n\n1 0.5\n2 0.25\n"), "f64 2x2 = 1 0.5 2 0.25" },
    { BYTES("\"1\",\"0.5\"\n\"2\",\"0.25\"\n"), "f64 2x2 = 1 0.5 2 0.25" },
    { BYTES("0,100\n1,255\n"), "f64 2x2 = 0 100 1 255" },
    { BYTES("i,n\n0,123\n1,5\n"), "f64 2x2 = 0 123 1 5" },

    /* Missing values. */
    { BYTES("y\n1.5\n\"\"\n2.5\n"), "line 3, field 1: it is empty" },
    { BYTES("y\n1.5\n2.5\n\"\"\n"), "line 4, field 1: it is empty" },
    { BYTES("y\n\"\"\n1.5\n"), "line 2" },
    { BYTES("1.5\n\n2.5\n3.5\n"), "line 2: an empty row" },
    { BYTES("1.5,2\n,\n3,4\n"), "line 2: an empty row" },
    { BYTES("1.5\t2\n\t\n3\t4\n"), "line 2: an empty row" },
    { BYTES("a;b\n;\n3;4\n"), "line 2: an empty row" },
    { BYTES("1.5\t\t2.5\n"), "line 1: the field before a tab is empty" },
    { BYTES("a\tb\n\t1.5\n\t2.5\n"), "line 2: the field before a tab is empty" },
    { BYTES("a,b,c\n1.5,2.5,\n"), "line 2, field 3: it is empty" },
    { BYTES("1.5 2 \"\"\n3 4 \"\"\n5 6\n"), "line 1" },
    { BYTES("1\n#NULL!\n2\n"), "line 2, field 1" },
    { BYTES("1;#NV\n"), "line 1" },
    { BYTES("1\n#WERT!\n2\n"), "line 2, field 1" },
    { BYTES("1\n#####\n2\n3\n"), "line 2: an empty row" },
    { BYTES("1,2\n#####,3\n"), "line 2, field 1" },
    { BYTES("NA NA\n1 2\n"), "line 1" },
    { BYTES("<NA>\n1\n"), "line 1" },
    { BYTES("********\n1.5\n"), "line 1" },
    { BYTES("-\n1.5\n"), "line 1" },

    /* Data that looks like a title, and the other way round. */
    { BYTES("y = 1.5 2.5 3.5\n4.5 5.5 6.5\n"), "line 1" },
    { BYTES("y: 1 2\n4 5\n"), "line 1" },
    { BYTES("x=1.5 y=2.5\n4 5\n"), "line 1" },
    { BYTES("y[0] = 7\n2.5\n"), "line 1" },
    { BYTES("The result is 1.5\n2.5\n"), "line 1" },
    { BYTES("The result is 1,5\n2,5;\n"), "line 1" },
    { BYTES("The count is 7\n8\n"), "line 1" },
    { BYTES("it took 1.5ms\n2.5\n"), "line 1" },
    { BYTES("y = None\n2.5\n"), "line 1" },
    { BYTES("y = 7 m\n2.5\n"), "line 1" },
    { BYTES("y 1.5 NA\n2.5 3\n"), "line 1" },
    { BYTES("true value\n2.5\n"), "f64 1 = 2.5" },
    { BYTES("result inf\n2.5\n"), "line 1" },
    { BYTES("   1.0e+03 *\n\n 1.5 2.5\n"), "line 1" },
    { BYTES("...\n2.5\n"), "line 1" },
    { BYTES("1.5\n...\n2.5\n"), "line 2" },
    { BYTES("1.5\n2.5\ndtype: float32\n"), "line 3" },
    { BYTES("0\t1\n1.5\t2.5\n"), "line 1: it could be a heading" },
    { BYTES("0;1\n1,5;2,5\n"), "line 1: it could be a heading" },
    { BYTES("0\n1.5\n2.0\n"), "line 1: it could be a heading" },
    { BYTES("2 2\n1.5 2.5\n3.5 4.5\n"), "line 1: it could be a heading" },
    { BYTES("3\n0.500000\n0.250000\n0.125000\n"), "line 1: it could be a heading" },
    { BYTES("0 1.5\n1 2.0\n"), "could number the rows" },
    { BYTES("0;1,50\n1;2,25\n"), "could number the rows" },
    { BYTES("\"1\" 0.5\n\"2\" 0.25\n"), "could number the rows" },
    { BYTES("\"x\"\n\"1\" 7\n\"2\" 9\n"), "could number the rows" },

    /* One number or two. */
    { BYTES("1\u202f234,5\n"), "line 1: a hard space" },
    { BYTES("7\n1\u00a0234\n"), "line 2: a hard space" },
    { BYTES("7 234,5\n2 345,5\n"), "line 1: a space could part" },
    { BYTES("7,234.5\n2,345.5\n"), "line 1: a comma could part" },
    { BYTES("7 250\n3 000\n"), "line 2: a space could part" },
    { BYTES("7,5\n2,05\n"), "line 2: a comma could part" },
    { BYTES("y\n7,5\n2,25\n"), "line 2: a comma could part" },
    { BYTES("0,123\n-0,987\n1,5\n"), "line 1: a comma could part" },
    { BYTES("12,5\n-0,5\n"), "line 1: a comma could part" },
    { BYTES("0,5\n0,25\n"), "line 1: a comma could part" },
    { BYTES("1,5\r\n2,125\r\n"), "line 1: a comma could part" },
    { BYTES("12,5\n1,5E-03\n"), "line 1: a comma could part" },
    { BYTES("1\n10\u00b3\n"), "line 2, field 1" },
    { BYTES("0x3f800000\n"), "a float's bits" },

    { BYTES("1.2.3\n4\n"), "line 1" },
    { BYTES("1,234;5\n"), "decimals or thousands" },
    { BYTES("1,5;2.5\n"), "decimals or thousands" },
    { BYTES("x,y\n"), "no line of it is all numbers" },
    { BYTES("\1\0\0\0"), ".bin or .raw" },
    { BYTES(""), "empty" },
};

START_TEST(text_as_people_save_it)
{
    assert_reads_as("a.csv", text_files[_i].bytes, text_files[_i].size, NULL, text_files[_i].wanted);
}
END_TEST

/* In a block of exactly the right size, so that a sanitizer sees any read past its end. */
static char *mutate(size_t *size, const char *bytes, GRand *rng)
{
    static const char alphabet[] = "0123456789(),;'\"<>:{} \t\n#.-fciuVL";
    if (g_rand_int_range(rng, 0, 4) == 0)
        *size = (size_t)g_rand_int_range(rng, 1, (int)*size + 1);
    char *copy = g_memdup2(bytes, *size);
    for (int changes = g_rand_int_range(rng, 1, 4); changes > 0; changes--) {
        char likely = alphabet[g_rand_int_range(rng, 0, sizeof alphabet)];
        copy[g_rand_int_range(rng, 0, (int)*size)] = g_rand_boolean(rng) ? likely : (char)g_rand_int(rng);
    }
    return copy;
}

START_TEST(mutated_files_give_an_array_or_an_error)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    const FpvArrayHint hint = { .has_type = false };
    int arrays = 0, trials = 5000;
    for (int trial = 0; trial < trials; trial++) {
        size_t row = trial % 9; /* those that are valid */
        g_autoptr(GString) file = _i ? g_string_new_len(text_files[row].bytes, (gssize)text_files[row].size)
                                     : make_npy(npy_files[row].version, npy_files[row].dict,
                                                npy_files[row].data, npy_files[row].size);
        size_t size = file->len;
        g_autofree char *bytes = mutate(&size, file->str, rng);
        g_autoptr(GError) error = NULL;
        g_autoptr(FpvArray) array =
            _i ? fpv_text_read(bytes, size, &hint, NULL, &error) : fpv_npy_read(bytes, size, &hint, &error);
        if (array ? error || array->count > size : !error || !g_utf8_validate(error->message, -1, NULL))
            ck_abort_msg("trial %d", trial);
        arrays += array != NULL;
    }
    ck_assert(arrays > 0 && arrays < trials);
}
END_TEST

static const struct {
    const char *text;
    FpvType named;
    bool is_of_that_type;
} results[] = {
    { "0.1 0.100000001 1.000000014901161194e-01 123456790.0 1e-45 -0 nan inf", FPV_F32, true },
    { "65500.0 6.55e+04 0.333 0x1.004p0", FPV_F16, true },
    { "1.1 1.10156 1.1015625000", FPV_BF16, true },
    { "1 1.003", FPV_BF16, false },
    { "1.001", FPV_BF16, false },
    { "1.100000", FPV_BF16, false },
    { "257", FPV_BF16, false },
    { "1e-10", FPV_F16, false },
    { "0x1.0001p0", FPV_F16, false },
    { "1.00000001", FPV_F32, false },
};

START_TEST(a_text_result_is_not_rounded)
{
    g_autofree char *path = fpv_test_write_file("result.txt", results[_i].text, -1), *warning = NULL;
    const FpvArrayHint hint = { .has_type = true, .type = results[_i].named };
    g_autoptr(FpvArray) array = fpv_array_load_result(&warning, path, &hint, NULL);
    ck_assert_int_eq(array->type, results[_i].is_of_that_type ? hint.type : FPV_F64);
    ck_assert(results[_i].is_of_that_type ? !warning : g_str_has_prefix(warning, "Line 1"));
}
END_TEST

START_TEST(every_narrow_float_printed_is_of_its_type)
{
    const FpvArrayHint hint = { .has_type = true, .type = _i ? FPV_BF16 : FPV_F16 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t bits = 1; bits < 0x7bff; bits++) {
        const double value = fpv_float_to_double(hint.type, bits);
        g_string_append_printf(text, "%g %.5e %.18e\n", value, value, value);
    }
    size_t rounded_line = 0;
    g_autoptr(FpvArray) array = fpv_text_read(text->str, text->len, &hint, &rounded_line, NULL);
    ck_assert_ptr_nonnull(array);
    ck_assert_uint_eq(rounded_line, 0);
}
END_TEST

FPV_TESTS(file)
{
    tcase_add_loop_test(tests, npy_versions_and_orders, 0, G_N_ELEMENTS(npy_files));
    tcase_add_loop_test(tests, saved_arrays_read_back, 0, (int)fpv_type_list(FPV_LIST_INTEGERS).count);
    tcase_add_test(tests, hints_give_type_and_shape);
    tcase_add_loop_test(tests, text_as_people_save_it, 0, G_N_ELEMENTS(text_files));
    tcase_add_loop_test(tests, a_text_result_is_not_rounded, 0, G_N_ELEMENTS(results));
    tcase_add_loop_test(tests, every_narrow_float_printed_is_of_its_type, 0, 2);
    tcase_add_loop_test(tests, mutated_files_give_an_array_or_an_error, 0, 2);
}
