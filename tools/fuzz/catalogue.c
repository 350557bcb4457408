#include "tools/fuzz/catalogue.h"

#include <string.h>

#define ROUND "[.rn|.rz|.rm|.rp]"
#define ANY_ROUND "[|.rn|.rz|.rm|.rp]"
#define INTEGRAL "[.rni|.rzi|.rmi|.rpi]"
#define FTZ "[|.ftz]"
#define SAT "[|.sat]"
#define RELU "[|.relu]"
#define FINITE "[|.satfinite]"
#define MIN_MAX "[min|max]"
#define NAN_AND_SIGN "[|.NaN][|.xorsign.abs]"
#define COMPARE ".[eq|ne|lt|le|gt|ge]"
#define FLOAT_COMPARE ".[eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan]"
#define TEST(instruction) "{ .reg .pred p; " instruction "; selp.u32 %0, 1, 0, p; }"
#define TEST_BOTH(opcode)                                                                                    \
    "{ .reg .pred p, q; " opcode " p!q, %1, %2; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }"
#define PAIR(bits, first, second) "{ .reg .b" bits " t; " first "; " second "; }"
#define CARRY_CHAIN(bits, first, second)                                                                     \
    "{ .reg .b" bits " t; " first "; " second "; xor.b" bits " %0, %0, t; }"

