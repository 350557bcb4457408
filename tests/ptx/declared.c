#include "ptx/signature.h"

#include "tests/support/test.h"

/* struct { float value; int index; } best[3], as nvcc describes it. */
static const char abbreviations[] = "1,17,1,0,0, 2,52,0,73,19,2,10,0,0, 3,1,1,73,19,0,0, 4,33,0,55,11,0,0, "
                                    "5,19,1,11,11,0,0, 6,13,0,73,19,56,10,0,0, 7,36,0,62,11,11,11,0,0, 0";
static const uint8_t before_address[] = { 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 8, 1, 2, 27, 0, 0, 0, 9, 3 };
static const uint8_t after_address[] = {
    3, 35, 0, 0,  0, 4, 3, 0,                                     /* 27: the array */
    5, 8,  6, 54, 0, 0, 0, 2, 35, 0, 6, 57, 0, 0, 0, 2, 35, 4, 0, /* 35: the struct */
    7, 4,  4, 7,  5, 4, 0,                                        /* 54: float; 57: int */
};

static FpvModule *module_with(const uint8_t *entries, size_t count)
{
    g_autoptr(GString) text = g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n");
    g_string_append_printf(text, ".global .align 4 .b8 best[24];\n.section .debug_abbrev { .b8 %s }\n",
                           abbreviations);
    g_string_append(text, ".section .debug_info {\n");
    for (size_t i = 0; i < sizeof before_address; i++)
        g_string_append_printf(text, ".b8 %d\n", before_address[i]);
    g_string_append(text, ".b64 best\n");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, ".b8 %d\n", entries[i]);
    g_string_append(text, "}\n");
    FpvModule *module = fpv_module_parse("k.ptx", text->str, text->len, NULL);
    ck_assert_ptr_nonnull(module);
    return module;
}

static FpvDeclared *declared_in(const FpvModule *module)
{
    g_autoptr(FpvDwarf) dwarf = fpv_dwarf_read(module);
    return fpv_declared_new(module, dwarf, "best", 24);
}

START_TEST(each_byte_of_an_element_gets_its_fields_type)
{
    static const uint8_t kinds[] = { FPV_F32, FPV_F32, FPV_F32, FPV_F32, FPV_I32, FPV_I32, FPV_I32, FPV_I32 };
    g_autoptr(FpvModule) module = module_with(after_address, sizeof after_address);
    g_autoptr(FpvDeclared) declared = declared_in(module);
    ck_assert_ptr_nonnull(declared);
    ck_assert(declared->dimensions->len == 1 && g_array_index(declared->dimensions, size_t, 0) == 3);
    ck_assert_uint_eq(declared->element->len, sizeof kinds);
    ck_assert_mem_eq(declared->element->data, kinds, sizeof kinds);
    g_autoptr(FpvSignatures) signatures = fpv_signatures_new(module);
    const GArray *leaves = fpv_signatures_variable(signatures, "best")->leaves;
    ck_assert(leaves->len == 2 && g_array_index(leaves, FpvLeaf, 1).offset_bytes == 4 &&
              g_array_index(leaves, FpvLeaf, 1).kind == FPV_I32);
}
END_TEST

START_TEST(a_damaged_description_is_dropped_or_still_fits_the_variable)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        uint8_t damaged[sizeof after_address];
        memcpy(damaged, after_address, sizeof damaged);
        for (int change = 0; change <= trial % 3; change++)
            damaged[g_rand_int_range(rng, 0, sizeof damaged)] =
                g_rand_int_range(rng, 0, trial % 2 ? 64 : 256);
        g_autoptr(FpvModule) module = module_with(damaged, sizeof damaged - (trial % 7 ? 0 : trial % 20));
        g_autoptr(FpvDeclared) declared = declared_in(module);
        g_autoptr(FpvSignatures) signatures = fpv_signatures_new(module);
        const FpvLayout *layout = fpv_signatures_variable(signatures, "best");
        for (unsigned i = 0; layout && i < layout->leaves->len; i++)
            ck_assert_msg(g_array_index(layout->leaves, FpvLeaf, i).offset_bytes < layout->kinds->len,
                          "trial %d", trial);
        size_t size_bytes = declared ? declared->element->len : 24;
        for (unsigned axis = 0; declared && axis < declared->dimensions->len; axis++)
            size_bytes *= g_array_index(declared->dimensions, size_t, axis);
        ck_assert_msg(size_bytes == 24, "trial %d", trial);
    }
}
END_TEST

FPV_TESTS(declared)
{
    tcase_add_test(tests, each_byte_of_an_element_gets_its_fields_type);
    tcase_add_test(tests, a_damaged_description_is_dropped_or_still_fits_the_variable);
}
