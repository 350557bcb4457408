/* Bodies for the functions of NVIDIA's device library that plain instructions express. */
#include "ptx/linker.h"

#include <string.h>

/* The result is d and the arguments are a, b and c; t and u are words, w is long, h is short and p is a
 * predicate. # stands for f32 or f64, by the first argument, and such a name may end in an f. In a name,
 * _$ stands for _rn, _rz, _ru or _rd, and in a body $ is that rounding. */
static const char *const bodies[][2] = {
    { "abs", "abs.s32 d, a;" },
    { "llabs", "abs.s64 d, a;" },
    { "min", "min.s32 d, a, b;" },
    { "max", "max.s32 d, a, b;" },
    { "umin", "min.u32 d, a, b;" },
    { "umax", "max.u32 d, a, b;" },
    { "llmin", "min.s64 d, a, b;" },
    { "llmax", "max.s64 d, a, b;" },
    { "ullmin", "min.u64 d, a, b;" },
    { "ullmax", "max.u64 d, a, b;" },
    { "mul24", "mul24.lo.s32 d, a, b;" },
    { "umul24", "mul24.lo.u32 d, a, b;" },
    { "mulhi", "mul.hi.s32 d, a, b;" },
    { "umulhi", "mul.hi.u32 d, a, b;" },
    { "mul64hi", "mul.hi.s64 d, a, b;" },
    { "umul64hi", "mul.hi.u64 d, a, b;" },
    { "sad", "sad.s32 d, a, b, c;" },
    { "usad", "sad.u32 d, a, b, c;" },
    { "hadd", "xor.b32 t, a, b; shr.s32 t, t, 1; and.b32 u, a, b; add.s32 d, u, t;" },
    { "uhadd", "xor.b32 t, a, b; shr.u32 t, t, 1; and.b32 u, a, b; add.u32 d, u, t;" },
    { "rhadd", "xor.b32 t, a, b; shr.s32 t, t, 1; or.b32 u, a, b; sub.s32 d, u, t;" },
    { "urhadd", "xor.b32 t, a, b; shr.u32 t, t, 1; or.b32 u, a, b; sub.u32 d, u, t;" },
    { "brev", "brev.b32 d, a;" },
    { "brevll", "brev.b64 d, a;" },
    { "clz", "clz.b32 d, a;" },
    { "clzll", "clz.b64 d, a;" },
    { "popc", "popc.b32 d, a;" },
    { "popcll", "popc.b64 d, a;" },
    { "ffs", "brev.b32 t, a; bfind.shiftamt.u32 t, t; add.s32 d, t, 1;" },
    { "ffsll", "brev.b64 w, a; bfind.shiftamt.u64 t, w; add.s32 d, t, 1;" },
    { "byte_perm", "and.b32 t, c, 0x7777; prmt.b32 d, a, b, t;" },

    { "fabs", "abs.# d, a;" },
    { "fmin", "min.# d, a, b;" },
    { "fmax", "max.# d, a, b;" },
    { "copysign", "copysign.# d, b, a;" },
    { "floor", "cvt.rmi.#.# d, a;" },
    { "ceil", "cvt.rpi.#.# d, a;" },
    { "trunc", "cvt.rzi.#.# d, a;" },
    { "rint", "cvt.rni.#.# d, a;" },
    { "nearbyint", "cvt.rni.#.# d, a;" },
    { "llrint", "cvt.rni.s64.# d, a;" },
    { "saturate", "cvt.sat.#.# d, a;" },
    { "sqrt", "sqrt.rn.# d, a;" },
    { "rsqrt", "rsqrt.approx.# d, a;" },
    { "frsqrt_rn", "rsqrt.approx.f32 d, a;" },
    { "fast_fdivide", "div.approx.# d, a, b;" },
    { "fma", "fma.rn.# d, a, b, c;" },
    { "fma_$", "fma.$.f64 d, a, b, c;" },
    { "fmaf_$", "fma.$.f32 d, a, b, c;" },
    { "fmaf_ieee_$", "fma.$.f32 d, a, b, c;" },
    { "fadd_$", "add.$.f32 d, a, b;" },
    { "dadd_$", "add.$.f64 d, a, b;" },
    { "fsub_$", "sub.$.f32 d, a, b;" },
    { "dsub_$", "sub.$.f64 d, a, b;" },
    { "fmul_$", "mul.$.f32 d, a, b;" },
    { "dmul_$", "mul.$.f64 d, a, b;" },
    { "fdiv_$", "div.$.f32 d, a, b;" },
    { "ddiv_$", "div.$.f64 d, a, b;" },
    { "frcp_$", "rcp.$.f32 d, a;" },
    { "drcp_$", "rcp.$.f64 d, a;" },
    { "fsqrt_$", "sqrt.$.f32 d, a;" },
    { "dsqrt_$", "sqrt.$.f64 d, a;" },

    { "nanf", "mov.f32 d, 0f7FFFFFFF;" },
    { "nan", "mov.f64 d, 0dFFF8000000000000;" },
    { "isnanf", "testp.notanumber.f32 p, a; selp.s32 d, 1, 0, p;" },
    { "isnand", "testp.notanumber.f64 p, a; selp.s32 d, 1, 0, p;" },
    { "isinff", "testp.infinite.f32 p, a; selp.s32 d, 1, 0, p;" },
    { "isinfd", "testp.infinite.f64 p, a; selp.s32 d, 1, 0, p;" },
    { "finitef", "testp.finite.f32 p, a; selp.s32 d, 1, 0, p;" },
    { "isfinited", "testp.finite.f64 p, a; selp.s32 d, 1, 0, p;" },
    /* Without integer work on the bits, which would lose the real value. */
    { "signbitf", "copysign.f32 t, a, 1.0; setp.lt.f32 p, t, 0.0; selp.s32 d, 1, 0, p;" },
    { "signbitd", "copysign.f64 w, a, 1.0; setp.lt.f64 p, w, 0.0; selp.s32 d, 1, 0, p;" },

    { "float2int_$", "cvt.$i.s32.f32 d, a;" },
    { "float2uint_$", "cvt.$i.u32.f32 d, a;" },
    { "float2ll_$", "cvt.$i.s64.f32 d, a;" },
    { "float2ull_$", "cvt.$i.u64.f32 d, a;" },
    { "double2int_$", "cvt.$i.s32.f64 d, a;" },
    { "double2uint_$", "cvt.$i.u32.f64 d, a;" },
    { "double2ll_$", "cvt.$i.s64.f64 d, a;" },
    { "double2ull_$", "cvt.$i.u64.f64 d, a;" },
    { "double2float_$", "cvt.$.f32.f64 d, a;" },
    { "int2float_$", "cvt.$.f32.s32 d, a;" },
    { "uint2float_$", "cvt.$.f32.u32 d, a;" },
    { "ll2float_$", "cvt.$.f32.s64 d, a;" },
    { "ull2float_$", "cvt.$.f32.u64 d, a;" },
    { "int2double_$", "cvt.$.f64.s32 d, a;" },
    { "uint2double_$", "cvt.$.f64.u32 d, a;" },
    { "ll2double_$", "cvt.$.f64.s64 d, a;" },
    { "ull2double_$", "cvt.$.f64.u64 d, a;" },
    { "float2half_rn", "cvt.rn.f16.f32 h, a; mov.b32 d, {h, 0};" },
    { "half2float", "mov.b32 {h, _}, a; cvt.f32.f16 d, h;" },
    { "float_as_int", "mov.b32 d, a;" },
    { "float_as_uint", "mov.b32 d, a;" },
    { "int_as_float", "mov.b32 d, a;" },
    { "uint_as_float", "mov.b32 d, a;" },
    { "double_as_longlong", "mov.b64 d, a;" },
    { "longlong_as_double", "mov.b64 d, a;" },
    { "double2loint", "mov.b64 {d, _}, a;" },
    { "double2hiint", "mov.b64 {_, d}, a;" },
    { "hiloint2double", "mov.b64 d, {b, a};" },
};

