/* The list of forms, and their kernels. */
#include "tests/tensor/forms.h"

enum { DESCRIBED_BYTES = 16384 };

static const Format f16 = { "f16", 16, 5 }, bf16 = { "bf16", 16, 8 }, tf32 = { "tf32", 32, 8 },
                    f32 = { "f32", 32, 8 }, s32 = { "s32", 32, 0 }, b1 = { "b1", 1, 0 };
static const Format fp8[] = { { "e4m3", 8, 4 }, { "e5m2", 8, 5 } },
                    bytes[] = { { "s8", 8, 0 }, { "u8", 8, 0 } },
                    nibbles[] = { { "s4", 4, 0 }, { "u4", 4, 0 } };

static GArray *list_types(void)
{
    GArray *types = g_array_new(FALSE, FALSE, sizeof(Form));
#define ADD(A, B, SUM, OPTION)                                                                               \
    g_array_append_val(types, ((Form){ .a = (A), .b = (B), .sum = (SUM), .option = (OPTION) }))
    ADD(&f16, &f16, &f32, "");
    ADD(&f16, &f16, &f16, "");
    ADD(&bf16, &bf16, &f32, "");
    ADD(&tf32, &tf32, &f32, "");
    for (unsigned index = 0; index < 8; index++) {
        const unsigned a = index & 1, b = index >> 1 & 1;
        ADD(&fp8[a], &fp8[b], index & 4 ? &f16 : &f32, "");
        ADD(&bytes[a], &bytes[b], &s32, index & 4 ? ".satfinite" : "");
        ADD(&nibbles[a], &nibbles[b], &s32, index & 4 ? ".satfinite" : "");
    }
    ADD(&b1, &b1, &s32, ".and.popc");
    ADD(&b1, &b1, &s32, ".xor.popc");
#undef ADD
    return types;
}

/* `row_bytes` are those that A stores. */
static void add(GArray *forms, Form form, Family family, unsigned m, unsigned n, unsigned row_bytes)
{
    form.family = family;
    form.m = m;
    form.n = n;
    form.k = row_bytes * 8 / (unsigned)form.a->bits << (form.sparsity != DENSE);
    form.number = forms->len;
    g_array_append_val(forms, form);
}

static bool is_fp8(const Form *form)
{
    return form->a->bits == 8 && form->a->exponent_bits;
}

static void add_warp_forms(GArray *forms, Form form)
{
    if (form.sum == &s32)
        add(forms, form, MMA, 8, 8, 16);
    for (unsigned m = 8; form.a == form.b && form.a->bits == 8 && form.sum == &s32 && m <= 32; m *= 2)
        add(forms, form, WMMA, m, 256 / m, 16);
    for (unsigned row_bytes = 16; row_bytes <= 32; row_bytes *= 2) {
        form.sparsity = DENSE;
        add(forms, form, MMA, 16, 8, row_bytes);
        form.sparsity = forms->len % 3 ? SPARSE : SPARSE_IN_ORDER;
        if (form.a != &b1 && (!is_fp8(&form) || (row_bytes == 32 && form.sum == &f32)))
            add(forms, form, MMA, 16, 8, row_bytes);
    }
}

static void add_warpgroup_forms(GArray *forms, Form form)
{
    for (unsigned way = 0; way < 16; way++) {
        form.has_a_in_registers = way & 1;
        form.sparsity = way & 2 ? SPARSE : DENSE;
        form.transposes_a = way & 4;
        form.transposes_b = way & 8;
        if ((way < 4 || form.a->bits == 16) && !(form.has_a_in_registers && form.transposes_a) &&
            !(form.sparsity && form.a == &b1))
            add(forms, form, WGMMA, 64, 8, 32);
    }
}

const GArray *all_forms(void)
{
    static GArray *forms;
    if (forms)
        return forms;
    forms = g_array_new(FALSE, FALSE, sizeof(Form));
    g_autoptr(GArray) types = list_types();
    FPV_EACH_IN(const Form, type, types)
        add_warp_forms(forms, *type);
    const unsigned first = forms->len;
    FPV_EACH_IN(const Form, type, types)
        if (type->a->bits != 4 && !g_str_equal(type->option, ".xor.popc"))
            add_warpgroup_forms(forms, *type);
    /* Every other width, in one of those forms after another. Integers have multiples of 16 only, past 32. */
    const unsigned count = forms->len - first;
    for (unsigned n = 16, turn = 0; n <= 256; turn += 17) {
        const Form form = g_array_index(forms, Form, first + turn % count);
        if (form.sum == &s32 && n > 32 && n % 16)
            continue;
        add(forms, form, WGMMA, 64, n, 32);
        n += 8;
    }
    return forms;
}