/* A `!` stands for the bar between two predicates, which would separate alternatives here. */
const Pattern ptx_patterns[] = {
    { "fff", "[add|sub|mul]" ANY_ROUND FTZ SAT ".f32" },
    { "ffff", "fma" ROUND FTZ SAT ".f32" },
    { "fff", "div" ROUND FTZ ".f32" },
    { "fff", "div[.approx|.full]" FTZ ".f32" },
    { "ff", "[rcp|sqrt]" ROUND FTZ ".f32" },
    { "ff", "[rcp|sqrt|rsqrt|sin|cos|lg2|ex2].approx" FTZ ".f32" },
    { "ff", "tanh.approx.f32" },
    { "ff", "[abs|neg]" FTZ ".f32" },
    { "fff", MIN_MAX FTZ NAN_AND_SIGN ".f32" },
    { "fff", "copysign.f32" },
    { "ddd", "[add|sub|mul]" ANY_ROUND ".f64" },
    { "dddd", "fma" ROUND ".f64" },
    { "ddd", "div" ROUND ".f64" },
    { "dd", "[rcp|sqrt]" ROUND ".f64" },
    { "dd", "[rcp.approx.ftz|rsqrt.approx|rsqrt.approx.ftz].f64" },
    { "dd", "[abs|neg].f64" },
    { "ddd", "[min|max|copysign].f64" },

    { "hhh", "[add|sub|mul][|.rn]" FTZ SAT ".f16" },
    { "HHH", "[add|sub|mul][|.rn]" FTZ SAT ".f16x2" },
    { "bbb", "[add|sub|mul][|.rn].bf16" },
    { "BBB", "[add|sub|mul][|.rn].bf16x2" },
    { "hhhh", "fma.rn" FTZ "[|.sat|.relu].f16" },
    { "HHHH", "fma.rn" FTZ "[|.sat|.relu].f16x2" },
    { "bbbb", "fma.rn" RELU ".bf16" },
    { "BBBB", "fma.rn" RELU ".bf16x2" },
    { "hh", "[abs|neg]" FTZ ".f16" },
    { "HH", "[abs|neg]" FTZ ".f16x2" },
    { "bb", "[abs|neg].bf16" },
    { "BB", "[abs|neg].bf16x2" },
    { "hhh", MIN_MAX FTZ NAN_AND_SIGN ".f16" },
    { "HHH", MIN_MAX FTZ NAN_AND_SIGN ".f16x2" },
    { "bbb", MIN_MAX NAN_AND_SIGN ".bf16" },
    { "BBB", MIN_MAX NAN_AND_SIGN ".bf16x2" },
    { "hh", "[ex2|tanh].approx.f16" },
    { "HH", "[ex2|tanh].approx.f16x2" },
    { "bb", "[ex2.approx.ftz|tanh.approx].bf16" },
    { "BB", "[ex2.approx.ftz|tanh.approx].bf16x2" },

    { "iff", TEST("setp" FLOAT_COMPARE FTZ ".f32 p, %1, %2") },
    { "idd", TEST("setp" FLOAT_COMPARE ".f64 p, %1, %2") },
    { "ihh", TEST("setp.[eq|lt|geu|nan]" FTZ ".f16 p, %1, %2") },
    { "ibb", TEST("setp.[ne|le|gtu|num].bf16 p, %1, %2") },
    { "iHH", TEST_BOTH("setp.[eq|lt|geu]" FTZ ".f16x2") },
    { "iBB", TEST_BOTH("setp.[ne|le|gtu].bf16x2") },
    { "if", TEST("testp.[finite|infinite|number|notanumber|normal|subnormal].f32 p, %1") },
    { "id", TEST("testp.[finite|infinite|number|notanumber|normal|subnormal].f64 p, %1") },
    { "iff", "set.[lt|neu]" FTZ ".[u32|s32].f32" },
    { "fff", "set.[gt|leu]" FTZ ".f32.f32" },
    { "fdd", "set.[ge|equ].f32.f64" },
    { "hhh", "set.[lt|equ]" FTZ ".f16.f16" },
    { "HHH", "set.[gt|neu]" FTZ ".f16x2.f16x2" },
    { "iHH", "set.[le|ne].u32.f16x2" },
    { "BBB", "set.[lt|geu].bf16x2.bf16x2" },
    { "iBB", "set.[eq|gtu].u32.bf16x2" },
    { "iiif", "slct" FTZ ".u32.f32" },
    { "fffi", "slct.f32.s32" },

    { "df", "cvt" FTZ SAT ".f64.f32" },
    { "fd", "cvt" ROUND FTZ SAT ".f32.f64" },
    { "ff", "cvt[|.rni|.rzi|.rmi|.rpi]" FTZ SAT ".f32.f32" },
    { "dd", "cvt[|.rni|.rzi|.rmi|.rpi]" SAT ".f64.f64" },
    { "hf", "cvt" ROUND FTZ SAT ".f16.f32" },
    { "hf", "cvt[.rn|.rz][.relu|.satfinite|.relu.satfinite].f16.f32" },
    { "bf", "cvt" ROUND FTZ ".bf16.f32" },
    { "bf", "cvt[.rn|.rz][.relu|.satfinite|.relu.satfinite].bf16.f32" },
    { "Hff", "cvt[.rn|.rz]" RELU FINITE ".f16x2.f32" },
    { "Bff", "cvt[.rn|.rz]" RELU FINITE ".bf16x2.f32" },
    { "if", "cvt[.rna|.rna.satfinite|.rn|.rz|.rn.relu|.rz.relu].tf32.f32" },
    { "hd", "cvt" ROUND ".f16.f64" },
    { "bd", "cvt" ROUND ".bf16.f64" },
    { "fh", "cvt" FTZ SAT ".f32.f16" },
    { "fb", "cvt" FTZ ".f32.bf16" },
    { "dh", "cvt.f64.f16" },
    { "db", "cvt.f64.bf16" },
    { "hh", "cvt" INTEGRAL ".f16.f16" },
    { "bb", "cvt" INTEGRAL ".bf16.bf16" },
    { "bh", "cvt[.rn|.rz].bf16.f16" },
    { "hb", "cvt[.rn|.rz].f16.bf16" },
    { "if", "cvt" INTEGRAL FTZ ".[s32|u32].f32" },
    { "lf", "cvt" INTEGRAL FTZ ".[s64|u64].f32" },
    { "sf", "cvt[.rni|.rzi].[s16|u16|s8|u8].f32" },
    { "id", "cvt" INTEGRAL ".[s32|u32].f64" },
    { "ld", "cvt" INTEGRAL ".[s64|u64].f64" },
    { "sd", "cvt[.rni|.rzi].[s16|u16|s8|u8].f64" },
    { "ih", "cvt[.rni|.rmi].[s32|u32].f16" },
    { "lh", "cvt.rzi.[s64|u64].f16" },
    { "sh", "cvt[.rpi|.rzi].[s16|u16|s8|u8].f16" },
    { "ib", "cvt[.rni|.rmi].[s32|u32].bf16" },
    { "lb", "cvt.rzi.[s64|u64].bf16" },
    { "sb", "cvt[.rpi|.rzi].[s16|u16].bf16" },
    { "fi", "cvt" ROUND SAT ".f32.[s32|u32]" },
    { "fl", "cvt" ROUND ".f32.[s64|u64]" },
    { "fs", "cvt.rn.f32.[s16|u16|s8|u8]" },
    { "di", "cvt.rn.f64.[s32|u32]" },
    { "dl", "cvt" ROUND ".f64.[s64|u64]" },
    { "hi", "cvt" ROUND ".f16.[s32|u32]" },
    { "hl", "cvt[.rn|.rz].f16.[s64|u64]" },
    { "hs", "cvt[.rn|.rp].f16.[s16|u16]" },
    { "bi", "cvt" ROUND ".bf16.[s32|u32]" },
    { "bl", "cvt[.rn|.rz].bf16.[s64|u64]" },
    { "bs", "cvt[.rn|.rm].bf16.[s16|u16]" },
    { "si", "cvt" SAT ".[s16|u16|s8|u8].[s32|u32]" },
    { "il", "cvt" SAT ".[s32|u32].[s64|u64]" },
    { "ii", "cvt.sat.[u32.s32|s32.u32]" },
    { "is", "cvt.[s32|u32].[s16|u16|s8|u8]" },
    { "li", "cvt.[s64|u64].[s32|u32]" },
    { "iii", "cvt.pack.sat.[u16|s16].s32" },
    { "iiii", "cvt.pack.sat.[u8|s8].s32.b32" },

    { "sss", "[add|sub|mul.lo|mul.hi|div|rem|min|max].[s16|u16]" },
    { "iii", "[add|sub|mul.lo|mul.hi|div|rem|min|max|mul24.lo|mul24.hi].[s32|u32]" },
    { "lll", "[add|sub|mul.lo|mul.hi|div|rem|min|max].[s64|u64]" },
    { "iii", "[add.sat.s32|sub.sat.s32|min.relu.s32|max.relu.s32|min.relu.s16x2|max.relu.s16x2]" },
    { "iii", "[add|min|max].[s16x2|u16x2]" },
    { "iss", "mul.wide.[s16|u16]" },
    { "lii", "mul.wide.[s32|u32]" },
    { "ssss", "[mad.lo|mad.hi|sad].[s16|u16]" },
    { "iiii", "[mad.lo|mad.hi|mad24.lo|mad24.hi|sad].[s32|u32]" },
    { "iiii", "[mad|mad24].hi.sat.s32" },
    { "llll", "[mad.lo|mad.hi|sad].[s64|u64]" },
    { "liil", "mad.wide.[s32|u32]" },
    { "iiii", "[dp4a|dp2a.lo|dp2a.hi].[s32|u32].[s32|u32]" },
    { "ss", "[abs.s16|neg.s16|not.b16|cnot.b16]" },
    { "ii", "[abs.s32|neg.s32|not.b32|cnot.b32|popc.b32|clz.b32|brev.b32]" },
    { "ll", "[abs.s64|neg.s64|not.b64|cnot.b64|brev.b64]" },
    { "il", "[popc|clz].b64" },
    { "ii", "bfind[|.shiftamt].[s32|u32]" },
    { "il", "bfind[|.shiftamt].[s64|u64]" },
    { "iinn", "bfe.[s32|u32]" },
    { "llnn", "bfe.[s64|u64]" },
    { "iiinn", "bfi.b32" },
    { "lllnn", "bfi.b64" },
    { "inn", "bmsk.[clamp|wrap].b32" },
    { "iin", "szext.[clamp|wrap].[s32|u32]" },
    { "iinn", "{ .reg .b32 b, o; and.b32 b, %2, 31; bfe.s32 o, %3, 0, 4; fns.b32 %0, %1, b, o; }" },
    { "iii", "[and|or|xor].b32" },
    { "iiii", "lop3.b32 %0, %1, %2, %3, [0x1e|0x96|0xca|0xe8];" },
    { "ssn", "[shl.b16|shr.u16|shr.s16]" },
    { "iin", "[shl.b32|shr.u32|shr.s32]" },
    { "lln", "[shl.b64|shr.u64|shr.s64]" },
    { "iiin", "shf.[l|r].[clamp|wrap].b32" },
    { "iiii", "prmt.b32[|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16]" },
    { "iii", TEST("setp" COMPARE ".[s32|u32] p, %1, %2") },
    { "ill", TEST("setp.[eq|lt|ge].[s64|u64] p, %1, %2") },
    { "iss", TEST("setp.[ne|le|gt].[s16|u16] p, %1, %2") },
    { "iiiii", CARRY_CHAIN("32", "add.cc.u32 t, %1, %2",
                           "[addc.u32 %0|madc.lo.u32 %0, %1|madc.hi.u32 %0, %1], %3, %4") },
    { "iiiii", CARRY_CHAIN("32", "sub.cc.u32 t, %1, %2", "subc.cc.u32 t, t, %3; subc.u32 %0, %3, %4") },
    { "iiiii", CARRY_CHAIN("32", "mad.[lo|hi].cc.[s32|u32] t, %1, %2, %3",
                           "addc.cc.u32 t, t, %4; addc.u32 %0, 0, 0") },
    { "lllll",
      CARRY_CHAIN("64", "add.cc.u64 t, %1, %2", "madc.[lo|hi].cc.u64 t, t, %3, %4; addc.u64 %0, %4, 0") },
    { "lllll", CARRY_CHAIN("64", "sub.cc.u64 t, %1, %2", "subc.u64 %0, %3, %4") },

    /* Pairs that ptxas turns into one machine instruction, or none. */
    { "fff", PAIR("32", "mul.f32 t, %1, %2", "mul.f32 %0, t, [0.125|0.5|2.0|8.0|-0.25|1.0]") },
    { "fff", PAIR("32", "mul.ftz.f32 t, %1, %2", "mul.ftz.f32 %0, t, [0.5|4.0|1.0]") },
    { "ffff", PAIR("32", "[mul|div.approx|div.full].f32 t, %1, %2", "[add|sub].f32 %0, %3, t") },
    { "ffff", PAIR("32", "[mul|div.approx|div.full].ftz.f32 t, %1, %2", "sub.ftz.f32 %0, t, %3") },
    { "fff", PAIR("32", "rcp.approx.f32 t, %1", "add.f32 %0, t, %2") },
    { "ff", "[mul|div.approx|div.full]" FTZ ".f32 %0, %1, [1.0|-1.0|3.0|1e38|1e-39];" },
    { "ff", PAIR("32", "[neg|abs].f32 t, %1", "[neg|abs].f32 %0, t") },
    { "fffi", PAIR("32", "[neg|abs].f32 t, %1", "slct.f32.s32 %0, t, %2, %3") },
    { "fff", PAIR("32", "[neg|abs].f32 t, %1", "[min|copysign].f32 %0, t, %2") },
    { "df", PAIR("32", "[neg|abs].f32 t, %1", "cvt.f64.f32 %0, t") },
    { "fd", PAIR("64", "[neg|abs].f64 t, %1", "cvt.rn.f32.f64 %0, t") },
    { "ddd", PAIR("64", "[neg|abs].f64 t, %1", "[add|mul|min|div.rn].f64 %0, t, %2") },
    { "dddd", PAIR("64", "mul.f64 t, %1, %2", "[add|sub].f64 %0, [t, %3|%3, t]") },
    { "dd", "mul.f64 %0, %1, [1.0|-1.0|2.0];" },
    { "hhhh", PAIR("16", "mul.f16 t, %1, %2", "sub.f16 %0, %3, t") },
    { "BBBB", PAIR("32", "mul.bf16x2 t, %1, %2", "sub.bf16x2 %0, t, %3") },
    { NULL, NULL },
};