/* *rounding becomes the PTX spelling, if the pattern has a $. */
static bool matches(const char *name, const char *pattern, bool is_generic, const char **rounding)
{
    static const char *const roundings[][2] = {
        { "rn", "rn" }, { "rz", "rz" }, { "ru", "rp" }, { "rd", "rm" }
    };
    size_t length = strcspn(pattern, "$");
    if (strncmp(name, pattern, length) != 0)
        return false;
    if (!pattern[length])
        return !name[length] || (is_generic && !strcmp(name + length, "f"));
    for (unsigned i = 0; i < G_N_ELEMENTS(roundings); i++) {
        *rounding = roundings[i][1];
        if (!strcmp(name + length, roundings[i][0]))
            return true;
    }
    return false;
}

static char *find_body(const char *name, bool is_double)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(bodies); i++) {
        const char *rounding = "";
        if (!matches(name, bodies[i][0], strchr(bodies[i][1], '#'), &rounding))
            continue;
        GString *text = g_string_new("{ .reg .b32 t, u; .reg .b64 w; .reg .b16 h; .reg .pred p;");
        g_string_append_c(g_string_append(text, bodies[i][1]), '}');
        g_string_replace(text, "#", is_double ? "f64" : "f32", 0);
        g_string_replace(text, "$", rounding, 0);
        return g_string_free(text, FALSE);
    }
    return NULL;
}

static FpvOperand declare(FpvLinker *linker, const char *name, size_t size_bytes)
{
    FpvDeclaration declaration = {
        .name = { .text = name, .length = 1 },
        .type = &fpv_ptx_types[size_bytes == 8 ? FPV_PTX_B64 : FPV_PTX_B32],
        .lanes = 1,
    };
    return fpv_names_declare(linker, &declaration)->value;
}

bool fpv_emit_libdevice_call(FpvLinker *linker, const FpvPtxCall *call)
{
    const FpvRoutine *routine = call->routine;
    FpvPassed **arguments = (FpvPassed **)call->arguments->pdata;
    if (routine->has_body || !g_str_has_prefix(routine->name, "__nv_") || call->results->len != 1 ||
        call->arguments->len < 1 || call->arguments->len > 3)
        return false;
    g_autofree char *text = find_body(routine->name + strlen("__nv_"), arguments[0]->size_bytes == 8);
    if (!text)
        return false;
    fpv_names_open(linker);
    for (unsigned i = 0; i < call->arguments->len; i++) {
        FpvOperand argument = declare(linker, &"abc"[i], arguments[i] -> size_bytes);
        fpv_emit_resize(&linker->out, argument, fpv_passed_value(linker, arguments[i]), false);
    }
    FpvPassed *result = call->results->pdata[0];
    FpvOperand value = declare(linker, "d", result->size_bytes);
    fpv_decode_text(linker, text);
    fpv_passed_give(linker, result, value);
    fpv_names_close(linker);
    return true;
}