static char *spelling_of(const Form *form)
{
    static const char *const sparsities[] = { "", ".sp", ".sp::ordered_metadata" };
    static const char *const names[] = { "mma", "wmma.mma", "wgmma.mma_async" };
    const bool is_warps = form->family != WGMMA;
    return g_strdup_printf("%s%s.sync.aligned.m%un%uk%u%s.%s.%s.%s%s%s%s", names[form->family],
                           sparsities[form->sparsity], form->m, form->n, form->k, is_warps ? ".row.col" : "",
                           form->sum->name, form->a->name, form->b->name, is_warps ? "." : "",
                           is_warps ? form->sum->name : "", form->option);
}

char *form_name(const Form *form)
{
    g_autofree char *spelling = spelling_of(form);
    GString *name = g_string_new(spelling);
    g_string_replace(name, ".sync.aligned", "", 1);
    g_string_replace(name, ".row.col", "", 1);
    g_string_append_printf(name, "%s%s%s", form->has_a_in_registers ? "/registers" : "",
                           form->transposes_a ? "/a-across" : "", form->transposes_b ? "/b-across" : "");
    return g_string_free(name, FALSE);
}

/* The next word of a random sequence in `state` leaves `bits` bits in %pick. */
static void draw(GString *text, const char *state, int bits)
{
    g_string_append_printf(text, "mad.lo.u32 %s, %s, 747796405, 2891336453; shr.u32 %%pick, %s, %d;\n", state,
                           state, state, 32 - bits);
}

/* Into the registers NAME0 and on, four at a time from anywhere in the block's part of a pool. */
static void fill(GString *text, const char *name, unsigned count, const char *pool)
{
    for (unsigned first = 0; first < count; first += 4) {
        draw(text, "%own", 8);
        g_string_append_printf(
            text,
            "mad.wide.u32 %%at, %%pick, 16, %%%s; ld.global.v4.b32 {%%%s%u,%%%s%u,%%%s%u,%%%s%u}, [%%at];\n",
            pool, name, first, name, first + 1, name, first + 2, name, first + 3);
    }
}

static void list(GString *text, const char *name, unsigned count)
{
    for (unsigned index = 0; index < count; index++)
        g_string_append_printf(text, "%s%%%s%u", index ? "," : "{", name, index);
    g_string_append(text, "}");
}

static void fill_shared(GString *text, const char *name, const char *pool)
{
    g_string_append_printf(text, "mov.u32 %%x, %s; mad.lo.u32 %%x, %%thread, 16, %%x;\n", name);
    for (unsigned offset = 0; offset < DESCRIBED_BYTES; offset += 128 * 16) {
        fill(text, "a", 4, pool);
        g_string_append_printf(text, "st.shared.v4.b32 [%%x+%u], {%%a0,%%a1,%%a2,%%a3};\n", offset);
    }
}

/* Any swizzle, phase and start, and any offsets that keep `lines` inside the array. */
static void describe(GString *text, const char *descriptor, const char *name, unsigned lines)
{
    const unsigned steps = (DESCRIBED_BYTES - 2048 - 2048) / (lines / 8 + 4) / 16;
    g_string_append_printf(text, "mov.u32 %%x, %s; bfe.u32 %%x, %%x, 4, 14;\n", name);
    draw(text, "%common", 7);
    g_string_append(text, "add.u32 %x, %x, %pick;\n");
    draw(text, "%common", 16);
    g_string_append_printf(text, "mul.hi.u32 %%pick, %%common, %u; mad.lo.u32 %%x, %%pick, 65536, %%x;\n",
                           steps);
    draw(text, "%common", 16);
    g_string_append_printf(text, "mul.hi.u32 %%y, %%common, %u;\n", steps);
    draw(text, "%common", 5);
    g_string_append(
        text,
        "mad.lo.u32 %y, %pick, 1 << 30, %y; shr.u32 %pick, %pick, 2; mad.lo.u32 %y, %pick, 1 << 17, %y;\n");
    g_string_append_printf(text, "mov.b64 %s, {%%x,%%y};\n", descriptor);
}

static unsigned factor_registers(const Form *form, unsigned lines, unsigned depth)
{
    return lines * depth * (unsigned)form->a->bits / (32 * 32);
}

static void write_sparsity(GString *text, const Form *form)
{
    const unsigned metadata_bits = form->k * (unsigned)form->a->bits / (form->a->bits > 8 ? 16 : 8);
    if (form->sparsity)
        g_string_append_printf(text, ", %%e0, %u", form->number / 2 % (64 / metadata_bits));
}

static void write_warp_product(GString *text, const Form *form, const char *spelling)
{
    const unsigned a_count = factor_registers(form, form->m, form->k >> (form->sparsity != DENSE)),
                   b_count = factor_registers(form, form->n, form->k);
    fill(text, "a", a_count, "as");
    fill(text, "b", b_count, "bs");
    g_string_append_printf(text, "%s ", spelling);
    const char *const names[] = { "d", "a", "b", "d" };
    const unsigned counts[] = { sum_registers(form), a_count, b_count, sum_registers(form) };
    for (unsigned index = 0; index < 4; index++)
        list(g_string_append(text, index ? ", " : ""), names[index], counts[index]);
    write_sparsity(text, form);
    g_string_append(text, ";\n");
}