#define SIGNED(first, second) "{ .reg .b32 t, u; .reg .pred p; setp.lt.s32 p, %3, 0; " first "; " second "; }"

const Pattern rewrite_patterns[] = {
    /* A product and its scale, which takes the modifiers of the second. */
    { "fff", PAIR("32", "mul[|.ftz|.sat|.rz].f32 t, %1, %2", "mul.rn" FTZ SAT ".f32 %0, t, 0.5") },
    { "fff", PAIR("32", "[mul|div.approx].f32 t, %1, %2", "mul.ftz.f32 %0, t, [1.0|-1.0]") },
    { "dff", PAIR("32", "[mul|div.approx].f32 t, %1, %2[|; mul.f32 t, t, 1.0|; mul.f32 t, t, 0.5]",
                  "cvt.ftz.f64.f32 %0, t") },
    { "fff", PAIR("32", "[div.approx|div.full]" FTZ ".f32 t, %1, %2", "mul[|.ftz|.sat].f32 %0, t, 4.0") },
    { "fff", PAIR("32", "mul" FTZ ".f32 t, %1, %2", "div.approx" FTZ ".f32 %0, t, -0.25") },
    { "fff", PAIR("32", "mul[|.sat|.rp.ftz].f32 t, %1, %2", "div.full.f32 t, t, 2.0; mul.f32 %0, t, 8.0") },

    /* A neg or an abs that becomes part of a read. */
    { "fffi", SIGNED("[neg|abs].f32 t, %1; [neg|abs|mov].f32 u, %2", "selp.f32 %0, t, u, p") },
    { "fffi", SIGNED("abs.f32 t, %1; neg.f32 u, t", "selp.f32 %0, [u, %2|%2, u|t, u], p") },
    { "fffi", SIGNED("[add|mul].f32 t, %1, %2; neg.f32 u, t", "selp.f32 %0, u, %2, p") },
    { "fffi", SIGNED("mov.f32 t, %1; neg.f32 u, t; add.f32 t, t, %2", "selp.f32 %0, u, t, p") },
    { "dh", PAIR("16", "[neg|abs].f16 t, %1", "cvt.f64.f16 %0, t") },
    { "db", PAIR("16", "[neg|abs].bf16 t, %1", "cvt.f64.bf16 %0, t") },

    /* f64 operands that ptxas may swap. */
    { "dddd", PAIR("64", "[div.rn|copysign].f64 t, %1, %2", "[add|sub|mul].f64 %0, [t, %3|%3, t]") },
    { NULL, NULL },
};

