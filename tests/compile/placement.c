/* The places of shared variables, against those that an H200 showed for sm_90 and CUDA 13.0. */
#include "base/demangle.h"
#include "compile/compile.h"
#include "tests/support/test.h"

static const char source[] =
    "#define AT(v) ((volatile char *)v)[threadIdx.x] = 1;\n"
    "__shared__ short m0[5]; __shared__ float m3[6]; __shared__ double m4[1]; extern __shared__ float "
    "dyn[];\n"
    "__device__ __noinline__ void h0() { __shared__ float hv0[3]; AT(hv0) }\n"
    "__device__ __noinline__ void h1() { __shared__ double hv1[2]; AT(hv1) }\n"
    "__device__ void h2() { __shared__ short hv2[6]; AT(hv2) }\n"
    "__global__ void k0() { __shared__ double v4[7]; __shared__ float4 v2[1], v0[2]; __shared__ short "
    "v1[1];\n"
    "    __shared__ float v3[1]; AT(v4) AT(v2) AT(v3) AT(v1) AT(v0) }\n"
    "__global__ void k11() { __shared__ short v0[4]; __shared__ char v1[8];\n"
    "    AT(dyn) AT(v1) h2(); AT(m4) AT(m3) h0(); AT(v0) }\n"
    "__global__ void k19() { __shared__ float4 v0[2], v1[9]; AT(v1) AT(m0) AT(dyn) h1(); AT(v0) h0(); }\n"
    "__global__ void shares() { h2(); AT(m0) AT(m3) AT(m4) }\n";

static const struct {
    const char *kernel, *places;
} recorded[] = {
    { "k0", "v4=0 v2=64 v3=116 v1=112 v0=80 " },
    { "k11", "dyn=80 v1=8 hv2=48 m4=40 m3=16 hv0=60 v0=0 " },
    { "k19", "v1=32 m0=176 dyn=224 hv1=200 v0=0 hv0=188 " },
};

START_TEST(shared_variables_lie_where_a_gpu_has_them)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    ck_assert(fpv_build_parse_list(builds, "fmad-on", NULL));
    const FpvEmbeddedFile files[] = { { "placed.cu", source }, { NULL, NULL } };
    g_autoptr(FpvCompilation) compilation =
        fpv_compile(&(FpvSource){ .path = "placed.cu", .embedded = files }, &recorded[_i].kernel, 1, builds,
                    false, &error);
    fpv_assert_ok(error);
    g_autoptr(FpvProgram) program = fpv_binary_program(compilation->binaries->pdata[0], 0, &error);
    fpv_assert_ok(error);
    ck_assert_uint_ge(program->variables->len, 5);
    for (unsigned index = 0; index < program->variables->len; index++) {
        const FpvVariable *variable = &g_array_index(program->variables, FpvVariable, index);
        g_autofree char *name = fpv_plain_variable_name(variable->name);
        g_autofree char *place = g_strdup_printf(
            "%s=%u ", name,
            (unsigned)(variable->address - fpv_shared_start(variable->address >> FPV_SHARED_SHIFT)));
        ck_assert_msg(strstr(recorded[_i].places, place), "%s: %s", recorded[_i].kernel, place);
    }
}
END_TEST

FPV_TESTS(placement)
{
    tcase_add_loop_test(tests, shared_variables_lie_where_a_gpu_has_them, 0, G_N_ELEMENTS(recorded));
}