static void write_warpgroup_product(GString *text, const Form *form, const char *spelling)
{
    if (form->has_a_in_registers)
        fill(text, "a", 4, "as");
    else
        describe(text, "%a_descriptor", "a_tile", form->m);
    describe(text, "%b_descriptor", "b_tile", form->n);
    draw(text, "%common", 3);
    g_string_append_printf(text, "setp.ne.u32 %%keeps, %%pick, 0;\nwgmma.fence.sync.aligned;\n%s ", spelling);
    list(text, "d", sum_registers(form));
    g_string_append(text, form->has_a_in_registers ? ", {%a0,%a1,%a2,%a3}, %b_descriptor"
                                                   : ", %a_descriptor, %b_descriptor");
    write_sparsity(text, form);
    g_string_append(text, ", %keeps");
    if (form->a->exponent_bits)
        g_string_append_printf(text, ", %d, %d", form->number % 3 ? 1 : -1, form->number % 5 ? 1 : -1);
    if (form->a->bits == 16 && !form->has_a_in_registers)
        g_string_append_printf(text, ", %d", form->transposes_a);
    if (form->a->bits == 16)
        g_string_append_printf(text, ", %d", form->transposes_b);
    g_string_append(text, ";\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n");
}

static void write_kernel(GString *text, const Form *form)
{
    const unsigned sums = sum_registers(form);
    g_string_append_printf(
        text,
        ".visible .entry form%u(.param .u64 a_pool, .param .u64 b_pool, .param .u64 c_pool, .param .u64 "
        "e_pool,\n"
        "    .param .u32 rounds, .param .u32 seed, .param .u64 digests) {\n"
        ".reg .b32 %%a<4>, %%b<4>, %%e<4>, %%d<132>, %%own, %%common, %%pick, %%x, %%y, %%thread, %%left;\n"
        ".reg .b64 %%as, %%bs, %%cs, %%es, %%out, %%at, %%a_descriptor, %%b_descriptor; .reg .pred %%keeps, "
        "%%again;\n"
        "mov.u32 %%thread, %%tid.x; mov.u32 %%x, %%ctaid.x; and.b32 %%y, %%x, %d;\n",
        form->number, STYLES - 1);
    for (const char *pool = "abce"; *pool; pool++)
        g_string_append_printf(text, "ld.param.u64 %%at, [%c_pool]; mad.wide.u32 %%%cs, %%y, %d, %%at;\n",
                               *pool, *pool, 4 * STYLE_WORDS);
    g_string_append_printf(
        text,
        "mov.u32 %%y, %%ntid.x; mad.lo.u32 %%own, %%x, %%y, %%thread;\n"
        "ld.param.u64 %%at, [digests]; mad.wide.u32 %%out, %%own, %u, %%at;\n"
        "ld.param.u32 %%y, [seed]; ld.param.u32 %%left, [rounds];\n"
        "mul.lo.u32 %%x, %%x, 2654435769; brev.b32 %%x, %%x; mad.lo.u32 %%common, %%x, 2246822507, %%y;\n"
        "mul.lo.u32 %%x, %%own, 2654435769; brev.b32 %%x, %%x; mad.lo.u32 %%own, %%x, 3266489909, %%y;\n",
        4 * sums);
    if (form->family == WGMMA) {
        fill_shared(text, "a_tile", "as");
        fill_shared(text, "b_tile", "bs");
        g_string_append(text, "fence.proxy.async; bar.sync 0;\n");
    }
    g_string_append(text, "round:\n");
    fill(text, "d", sums, "cs");
    fill(text, "e", form->sparsity != DENSE, "es");
    g_autofree char *spelling = spelling_of(form);
    (form->family == WGMMA ? write_warpgroup_product : write_warp_product)(text, form, spelling);
    for (unsigned index = 0; index < sums; index += 2)
        g_string_append_printf(
            text,
            "ld.global.v2.b32 {%%x,%%y}, [%%out+%u]; mad.lo.u32 %%x, %%x, 2654435769, %%d%u;\n"
            "mad.lo.u32 %%y, %%y, 2654435769, %%d%u; st.global.v2.b32 [%%out+%u], {%%x,%%y};\n",
            4 * index, index, index + 1, 4 * index);
    g_string_append(text,
                    "sub.u32 %left, %left, 1; setp.ne.u32 %again, %left, 0; @%again bra round;\nret;\n}\n");
}

char *forms_text(const Form *forms, unsigned count)
{
    GString *text = g_string_new(".version 8.7\n.target sm_90a\n.address_size 64\n");
    g_string_append_printf(text, ".shared .align 1024 .b8 a_tile[%d], b_tile[%d];\n", DESCRIBED_BYTES,
                           DESCRIBED_BYTES);
    for (unsigned index = 0; index < count; index++)
        write_kernel(text, &forms[index]);
    return g_string_free(text, FALSE);
}