#define FLOAT_FUNCTIONS                                                                                      \
    "[sqrt|rsqrt|cbrt|exp|exp2|exp10|expm1|log|log2|log1p|sin|cos|tan|atan|asin|sinh|tanh|erf|erfc]"
#define ROUNDING_FUNCTIONS "[fabs|floor|ceil|rint|trunc|round]"
#define HALF_FUNCTIONS "[exp|exp2|log|sqrt|rsqrt|rcp|tanh|sin|floor|rint]"
#define SELECT "(%1 [<|>=|==] %2 ? %3 : %4)"

const Pattern cuda_patterns[] = {
    { "fff", "(%1 / %2)" },
    { "ff", "(1.0f / %1)" },
    { "ff", "(%1 / [3.0f|4.0f|0.1f])" },
    { "fff", "__fdividef(%1, %2)" },
    { "ff", FLOAT_FUNCTIONS "f(%1)" },
    { "ff", ROUNDING_FUNCTIONS "f(%1)" },
    { "ff", "__[expf|logf|sinf|cosf|tanf|saturatef](%1)" },
    { "fff", "[fminf|fmaxf|copysignf|powf|hypotf|atan2f|fmodf|__powf](%1, %2)" },
    { "ffff", "fmaf(%1, %2, %3)" },
    { "fffff", SELECT },
    { "fd", "(float)%1" },
    { "fi", "(float)[|(int)]%1" },
    { "fh", "__half2float(%1)" },
    { "fb", "__bfloat162float(%1)" },
    { "ddd", "(%1 / %2)" },
    { "dd", FLOAT_FUNCTIONS "(%1)" },
    { "dd", ROUNDING_FUNCTIONS "(%1)" },
    { "ddd", "[fmin|fmax|copysign|pow|hypot](%1, %2)" },
    { "dddd", "fma(%1, %2, %3)" },
    { "ddddd", SELECT },
    { "df", "(double)%1" },
    { "dl", "(double)[|(long long)]%1" },
    { "hhh", "[__hdiv|__hmax|__hmin|__hadd_sat|__hmul_rn](%1, %2)" },
    { "hh", "h" HALF_FUNCTIONS "(%1)" },
    { "hhhhh", SELECT },
    { "hf", "__float2half(%1)" },
    { "hH", "__[low|high]2half(%1)" },
    { "bbb", "[__hdiv|__hmax|__hmin|__hadd_sat|__hmul_rn](%1, %2)" },
    { "bb", "h" HALF_FUNCTIONS "(%1)" },
    { "bbbbb", SELECT },
    { "bf", "__float2bfloat16(%1)" },
    { "bB", "__[low|high]2bfloat16(%1)" },
    { "HHH", "[__h2div|__hmax2|__hgt2|__lows2half2](%1, %2)" },
    { "HH", "[h2exp|h2sqrt|__habs2|__lowhigh2highlow](%1)" },
    { "Hhh", "__halves2half2(%1, %2)" },
    { "BBB", "[__h2div|__hmax2|__hgt2|__lows2bfloat162](%1, %2)" },
    { "BB", "[h2exp|h2sqrt|__habs2|__lowhigh2highlow](%1)" },
    { "Bbb", "__halves2bfloat162(%1, %2)" },
    { "iii", "(%1 [&|^] %2)" },
    { "ii", "(%1 [/|%] [3u|10u|16u])" },
    { "iin", "(%1 [<<|>>] (%2 & 31))" },
    { "if", "[(u32)(int)|(u32)|__float_as_uint](%1)" },
    { "iiiii", SELECT },
    { "lll", "(%1 [&|^] %2)" },
    { "ll", "(%1 [/|%] [7ull|1000ull])" },
    { "ld", "[(u64)(long long)|(u64)__double_as_longlong](%1)" },
    { "lii", "((u64)%1 * %2)" },
    { "si", "(u16)%1" },
    { "ni", "(%1 % 70)" },
    { NULL, NULL },
};

static void expand_into(GPtrArray *texts, const char *text)
{
    const char *open = strchr(text, '[');
    if (!open) {
        g_ptr_array_add(texts, g_strdelimit(g_strdup(text), "!", '|'));
        return;
    }
    const char *rest = strchr(open, ']') + 1;
    for (const char *choice = open + 1; choice < rest; choice += strcspn(choice, "|]") + 1) {
        g_autofree char *chosen =
            g_strdup_printf("%.*s%.*s%s", (int)(open - text), text, (int)strcspn(choice, "|]"), choice, rest);
        expand_into(texts, chosen);
    }
}

GPtrArray *expand_pattern(const char *text)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    expand_into(texts, text);
    return texts;
}
